"""From the export of a within-subjects or mixed study to its results, its report and its power."""

import json
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from analysis.export.own_scores import read_with_own_scores
from analysis.export.reading import read_export
from analysis.models.within.power import repeated_scores
from analysis.plan import Exclusions, Plan
from analysis.power.scenarios import Layout, Stated, from_design, from_pilot
from analysis.power.simulation import power, sample_size
from analysis.report.text.flow import flow_sentences
from analysis.report.text.notices import notices
from analysis.report.text.outcome import further_sentences, lead_sentences
from analysis.report.text.summary import summary
from analysis.results import analyse
from analysis.sample import Sample
from osf.errors import UserError
from tests.analysis.repeated import RepeatedWorld, mixed_world
from tests.analysis.synthetic import save
from tests.commands import run

PRIMARY, ARMS = "prediction_accuracy", ["none", "osf"]


def results_of(export):
    return analyse(Sample(export, export.design.plan))


@pytest.mark.long
def test_a_whole_report(tmp_path):
    world = RepeatedWorld(plan=Plan(test="paired-t", secondary=["usefulness"]), practice=0.6)
    run("analyse", save(world.export(), tmp_path / "export"))
    report = tmp_path / "report"
    scores = pd.read_csv(report / "scores.csv")
    assert len(scores) == 80
    assert (
        scores.groupby("participant")["period"].agg(sorted)
        == pd.Series([[1, 2]] * 40, scores["participant"].unique())
    ).all()
    scores = scores.query("excluded.isna()")
    wide = scores.pivot(index="participant", columns="condition", values=PRIMARY)
    primary = json.loads((report / "results.json").read_bytes())["outcomes"][0]
    [pair], periods = primary["planned"]["pairs"], primary["periods"]
    assert (pair["p"], pair["n"]) == (
        approx(stats.ttest_rel(wide.osf, wide.none).pvalue),
        len(wide),
    )
    first = scores.query("period == 1").groupby("condition")[PRIMARY]
    alone = stats.ttest_ind(*(first.get_group(arm) for arm in ARMS), equal_var=False)
    assert periods["first_period"]["pairs"][0]["p"] == approx(alone.pvalue)
    low, high = periods["adjusted"]["period_test"]["difference_interval"]
    assert 0 < low < world.accuracy("none", 1) - world.accuracy("none", 0) < high

    text = (report / "results.txt").read_text("utf-8")
    for words in ("within-subjects design", "Williams", "differed by period", "first period alone"):
        assert text.count(words) == 1
    assert "Rated usefulness (secondary)" in text
    assert "Confidence" not in text
    assert "Confidence (exploratory)" in (report / "appendix/results.txt").read_text("utf-8")
    assert (report / f"figures/1_{PRIMARY}_change.pdf").is_file()


def test_it_says_what_became_of_those_who_left_between_periods():
    export = RepeatedWorld(dropout=0.4, inattentive=0).export()
    left = export.participants.query("status == 'timed_out'")
    later = int((left["periods_completed"] == 1).sum())
    results = results_of(export)
    assert [(own.periods_completed, own.count) for own in results.flow.leavers] == [
        (0, len(left) - later),
        (1, later),
    ]
    assert f"{later} left after 1 whole period" in flow_sentences(results)[0]
    assert "are excluded" in flow_sentences(results)[1]
    periods = results.outcomes[0].periods
    sizes = (
        sum(group.n for group in comparison.groups)
        for comparison in (periods.first_period, periods.first_period_with_leavers)
    )
    assert tuple(sizes) == (40 - len(left), 40 - len(left) + later)


def test_practice_that_passes_for_an_effect_under_unequal_orders_gets_a_notice():
    export = RepeatedWorld(dict.fromkeys(ARMS, 0.0), 120, practice=0.8, dropout=0).export()
    people = export.participants
    lost = people.index[people["condition"] == "osf|none"][8:]
    plan = Plan(test="wilcoxon", exclusions=Exclusions(ids=dict.fromkeys(lost, "left")))
    results = analyse(
        Sample(replace(export, design=export.design.model_copy(update={"plan": plan})), plan)
    )
    assert results.outcomes[0].planned.pairs[0].significant
    assert any("not significant in a linear model" in notice for notice in notices(results))


@pytest.mark.parametrize("test", ["wilcoxon", "paired-t", "linear", "mixed"])
def test_a_mixed_design_gets_its_interaction(test):
    world = mixed_world((0, 0, 0, 1.5), test, people=80)
    sample = Sample(world.export(), world.plan)
    found = sample.compare(PRIMARY, sample.analysed)
    interaction = found.factor_tests[-1]
    assert (interaction.name, interaction.significant) == ("shown:summary", True)
    assert [bool(pair.n) for pair in found.pairs] == [True, False, False, False, False, True]
    assert all(pair.p is not None for pair in found.pairs)


@pytest.mark.parametrize("test", ["wilcoxon", "linear", "mixed"])
def test_no_result_depends_on_participants_ids(test):
    export = RepeatedWorld(people=20, trials=6, plan=Plan(test=test)).export()
    ids = export.participants.index
    renamed = dict(zip(ids, np.random.default_rng(0).permutation(ids), strict=True))
    responses = export.responses.replace({"participant": renamed})
    other = replace(
        export,
        participants=export.participants.rename(index=renamed).sort_index(),
        responses=responses,
    )
    first, second = results_of(export), results_of(other)
    assert first.outcomes[0] == second.outcomes[0]
    assert first.positions == second.positions


