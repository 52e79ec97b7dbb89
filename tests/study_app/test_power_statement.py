"""`check`, the audit and the preregistration say what the cap can detect."""

import html
import json
import re

import pytest

from analysis.plan import Plan
from analysis.power.sensitivity import sensitivity
from stimuli.bundle import read_manifest
from study_app.design.planned_power import power_statement
from study_app.study import load_study
from tests.commands import run
from tests.stimuli.studies import edit


def test_it_is_the_textbook_effect_for_a_t_test():
    # G*Power gives d = 0.50 for 64 an arm, at a two-sided 0.05.
    stated = sensitivity(Plan(primary="usefulness", test="welch"), ["a", "b"], None, 128)
    assert float(re.search(r"d = ([\d.]+\d)", stated)[1]) == pytest.approx(0.5, abs=0.015)


@pytest.mark.long
def test_all_three_state_it_and_power_agrees(small_copy):
    session = '[session]\nmax_participants = 300\ntext.consent.details = "The lab."\n[stimuli]'
    edit(small_copy, "[stimuli]", session)
    [stated] = re.findall("Power: .*", run("check", small_copy).stdout)
    trials = len(read_manifest(small_copy / "bundle").sets[0].tasks["prediction"].trials)
    assert "150 an arm" in stated and f"over {trials} trials, 55% right" in stated
    assert stated in run("generate", small_copy).stdout
    run("freeze", small_copy)
    for document in ("bundle/index.html", "preregistration.md"):
        assert stated in html.unescape((small_copy / document).read_text(encoding="utf-8"))
    difference = float(re.search(r"([\d.]+) points", stated)[1]) / 100
    size = json.loads(run("power", small_copy, "--difference", difference, "--json").stdout)
    assert size["participants"] == pytest.approx(300, rel=0.05)


@pytest.mark.parametrize(
    ("conditions", "cap", "words"),
    [
        ("a", 100, "one condition"),
        ("ab", None, "no cap"),
        ("ab", 1, "not even"),
        ("abc", 90, "Holm"),
    ],
)
def test_any_design_gets_a_true_sentence(conditions, cap, words):
    assert words in sensitivity(Plan(), list(conditions), 12, cap)


@pytest.mark.parametrize(
    ("template", "points"),
    [("pong", 5), ("baselines", 5), ("mountain-car", 5), ("strategies", 9), ("mspacman", 12.5)],
)
def test_each_templates_cap_finds_five_points_in_trials_and_more_in_choices(
    tmp_path, template, points
):
    run("init", tmp_path, "--template", template)
    stated = power_statement(load_study(tmp_path), None)
    assert float(re.search(r"power is ([\d.]+) points", stated)[1]) <= points
