import json
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from analysis.export.reading import Export
from analysis.formats import p_value
from analysis.outcomes.scores import score
from analysis.plan import Exclusions, Plan
from analysis.report.text.notices import notices
from analysis.report.text.outcome import frozen_sentences, further_sentences, lead_sentences
from analysis.report.text.summary import summary
from analysis.results import analyse
from analysis.sample import Sample
from tests.analysis.repeated import RepeatedWorld
from tests.analysis.synthetic import OPTIONS, World

TIDY = World(per_arm=6, dropout=0, inattentive=0, trials={"prediction": 4})


def results_of(export, **design):
    export = replace(export, design=export.design.model_copy(update=design))
    return analyse(Sample(export, export.design.plan))


def answer(export, person, block, column, values):
    rows = export.responses
    rows.loc[(rows["participant"] == person) & (rows["block"] == block), column] = values


def test_scores_reverse_items_and_leave_blanks_out():
    export = TIDY.export()
    answer(export, "p00000", "prediction", "correct", [1, 1, 0, np.nan])
    answer(export, "p00000", "prediction", "response_seconds", [1, 2, 3, 100])
    answer(export, "p00000", "rating", "value", [4, np.nan, 1])
    answer(export, "p00001", "rating", "value", np.nan)
    scores = score(export).loc["p00000", "none"][
        ["prediction_accuracy", "response_time", "usefulness"]
    ]
    assert scores.tolist() == approx([2 / 3, 2.5, 4.5])
    outcomes = {each.outcome.name: each for each in results_of(export).outcomes}
    assert outcomes["prediction_accuracy"].unanswered == 1
    assert outcomes["usefulness"].unanswered == 4
    assert [(g.n, g.missing) for g in outcomes["usefulness"].planned.groups] == [(6, 0), (5, 1)]


def test_a_participant_who_met_two_conditions_has_a_score_in_each():
    design = RepeatedWorld().design()
    cells = {"condition": ["osf|none", "none|osf"], "stimulus_set": "s0|s1"}
    people = pd.DataFrame(cells, pd.Index(["a", "b"], name="participant"))
    rows = [
        ("a", "", "comprehension", "quiz", 1, None, None),
        ("a", "osf", "prediction", "t1", 1, 2, None),
        ("a", "osf", "prediction", "t2", 1, 4, None),
        ("a", "osf", "rating", "helped", None, None, 5),
        ("a", "none", "prediction", "t3", 1, 10, None),
        ("a", "none", "prediction", "t4", 0, 20, None),
        ("a", "none", "rating", "helped", None, None, 2),
        ("b", "none", "prediction", "t1", 0, 7, None),
    ]
    columns = ["participant", "condition", "block", "item", "correct", "response_seconds", "value"]
    responses = pd.DataFrame(rows, columns=columns).assign(credit=np.nan, confidence=np.nan)
    scores = score(Export(design, people, responses)).dropna(how="all")
    assert scores.index.tolist() == [("a", "osf"), ("a", "none"), ("b", "none")]
    assert scores["prediction_accuracy"].tolist() == [1, 0.5, 0]
    assert scores["response_time"].tolist() == [3, 15, 7]
    assert scores["usefulness"].tolist() == approx([5, 2, np.nan], nan_ok=True)


def test_each_excluded_person_is_counted_once_and_returns_without_exclusions():
    export = TIDY.export()
    people = export.participants
    people.loc["p00000", ["status", "attention_failed"]] = "timed_out", 2
    people.loc["p00002", "attention_failed"] = 2
    people.loc["p00004", ["attention_failed", "explanation_check"]] = 1, 0
    people.loc["p00006", "duration_seconds"] = 100
    answer(export, "p00001", "prediction", "response_seconds", 0.2)
    people.loc["p00005", "status"] = "in_progress"
    people.loc["p00011", ["status", "condition"]] = "declined", ""
    rules = Exclusions(min_response_seconds=0.5, min_minutes=2, ids={"p00003": "a", "typo": "b"})
    results = results_of(export, plan=Plan(exclusions=rules), withdrawals={"osf": 2})

    none, osf = results.flow.arms
    assert list(none.excluded.values()) == [0, 0, 0, 1, 1, 1, 0, 0, 0, 0]
    assert list(osf.excluded.values()) == [0, 0, 1, 0, 0, 1, 0, 0, 0, 1]
    assert (none.assigned, none.analysed, osf.assigned, osf.analysed) == (6, 3, 7, 2)
    assert (results.flow.arrived, results.flow.unassigned) == (14, {"declined": 1})
    assert results.flow.dropout.lost == {"none": 1, "osf": 2}
    assert results.flow.dropout.of == {"none": 6, "osf": 6}
    assert [group.n for group in results.outcomes[0].without_exclusions.groups] == [6, 5]
    assert "excludes 1 id that none of these participants has" in " ".join(notices(results))