@pytest.mark.parametrize("seed", range(10))
def test_any_thin_pilot_gives_finite_numbers_and_sentences(seed):
    test = ("wilcoxon", "paired-t", "linear", "mixed")[seed % 4]
    plan = Plan(test=test, equivalence_margin=0.1, exclusions=Exclusions(unfinished=seed % 3 > 0))
    world = mixed_world() if seed % 2 else RepeatedWorld(dict.fromkeys("abc", 0.0))
    results = results_of(
        replace(world, people=1 + seed, trials=4, dropout=0.3, plan=plan).export(seed)
    )
    json.dumps([asdict(result) for result in results.outcomes], allow_nan=False)
    written = [*summary(results), *notices(results), *flow_sentences(results)]
    for write in (lead_sentences, further_sentences):
        written += [line for result in results.outcomes for line in write(result, results.design)]
    assert "None" not in " ".join(written)


@pytest.mark.parametrize(
    ("column", "change", "message"),
    [
        ("condition", {"none": "osf"}, "period '.' is not that condition's place"),
        ("condition", {"none": ""}, "is not the one that they have"),
        ("period", {1: 2}, "is not that condition's place in their order"),
        ("item", {"prediction-0-0": "prediction-1-0"}, "is not in their stimulus_set"),
    ],
)
def test_an_answer_that_was_moved_to_another_period_is_refused(tmp_path, column, change, message):
    export = RepeatedWorld(people=4, dropout=0).export()
    rows = export.responses
    is_trial = rows["block"] == "prediction"
    moved = rows.assign(**{column: rows[column].mask(is_trial, rows[column].replace(change))})
    with pytest.raises(UserError, match=message):
        read_export(save(replace(export, responses=moved), tmp_path))


def test_a_missing_period_is_refused(tmp_path):
    export = RepeatedWorld(people=4, dropout=0).export()
    rows = export.responses.query("not (participant == 'p00001' and period == 2)")
    with pytest.raises(UserError, match=r"12 prediction rows of p00001, who .* gave 24"):
        read_export(save(replace(export, responses=rows), tmp_path))


def test_own_scores_go_by_participant_and_condition(tmp_path):
    plan = Plan(test="wilcoxon", own_scores={"file": "coded.csv", "outcomes": ["insight"]})
    folder = save(RepeatedWorld(people=4, dropout=0, plan=plan).export(), tmp_path / "export")
    table = tmp_path / "coded.csv"
    table.write_text("participant,condition,insight\np00001,OSF,3\np00001,none,1\n")
    for export in (read_with_own_scores(folder, tmp_path), read_with_own_scores(folder)):
        scores = Sample(export, plan).scores["insight"].dropna()
        assert scores.to_dict() == {("p00001", "osf"): 3, ("p00001", "none"): 1}
    table.write_text("participant,insight\np00001,3\n")
    with pytest.raises(UserError, match="has no column 'condition'"):
        read_with_own_scores(folder, tmp_path)


def scenario(test="paired-t", trials=None, **stated):
    return from_design(Plan(test=test), ARMS, trials, Stated(**stated), Layout(groups=[ARMS]))


def test_power_is_that_of_the_noncentral_t():
    # power.t.test(34, 0.5, type = "paired")$power. At a correlation of .5, dz is d.
    assert power(scenario(effect=0.5, correlation=0.5), 34) == approx(0.8078, abs=0.015)


def test_simulated_scores_have_the_stated_correlation_and_practice():
    stated = {"difference": 0.1, "correlation": 0.4}
    none, osf = repeated_scores(
        scenario(trials=12, **stated), 40, np.random.default_rng(0)
    ).values()
    assert np.corrcoef(none.ravel(), osf.ravel())[0, 1] == approx(0.4, abs=0.01)
    practised = scenario(trials=12, practice=0.06, **stated)
    none, osf = repeated_scores(practised, 40, np.random.default_rng(0)).values()
    gains = (osf - none).mean(axis=0)
    assert (gains[::2].mean(), gains[1::2].mean()) == approx((0.16, 0.04), abs=0.003)


def test_practice_costs_a_paired_test_power_and_not_the_linear_model():
    def with_and_without(test):
        return [power(scenario(test, effect=0.5, practice=gain), 34) for gain in (0.8, 0)]

    practised, fresh = with_and_without("wilcoxon")
    assert practised < fresh - 0.1
    practised, fresh = with_and_without("linear")
    assert practised == approx(fresh, abs=0.02)


def test_a_pilot_gives_the_correlation():
    export = RepeatedWorld(people=400, item_sd=0, practice=0, inattentive=0, dropout=0).export()
    wide = Sample(export, export.design.plan).scores[PRIMARY].unstack()[ARMS]
    found = from_pilot(export, export.design.plan, ARMS, Stated(effect=0.5))
    assert found.repetition.correlation == approx(wide.corr().iloc[0, 1], abs=0.01)
    size = sample_size(found, 0.8)
    assert size.participants == size.participants_per_arm


def test_a_pilots_leavers_are_lost_to_a_paired_test_even_if_the_plan_keeps_them():
    plan = Plan(test="paired-t", exclusions=Exclusions(unfinished=False))
    export = RepeatedWorld(dropout=0.4, inattentive=0, plan=plan).export()
    scores = Sample(export, plan).scores[PRIMARY].unstack()[ARMS]
    found = from_pilot(export, plan, ARMS, Stated(effect=0.5))
    assert found.excluded == approx(1 - len(scores.dropna()) / 40)


def test_power_without_a_study():
    printed = run("power", "--within", "--effect", 0.8, "--correlation", 0.5).stdout
    assert "in all, who each meet 2 conditions" in printed
    with pytest.raises(UserError, match="does not suit a study between subjects"):
        run("power", "--effect", 0.5, "--test", "wilcoxon")
    with pytest.raises(UserError, match=r"needs session\.within"):
        run("power", "--effect", 0.5, "--practice", 0.1)
