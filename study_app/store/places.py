"""How many places in each cell are taken. No query here reads finished participants' rows."""

from collections import Counter

from sqlalchemy import Connection, func, insert, select, update

from study_app.design import Design
from study_app.design.cells import Cell
from study_app.store.phases import Cohort, read_state
from study_app.store.tables import cells, participants
from study_app.study.settings import Session


def filled(connection: Connection, cohort: Cohort, active_since: float) -> Counter[Cell | None]:
    """Completed and active participants by cell. None counts those still to be assigned."""
    people = participants.c
    active = (
        select(people.condition, people.stimulus_set, func.count())
        .filter_by(**cohort._asdict(), status="in_progress")
        .where(people.last_seen >= active_since)
        .group_by(people.condition, people.stimulus_set)
    )
    completed = select(cells.c.condition, cells.c.stimulus_set, cells.c.completed)
    counts: Counter[Cell | None] = Counter()
    for query in (active, completed.filter_by(**cohort._asdict())):
        for condition, stimulus_set, count in connection.execute(query):
            counts[Cell(condition, stimulus_set) if condition else None] += count
    return counts


def most_places(session: Session) -> int | None:
    """How many places must be taken before newcomers are turned away."""
    cap = session.max_participants
    # Prolific's own places keep the cap. It replaces whoever returns the study or is rejected, even
    # after they finished, and does not tell us. So we only stop a flood.
    return 2 * cap + 10 if cap and session.recruiter.kind == "prolific" else cap


def taken(connection: Connection, cohort: Cohort, session: Session, now: float) -> int:
    """The places that count towards the cap."""
    # Prolific holds a place for each active participant, and refills it as soon as they leave.
    if session.recruiter.kind == "prolific":
        return sum(connection.scalars(select(cells.c.completed).filter_by(**cohort._asdict())))
    return filled(connection, cohort, now - 60 * session.timeout_minutes).total()


def sessions_cut_off(connection: Connection, served: Design, following: Design) -> int:
    """How many real participants are active now, and could not finish under the next design."""
    if served.steps_hash == following.steps_hash:
        return 0
    since = read_state(connection).known_until - 60 * served.session.timeout_minutes
    people = participants.c
    active = select(func.count()).where(
        people.phase.in_(("pilot", "main")),
        people.steps_hash == served.steps_hash,
        people.status == "in_progress",
        people.last_seen >= since,
    )
    return connection.scalar(active) or 0


def ever_assigned(connection: Connection, cohort: Cohort) -> int:
    return sum(connection.scalars(select(cells.c.assigned).filter_by(**cohort._asdict())))


def count_assignment(connection: Connection, cohort: Cohort, cell: Cell) -> None:
    key = cohort._asdict() | cell._asdict()
    one_more = update(cells).filter_by(**key).values(assigned=cells.c.assigned + 1)
    if not connection.execute(one_more).rowcount:
        connection.execute(insert(cells).values(**key, assigned=1, completed=0))


def count_completion(connection: Connection, cohort: Cohort, cell: Cell, change: int) -> None:
    read_state(connection, lock=True)
    row = update(cells).filter_by(**cohort._asdict(), **cell._asdict())
    connection.execute(row.values(completed=cells.c.completed + change))
