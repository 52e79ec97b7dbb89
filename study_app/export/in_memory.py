"""A cohort as the analysis reads it, without files, so that no copy is left for erasure to find."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from sqlalchemy import Connection

from analysis.export.reading import Export
from analysis.export.schema import COLUMNS, PARTICIPANTS_FILE, RESPONSES_FILE
from study_app.export.folder import exported
from study_app.store.phases import Cohort
from study_app.study import Study


def export_in_memory(connection: Connection, study: Study, cohort: Cohort) -> Export:
    """The cohort's two public tables, without their times of day."""
    design, rows = exported(connection, study, cohort)
    files: dict[str, list[Mapping[str, Any]]] = {PARTICIPANTS_FILE: [], RESPONSES_FILE: []}
    for name, cells in rows:
        if name in files:
            files[name].append(cells)
    people = _table(files[PARTICIPANTS_FILE], COLUMNS[PARTICIPANTS_FILE])
    responses = _table(files[RESPONSES_FILE], COLUMNS[RESPONSES_FILE])
    return Export(design, people.set_index("participant").sort_index(), responses)


def _table(rows: Sequence[Mapping[str, Any]], kinds: Mapping[str, str]) -> pd.DataFrame:
    columns: dict[str, pd.Series[Any]] = {}
    for name, kind in kinds.items():
        cells = [row.get(name) for row in rows]
        if kind == "text":
            columns[name] = pd.Series(["" if cell is None else cell for cell in cells], dtype=str)
        elif kind != "time":
            columns[name] = pd.Series(cells, dtype=float)
    return pd.DataFrame(columns)
