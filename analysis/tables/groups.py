"""One outcome by group, from a table with a row for each participant."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from analysis.models.comparisons import Contrast
from analysis.stats.basics import Floats
from analysis.tables.sheets import Sheet, SheetValue, fold, tidy
from osf.errors import UserError, suggest

MOST_GROUPS = 30
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "#null!", ".", "-", "–", "—"})
SUMMARY_LABELS = frozenset({"total", "totals", "sum", "mean", "average"})
ID_COLUMN = re.compile(r"(participant|subject|response|prolific)?[ _]?p?id|participant|subject")
_NUMBER_WITH = {
    mark: re.compile(
        rf"[+-]?(\d*|[1-9]\d{{0,2}}([{thousands} '’]\d{{3}})+)([{mark}]\d*)?(e[+-]?\d+)?"
    )
    for mark, thousands in (".,", ",.")
}


@dataclass(frozen=True)
class Groups:
    values: dict[str, Floats]
    """In alphabetical order. NaN is a missing value."""
    notes: list[str]
    """What was left out or looks wrong."""

    def contrasts(self, asked: Sequence[Contrast]) -> list[Contrast]:
        names = {fold(name): name for name in self.values}
        for name in (name for pair in asked for name in pair):
            if fold(name) not in names:
                raise UserError(f"There is no group '{name}'. {suggest(name, self.values)}")
        pairs = [(names[fold(a)], names[fold(b)]) for a, b in asked]
        if len({frozenset(pair) for pair in pairs if pair[0] != pair[1]}) < len(pairs):
            raise UserError("Give each --contrast once, with two different groups.")
        return pairs or list(combinations(self.values, 2))


def split_groups(
    sheet: Sheet, group: str, outcome: str, decimal: str | None, missing: Sequence[str]
) -> Groups:
    if fold(group) == fold(outcome):
        raise UserError("--group and --outcome name the same column. Give two columns.")
    at_group, at_outcome = sheet.header.index(fold(group)), sheet.header.index(fold(outcome))
    blanks = MISSING | {fold(each) for each in missing}
    rows, notes = _participant_rows(sheet, at_group, at_outcome, blanks)
    cells = {number: row[at_outcome] for number, row in rows.items()}
    given = {number: cell for number, cell in cells.items() if fold(cell) not in blanks}
    if not given:
        raise UserError(f"No row has both a '{group}' and a value of '{outcome}'. Fill them in.")
    # A program may have written the code -99 as -99.0 or -99,00.
    codes = {_number(each, mark) for each in missing for mark in ".,"}
    read = _numbers(given, outcome, decimal, sheet.separator)
    numbers = {number: value for number, value in read.items() if value not in codes}

    members, spellings = defaultdict(list), defaultdict[str, Counter[str]](Counter)
    for number, row in rows.items():
        members[fold(row[at_group])].append(numbers.get(number, math.nan))
        spellings[fold(row[at_group])][tidy(row[at_group])] += 1
    if not 2 <= len(members) <= MOST_GROUPS:
        raise UserError(
            f"'{group}' makes {len(members)} group(s), and a comparison takes 2 to {MOST_GROUPS}. "
            "Give the column that holds each participant's condition as --group."
        )
    values = {}
    for key in sorted(members):
        name = max(sorted(spellings[key]), key=spellings[key].__getitem__)
        values[name] = np.array(members[key])
        if len(spellings[key]) > 1:
            notes.append(f"Took {', '.join(sorted(spellings[key]))} as one group.")
    return Groups(values, notes + _repeated_ids(sheet.header, list(rows.values()), at_group))


def _participant_rows(
    sheet: Sheet, at_group: int, at_outcome: int, blanks: frozenset[str]
) -> tuple[dict[int, list[SheetValue]], list[str]]:
    labels = Counter(fold(row[at_group]) for row in sheet.rows.values())
    rows: dict[int, list[SheetValue]] = {}
    left_out = defaultdict(list)
    for number, row in sheet.rows.items():
        label, value = fold(row[at_group]), fold(row[at_outcome])
        # Qualtrics puts the questions' wording, then their import ids, under the header.
        is_wording = not rows and labels[label] == 1 and re.search(r"[^\W\d_]{3}", value)
        if label.startswith('{"importid"') or label == sheet.header[at_group]:
            continue
        if label in blanks:
            left_out["with no group"].append(number)
        elif is_wording and value not in blanks:
            left_out["as a further header"].append(number)
        elif labels[label] == 1 and SUMMARY_LABELS & {label, fold(row[0])}:
            left_out["as a summary"].append(number)
        else:
            rows[number] = row
    return rows, [
        f"Left out {len(numbers)} row(s) {why}, the first at row {numbers[0]}."
        for why, numbers in left_out.items()
    ]


def _numbers(
    cells: dict[int, SheetValue], column: str, decimal: str | None, separator: str | None
) -> dict[int, float]:
    """The decimal mark is the one under which every cell is a number."""
    if decimal not in (None, ".", ","):
        raise UserError("--decimal is '.' or ','.")
    percent = [number for number, cell in cells.items() if tidy(cell).endswith("%")]
    if 0 < len(percent) < len(cells):
        raise UserError(
            f"Row {percent[0]} gives '{column}' as a percentage, and other rows do not. "
            "Write them all one way."
        )
    readings = {
        mark: {number: _number(cell, mark) for number, cell in cells.items()}
        for mark in decimal or ".,"
    }
    unread = {
        mark: [number for number, value in reading.items() if not math.isfinite(value)]
        for mark, reading in readings.items()
    }
    whole = [mark for mark in readings if not unread[mark]]
    if not whole:
        number = min(unread.values(), key=len)[0]
        text = tidy(cells[number])
        raise UserError(
            f"Row {number}: '{text}' in '{column}' is not a number like the others. Correct it, "
            f"or if it stands for no answer, add --missing '{text}'."
        )
    disputed = [n for n in cells if len(whole) == 2 and readings["."][n] != readings[","][n]]
    if disputed and (separator == ";" or any("," in tidy(cells[n]) for n in disputed)):
        number = disputed[0]
        raise UserError(
            f"Row {number}: '{tidy(cells[number])}' in '{column}' could be "
            f"{readings['.'][number]:.15g} or {readings[','][number]:.15g}. Name the decimal mark "
            "with --decimal . or --decimal ,"
        )
    return readings[whole[0]]


def _number(cell: SheetValue, mark: str) -> float:
    if not isinstance(cell, str):
        return cell
    text = fold(cell).replace("−", "-").removesuffix("%").strip()
    if not _NUMBER_WITH[mark].fullmatch(text) or not re.match(r"[+-]?[.,]?\d", text):
        return math.nan
    return float(re.sub(rf"[^\de+{mark}-]", "", text).replace(",", "."))


def _repeated_ids(header: list[str], rows: list[list[SheetValue]], at_group: int) -> list[str]:
    for place, name in enumerate(header):
        if place == at_group or not ID_COLUMN.fullmatch(name):
            continue
        ids = [fold(row[place]) for row in rows if tidy(row[place])]
        if repeats := len(ids) - len(set(ids)):
            return [
                f"{repeats} row(s) repeat a value of '{name}'. The tests take each row as another "
                "person: if one person has several rows, these p-values are wrong."
            ]
    return []
