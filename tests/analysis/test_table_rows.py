"""Every row of a table is used once or named, and equal scores tie."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from analysis.export.own_scores import with_own_scores
from analysis.models.comparisons import compare
from analysis.plan import OwnScores, Plan
from analysis.stats.ties import with_exact_ties
from analysis.tables.groups import split_groups
from analysis.tables.sheets import read_sheet
from osf.errors import UserError
from tests.analysis.synthetic import World
from tests.analysis.test_results import results_of
from tests.commands import run

TABLES = Path(__file__).parent / "tables"
SCORES = "1,a,1\n2,a,2\n3,a,3\n4,b,4\n5,b,5\n6,b,7\n"
ID_SPELLINGS = """id,ID,userId,user_id,User,username,uid,uuid,PID,PROLIFIC_PID,Prolific ID,WorkerId,
Worker ID,mturk_id,AssignmentId,ResponseId,Response ID,Respondent ID,respondent,participant,
participant.code,participant_label,Participant Private ID,Participant #,subject_nr,Subject No.,subj,
sub_id,SONA id,record_id,run_id,url_prolific_pid,Email Address,E-mail,VP_Code,person,annotator_id,
name,code,session_id,visitorToken""".replace("\n", "").split(",")


def compared(table, group, outcome, *flags):
    flags = ["--group", group, "--outcome", outcome, "--json", *flags]
    return json.loads(run("compare", TABLES / table, *flags).stdout)


@pytest.fixture
def split(tmp_path):
    def groups_of(text, group="arm", missing=(), participant=None):
        (path := tmp_path / "t.csv").write_text(text, encoding="utf-8")
        sheet = read_sheet(path, [group, "score"], "utf-8", None, None)
        return split_groups(sheet, group, "score", None, missing, participant)

    return groups_of


def sizes(groups):
    return {name: int((~np.isnan(values)).sum()) for name, values in groups.values.items()}


def trials_of_four_people(column):
    rows = (f"u{person},{'ab'[person % 2]},{trial}\n" for person in range(4) for trial in range(5))
    return f"{column},arm,score\n{''.join(rows)}"


def test_an_arm_may_have_its_columns_name():
    groups = compared("arm-named-as-column.csv", "treatment", "score")["groups"]
    assert {each["name"]: each["n"] for each in groups} == {
        "control": 3,
        "placebo": 3,
        "treatment": 3,
    }


def test_a_code_for_no_answer_is_no_code_for_no_group():
    groups = compared("arm-zero.csv", "arm", "score", "--missing", 0)["groups"]
    assert [(each["n"], each["missing"]) for each in groups] == [(3, 1), (3, 0), (3, 1)]


def test_a_code_has_one_reading(split):
    table = "id,arm,score\n" + SCORES + "7,b,1000\n"
    assert sizes(split(table, missing=["1,000"])) == {"a": 3, "b": 3}


def test_a_group_may_be_named_as_a_status_or_a_summary(split):
    table = "id,status,score\n" + SCORES.replace("a", "preview").replace("b", "total")
    assert sizes(split(table, "status")) == {"preview": 3, "total": 3}


@pytest.mark.parametrize("name", ["null", "NA", "-"])
def test_a_whole_group_with_the_name_of_a_missing_value_stops_it(split, name):
    table = "id,arm,score\n" + SCORES + "".join(f"{n},{name},{n}\n" for n in (7, 8, 9))
    with pytest.raises(UserError, match=r"3 rows .* could be a group"):
        split(table)
    groups = split(table, missing=[name])
    assert sizes(groups) == {"a": 3, "b": 3}
    assert f"no group ('{name}'), the first at row 8, then 9–10" in groups.notes[0]


def test_a_group_that_is_spelt_otherwise_is_joined_or_named(split):
    groups = split("id,arm,score\n" + SCORES + "7,\uff41,2\n8,b.,3\n")
    assert sizes(groups) == {"a": 4, "b": 3, "b.": 1}
    assert "Only row 9 has the group b." in groups.notes[-1]


def test_a_groups_mean_is_no_participant_and_an_average_player_is(split):
    groups = split("id,arm,score\n" + SCORES + "Mean,a,2\nMean,b,5.3\n,b Total,16\n")
    assert sizes(groups) == {"a": 3, "b": 3}
    table = "skill,arm,score\n" + re.sub(r"(?m)^\d", "low", SCORES) + "average,a,2\n"
    assert sizes(split(table)) == {"a": 4, "b": 3}


@pytest.mark.parametrize("seed", range(20))
def test_every_row_is_used_or_named(split, seed):
    rng = np.random.default_rng(seed)
    arms = rng.choice(["arm", "score", "0", "-99", "none", "mean", "b"], 3, replace=False)
    rows = [f"{n},{arms[n % 3]},{n + 1}" for n in range(12)]
    others = ["id,arm,score", "\ufeffid,arm,score", "20,,4", "21,NA,4", "Total,,9", "Sum,x,9", ",,"]
    others += [f"22,{arms[0]},", f"23,{arms[1]},-99", f"Mean,{arms[2]},3"]
    for row in rng.choice(others, rng.integers(len(others)), replace=False):
        rows.insert(rng.integers(len(rows) + 1), row)
    lines = ["My scores", "id,arm,score", *rows]
    groups = split("\n".join(lines), missing=["-99", "0"])

    named = []
    for note in groups.notes:
        for first, last in re.findall(r"(\d+)(?:–(\d+))?", note.partition("first at row")[2]):
            named += range(int(first), int(last or first) + 1)
    assert sizes(groups) == dict.fromkeys(arms, 4)
    assert sorted(lines[number - 1] for number in named) == sorted(
        ["My scores", *(row for row in rows if row in others and row != ",,")]
    )


def test_a_table_of_trials_is_refused():
    with pytest.raises(UserError, match="'userId' repeats: 40 rows have 4 id"):
        compared("user-id.csv", "group", "score")


@pytest.mark.parametrize("column", ID_SPELLINGS)
def test_ids_are_found_as_platforms_spell_them(split, column):
    with pytest.raises(UserError, match=f"'{re.escape(column)}' repeats"):
        split(trials_of_four_people(column))


def test_one_person_who_came_twice_is_found_beside_ids_that_differ(split):
    table = "ResponseId,PROLIFIC_PID,arm,score\nR1,x,a,1\nR2,y,a,2\nR3,z,b,3\nR4,X,b,5\n"
    with pytest.raises(UserError, match=r"'PROLIFIC_PID' repeats.* rows 2 and 5"):
        split(table)
    assert sizes(split(table.replace("X,b,5", "X,b,"))) == {"a": 2, "b": 1}
    assert sizes(split(table, participant="responseid")) == {"a": 2, "b": 2}


def test_ids_under_any_name_can_be_stated(tmp_path):
    (path := tmp_path / "t.csv").write_text(trials_of_four_people("wer"))
    done = run("compare", path, "--group", "arm", "--outcome", "score", "--participant", "wer")
    assert "Took each person's mean in each group: 20 rows, 4 people." in done.stderr
    assert "2 vs 2" in done.stdout


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("STUDY_ID", "ssssss"),
        ("condition_id", "111222"),
        ("stimulus_id", "112334"),
        ("valid", "yynyyn"),
        ("resp", "112334"),
        ("RecipientEmail", "******"),
        ("PROLIFIC_PID", ["{{%PROLIFIC_PID%}}", "NA", ""] * 2),
    ],
)
def test_what_repeats_and_is_no_id_is_let_through(split, column, cells):
    rows = (cell + row[1:] for cell, row in zip(cells, SCORES.splitlines(), strict=True))
    assert sizes(split("\n".join([f"{column},arm,score", *rows]))) == {"a": 3, "b": 3}


def test_rounding_makes_no_difference_between_groups():
    [pair] = compared("ties.csv", "g", "s")["pairs"]
    assert (pair["u"], pair["p"]) == (50, 1)


@pytest.mark.parametrize("test", ["mann-whitney", "welch", "linear"])
@pytest.mark.parametrize("unit", [1e-15, 0.1, 1 / 3, 1000 / 7])
def test_sums_in_any_order_and_unit_give_the_tests_of_whole_numbers(test, unit):
    rng = np.random.default_rng(0)
    points = {name: rng.integers(-2, 3, (12, 5)) for name in "abc"}
    exact, summed = (
        compare(
            {n: (each * by).sum(axis=1) for n, each in points.items()}, ["ab", "bc"], test, 0.05
        )
        for by in (1.0, unit)
    )
    assert [pair.p for pair in summed.pairs] == pytest.approx([pair.p for pair in exact.pairs])
    assert summed.omnibus == exact.omnibus


def test_only_rounding_is_taken_for_a_tie():
    apart = np.array([1.7e12, 1.7e12 + 1, 0.1, 0.100000001, np.nan])
    np.testing.assert_array_equal(with_exact_ties(apart), apart)
    around_an_edge = np.array([0.12345678905, np.nextafter(0.12345678905, 1), 0.1 + 0.2 - 0.3, 0])
    assert with_exact_ties(around_an_edge).tolist() == [0.12345678905, 0.12345678905, 0, 0]


@pytest.mark.parametrize("score", [0.3, 123456789.3, 3e-13])
def test_own_scores_tie_and_every_row_that_is_nobodys_is_named_by_number(tmp_path, score):
    plan = Plan(primary="depth", own_scores=OwnScores(file="own.csv", outcomes=["depth"]))
    export = World(
        per_arm=6, dropout=0, inattentive=0, trials={"prediction": 4}, plan=plan
    ).export()
    export.participants.loc["p00010", ["status", "condition"]] = "declined", ""
    design = export.design.model_copy(update={"unclaimed": {"p00011": "returned"}})
    scores = [0, 0, *[score, float(np.nextafter(score, np.inf))] * 5]
    rows = [f"P{n:05},{value!r}" for n, value in enumerate(scores)]
    (path := tmp_path / "own.csv").write_text(
        "\n".join(["By A", "participant,depth", *rows, "gone,1"])
    )

    results = results_of(with_own_scores(replace(export, design=design), path))
    assert results.unmatched_scores == ["row 1", "row 13", "row 14", "row 15"]
    [pair] = results.outcomes[0].planned.pairs
    assert (pair.u, pair.p) == (12.5, 1)