def test_a_changed_plan_is_a_deviation_and_the_frozen_one_is_still_run():
    plan = Plan(primary="usefulness", exclusions=Exclusions(ids={"p00000": "late"}))
    results = results_of(TIDY.export(), plan=plan)
    assert [(each.setting, each.frozen, each.now) for each in results.deviations] == [
        ("primary", "prediction_accuracy", "usefulness"),
        ("exclusions.ids", None, "a participant"),
    ]
    assert results.outcomes[0].outcome.name == "usefulness"
    assert results.as_frozen.planned == results_of(TIDY.export()).outcomes[0].planned
    assert frozen_sentences(results)[0].startswith("By the frozen plan, prediction acc")


def test_a_planted_effect_is_found_by_every_model():
    world = replace(TIDY, effects={"none": 0, "osf": 1.2}, per_arm=60, trials={"prediction": 12})
    results = results_of(world.export())
    primary = results.outcomes[0]
    truth = world.accuracy("osf") - world.accuracy("none")
    assert primary.planned.pairs[0].significant
    assert primary.trial_model[0].interval[0] > 1
    assert 0 < primary.item_bootstrap[0].interval[0] < truth < primary.item_bootstrap[0].interval[1]
    assert primary.baselines == approx({"chance": 1 / 3, "repeat_last": 0.5})
    assert "was higher in “osf”" in next(summary(results))


def test_only_an_equivalence_test_can_say_that_conditions_are_alike():
    export = replace(TIDY, effects={"none": 0, "osf": 0}, per_arm=60).export()
    said = " ".join(summary(results_of(export)))
    assert "did not differ significantly" in said
    assert "does not by itself show" in said
    said = " ".join(summary(results_of(export, plan=Plan(equivalence_margin=0.2))))
    assert "Equivalence within ±20 percentage points was shown" in said


def test_a_result_that_exclusions_make_is_flagged():
    export = replace(TIDY, per_arm=10).export()
    for place, person in enumerate(export.participants.index):
        contrary = place >= 12
        answer(export, person, "prediction", "correct", float(place % 2 != contrary))
        export.participants.loc[person, "attention_failed"] = 2 * contrary
    said = " ".join(notices(results_of(export)))
    assert "depends on the exclusions: without them it is not significant" in said


@pytest.mark.parametrize(
    ("p", "text"), [(0.0004, "< .001"), (0.04996, ".04996"), (0.0504, ".050"), (1, "> .999")]
)
def test_rounding_never_moves_a_p_value_across_alpha(p, text):
    assert p_value(p, 0.05) == text


@pytest.mark.parametrize("seed", range(16))
def test_any_thin_pilot_gives_finite_numbers_and_a_flow_that_adds_up(seed):
    rng = np.random.default_rng(seed)
    plan = Plan(
        test=["welch", "mann-whitney", "linear", "mixed"][seed // 2 % 4],
        equivalence_margin=0.1,
        exclusions=Exclusions(unfinished=seed < 8),
    )
    effects = dict.fromkeys("abc"[: 1 + seed % 3], 0.0)
    world = World(effects, per_arm=int(rng.integers(1, 8)), dropout=rng.random(), plan=plan)
    export = world.export(seed)
    answered = export.responses.sample(frac=[0, 0.1, 0.5, 1][seed % 4], random_state=seed)
    results = results_of(replace(export, responses=answered))
    json.dumps(asdict(results), allow_nan=False, default=lambda model: model.model_dump())
    for arm in results.flow.arms:
        assert arm.assigned == arm.withdrew + sum(arm.excluded.values()) + arm.analysed
    for result in results.outcomes:
        assert sum(g.n + g.missing for g in result.planned.groups) == results.flow.analysed
        for write in (lead_sentences, further_sentences):
            assert "None" not in " ".join(write(result, results.design))
        assert all((pair.p is None) == bool(pair.problem) for pair in result.planned.pairs)


def test_partial_credit_is_no_second_finding_when_there_are_two_answers(monkeypatch):
    assert "prediction_credit" in score(TIDY.export())
    monkeypatch.setitem(OPTIONS, "prediction", ["up", "down"])
    assert "prediction_credit" not in score(TIDY.export())
    assert "prediction_credit" in score(
        replace(TIDY, plan=Plan(primary="prediction_credit")).export()
    )
