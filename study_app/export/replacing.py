"""Whether a new export may take the place of the one that is in its folder.

It may if the database can make that one again. Otherwise those files may be the only copy.
"""

import sys
import time
from pathlib import Path

from sqlalchemy import Connection, select

from analysis.export import schema
from osf.errors import UserError, writing_to
from osf.shell import quoted
from study_app.files.private import keep_private
from study_app.files.unpacked import is_unpacked_archive
from study_app.store import tables
from study_app.store.database import read_only, sqlite_url
from study_app.store.erasure.files import rows_of
from study_app.store.erasure.places import remember_copy
from study_app.store.erasure.rows import Erased
from study_app.store.participants import WITHDRAWN
from study_app.study.deployment import read_deployment, snapshots_of

_FILES = (*schema.COLUMNS, schema.CODEBOOK_FILE, schema.OWN_SCORES_FILE, schema.DESIGN_FILE)
_SIMULATED_ID = "SIM"

People = dict[str, bool]
"""Whether each participant, by id, had finished."""


def make_way(folder: Path, connection: Connection, study_folder: Path, simulated: bool) -> None:
    """Refuses an export of another database, or moves it aside if that is this study's too."""
    with writing_to(folder):
        _refuse_other_files(folder)
        people = _real_people_in(folder)
    if not (unknown := _unknown_to(connection, people)):
        return
    if read_deployment(study_folder):
        snapshots = snapshots_of(study_folder)
        if simulated and snapshots and _can_make_again(snapshots[-1], people):
            return
        others = [study_folder / "responses.db", *reversed(snapshots)]
        if any(_can_make_again(path, people) for path in others):
            aside = _move_aside(folder, study_folder)
            note = f"Note: {folder} came from another of this study's databases. It is now {aside}."
            print(note, file=sys.stderr)
            return
    if is_unpacked_archive(folder.resolve().parent):
        cause = "it is the archive's published data"
    else:
        cause = (
            f"this database lacks answers of {len(unknown)} of its {len(people)} participants, so "
            "it came from another database or from a later state of this one"
        )
    raise UserError(
        f"The export in {folder} stays as it is: {cause}. To analyse it, run `osf-study analyse "
        f"{quoted(folder)}`. For this database's answers, rename that folder, or run "
        f"`osf-study export {quoted(study_folder)} --out FOLDER` with a new one."
    )


def _refuse_other_files(folder: Path) -> None:
    """Refuse a folder in which a researcher's own file has the name of one of ours."""
    if (folder / schema.DESIGN_FILE).exists() and (folder / schema.CODEBOOK_FILE).exists():
        return
    header, *_ = rows_of(folder / schema.PARTICIPANTS_FILE) or [[]]
    if {"participant", "phase", "stimulus_set"}.issubset(header):  # An export that lost a file.
        return
    if taken := [name for name in _FILES if (folder / name).exists()]:
        raise UserError(
            f"{folder} is no export, and its {taken[0]} would be overwritten. Move that file, or "
            "pick another folder with --out."
        )


def _real_people_in(folder: Path) -> People:
    """The export's real participants, from its responses if it has lost their list."""
    for name in (schema.PARTICIPANTS_FILE, schema.RESPONSES_FILE):
        header, *rows = rows_of(folder / name) or [[]]
        records = (dict(zip(header, row, strict=False)) for row in rows)
        people = {row.get("participant", ""): row.get("status") == "completed" for row in records}
        if ids := people.keys() - {""}:
            return {id_: people[id_] for id_ in ids if not id_.startswith(_SIMULATED_ID)}
    return {}


def _unknown_to(connection: Connection, people: People) -> list[str]:
    """The ids of the people whom the database has never seen, or has not seen finish."""
    if not people:
        return []
    columns, erased = tables.participants.c, Erased(connection)
    statuses = {row.id: row.status for row in connection.execute(select(*columns["id", "status"]))}
    return [
        id_
        for id_, has_finished in people.items()
        if not (statuses.get(id_) in ("completed", WITHDRAWN) if has_finished else id_ in statuses)
        and id_ not in erased
    ]


def _can_make_again(database: Path, people: People) -> bool:
    with read_only(sqlite_url(database)) as connection:
        return not _unknown_to(connection, people)


def _move_aside(folder: Path, study_folder: Path) -> Path:
    """Move the export's own files to a new folder beside it."""
    folder = folder.resolve()
    aside = folder.with_name(f"{folder.name}-{time.strftime('%Y%m%d-%H%M%S')}")
    while aside.exists():
        aside = aside.with_name(f"{aside.name}-again")
    remember_copy(study_folder, aside)
    with writing_to(aside):
        for name in _FILES:
            if (folder / name).exists():
                (aside / name).parent.mkdir(parents=True, exist_ok=True)
                keep_private((aside / name).parent)
                (folder / name).rename(aside / name)
    return aside
