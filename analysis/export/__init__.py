"""Reading an export folder, and refusing one whose files contradict each other."""

import csv
import io
import json
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
from pydantic import ValidationError

from analysis import schema
from analysis.schema import DESIGN_FILE, EXPORT_FORMAT, PARTICIPANTS_FILE, RESPONSES_FILE, Design
from osf.errors import UserError

TRIAL_BLOCKS = get_args(schema.TrialBlock)
_MEND = "If a spreadsheet or an edit changed it, use the original file or export again."
_UNREAD = {"position", "shown_order", "attempt", "resumed_by_id", "comprehension_attempts"}


@dataclass(frozen=True)
class Export:
    """The design's phase only. Missing text is "", and a missing number is NaN."""

    design: Design
    participants: pd.DataFrame
    """Indexed by participant."""
    responses: pd.DataFrame


def read_export(folder: Path) -> Export:
    design = _read_design(folder / DESIGN_FILE)
    people, responses = _Table(folder / PARTICIPANTS_FILE), _Table(folder / RESPONSES_FILE)
    _check_participants(people, design)
    responses.require_among("participant", people.rows["participant"], f"in {PARTICIPANTS_FILE}")
    responses.require_among("block", get_args(schema.Block), "a block")
    participants = people.rows[people.rows["phase"] == design.phase]
    responses.rows = responses.rows[responses.rows["participant"].isin(participants["participant"])]
    _check_trials(responses, design)
    _check_questions(responses, design)
    return Export(
        design,
        participants.set_index("participant").sort_index(),
        responses.rows.sort_values(["participant", "block", "item"], ignore_index=True),
    )


def _read_text(path: Path) -> str:
    if not path.is_file():
        raise UserError(
            f"{path} is missing. An export holds {DESIGN_FILE}, {PARTICIPANTS_FILE} and "
            f"{RESPONSES_FILE}; `osf-study export STUDY` writes one."
        )
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8, or export again.") from error


def _read_design(path: Path) -> Design:
    try:
        content = json.loads(_read_text(path))
        if content["format"] > EXPORT_FORMAT:
            raise UserError(
                f"{path} has export format {content['format']}, and this osf-study reads up to "
                f"{EXPORT_FORMAT}. Upgrade osf-study."
            )
        design = Design.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise UserError(f"{path}: {place}: {first['msg']}. {_MEND}") from error
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{path} is not an export's design file. {_MEND}") from error
    design.check_plan()
    return design


class _Table:
    """One CSV file in the schema's types, indexed by the row number that a spreadsheet shows."""

    def __init__(self, path: Path) -> None:
        self.path = path
        columns = [
            column
            for column in schema.COLUMNS[path.name]
            if column.kind != "time" and column.name not in _UNREAD
        ]
        self.rows = self._cells([column.name for column in columns])
        for name, kind, _ in columns:
            if kind == "text":
                self.rows[name] = self.rows[name].str.removeprefix(schema.ESCAPE)
            else:
                self.rows[name] = self._numbers(name, is_flag=kind == "flag")

    def _cells(self, names: list[str]) -> pd.DataFrame:
        text = _read_text(self.path)
        try:
            separator = csv.Sniffer().sniff(text.partition("\n")[0], ",;\t").delimiter
            cells = pd.read_csv(
                io.BytesIO(text.encode()),
                sep=separator,
                header=None,
                dtype=str,
                na_filter=False,
                skip_blank_lines=False,
            )
        except (csv.Error, ValueError) as error:
            raise UserError(
                f"{self.path} is not a table with a header in its first row "
                f"({str(error).strip()}). {_MEND}"
            ) from error
        cells.index += 1
        header = cells.iloc[0].str.strip().str.casefold().tolist()
        for name in names:
            if header.count(name) != 1:
                raise UserError(f"{self.path} needs one column named '{name}'. {_MEND}")
        rows = pd.DataFrame({name: cells.iloc[1:, header.index(name)] for name in names})
        return rows[(rows != "").any(axis=1)]

    def _numbers(self, name: str, is_flag: bool) -> "pd.Series[float]":
        # An export has no thousands separators, so a comma can only be a decimal one.
        cells = self.rows[name].str.replace(",", ".")
        codes, distinct = pd.factorize(cells)
        values = pd.to_numeric(pd.Series(distinct), errors="coerce").to_numpy(float)[codes]
        valid = np.isin(values, (0, 1)) if is_flag else np.isfinite(values)
        self.refuse((cells != "") & ~valid, name, "is not 1 or 0" if is_flag else "is not a number")
        return pd.Series(values, cells.index)

    def refuse(self, wrong: "pd.Series[bool]", column: str, fault: str) -> None:
        if wrong.any():
            row = int(wrong[wrong].index[0])
            cell = self.rows[column].loc[row]
            shown = cell if isinstance(cell, str) else "" if pd.isna(cell) else f"{cell:g}"
            raise UserError(f"{self.path}, row {row}: {column} '{shown}' {fault}. {_MEND}")

    def require_among(self, column: str, known: Collection[str], what: str) -> None:
        self.refuse(~self.rows[column].isin(known), column, f"is not {what}")


