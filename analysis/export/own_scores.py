"""Joins a researcher's own table of scores, such as coded free text, to an export."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from analysis.export.reading import Export, read_export
from analysis.export.schema import OWN_SCORES_FILE
from analysis.export.within import in_turn
from analysis.tables.numbers import MISSING, read_numbers
from analysis.tables.sheets import ReadingError, Sheet, fold, read_sheet
from osf.errors import UserError, writing_to

ID_COLUMN, CONDITION_COLUMN = "participant", "condition"
Scored = tuple[str, ...]
"""A participant, and within subjects one of their conditions."""


def read_with_own_scores(folder: Path, study_folder: Path | None = None) -> Export:
    """Read an export with the researcher's own scores.

    A study's table of scores is copied into the export, which then gives the same results alone.
    """
    export, copy = read_export(folder), folder / OWN_SCORES_FILE
    if not (own := export.design.plan.own_scores):
        return export
    table = study_folder / own.file if study_folder else copy
    if table.exists():
        export = with_own_scores(export, table)
    if table.resolve() != copy.resolve():
        write_own_scores(export, copy)
    return export


def with_own_scores(export: Export, path: Path) -> Export:
    """Join a table of scores to an export, in the columns that the plan names."""
    outcomes = export.design.plan.own_outcomes
    try:
        sheet = read_sheet(path, [*_keys(export), *outcomes], "utf-8-sig", None, None)
        people, unmatched = _people_by_row(path, sheet, export)
        scores = {name: _column(sheet, name, people, _keys(export)) for name in outcomes}
    except ReadingError as error:
        cause = error.cause if str(path) in error.cause else f"{path}: {error.cause}"
        raise UserError(
            f"{cause} Save the scores as one xlsx sheet or as UTF-8 CSV, with a plain number or "
            f"an empty cell for each {' and '.join(_keys(export))}."
        ) from error
    return replace(export, own_scores=scores, unmatched_scores=unmatched)


def write_own_scores(export: Export, path: Path) -> None:
    """Write only the ids and numbers, since the researcher's table may hold what people wrote."""
    table = pd.DataFrame(export.own_scores, columns=export.design.plan.own_outcomes).sort_index()
    with writing_to(path):
        if table.empty:
            path.write_text(",".join([*_keys(export), *table.columns]) + "\n", encoding="utf-8")
        else:
            table.to_csv(path, index_label=_keys(export), encoding="utf-8")


def _keys(export: Export) -> list[str]:
    """The columns that say whose score a row is."""
    return [ID_COLUMN, CONDITION_COLUMN] if export.design.within else [ID_COLUMN]


def _scorable(export: Export) -> dict[str, str]:
    """The participants whose scores can be in a result, by their id and by their pseudonym."""
    assigned = export.participants[export.participants["condition"] != ""]
    return {
        fold(name): person
        for person, pseudonym in zip(assigned.index, assigned["pseudonym"], strict=True)
        for name in (person, pseudonym)
        if name and export.design.unclaimed.get(person) != "returned"
    }


def _people_by_row(path: Path, sheet: Sheet, export: Export) -> tuple[dict[int, Scored], list[int]]:
    """Whose score each row is, and the numbers of the rows that match nobody."""
    place, known = sheet.header.index(ID_COLUMN), _scorable(export)
    rows: dict[Scored, int] = {}
    unmatched = list(sheet.above)
    for number, row in sheet.rows.items():
        if (person := known.get(fold(row[place]))) is None:
            unmatched.append(number)
            continue
        scored: Scored = (person,)
        if export.design.within:
            met = {fold(name): name for name in in_turn(export.participants["condition"][person])}
            typed = row[sheet.header.index(CONDITION_COLUMN)]
            if not fold(typed):
                raise UserError(
                    f"{path}, row {number} has no condition. A score of an answer from outside "
                    "the periods belongs to none, so leave it out. To compare such scores between "
                    "groups, use `osf-study compare`."
                )
            if fold(typed) not in met:
                advice = f"Give one of theirs: {', '.join(met.values())}."
                raise UserError(
                    f"{path}, row {number}: {person} met no condition '{typed}'. {advice}"
                )
            scored = person, met[fold(typed)]
        if rows.setdefault(scored, number) != number:
            raise UserError(
                f"{path} has {' in '.join(scored)} in rows {rows[scored]} and {number}. Give each "
                f"{' and '.join(_keys(export))} one row: for several coders, their mean or their "
                "agreed score."
            )
    return {number: scored for scored, number in rows.items()}, unmatched


def _column(
    sheet: Sheet, name: str, people: dict[int, Scored], keys: list[str]
) -> "pd.Series[float]":
    place = sheet.header.index(fold(name))
    cells = {n: sheet.rows[n][place] for n in people if fold(sheet.rows[n][place]) not in MISSING}
    numbers = read_numbers(cells, name, None, sheet.separator)
    table = pd.DataFrame([people[row] for row in numbers], columns=keys)
    return pd.Series(list(numbers.values()), table.set_index(keys).index, dtype=float)
