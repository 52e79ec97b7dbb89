"""Finds the rows of a table that belong to one person, as the tests must not count each."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping

from analysis.tables.numbers import MISSING
from analysis.tables.sheets import Sheet, fold, tidy
from osf.errors import UserError

# These match a header without its spaces and punctuation.
_PERSON = (
    "participant|partic|ppt|ppn?|subject|subj|sub|sbj|user|worker|turker|respondent|person"
    "|player|student|patient|rater|annotator|teilnehmer|proband|versuchsperson|vpn?"
)
_SOURCE = "prolific|mturk|amt|sona|connect|panel|public|private|external|anon|anonymous|unique"
_VISIT = "response|resp|submission|assignment|record|case|run|entry"
_NUMBER = "(p|u|uu|gu)?id|identifier|nr|no|num|number|code|name|key|token|hash|label|index|idx"
ID_COLUMN = re.compile(
    rf"({_SOURCE})*({_PERSON})({_SOURCE})*({_NUMBER})"  # userId, Participant Private ID
    rf"|({_SOURCE})*({_PERSON})"  # subject
    rf"|({_SOURCE}|{_VISIT})*(p|s|u|uu|gu)?id"  # id, PROLIFIC_PID, ResponseId
    r"|.*(prolificp?|participant|subject|worker|user)id"  # url_prolific_pid
    r"|prolific|surveycode|(recipient)?e?mail(address)?"
)
MAYBE_ID_COLUMN = re.compile(
    rf"(?!.*(condition|group|arm|cell|stimul|item|trial|set|block|version)).*({_NUMBER})"
)
_NO_ID = re.compile(r"\W*|anonymous|\{\{.*\}\}")
"""What platforms write for a hidden id, or for a link that had none."""


def refuse_repeated_ids(sheet: Sheet, groups: Mapping[int, str], in_use: Collection[str]) -> None:
    """Look for repeated ids among the rows of `groups`, in any column that is not `in_use`."""
    names = {
        place: re.sub(r"[\W_]", "", name)
        for place, name in enumerate(sheet.header)
        if name not in map(fold, in_use)
    }
    places = [place for place, name in names.items() if ID_COLUMN.fullmatch(name)]
    columns = {place: _rows_by_id(sheet, place, groups) for place in places}
    if not any(columns.values()):
        maybe = (place for place, name in names.items() if MAYBE_ID_COLUMN.fullmatch(name))
        columns = {place: _rows_by_id(sheet, place, groups) for place in maybe}
        columns = {place: rows for place, rows in columns.items() if _is_nested(rows, groups)}
    for place, rows_by_id in columns.items():
        if repeated := [rows for rows in rows_by_id if len(rows) > 1]:
            first, second = repeated[0][:2]
            raise UserError(
                f"The column '{sheet.titles[place]}' repeats: {sum(map(len, rows_by_id))} rows "
                f"have {len(rows_by_id)} id(s), and '{tidy(sheet.rows[first][place])}' is in rows "
                f"{first} and {second}. The tests would take each row as another person. To take "
                f"each person's mean, add --participant '{sheet.titles[place]}'. If these are "
                "different people, name the column that tells them apart, or remove this one."
            )


def people_by_row(sheet: Sheet, column: str, rows: Collection[int]) -> dict[int, int]:
    """Each row's person, as the number of their first row. One without an id is somebody else."""
    with_ids = _rows_by_id(sheet, sheet.header.index(fold(column)), rows)
    return {row: row for row in rows} | {row: own[0] for own in with_ids for row in own}


def _rows_by_id(sheet: Sheet, place: int, rows: Collection[int]) -> list[list[int]]:
    found = defaultdict(list)
    for number in rows:
        found[fold(sheet.rows[number][place])].append(number)
    return [rows for key, rows in found.items() if key not in MISSING and not _NO_ID.fullmatch(key)]


def _is_nested(rows_by_id: list[list[int]], groups: Mapping[int, str]) -> bool:
    """Whether a column acts as an id does in a table of trials: it splits groups into runs."""
    stays_in_a_group = all(len({groups[row] for row in rows}) == 1 for rows in rows_by_id)
    return stays_in_a_group and len(set(groups.values())) < len(rows_by_id) <= len(groups) / 2
