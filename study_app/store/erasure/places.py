"""Where copies of participants' data lie: in the usual folders, and wherever a command was told.

A folder's `.copies` lists, one path a line, the copies that were made elsewhere from its data.
"""

import os
from pathlib import Path

from analysis.export import schema
from osf.errors import writing_to
from study_app.files.private import keep_private
from study_app.study.deployment import SNAPSHOTS

LIST = ".copies"


def remember_copy(source: Path, copy: Path) -> None:
    """Note in the folder `source` that the folder `copy` holds its data too."""
    source, copy = source.resolve(), copy.resolve()
    if copy not in (*_usual(source), *_listed(source)):
        with writing_to(source / LIST), (source / LIST).open("ab") as file:
            keep_private(source / LIST)
            file.write(os.fsencode(copy) + b"\n")


def folders_with_copies(*sources: Path) -> list[Path]:
    """The folders that may hold copies of the sources' data, or copies of those copies."""
    roots = [source.resolve() for source in sources]
    found = list(dict.fromkeys(folder for root in roots for folder in _usual(root)))
    for folder in found:  # It grows as we go.
        further = _listed(folder)
        if is_export(folder):
            further.append(folder.with_name("report"))
        found += [
            other for other in dict.fromkeys(further) if other not in found and other.is_dir()
        ]
    return found


def is_export(folder: Path) -> bool:
    return all((folder / name).is_file() for name in (schema.DESIGN_FILE, schema.PARTICIPANTS_FILE))


def _usual(source: Path) -> list[Path]:
    if is_export(source):
        return [source, source.with_name("report")]
    # By what they hold: beside a database there may be folders that are none of ours.
    marks = (f"*/{schema.DESIGN_FILE}", "*/results.json")
    written = [path.parent for mark in marks for path in source.glob(mark)]
    named = [source / name for name in ("backups", SNAPSHOTS, "export", "report")]
    return [source, *named, *written]


def _listed(folder: Path) -> list[Path]:
    path = folder / LIST
    lines = path.read_bytes().splitlines() if path.is_file() else []
    return [Path(os.fsdecode(line)) for line in lines]
