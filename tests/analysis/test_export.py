import csv
import json
import re
from pathlib import Path

import pytest
from pandas.testing import assert_frame_equal

from analysis.export import schema
from analysis.export.reading import read_export
from analysis.export.schema import escape, partial_credit
from osf.errors import UserError
from tests.analysis.synthetic import World, save


@pytest.fixture
def folder(tmp_path):
    world = World(effects={"None": 0, "=osf": 0.5}, per_arm=4, dropout=0)
    return save(world.export(), tmp_path)


def rewrite(path, change, **dialect):
    rows = change(list(csv.reader(path.read_text("utf-8").splitlines())))
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, **dialect).writerows(rows)


def test_text_comes_back_as_it_was(folder):
    assert "'=osf" in (folder / "participants.csv").read_text("utf-8")
    assert set(read_export(folder).participants["condition"]) == {"None", "=osf"}
    assert [escape(text) for text in ("-1", "'tis", "a=b")] == ["'-1", "''tis", "a=b"]


def test_partial_credit_runs_from_the_worst_answer_to_the_best():
    assert [partial_credit({"a": -1, "b": 0, "c": 3}, key) for key in "abc"] == [0, 0.25, 1]


def test_an_export_sorted_and_saved_by_a_german_excel_reads_the_same(folder):
    clean = read_export(folder)

    def resave(rows):
        body = [[re.sub(r"^(\d+)\.(\d+)$", r"\1,\2", cell) for cell in row] for row in rows[:0:-1]]
        return [rows[0], *body, [""] * len(rows[0]), []]

    for name in ("participants.csv", "responses.csv"):
        rewrite(folder / name, resave, delimiter=";")
    assert_frame_equal(read_export(folder).participants, clean.participants)
    assert_frame_equal(read_export(folder).responses, clean.responses)


@pytest.mark.parametrize(
    ("file", "column", "cell", "message"),
    [
        ("responses.csv", "response_seconds", "01. Mai", "'01. Mai' is not a number"),
        ("responses.csv", "credit", "734", "'734' is not from 0 to 1"),
        ("responses.csv", "item", "1.2E+11", "is not in design.json"),
        ("responses.csv", "participant", "p9", "'p9' is not in participants.csv"),
        ("responses.csv", "correct", "", "contradicts the answer"),
        ("responses.csv", "confidence", "9", "not a point of the scale"),
        ("responses.csv", "condition", "ghost", "'ghost' is not in design.json"),
        ("responses.csv", "condition", "'=osf", "'=osf' is not the one that they have in"),
        ("responses.csv", "condition", "", "'' is not the one that they have in"),
        ("participants.csv", "condition", "none", "'none' is not in design.json"),
        ("participants.csv", "simulated", "0", "contradicts design.json"),
        ("participants.csv", "status", "done", "'done' is not a status"),
    ],
)
def test_a_changed_cell_is_named(folder, file, column, cell, message):
    def change(rows):
        rows[2][rows[0].index(column)] = cell
        return rows

    rewrite(folder / file, change)
    with pytest.raises(UserError, match=f"{file}, row 3: {column} .*{message}"):
        read_export(folder)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: [*rows, rows[1]], "is answered twice"),
        (lambda rows: [row[1:] for row in rows], "needs one column named 'participant'"),
        (lambda rows: [*rows, next(row for row in rows if "age" in row)], "is answered twice"),
        (lambda rows: [row[:-2] for row in rows], "needs one column named 'condition'"),
        (lambda rows: [], "is not a table"),
    ],
)
def test_a_damaged_table_is_refused(folder, change, message):
    rewrite(folder / "responses.csv", change)
    with pytest.raises(UserError, match=message):
        read_export(folder)


def test_the_other_phase_is_left_out(folder):
    rewrite(folder / "participants.csv", lambda r: [r[0], [r[1][0], "pilot", *r[1][2:]], *r[2:]])
    export = read_export(folder)
    assert len(export.participants) == export.responses["participant"].nunique() == 7


@pytest.mark.parametrize("fixture", ["1", "1-collecting", "2"])
def test_an_earlier_format_gets_the_condition_of_each_response(fixture):
    export = read_export(Path(__file__).parents[1] / "formats" / fixture / "export")
    is_quiz = export.responses["block"] == "comprehension"
    assert set(export.responses.loc[is_quiz, "condition"]) == {""}
    later = export.responses[~is_quiz]
    assigned = export.participants["condition"][later["participant"]]
    assert later["condition"].tolist() == assigned.tolist()
    assert set(assigned) == set(export.design.condition_names)


def test_only_the_conversion_looks_at_an_exports_format():
    sources = Path(schema.__file__).parents[1].rglob("*.*")
    texts = {path: path.read_text("utf-8") for path in sources if path.suffix != ".pyc"}
    looks = re.compile(r"design\.format\b|self\.format\b|\"generator\"")
    assert [path.name for path, text in texts.items() if looks.search(text)] == ["earlier.py"]


def test_a_newer_format_is_refused(folder):
    (folder / "design.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(UserError, match=r"export format 99.*Upgrade"):
        read_export(folder)
