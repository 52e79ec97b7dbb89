"""The one way in for an answer, from a browser or a simulation: check, store, assign."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

from sqlalchemy import Connection

from study_app.design import Design
from study_app.pages.answers import Answer, StoredAnswer
from study_app.questions.question import Value
from study_app.session.assignment import least_filled, permuted_block
from study_app.session.flow import Position, next_step
from study_app.session.opening import CONSENT
from study_app.session.script import Script
from study_app.session.tasks.course import Course
from study_app.session.visit import Visit, code_hash
from study_app.store import participants, places
from study_app.store.erasure import rows as erasure
from study_app.store.erasure.rows import Erased
from study_app.store.participants import IN_PROGRESS, WITHDRAWN, Participant
from study_app.store.phases import Cohort, StudyState, read_state
from study_app.study.recruiters import Arrival

Refusal = Literal["full", "paused", "repeat", "bad_link", "withdrawn", "erased"]
_LONGEST_STEP_SECONDS = 600
Given = dict[str, dict[str, Value]]


class TooManyNewcomersError(Exception):
    """A consent that came past the limit of rate. Nothing is stored."""


@dataclass(frozen=True)
class Standing:
    """Where a visitor is: at a step, or at the end that the string names."""

    at: Position | str
    participant: Participant | None = None
    out_of_turn: bool = False
    """Whether their answer was to another step than the current one, and so is not stored."""


@dataclass(frozen=True)
class Withdrawal:
    standing: Standing
    is_new: bool
    """False if those answers were deleted already."""
    is_of_another_session: bool = False
    """The code was not that of this browser's session, which goes on."""


