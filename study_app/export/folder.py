"""Choosing whom to export, and writing the folder from one consistent read."""

import json
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from analysis.export import schema
from osf.errors import HOST_FILE, UserError, command_for
from osf.shell import quoted
from study_app.design import Design
from study_app.design.description import describe
from study_app.export.replacing import make_way
from study_app.export.rows import Rows
from study_app.export.tables import timestamp, write_folder
from study_app.pages.step import Row
from study_app.store import participants, phases
from study_app.store.address import database_url, is_missing
from study_app.store.database import Database
from study_app.store.designs import load_design
from study_app.store.erasure.eraser import Eraser
from study_app.store.flags import Flags, flags_by_participant
from study_app.store.participants import LISTED, WITHDRAWN, Participant
from study_app.store.phases import Cohort
from study_app.study import Study


def export_study(
    study: Study,
    database: str | None = None,
    simulated: bool = False,
    phase: str | None = None,
    design: str | None = None,
    out: Path | None = None,
) -> Path:
    """Write one cohort, by default the current phase's latest, and return the folder."""
    folder = out or study.folder / "export"
    with (
        existing_database(study, database) as opened,
        Eraser(opened, study.folder).writing_copy(folder),
        opened.read() as connection,
    ):
        cohort = choose_cohort(connection, "simulated" if simulated else phase, design)
        make_way(folder, connection, study.folder, simulated)
        was_real = simulated and _holds_real_participants(folder)
        write_folder(*exported(connection, study, cohort), folder)
        if (copied_at := phases.read_state(connection).copied_at) and not simulated:
            print(f"Note: these are the answers as of {timestamp(copied_at)}.", file=sys.stderr)
        if was_real:
            print(
                f"Note: {folder} now holds simulated participants in place of the real ones. To "
                f"get those back, run `osf-study export {quoted(study.folder)}`.",
                file=sys.stderr,
            )
        if simulated and not _is_current(connection, study, cohort):
            print(
                "The study has changed since its participants were simulated. For its present "
                f"design, run `osf-study simulate {quoted(study.folder)}` again.",
                file=sys.stderr,
            )
        for other, size in phases.real_cohorts(connection).items():
            if other != cohort and not simulated:
                flags = f"--phase {other.phase} --design {other.steps_hash[:8]}"
                advice = f"For them, run {command_for(study.folder, 'export', flags)}."
                print(f"Left out: {size} in the {other.phase} phase. {advice}", file=sys.stderr)
    return folder


def _holds_real_participants(folder: Path) -> bool:
    with suppress(OSError, ValueError, KeyError, TypeError):
        return not json.loads((folder / schema.DESIGN_FILE).read_bytes())["simulated"]
    return False


def _is_current(connection: Connection, study: Study, cohort: Cohort) -> bool:
    try:
        return phases.design_for(connection, study).steps_hash == cohort.steps_hash
    except UserError:
        return False


@contextmanager
def reading(study: Study, database: str | None) -> Iterator[Connection]:
    with existing_database(study, database) as opened, opened.read() as connection:
        yield connection


def existing_database(study: Study, database: str | None) -> Database:
    url = database_url(study, database)
    if is_missing(url):
        if (study.folder / HOST_FILE).exists():
            raise UserError(f"There are no answers yet: {url.database} does not exist.")
        advice = (
            f"To analyse the export that is there, run `osf-study analyse {quoted(export)}`."
            if ((export := study.folder / "export") / schema.DESIGN_FILE).is_file()
            else f"Run `osf-study serve {quoted(study.folder)}`, or try the analysis with "
            f"`osf-study simulate {quoted(study.folder)}`."
        )
        raise UserError(f"There are no answers yet: {url.database} does not exist. {advice}")
    return Database(url, study.folder)


def choose_cohort(connection: Connection, phase: str | None, design: str | None) -> Cohort:
    """A phase's latest cohort, or the one whose hash starts with `design`. It may be empty."""
    state = phases.read_state(connection)
    phase = phase or state.phase
    known = [cohort for cohort in phases.cohorts(connection) if cohort.phase != "preview"]
    in_phase = [cohort for cohort in known if cohort.phase == phase]
    if matching := [cohort for cohort in in_phase if cohort.steps_hash.startswith(design or "")]:
        return matching[-1]
    if in_phase:
        names = ", ".join(cohort.steps_hash[:8] for cohort in in_phase)
        raise UserError(f"The {phase} phase has no design '{design}'. Choose from: {names}.")
    if phase == "simulated":
        raise UserError("There are no simulated participants. Run `osf-study simulate` first.")
    only_simulated = {cohort.phase for cohort in known} == {"simulated"}
    if phase == state.phase and state.steps_hash and not only_simulated:
        return Cohort(phase, state.steps_hash)
    advice = " For the simulated participants, export or analyse with --simulated."
    raise UserError(
        f"Nobody has taken part in the {phase} phase yet.{advice if only_simulated else ''}"
    )


def exported(
    connection: Connection, study: Study, cohort: Cohort
) -> tuple[schema.DesignRecord, Iterator[Row]]:
    """The cohort's description, and its rows, which are read as they are asked for."""
    state = phases.read_state(connection)
    design_id = phases.latest_design_id(connection, cohort) or state.design_id
    design = load_design(connection, str(design_id))
    people = participants.members(connection, cohort)
    description = _description(connection, study, design, cohort, people)
    # The monitor counts by the time-out last served, and the two must agree.
    served = None if description.simulated else phases.served_design(connection)
    now = time.time() if description.simulated else state.known_until
    rows = Rows(design, description.phase, now, (served or design).session.timeout_minutes)
    return description, _all_rows(connection, cohort, people, rows)


def _all_rows(
    connection: Connection, cohort: Cohort, people: list[Participant], rows: Rows
) -> Iterator[Row]:
    flags = flags_by_participant(connection, cohort)
    for person in people:
        if person.status != WITHDRAWN:
            answers = participants.answers_of(connection, person)
            for name, cells in rows.of(person, answers, flags.get(person.id, Flags())):
                yield name, cells | {"participant": person.id}


def _erased_counts(people: list[Participant]) -> dict[str, dict[str, int]]:
    """The counts of erased people for design.json, since they have no rows."""
    erased = [(p.condition, p.erased_status) for p in people if p.status == WITHDRAWN]
    return {
        "withdrawals": dict(Counter(arm for arm, how in erased if arm and how == "withdrawn")),
        "deletions": dict(Counter(arm for arm, how in erased if arm and how == "deleted")),
        "erased_before_assignment": dict(Counter(how for arm, how in erased if not arm)),
    }


def _description(
    connection: Connection, study: Study, design: Design, cohort: Cohort, people: list[Participant]
) -> schema.DesignRecord:
    state = phases.read_state(connection)
    simulated = cohort.phase == "simulated"
    facts: dict[str, Any] = {
        "phase": state.phase if simulated else cohort.phase,
        "simulated": simulated,
        "plan": study.analysis,
        "unclaimed": {p.id: p.reconciled for p in people if p.reconciled not in (None, LISTED)},
        **_erased_counts(people),
    }
    if cohort.phase == "main" and state.frozen_design_id and state.frozen_at:
        facts |= {
            "frozen_plan": load_design(connection, state.frozen_design_id).plan,
            "frozen_at": timestamp(state.frozen_at),
            "wording_changes": [
                schema.WordingChange(at=timestamp(event.at), **event.details)
                for event in phases.read_log(connection)
                if event.kind == "wording"
            ],
        }
    return describe(design).model_copy(update=facts)
