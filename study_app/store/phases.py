"""The study as a whole: its phase, its stored designs, and the log of what was done to it."""

import time
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import ValidationError
from sqlalchemy import Connection, delete, exists, func, insert, select, update

from analysis.schema import Phase
from osf.errors import UserError
from study_app.design import Design
from study_app.store import tables
from study_app.store.database import Database, database_url, is_missing
from study_app.study import Study

_STATE = select(*(column for column in tables.study.c if column.name != "id"))
_LOCKED_STATE = _STATE.with_for_update()


class Cohort(NamedTuple):
    """Participants who are counted, balanced and analysed together."""

    phase: str
    """`pilot` or `main`, or for those who are not real `preview` or `simulated`."""
    steps_hash: str


class Event(NamedTuple):
    at: float
    kind: str
    details: dict[str, str]


@dataclass(frozen=True)
class StudyState:
    secret: str
    paused: bool
    design_id: str | None
    """The design that newcomers get: the one last served or frozen."""
    steps_hash: str | None
    frozen_design_id: str | None
    frozen_at: float | None

    @property
    def phase(self) -> Phase:
        return "main" if self.frozen_design_id else "pilot"


def read_state(connection: Connection, lock: bool = False) -> StudyState:
    return StudyState(**connection.execute(_LOCKED_STATE if lock else _STATE).mappings().one())


def log(connection: Connection, kind: str, **details: str) -> None:
    connection.execute(insert(tables.events).values(at=time.time(), kind=kind, details=details))


def read_log(connection: Connection) -> list[Event]:
    events = select(*tables.events.c["at", "kind", "details"]).order_by(tables.events.c.id)
    return [Event(*row) for row in connection.execute(events)]


def set_paused(connection: Connection, paused: bool) -> None:
    connection.execute(update(tables.study).values(paused=paused))
    log(connection, "paused" if paused else "resumed")


def load_design(connection: Connection, design_id: str) -> Design:
    content = select(tables.designs.c.content).where(tables.designs.c.id == design_id)
    try:
        return Design.model_validate_json(connection.execute(content).scalar_one())
    except ValidationError as error:
        key = ".".join(map(str, error.errors()[0]["loc"]))
        raise UserError(
            f"The database holds a design that this osf-study cannot read, at {key}. Its answers "
            "are unharmed: use the version of osf-study that served the study."
        ) from error


def save_design(connection: Connection, design: Design) -> None:
    read_state(connection, lock=True)
    if not connection.scalar(select(exists().where(tables.designs.c.id == design.id))):
        hashes = {
            "id": design.id,
            "steps_hash": design.steps_hash,
            "bundle_hash": design.bundle_hash,
        }
        connection.execute(
            insert(tables.designs).values(content=design.model_dump_json(), **hashes)
        )


def adopt_design(connection: Connection, design: Design) -> None:
    """Make it the one that newcomers get. In the main phase, only its wording may be new."""
    state = read_state(connection, lock=True)
    if state.phase == "main" and state.design_id and state.design_id != design.id:
        before = load_design(connection, state.design_id)
        if design.steps_hash != state.steps_hash:
            raise _frozen_error(connection, before, design)
        old, new = before.all_wording(), design.all_wording()
        for key in sorted(old | new):
            if old.get(key) != new.get(key):
                log(connection, "wording", key=key, before=old.get(key, ""), after=new.get(key, ""))
    save_design(connection, design)
    connection.execute(
        update(tables.study).values(design_id=design.id, steps_hash=design.steps_hash)
    )


def freeze(connection: Connection, design: Design) -> StudyState:
    """Open the main phase. Until its first participant, this may be done again."""
    thaw(connection)
    adopt_design(connection, design)
    connection.execute(
        update(tables.study).values(frozen_design_id=design.id, frozen_at=time.time())
    )
    log(connection, "frozen", bundle=design.bundle_hash)
    return read_state(connection)


def thaw(connection: Connection) -> None:
    """Go back to the pilot phase."""
    if read_state(connection, lock=True).phase == "pilot":
        return
    if _main_has_begun(connection):
        raise UserError(
            "The main phase already has participants, so its frozen design stands. For another "
            "design, copy study.toml to a new folder and run it as a new study."
        )
    connection.execute(update(tables.study).values(frozen_design_id=None, frozen_at=None))
    connection.execute(delete(tables.events).where(tables.events.c.kind == "wording"))
    log(connection, "unfrozen")


def cohorts(connection: Connection) -> dict[Cohort, int]:
    """Each cohort with its size, the one with the latest arrival last."""
    people = tables.participants.c
    sizes = (
        select(people.phase, people.steps_hash, func.count())
        .group_by(people.phase, people.steps_hash)
        .order_by(func.max(people.started_at))
    )
    return {Cohort(phase, steps): size for phase, steps, size in connection.execute(sizes)}


def latest_design_id(connection: Connection, cohort: Cohort) -> str | None:
    """The design that the cohort's last arrival saw."""
    people = tables.participants.c
    mine = select(people.design_id).filter_by(**cohort._asdict())
    design_id: str | None = connection.scalar(mine.order_by(people.started_at.desc()).limit(1))
    return design_id


def seen_bundles(study: Study, database: str | None = None) -> dict[str, str]:
    """By phase, the hash of the bundle that it was frozen with or that people last saw in it."""
    url = database_url(study, database)
    if is_missing(url):
        return {}
    with Database(url) as opened, opened.read() as connection:
        pilots = [cohort for cohort in cohorts(connection) if cohort.phase == "pilot"]
        design_ids = {
            "pilot": latest_design_id(connection, pilots[-1]) if pilots else None,
            "main": read_state(connection).frozen_design_id,
        }
        bundle = select(tables.designs.c.bundle_hash)
        return {
            phase: connection.execute(bundle.filter_by(id=design_id)).scalar_one()
            for phase, design_id in design_ids.items()
            if design_id
        }


def _main_has_begun(connection: Connection) -> bool:
    return bool(connection.scalar(select(exists().where(tables.participants.c.phase == "main"))))


def _frozen_error(connection: Connection, frozen: Design, design: Design) -> UserError:
    old, new = frozen.session.structure(), design.session.structure()
    changed = [f"session.{key}" for key in new if new[key] != old[key]]
    if design.bundle_hash != frozen.bundle_hash:
        changed.append("the bundle")
    way_out = (
        "It has participants, so undo the change (preregistration.md has the frozen settings), or "
        "copy study.toml to a new folder and run it as a new study."
        if _main_has_begun(connection)
        else "It has no participants yet, so run `osf-study freeze` again, or undo the change."
    )
    what = ", ".join(changed) or "an explainer's check"
    return UserError(f"The main phase was frozen with another design: {what} changed. {way_out}")