@dataclass(frozen=True)
class Intake:
    """Lasts for one transaction."""

    connection: Connection
    design: Design
    now: float
    is_broken: Callable[[], bool] = lambda: False
    """Whether a fault would keep a newcomer from finishing."""
    admits_newcomer: Callable[[], bool] = lambda: True
    """Asked once for each row that a consent would add."""

    def standing(self, visit: Visit) -> Standing:
        """Stores nothing: a participant exists only from their answer to the consent page."""
        person = self._find(visit)
        if person is None or (person.status == "declined" and visit.new_tab):
            return self._newcomer(visit, read_state(self.connection))
        return self._returning(visit, person, participants.given_by(self.connection, person))

    def submit(self, visit: Visit, answer: Answer) -> Standing:
        """Safe to repeat. Raises RefusedError for an answer that the step does not offer."""
        if not self.design.records_flags or answer.step == CONSENT:
            answer = answer.without_flags()
        person = self._find(visit, lock=True)
        if person is None or self._reconsiders(person, answer):
            return self._answer_consent(visit, answer, declined=person)
        given = participants.given_by(self.connection, person)
        standing = self._returning(visit, person, given)
        at = standing.at
        if not isinstance(at, Position) or at.id != answer.step:
            return self._not_stored(standing, person, answer)
        given[at.id] = at.step.read(answer)
        return self._after(person, answer)._store(visit, person, at, answer, given)

    def withdraw(self, visit: Visit, code: str) -> Withdrawal | None:
        """Erase whoever has this private code. None if it never was anybody's."""
        hashed = code_hash(code)
        person = participants.find(self.connection, lock=True, code_hash=hashed)
        if person:
            erasure.erase(self.connection, person, by="participant")
        erased = Erased(self.connection)
        if not person and hashed not in erased:
            return None
        if (own := self._find(visit)) and own.status != "declined":
            return Withdrawal(self.standing(visit), is_new=bool(person), is_of_another_session=True)
        # This browser is theirs too, unless its link has the id of someone else.
        recruiter_id = visit.arrival and visit.arrival.id
        if person and not visit.preview and (not recruiter_id or recruiter_id in erased):
            erasure.remember(self.connection, [visit.token_hash], by="participant")
        return Withdrawal(Standing(WITHDRAWN), is_new=bool(person))

    def _after(self, person: Participant, answer: Answer) -> Self:
        """Take `now` from the page's own time, if the clock was set back past their last answer."""
        if self.now >= person.last_seen:
            return self
        spent = answer.timing.watch_seconds + answer.timing.response_seconds
        return replace(self, now=person.last_seen + min(spent, _LONGEST_STEP_SECONDS))

    def _reconsiders(self, person: Participant, answer: Answer) -> bool:
        """Someone who declined may answer again. The new answer replaces the old."""
        if person.status != "declined" or answer.step != CONSENT:
            return False
        return not self._is_stored(person, answer)

    def _answer_consent(
        self, visit: Visit, answer: Answer, declined: Participant | None
    ) -> Standing:
        state = read_state(self.connection, lock=True)
        # Another tab may have enrolled them while we waited for the lock.
        if (person := self._find(visit)) and person != declined:
            return self._not_stored(self.standing(visit), person, answer)
        standing = self._newcomer(visit, state)
        at = standing.at
        if not isinstance(at, Position) or at.id != answer.step:
            return standing
        consent = at.step.read(answer)
        if not self.admits_newcomer():
            raise TooManyNewcomersError
        if declined:
            participants.remove(self.connection, declined)
        person = self._enrol(visit, state, agreed=consent["answer"] == "yes")
        return self._store(visit, person, at, answer, {at.id: consent})

    def _not_stored(self, standing: Standing, person: Participant, answer: Answer) -> Standing:
        return replace(standing, out_of_turn=not self._is_stored(person, answer))

    def _is_stored(self, person: Participant, answer: Answer) -> bool:
        """Whether this very answer is stored. Its timing tells it from another tab's."""
        timing = answer.timing.model_dump()
        return participants.has_answer(self.connection, person, step=answer.step, **timing)

    def _find(self, visit: Visit, lock: bool = False) -> Participant | None:
        recruiter_id = visit.arrival.id if visit.arrival else None
        own = participants.find(self.connection, lock, token_hash=visit.token_hash)
        if own and own.status != "declined":
            return own
        # A "no" is stored without the id, under which they may since have agreed elsewhere.
        return participants.find(self.connection, lock, recruiter_id=recruiter_id) or own

    def _store(
        self, visit: Visit, person: Participant, answered: Position, answer: Answer, given: Given
    ) -> Standing:
        """Store an answer that is already in `given`, and move the participant on."""
        step, values = answered.step, given[answered.id]
        stored = StoredAnswer(
            participant=person.id,
            step=answered.id,
            position=len(given),
            block=step.block,
            item=step.item,
            given=values,
            marks=step.marks(values),
            offered={ask.name: list(ask.offered()) for ask in step.asks if ask.stores == "option"},
            answered_at=self.now,
            condition=answered.condition,
            **answer.timing.model_dump(),
        )
        participants.add_answer(self.connection, stored)
        changes: dict[str, Any] = {"last_step": answered.id, "last_seen": self.now}
        if person.token_hash != visit.token_hash:
            changes["resumed_by_id"] = True
        at = next_step(self.design, person.seed, person.cell, given)
        if at == "assign":
            changes |= self._assign(visit, person)
            person = replace(person, **changes)
            at = next_step(self.design, person.seed, person.cell, given)
        if isinstance(at, str):
            changes |= {"status": at, "finished_at": self.now}
        person = participants.update(self.connection, person, changes)
        if person.holds_a_place and person.cell:
            places.count_completion(self.connection, person.cohort, person.cell, +1)
        return Standing(at, person)

    def _assign(self, visit: Visit, person: Participant) -> dict[str, Any]:
        read_state(self.connection, lock=True)
        session, cells = self.design.session, self.design.cells
        if visit.preview:
            cell = visit.preview
        elif session.assignment == "blocks":
            assigned = places.ever_assigned(self.connection, person.cohort)
            cell = permuted_block(cells, assigned, f"{session.seed}/{person.phase}")
        else:
            active_since = self.now - 60 * session.timeout_minutes
            filled = places.filled(self.connection, person.cohort, active_since)
            cell = least_filled(cells, {c: n for c, n in filled.items() if c}, person.seed)
        places.count_assignment(self.connection, person.cohort, cell)
        changes: dict[str, Any] = {**cell._asdict(), "assigned_at": self.now}
        if any(len(groups) > 1 for groups in self.design.order):
            script = Script(Course(self.design, person.seed, cell, {}))
            blocks = dict.fromkeys(block for _, block, _ in script.blocks())
            changes["block_order"] = "|".join(block.name for block in blocks)
        return changes

    def _newcomer(self, visit: Visit, state: StudyState) -> Standing:
        real = not (visit.preview or visit.simulated)
        refusal = self._refusal(visit, state) if real else None
        return Standing(refusal or next_step(self.design, visit.seed, None, {}))

    def _refusal(self, visit: Visit, state: StudyState) -> Refusal | None:
        erased = Erased(self.connection)
        if by := erased.by_whom(visit.token_hash):
            return "withdrawn" if by == "participant" else "erased"
        if visit.arrival is None:
            return "bad_link"
        # An id may be guessed, so it does not tell that its owner withdrew.
        if visit.arrival.id and visit.arrival.id in erased:
            return "repeat"
        # A server left running after `freeze` must not show the pilot's consent text or codes.
        if state.paused or state.design_id != self.design.id or self.is_broken():
            return "paused"
        session, cohort = self.design.session, Cohort(state.phase, self.design.steps_hash)
        most = places.most_places(session)
        if most and places.taken(self.connection, cohort, session, self.now) >= most:
            return "full"
        return None

    def _returning(self, visit: Visit, person: Participant, given: Given) -> Standing:
        if person.recruiter_id and self._is_for_another_round(visit, person):
            return Standing("repeat", person)
        if person.status != IN_PROGRESS:
            return Standing(person.status, person)
        if person.steps_hash != self.design.steps_hash:
            return Standing("changed", person)
        return Standing(next_step(self.design, person.seed, person.cell, given), person)

    def _is_for_another_round(self, visit: Visit, person: Participant) -> bool:
        """Whether they came to take part again, so that their old code would claim a second pay."""
        if visit.arrival and visit.arrival.study:
            return visit.arrival.study != person.recruiter_study
        if person.token_hash == visit.token_hash:
            return False
        return person.cohort != (read_state(self.connection).phase, self.design.steps_hash)

    def _enrol(self, visit: Visit, state: StudyState, agreed: bool) -> Participant:
        phase = "preview" if visit.preview else "simulated" if visit.simulated else state.phase
        arrival = visit.arrival if agreed and visit.arrival else Arrival()
        person = Participant(
            id=("SIM" if visit.simulated else "P") + visit.token_hash[:12].upper(),
            token_hash=visit.token_hash,
            code_hash=code_hash(visit.withdrawal_code),
            phase=phase,
            steps_hash=self.design.steps_hash,
            design_id=self.design.id,
            seed=visit.seed,
            started_at=self.now,
            last_seen=self.now,
            recruiter_id=arrival.id,
            recruiter_study=arrival.study,
            recruiter_session=arrival.session,
        )
        participants.add(self.connection, person)
        return person
