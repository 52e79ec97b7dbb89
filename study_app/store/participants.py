"""Participants and their answers."""

import hashlib
import re
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from study_app.design.cells import Cell
from study_app.pages.answers import StoredAnswer
from study_app.store.phases import Cohort
from study_app.store.tables import answers, cells, participants

IN_PROGRESS = "in_progress"
WITHDRAWN = "withdrawn"
"""The status of erased people, whether they asked for it or the researcher deleted them."""
ALWAYS_COUNTED = ("completed", IN_PROGRESS, "timed_out")
"""The statuses that a summary shows even if nobody has them."""
LISTED = "listed"
"""`reconcile` found their submission, and nothing against it."""
OUT_OF_SAMPLE = ("not_listed", "returned")
ID_PATTERN = re.compile("P[0-9A-F]{12}")
"""A real participant's id."""

# Every answer runs these, and building a statement costs more than running it.
_GIVEN = sa.select(answers.c.step, answers.c.given).filter_by(participant=sa.bindparam("person"))
_ANSWERS = sa.select(answers).filter_by(participant=sa.bindparam("person")).order_by("position")
_UPDATE = sa.update(participants).filter_by(id=sa.bindparam("person"))
_ADD_ANSWER = sa.insert(answers)
_KEY, _RECRUITER_ID = sa.bindparam("key", type_=sa.Text), participants.c.recruiter_id
_QUERIES = {
    **{
        column: sa.select(participants).where(participants.c[column] == _KEY)
        for column in ("id", "token_hash", "code_hash")
    },
    # In any letter case, and in the very same one first.
    "recruiter_id": sa.select(participants)
    .where(sa.func.lower(_RECRUITER_ID) == sa.func.lower(_KEY))
    .order_by(_RECRUITER_ID != _KEY),
}
_FIND = {
    (column, lock): query.with_for_update() if lock else query
    for column, query in _QUERIES.items()
    for lock in (False, True)
}


@dataclass(frozen=True)
class Participant:
    id: str
    token_hash: str
    code_hash: str
    phase: str
    steps_hash: str
    design_id: str
    seed: int
    started_at: float
    last_seen: float
    status: str = IN_PROGRESS
    condition: str | None = None
    stimulus_set: str | None = None
    last_step: str | None = None
    assigned_at: float | None = None
    finished_at: float | None = None
    resumed_by_id: bool = False
    recruiter_id: str | None = None
    recruiter_study: str | None = None
    recruiter_session: str | None = None
    erased_by: str | None = None
    """`participant` or `researcher`."""
    block_order: str | None = None
    reconciled: str | None = None
    """What `reconcile` last found: LISTED, or one of the export's findings."""

    @property
    def holds_a_place(self) -> bool:
        """Whether they are counted among their cell's completed sessions."""
        return self.status == "completed" and self.reconciled not in OUT_OF_SAMPLE

    @property
    def cohort(self) -> Cohort:
        return Cohort(self.phase, self.steps_hash)

    @property
    def pseudonym(self) -> str:
        """Their id on other sites. `id` can be a completion code, and does not follow from it."""
        return "L" + hashlib.sha256(f"pseudonym/{self.token_hash}".encode()).hexdigest()[:15]

    @property
    def cell(self) -> Cell | None:
        if self.condition is None or self.stimulus_set is None:
            return None
        return Cell(self.condition, self.stimulus_set)

    @property
    def erased_status(self) -> str:
        return "deleted" if self.erased_by == "researcher" else WITHDRAWN

    def status_at(self, now: float, timeout_minutes: float) -> str:
        """The status as the monitor and the export count it."""
        if self.status == WITHDRAWN:
            return self.erased_status
        idle = self.status == IN_PROGRESS and now - self.last_seen > 60 * timeout_minutes
        return "timed_out" if idle else self.status


def find(connection: Connection, lock: bool = False, **keys: str | None) -> Participant | None:
    """Find a person by the first of `id`, `token_hash`, `code_hash`, `recruiter_id` to match."""
    for column, key in keys.items():
        if key and (row := connection.execute(_FIND[column, lock], {"key": key}).first()):
            return Participant(**row._asdict())
    return None


def members(connection: Connection, *cohorts: Cohort) -> list[Participant]:
    """Cohort by cohort, in the order of arrival."""
    by_arrival = sa.select(participants).order_by("started_at", "id")
    queries = (by_arrival.filter_by(**cohort._asdict()) for cohort in cohorts)
    return [Participant(**row._asdict()) for query in queries for row in connection.execute(query)]


def add(connection: Connection, person: Participant) -> None:
    connection.execute(sa.insert(participants), vars(person))


def update(connection: Connection, person: Participant, changes: dict[str, Any]) -> Participant:
    connection.execute(_UPDATE, {"person": person.id, **changes})
    return replace(person, **changes)


def given_by(connection: Connection, person: Participant) -> dict[str, dict[str, Any]]:
    return {row.step: row.given for row in connection.execute(_GIVEN, {"person": person.id})}


def answers_of(connection: Connection, person: Participant) -> list[StoredAnswer]:
    return [StoredAnswer(*row) for row in connection.execute(_ANSWERS, {"person": person.id})]


def add_answer(connection: Connection, answer: StoredAnswer) -> None:
    connection.execute(_ADD_ANSWER, answer._asdict())


def has_answer(connection: Connection, person: Participant, **columns: Any) -> bool:
    """Whether an answer of theirs has these values."""
    same = sa.select(answers.c.step).filter_by(participant=person.id, **columns)
    return connection.scalar(same) is not None


def remove(connection: Connection, person: Participant) -> None:
    """Leave no trace of someone who was never assigned."""
    connection.execute(sa.delete(answers).filter_by(participant=person.id))
    connection.execute(sa.delete(participants).filter_by(id=person.id))


def remove_simulated(connection: Connection) -> None:
    simulated = sa.select(participants.c.id).filter_by(phase="simulated")
    connection.execute(sa.delete(answers).where(answers.c.participant.in_(simulated)))
    for table in (participants, cells):
        connection.execute(sa.delete(table).filter_by(phase="simulated"))
