"""The dry run, on agents and arms whose answer is known."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import osf
from stimuli.audit.text import cautions
from stimuli.bundle import DryRun, read_manifest
from stimuli.dry_run.verdicts import dry_run_notes, primary_verdict
from stimuli.learning.cases import Examples
from stimuli.learning.learners import held_out_score, simple_rule
from stimuli.learning.matching import AIM, Matching, right_by_thresholds
from tests.commands import run
from tests.stimuli.studies import arm, edit, generated

STUDY = """
[stimuli]
game = "squares.py:make_env"
game_options.pays_for = "{pays_for}"
game_info = {{ turn_based = true, fit_defaults = false, enlarge = 8 }}
agent = "squares.py:{agent}"
delta = 0.5
sets = 1
episodes = {episodes}
max_episodes = {episodes}
episode_steps = 60
return_episodes = 5
clips = {{ speed = 1.0, lead_in = 0.5, follow = 1.0, pause = 0.2 }}
teaching = {{ items = 4, spacing = 1 }}
prediction = {{ items = 8, margin_quantile = 0, explained = {explained} }}
tolerance.items = 0
{arms}
[session.text]
consent.details = "The lab."
{text}
"""


def squares(folder, agent, pays_for, own_arms=(), explained="false", episodes=6):
    shutil.copy(Path(__file__).with_name("squares.py"), folder)
    arms = [arm("none"), arm("osf"), *(arm(name, f"squares.py:{name}") for name in own_arms)]
    text = "\n".join(f'{name}.instructions = "Watch."' for name in own_arms)
    values = {"agent": agent, "pays_for": pays_for, "explained": explained, "episodes": episodes}
    (folder / "study.toml").write_text(STUDY.format(**values, arms="".join(arms), text=text))
    return generated(folder)


def notes_of(manifest):
    return " ".join(cautions(manifest))


@pytest.mark.long
def test_a_simple_rule_is_found_and_needs_no_teaching(tmp_path):
    manifest = squares(tmp_path, "BySide", "side", ["Silent"])
    found = manifest.dry_run["prediction"]
    assert found.matters == 1 and min(found.simple_rule, found.ceiling) > 0.95
    assert found.taught["none"] == found.taught["osf"] > 0.75
    assert found.taught["Silent"] == "unknown"
    assert "need no teaching" in notes_of(manifest)
    assert "near-ties" not in notes_of(manifest) and "nobody could" not in notes_of(manifest)

    stored = json.loads((tmp_path / "bundle/manifest.json").read_bytes())["dry_run"]
    assert stored["prediction"].keys() >= {"matters", "simple_rule", "ceiling", "taught"}
    run("freeze", tmp_path)
    documents = [tmp_path / name for name in ("bundle/index.html", "preregistration.md")]
    for text in (
        run("generate", tmp_path).stdout,
        *(path.read_text("utf-8") for path in documents),
    ):
        assert "dry run: prediction" in text and "taught in Silent unknown" in text
        assert "did not find the arms to differ on the primary outcome" in text
        assert "no forecast of people" in text


@pytest.mark.long
def test_random_values_cannot_be_learnt_and_an_arm_that_tells_them_is_found_out(tmp_path):
    manifest = squares(tmp_path, "ByChance", "nothing", ["Telltale"], "true", episodes=12)
    found = manifest.dry_run["prediction"]
    for score in (found.simple_rule, found.ceiling, found.taught["none"], found.taught["osf"]):
        assert score == pytest.approx(0.5, abs=1.5 * found.noise)
    assert found.taught["Telltale"] == 1
    [telling] = [note for note in cautions(manifest) if "give the keys away" in note]
    assert "'Telltale'" in telling
    assert "found the arms to differ" in run("check", tmp_path).stdout


@pytest.mark.long
def test_a_failure_of_ones_own_counts_in_keys_and_in_lessons(tmp_path):
    squares(tmp_path, "BySide", "side")
    task = 'tasks = [{ name = "r", kind = "reliance", items = 4, seconds = 0.25 }]\n'
    edit(tmp_path, "enlarge = 8", "enlarge = 8, failure_reward = 0")
    edit(tmp_path, '"side"', '"coin"')
    edit(tmp_path, "tolerance.items = 0", f"tolerance.items = 0\n{task}teaching.failures = 4")
    edit(tmp_path, "teaching = { items = 4, spacing = 1 }", "teaching.items = 4")
    tasks = generated(tmp_path).sets[0].tasks
    agent = osf.load_agent(
        "squares.py:BySide",
        "squares.py:make_env",
        folder=tmp_path,
        env_options={"pays_for": "coin"},
    )
    for trial in tasks["r"].all_trials():
        reward = osf.record_episode(agent, trial.episode).rewards[trial.step]
        assert trial.answer == ("go_on" if reward else "take_over")
    for item in tasks["teaching"].lessons["none"]:
        assert "clip.cue_failed" in [cue.text.key for cue in item.clip.cues]


@pytest.mark.long
def test_keys_that_rest_on_what_is_not_drawn_get_a_note(tmp_path):
    manifest = squares(tmp_path, "ByChance", "nothing", episodes=12)
    assert "nobody could learn these keys" in notes_of(manifest)
    assert "about as well in every arm" in notes_of(manifest)


@pytest.mark.long
def test_where_nothing_matters_few_trials_are_asked_and_get_a_note(tmp_path):
    manifest = squares(tmp_path, "BySide", "nothing")
    assert manifest.dry_run["prediction"].matters == 0
    assert len(manifest.sets[0].tasks["prediction"].trials) == 4
    assert "The rest are near-ties" in notes_of(manifest)


@pytest.mark.parametrize(
    ("taught", "task", "words"),
    [
        ((0.5, 0.7), "prediction", "found the arms to differ"),
        ((0.5, 0.56), "prediction", "did not find"),
        ((0.3, 0.5), "prediction", "did not find"),
        ((0.5, "unknown"), "prediction", "no score for 'osf'"),
        ((0.5, 0.7), "", "does not model the primary outcome. Its learner finds the arms to"),
    ],
)
def test_the_verdict_rests_on_differences_beyond_noise_and_chance(small_study, taught, task, words):
    scores = {"matters": 1, "simple_rule": 0.6, "ceiling": 0.8, "chance": 0.5, "noise": 0.08}
    found = DryRun(**scores, taught=dict(zip(("none", "osf"), taught, strict=True)), states=200)
    manifest = read_manifest(small_study / "bundle")
    manifest = manifest.model_copy(update={"dry_run": {"prediction": found}})
    assert words in primary_verdict(manifest, task, [("osf", "none")])
    assert bool(list(dry_run_notes(manifest))) == (words == "did not find")


def noisy_pool(seed, count=600):
    """The first quantity tells much, and the second a little."""
    chance = np.random.default_rng(seed)
    quantities = chance.normal(size=(count, 5))
    is_worse = quantities @ [3, 1, 0, 0, 0] + chance.normal(size=count) > 1
    return Examples(quantities, np.where(is_worse, "worse", "same"), np.ones(count))


@pytest.mark.parametrize("seed", range(5))
def test_matching_in_part_leaves_a_rule_between_floor_and_ceiling(seed):
    pool, episodes = noisy_pool(seed), np.arange(600) % 6
    assert held_out_score(simple_rule, pool, episodes) > 0.8
    assert 0.58 < held_out_score(simple_rule, Matching(pool, False).pool, episodes) <= AIM


@pytest.mark.parametrize("seed", range(5))
def test_matching_on_the_cue_leaves_it_nothing_to_tell(seed):
    matched = Matching(noisy_pool(seed), on_the_cue=True).pool
    guesses = (np.where(matched.quantities[:, 0] > t, "worse", "same") for t in (0, 0.5, 1))
    assert max(map(matched.score, guesses)) < 0.62


@pytest.mark.parametrize("seed", range(20))
def test_the_best_threshold_is_that_of_trying_them_all(seed):
    chance = np.random.default_rng(seed)
    quantities, answers = chance.integers(4, size=(12, 3)), chance.choice(["a", "b"], 12)
    found = right_by_thresholds(Examples(quantities.astype(float), answers, np.ones(12)))
    for column, best in zip(quantities.T, found, strict=True):
        right = [((column <= cut) == (answers == "a")).sum() for cut in range(-1, 4)]
        assert best == max(max(right), 12 - min(right))
