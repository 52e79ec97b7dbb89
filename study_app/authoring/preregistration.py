"""Freezing a study: its preregistration document, and the start of its main phase."""

import json
import sys
import time
from collections.abc import Iterator
from itertools import count, groupby
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from sqlalchemy import Connection

from analysis.export.earlier import converted_design
from analysis.export.paths import file_names, with_names
from analysis.export.within import arm_label
from analysis.models import model_named
from analysis.outcomes.scores import outcomes
from analysis.report.text.audit import audit_sentences
from analysis.report.text.method_tests import planned_tests
from analysis.report.text.procedure import (
    counterbalancing,
    design_name,
    in_arms,
    procedure,
    trial_sentences,
)
from osf.digits import significant
from osf.errors import UserError, writing_to
from osf.shell import quoted
from osf.whole_files import replacing
from stimuli.generate import changed_private_files
from study_app.design import Design, current_design, placeholder_error
from study_app.design.description import check_plan, describe
from study_app.design.length import expected_minutes
from study_app.design.planned_power import power_statement
from study_app.export.tables import timestamp
from study_app.hosting import home
from study_app.hosting.actions import FreezeStudy, UnfreezeStudy
from study_app.publish.redaction import Redaction
from study_app.store import participants, phases
from study_app.store.address import reading_if_any
from study_app.store.designs import design_of, row_of, stored_designs
from study_app.store.participants import Participant
from study_app.store.phases import Freeze
from study_app.study import Study


def freeze_study(study: Study, database: str | None = None) -> Path:
    """Open the main phase, and return the document. If it cannot be written, nothing changes."""
    design = _ready_design(study)
    home.require_host(study, database)
    path = study.folder / phases.PREREGISTRATION
    freeze, is_new = Freeze(at=time.time(), design=row_of(design)), True
    stored, pilots, warnings = [], [], []
    with reading_if_any(study, database) as connection:
        if connection:
            freeze = _next_freeze(connection, study, path)
            is_new = freeze != phases.read_freeze(connection)
            stored, pilots = stored_designs(connection), _pilots(connection)
            warnings = [phases.PAUSE_WARNING] if phases.read_state(connection).paused else []
    design = design_of(freeze.design)
    if is_new or not _is_of(path, freeze):
        document = _document(study, design, timestamp(freeze.at), len(pilots))
        with replacing(path) as draft:
            with writing_to(path):
                draft.write_bytes(Redaction(study, [design, *stored]).text(document).encode())
            home.perform(study, database, FreezeStudy(freeze=freeze))
            _set_aside(path)
    for warning in (*warnings, *_open_sessions(pilots, design)):
        print(f"Warning: {warning}", file=sys.stderr)
    return path


def _ready_design(study: Study) -> Design:
    """Refuses a study whose bundle, plan or wording is unfinished."""
    design = current_design(study)
    if changed := changed_private_files(design.manifest, study.stimuli, study.folder):
        raise UserError(
            f"Changed since the bundle was made: {', '.join(changed)}. Run `osf-study generate "
            f"{quoted(study.folder)}`."
        )
    check_plan(study, design)
    if unfinished := placeholder_error(study, design):
        raise unfinished
    return design


def _pilots(connection: Connection) -> list[Participant]:
    cohorts = [cohort for cohort in phases.cohorts(connection) if cohort.phase == "pilot"]
    return participants.members(connection, *cohorts)


def _next_freeze(connection: Connection, study: Study, path: Path) -> Freeze:
    """A new freeze, or the present one if the study is unchanged since."""
    standing = phases.read_freeze(connection)
    is_unchanged = standing and standing.design["id"] == phases.design_for(connection, study).id
    if standing and is_unchanged and not _is_of(path, standing):
        return standing
    phases.refuse_if_begun(connection)
    if standing and is_unchanged:
        return standing
    design = current_design(study, phases.served_design(connection))
    return Freeze(at=time.time(), design=row_of(design))


def _is_of(path: Path, freeze: Freeze) -> bool:
    """Whether the document is that of this freeze."""
    return path.exists() and timestamp(freeze.at).encode() in path.read_bytes()


def _set_aside(path: Path) -> None:
    """Rename an earlier preregistration. It may have been registered, so it is never lost."""
    if path.exists():
        names = (path.with_stem(f"{path.stem}-earlier-{number}") for number in count(1))
        kept = path.rename(next(name for name in names if not name.exists()))
        print(f"Note: the earlier preregistration is kept as {kept}.", file=sys.stderr)


def _document(study: Study, design: Design, frozen_at: str, pilots: int) -> str:
    """The preregistration's text. It gets published, so it has no id, code or folder."""
    templates = Environment(
        loader=PackageLoader("study_app"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"significant": significant, "in_arms": in_arms, "arm_label": arm_label}
    plan = design.plan.published()
    described = describe(design).model_copy(update={"plan": plan, "frozen_plan": plan})
    described = converted_design(described)  # As `analyse` will read it.
    # Completion codes and credit tokens earn payment.
    session = design.session.model_dump(exclude={"recruiter"}, exclude_none=True)
    settings: dict[str, Any] = {
        "stimuli": design.manifest.fitted or design.manifest.settings,
        "session": design.session.with_published_pages(session),
        "analysis": plan.model_dump(),
    }
    settings["analysis"]["exclusions"]["ids"] = len(plan.exclusions.ids)
    names = file_names([settings, described.env])
    document = templates.get_template("preregistration.md.j2").render(
        design=design,
        described=described,
        plan=plan,
        primary=outcomes(described)[0],
        tests=model_named(plan.test).preregistered(planned_tests(described)),
        design_name=design_name(described),
        counterbalancing=list(counterbalancing(described)),
        procedure=" ".join([procedure(described), *trial_sentences(described)]),
        audit=list(audit_sentences(described)),
        minutes=expected_minutes(study, design.manifest),
        power=power_statement(study, design.manifest),
        frozen_at=frozen_at,
        pilots=pilots,
        settings=json.dumps(with_names(settings, names), indent=1, ensure_ascii=False),
    )
    return str(with_names(document, names))


def _open_sessions(pilots: list[Participant], design: Design) -> Iterator[str]:
    """A warning for each cohort of pilots who have not all finished."""
    now, timeout = time.time(), design.session.timeout_minutes
    for steps_hash, cohort in groupby(pilots, lambda person: person.steps_hash):
        statuses = [person.status_at(now, timeout) for person in cohort]
        active, idle = statuses.count("in_progress"), statuses.count("timed_out")
        if active or idle:
            fate = (
                "They can finish, as pilots and with the pilot's codes."
                if steps_hash == design.steps_hash
                else "The steps have changed, so they cannot finish once the study is restarted."
            )
            yield f"Pilot sessions are still open: {active} active and {idle} timed out. {fate}"


def unfreeze_study(study: Study, database: str | None = None) -> None:
    home.require_host(study, database)
    home.perform(study, database, UnfreezeStudy())
