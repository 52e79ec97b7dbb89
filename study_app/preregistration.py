"""Freezing a study: its preregistration document, and the start of its main phase."""

import json
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from study_app.design import current_design, placeholder_error
from study_app.export.description import check_plan, describe
from study_app.export.folder import timestamp
from study_app.store import phases
from study_app.store.database import Database, database_url
from study_app.study import Study

DOCUMENT = "preregistration.md"


def freeze_study(study: Study, database: str | None = None) -> Path:
    """Open the main phase, and return the document. If it cannot be written, nothing changes."""
    design = current_design(study)
    check_plan(study, design)
    if unfinished := placeholder_error(study, design):
        raise unfinished
    templates = Environment(
        loader=PackageLoader("study_app"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    path = study.folder / DOCUMENT
    with Database(database_url(study, database)) as opened, opened.write() as connection:
        state = phases.freeze(connection, design)
        sizes = phases.cohorts(connection)
        document = templates.get_template("preregistration.md.j2").render(
            design=design,
            described=describe(design),
            frozen_at=timestamp(state.frozen_at or 0),
            pilots=sum(size for cohort, size in sizes.items() if cohort.phase == "pilot"),
            settings=json.dumps(
                {
                    "stimuli": design.manifest.settings,
                    # Completion codes and credit tokens earn payment, and this file gets published.
                    "session": design.session.model_dump(exclude={"recruiter"}, exclude_none=True),
                    "analysis": design.plan.model_dump(),
                },
                indent=1,
                ensure_ascii=False,
            ),
        )
        path.write_text(document, encoding="utf-8")
    return path


def unfreeze_study(study: Study, database: str | None = None) -> None:
    with Database(database_url(study, database)) as opened, opened.write() as connection:
        phases.thaw(connection)
