"""What format 3 of the export says beyond the answers themselves."""

from dataclasses import replace

import pytest

from analysis.export.reading import read_export
from analysis.outcomes.exclusions import only
from analysis.plan import Exclusions, Plan
from analysis.report.tables import study as study_tables
from analysis.report.tables.answers import demographics
from analysis.report.text.notices import notices
from analysis.sample import Sample
from osf.errors import UserError
from tests.analysis.synthetic import World, save
from tests.analysis.test_results import results_of
from tests.commands import run

WORLD = World(per_arm=8, dropout=0, inattentive=0, trials={"prediction": 4}, ratings=())
FOUND = {"p00000": "returned", "p00001": "not_listed", "p00002": "rejected", "p00003": "revoked"}


def with_design(export, **facts):
    return replace(export, design=export.design.model_copy(update=facts))


def test_findings_exclude_before_the_plan_does_or_are_left_to_the_researcher():
    export = WORLD.export()
    export.participants.loc[["p00000", "p00001", "p00004"], "attention_failed"] = 2
    results = results_of(export, unclaimed=FOUND | {"p00004": "rejected"})

    stages = {stage: counts for stage, *counts in study_tables.flow(results).rows}
    assert stages["Excluded: returned the study"] == [1, 0, 1]
    assert stages["Excluded: not on the recruiter's list"] == [0, 1, 1]
    assert stages["Excluded: failed attention checks"] == [1, 0, 1]
    assert (stages["Assigned"], stages["Analysed"]) == ([8, 8, 16], [6, 7, 13])
    assert [group.n for group in results.outcomes[0].without_exclusions.groups] == [7, 8]
    said = " ".join(notices(results))
    assert "includes 1 participant rejected on Prolific" in said
    assert "includes 1 participant approved, though" in said
    assert "the researcher decides" in said


@pytest.mark.parametrize("status", ["completed", "timed_out", "in_progress"])
def test_a_return_gives_the_results_of_a_withdrawal(status):
    export = replace(WORLD, plan=Plan(exclusions=Exclusions(unfinished=False))).export()
    export.participants["pastes"] = 1.0
    export.participants.loc["p00000", "status"] = status
    returned = results_of(export, unclaimed={"p00000": "returned"})
    withdrawn = results_of(only(export, export.participants.index[1:]), withdrawals={"none": 1})
    assert replace(returned, design=None, flow=None) == replace(withdrawn, design=None, flow=None)
    assert replace(returned.flow, arms=None) == replace(withdrawn.flow, arms=None)


def test_the_report_counts_findings_and_never_names_who_returned(tmp_path):
    run("analyse", save(with_design(WORLD.export(), unclaimed=FOUND), tmp_path / "export"))
    text = (tmp_path / "report/results.txt").read_text("utf-8")
    assert "We left 1 participant who returned the study out of every result" in text
    assert "We excluded 1 session for which the recruiter listed no submission" in text
    assert "We kept 1 participant whose submission was rejected" in text
    assert not any(b"p00000" in path.read_bytes() for path in (tmp_path / "report").rglob("*.*"))


@pytest.mark.parametrize("keeps_rows", [False, True])
def test_withheld_answers_change_no_test_and_are_called_withheld(tmp_path, keeps_rows):
    export = WORLD.export()
    required = [each.model_copy(update={"optional": False}) for each in export.design.questions]
    whole = read_export(save(with_design(export, questions=required), tmp_path / "whole"))
    rows = export.responses.assign(value=None)
    rows = rows if keeps_rows else rows[rows["item"] != "age"]
    public = with_design(replace(export, responses=rows), questions=required, withheld=["age"])
    public = read_export(save(public, tmp_path / "public"))

    results = results_of(public)
    assert results.outcomes == results_of(whole).outcomes
    [row] = demographics(results).rows
    assert tuple(row[:2]) == ("Age", "The answers are not in this export.")
    assert len(Sample(public, public.design.plan).analysed) == 16


def test_what_a_test_needs_cannot_be_withheld(tmp_path):
    export = replace(WORLD, ratings=("helped",)).export()
    with pytest.raises(UserError, match="withholds 'helped'"):
        read_export(save(with_design(export, withheld=["helped"]), tmp_path))
