"""The one way in for an answer, from a browser or a simulation: check, store, assign."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from sqlalchemy import Connection

from study_app.design import Design
from study_app.recruiters import Arrival
from study_app.session.assignment import least_filled, permuted_block
from study_app.session.flow import Position, next_step
from study_app.session.steps import Answer, Value
from study_app.session.visit import Visit, code_hash
from study_app.store import participants, places
from study_app.store.participants import IN_PROGRESS, Participant
from study_app.store.phases import Cohort, StudyState, read_state

Refusal = Literal["full", "paused", "repeat", "changed", "bad_link"]


@dataclass(frozen=True)
class Standing:
    """Where a visitor is: at a step, or at the end that the string names."""

    at: Position | str
    participant: Participant | None = None
    out_of_turn: bool = False
    """Their answer was to another step than the current one, and is not what is stored."""


@dataclass(frozen=True)
class Intake:
    """Lasts for one transaction."""

    connection: Connection
    design: Design
    now: float

    def standing(self, visit: Visit) -> Standing:
        """Stores nothing: a participant exists only from their answer to the consent page."""
        person = self._find(visit)
        if person is None:
            return self._newcomer(visit, read_state(self.connection))
        return self._returning(visit, person, participants.given_by(self.connection, person))

    def submit(self, visit: Visit, answer: Answer) -> Standing:
        """Safe to repeat. Raises RefusedError for an answer that the step does not offer."""
        person = self._find(visit, lock=True)
        if person is None:
            state = read_state(self.connection, lock=True)
            # Another tab may have enrolled them while we waited for the lock.
            if person := self._find(visit):
                return self._not_stored(self.standing(visit), person, answer)
            standing, given = self._newcomer(visit, state), {}
        else:
            given = participants.given_by(self.connection, person)
            standing = self._returning(visit, person, given)
        at = standing.at
        if not isinstance(at, Position) or at.id != answer.step:
            return self._not_stored(standing, person, answer)

        given[at.id] = at.step.read(answer)
        if person is None:
            person = self._enrol(visit, state, agreed=given[at.id]["answer"] == "yes")
        participants.add_answer(
            self.connection, person, len(given), at.step, answer, given[at.id], self.now
        )
        return self._advance(visit, person, given, at.id)

    def _not_stored(
        self, standing: Standing, person: Participant | None, answer: Answer
    ) -> Standing:
        if person is None:
            return standing
        resent = participants.has_answer(self.connection, person, answer)
        return replace(standing, out_of_turn=not resent)

    def _find(self, visit: Visit, lock: bool = False) -> Participant | None:
        recruiter_id = visit.arrival.id if visit.arrival else None
        return participants.find(
            self.connection, lock, token_hash=visit.token_hash, recruiter_id=recruiter_id
        )

    def _advance(
        self, visit: Visit, person: Participant, given: dict[str, dict[str, Value]], answered: str
    ) -> Standing:
        changes: dict[str, Any] = {"last_step": answered, "last_seen": self.now}
        if person.token_hash != visit.token_hash:
            changes["resumed_by_id"] = True
        at = next_step(self.design, person.seed, person.cell, given)
        if at == "assign":
            changes |= self._assign(visit, person)
            person = replace(person, **changes)
            at = next_step(self.design, person.seed, person.cell, given)
        if isinstance(at, str):
            changes |= {"status": at, "finished_at": self.now}
        if at == "completed" and person.cell:
            places.count_completion(self.connection, person.cohort, person.cell, +1)
        return Standing(at, participants.update(self.connection, person, changes))

    def _assign(self, visit: Visit, person: Participant) -> dict[str, Any]:
        read_state(self.connection, lock=True)
        session, cells = self.design.session, self.design.cells
        if visit.preview:
            cell = visit.preview
        elif session.assignment == "blocks":
            assigned = places.ever_assigned(self.connection, person.cohort)
            cell = permuted_block(cells, assigned, f"{session.seed}/{person.phase}")
        else:
            filled = places.filled(self.connection, person.cohort, self._active_since)
            cell = least_filled(cells, {c: n for c, n in filled.items() if c}, person.seed)
        places.count_assignment(self.connection, person.cohort, cell)
        return {**cell._asdict(), "assigned_at": self.now}

    def _newcomer(self, visit: Visit, state: StudyState) -> Standing:
        real = not (visit.preview or visit.simulated)
        refusal = self._refusal(visit, state) if real else None
        return Standing(refusal or next_step(self.design, visit.seed, None, {}))

    def _refusal(self, visit: Visit, state: StudyState) -> Refusal | None:
        if visit.arrival is None:
            return "bad_link"
        if visit.arrival.id and participants.has_withdrawn(self.connection, visit.arrival.id):
            return "repeat"
        # A server left running after `freeze` must not show the pilot's consent text or codes.
        if state.paused or state.design_id != self.design.id:
            return "paused"
        if cap := self.design.session.max_participants:
            cohort = Cohort(state.phase, self.design.steps_hash)
            if sum(places.filled(self.connection, cohort, self._active_since).values()) >= cap:
                return "full"
        return None

    def _returning(
        self, visit: Visit, person: Participant, given: dict[str, dict[str, Value]]
    ) -> Standing:
        same_steps = person.steps_hash == self.design.steps_hash
        # Someone from an earlier round must not be handed this round's completion code.
        if person.phase == "pilot" and person.finished_at:
            frozen_at = read_state(self.connection).frozen_at
            if frozen_at and person.finished_at < frozen_at:
                return Standing("repeat")
        if person.token_hash != visit.token_hash and visit.arrival:
            same_phase = person.phase == read_state(self.connection).phase
            same_listing = visit.arrival.study in (None, person.recruiter_study)
            if not (same_phase and same_listing and same_steps):
                return Standing("repeat")
        if person.status != IN_PROGRESS:
            return Standing(person.status, person)
        if not same_steps:
            return Standing("changed", person)
        return Standing(next_step(self.design, person.seed, person.cell, given), person)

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

    @property
    def _active_since(self) -> float:
        return self.now - 60 * self.design.session.timeout_minutes