def _check_participants(table: _Table, design: Design) -> None:
    rows = table.rows
    table.refuse(rows["participant"].duplicated(), "participant", "has two rows")
    table.require_among("phase", get_args(schema.Phase), "a phase")
    table.require_among("status", get_args(schema.Status), "a status")
    table.refuse(rows["simulated"] != design.simulated, "simulated", f"contradicts {DESIGN_FILE}")
    # A pilot may have had other conditions and sets.
    placed = (rows["phase"] == design.phase) & (
        (rows["condition"] != "") | (rows["status"] == "completed")
    )
    known = {"condition": design.condition_names, "stimulus_set": [each.id for each in design.sets]}
    for column, names in known.items():
        table.refuse(placed & ~rows[column].isin(names), column, f"is not in {DESIGN_FILE}")


def _check_trials(table: _Table, design: Design) -> None:
    rows = table.rows[table.rows["block"].isin([*TRIAL_BLOCKS, "rating"])]
    table.refuse(rows.duplicated(["participant", "block", "item"]), "item", "is answered twice")
    for block in TRIAL_BLOCKS:
        trials = [trial for each in design.sets for trial in each.trials if trial.block == block]
        answers = rows[rows["block"] == block]
        keys = answers["item"].map({trial.id: trial.answer or "" for trial in trials})
        table.refuse(keys.isna(), "item", f"is not in {DESIGN_FILE}")
        scored = (keys != "") & (answers["answer"] != "")
        expected = (answers["answer"] == keys).astype(float).where(scored)
        agrees = (answers["correct"] == expected) | (answers["correct"].isna() & ~scored)
        table.refuse(~agrees, "correct", f"contradicts the answer and its key in {DESIGN_FILE}")
    table.refuse((rows["credit"] < 0) | (rows["credit"] > 1), "credit", "is not from 0 to 1")
    if design.confidence_points:
        _check_points(table, rows, "confidence", design.confidence_points)


def _check_questions(table: _Table, design: Design) -> None:
    rows = table.rows[table.rows["block"].isin(["rating", "demographics"])]
    known = [question.id for question in design.questions]
    table.refuse(~rows["item"].isin(known), "item", f"is not in {DESIGN_FILE}")
    for question in design.questions:
        if question.points:
            _check_points(table, rows[rows["item"] == question.id], "value", question.points)


def _check_points(table: _Table, rows: pd.DataFrame, column: str, points: tuple[int, int]) -> None:
    low, high = points
    wrong = rows[column].notna() & ~rows[column].isin(range(low, high + 1))
    table.refuse(wrong, column, f"is not a point of the scale from {low} to {high}")
