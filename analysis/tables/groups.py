"""One outcome by group, from a table with one or more rows for each participant."""

import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean

import numpy as np
import pandas as pd

from analysis.models.comparisons import Contrast, Predictors
from analysis.stats.basics import Floats
from analysis.tables.ids import people_by_row, refuse_repeated_ids
from analysis.tables.numbers import MISSING, read_number, read_numbers
from analysis.tables.rows import ParticipantRows, named_rows
from analysis.tables.sheets import Sheet, SheetValue, fold, tidy
from osf.errors import UserError, suggest

MOST_GROUPS = 30


@dataclass(frozen=True)
class Groups:
    values: dict[str, Floats]
    """Each group's values, with the groups in alphabetical order. NaN is a missing value."""
    notes: list[str]
    """What was left out or looks wrong."""
    people: dict[str, list[int]]
    """Whose each value is."""

    @property
    def is_repeated(self) -> bool:
        """Whether someone is in several groups."""
        everyone = [person for own in self.people.values() for person in own]
        return len(set(everyone)) < len(everyone)

    def predictors(self) -> Predictors:
        """A table tells who met which groups, and nothing of periods or stimulus sets."""
        rows = {
            name: pd.DataFrame({"participant": own, "period": 1, "stimulus_set": ""})
            for name, own in self.people.items()
        }
        return Predictors(periods=rows if self.is_repeated else {})

    def pairing_notes(self, contrasts: Sequence[Contrast]) -> Iterator[str]:
        """Whom a paired test leaves out. It is refused where that would be most people."""
        for a, b in contrasts:
            first, second = (self._people_with_a_value(name) for name in (a, b))
            if (both := first & second) and 2 * len(both) < min(len(first), len(second)):
                raise UserError(
                    f"Only {len(both)} of {len(first | second)} people are in both {a} and {b}, "
                    f"such as the one of row {min(both)}. That suits neither a paired test nor one "
                    "of different people. Keep one group's rows for each of them."
                )
            if both and (alone := first ^ second):
                yield (
                    f"{len(alone)} of {len(first | second)} people have a value in only one of {a} "
                    f"and {b}, and are not in that paired test, {named_rows(sorted(alone))}."
                )

    def _people_with_a_value(self, group: str) -> set[int]:
        return set(np.array(self.people[group])[~np.isnan(self.values[group])].tolist())

    def contrasts(self, asked: Sequence[Contrast]) -> list[Contrast]:
        names = {_label(name): name for name in self.values}
        for name in (name for pair in asked for name in pair):
            if _label(name) not in names:
                raise UserError(f"There is no group '{name}'. {suggest(name, self.values)}")
        pairs = [(names[_label(a)], names[_label(b)]) for a, b in asked]
        if len({frozenset(pair) for pair in pairs if pair[0] != pair[1]}) < len(pairs):
            raise UserError("Give each --contrast once, with two different groups.")
        return pairs or list(combinations(self.values, 2))


def split_groups(
    sheet: Sheet,
    group: str,
    outcome: str,
    decimal: str | None,
    missing: Sequence[str],
    participant: str | None = None,
) -> Groups:
    """Split an outcome by group. `missing` has the codes for no answer; `participant`, the ids."""
    if participant and fold(participant) in (fold(group), fold(outcome)):
        raise UserError("--participant names the column of groups or of values. Give that of ids.")
    if fold(group) == fold(outcome):
        raise UserError("--group and --outcome name the same column. Give two columns.")
    at_group, at_outcome = sheet.header.index(fold(group)), sheet.header.index(fold(outcome))
    codes = {fold(code) for code in missing}
    rows = ParticipantRows(sheet, group, outcome, codes)
    cells = {number: row[at_outcome] for number, row in rows.kept.items()}
    numbers = _numbers(cells, outcome, codes, decimal, sheet.separator)
    if not numbers:
        raise UserError(f"No row has both a '{group}' and a value of '{outcome}'. Fill them in.")

    labels = {number: _label(row[at_group]) for number, row in rows.kept.items()}
    people = people_by_row(sheet, participant, labels) if participant else {n: n for n in labels}
    members = defaultdict[str, dict[int, list[float]]](dict)
    spellings = defaultdict[str, Counter[str]](Counter)
    for number, label in labels.items():
        own = members[label].setdefault(people[number], [])
        own += [numbers[number]] if number in numbers else []
        spellings[label][tidy(rows.kept[number][at_group])] += 1
    if not 2 <= len(members) <= MOST_GROUPS:
        raise UserError(
            f"'{group}' makes {len(members)} group(s), and a comparison takes 2 to {MOST_GROUPS}. "
            "Give the column that holds each participant's condition as --group."
        )
    if not participant:
        refuse_repeated_ids(sheet, {n: labels[n] for n in numbers}, (group, outcome))

    values, whose, notes = {}, {}, list(rows.notes())
    if any(len(own) > 1 for by_person in members.values() for own in by_person.values()):
        count = len({people[number] for number in numbers})
        notes.append(f"Took each person's mean in each group: {len(numbers)} rows, {count} people.")
    if blank := [number for number in cells if number not in numbers]:
        notes.append(f"{len(blank)} row(s) have no value of '{outcome}', {named_rows(blank)}.")
    valued = {name: {who for who in own if own[who]} for name, own in members.items()}
    for label in sorted(members):
        name = max(sorted(spellings[label]), key=spellings[label].__getitem__)
        means = _means_by_person(members, valued, label)
        values[name], whose[name] = np.array(list(means.values())), list(means)
        if len(spellings[label]) > 1:
            notes.append(f"Took {', '.join(sorted(spellings[label]))} as one group.")
        if len(members[label]) == 1:
            row = next(number for number in labels if labels[number] == label)
            notes.append(f"Only row {row} has the group {name}. Check its spelling.")
        if label in codes:
            notes.append(f"Took {name} as a group, as --missing is for values of '{outcome}'.")
    return Groups(values, notes, whose)


def _means_by_person(
    members: dict[str, dict[int, list[float]]], valued: dict[str, set[int]], label: str
) -> dict[int, float]:
    """A group's values. They are NaN for whoever has one only in a group that shares its people."""
    linked = sorted({who for own in valued.values() if own & valued[label] for who in own})
    means = {who: fmean(members[label].get(who) or [math.nan]) for who in linked}
    # A blank row alone pairs nobody, so it counts as missing under a number of its own.
    blanks = sorted(members[label].keys() - set(linked))
    return means | {-MOST_GROUPS * who - sorted(members).index(label): math.nan for who in blanks}


def _label(cell: SheetValue) -> str:
    """A group's name in the form in which names are compared; full-width letters become plain."""
    return unicodedata.normalize("NFKC", fold(cell))


def _numbers(
    cells: dict[int, SheetValue],
    outcome: str,
    codes: set[str],
    decimal: str | None,
    separator: str | None,
) -> dict[int, float]:
    """The outcome's number in each row that has an answer."""
    blanks = MISSING | codes
    given = {number: cell for number, cell in cells.items() if fold(cell) not in blanks}
    read = read_numbers(given, outcome, decimal, separator)
    # A program may have written the code -99 as -99.0 or -99,00.
    coded = set()
    for code in codes:
        readings = (read_number(code, mark) for mark in (decimal or "") + ".,")
        coded.add(next(filter(math.isfinite, readings), math.nan))
    return {number: value for number, value in read.items() if value not in coded}
