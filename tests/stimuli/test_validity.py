"""A real bundle, checked against the agent itself instead of the code that picked its items."""

import math
from collections import Counter

import numpy as np
import pytest

import osf
from benchmarks.items import least_cost
from osf.games import describe_game
from osf.pictures.footage import masked
from osf.pictures.video import BORDER, COLOURS, FPS, framed
from osf.simulators.factory import make_simulator
from stimuli.audit.text import cautions
from stimuli.bundle import Finding, clip_name, clip_path, read_manifest
from stimuli.bundle.wording import stimuli_text
from stimuli.tasks.choice import guesses_by_arm
from tests.stimuli.seen import agrees
from tests.stimuli.studies import frames_of

ANSWERS = ["stay", "up", "down"]
STEPS_A_SECOND = 15


@pytest.fixture(scope="module")
def manifest(small_study):
    return read_manifest(small_study / "bundle")


@pytest.fixture(scope="module")
def stimuli(manifest):
    return manifest.sets[0]


@pytest.fixture(scope="module")
def agent():
    return osf.load_agent("pong-strong")


@pytest.fixture(scope="module")
def episode_of(agent):
    recorded = {}

    def episode(item):
        if item.episode not in recorded:
            recorded[item.episode] = osf.record_episode(agent, item.episode, 600)
        return recorded[item.episode]

    return episode


def test_prediction_answers_are_the_agents_choices_where_any_other_would_cost_it(
    manifest, stimuli, agent, episode_of
):
    assert manifest.dry_run["prediction"].matters == 1
    for trial in [stimuli.tasks["prediction"].practice, *stimuli.tasks["prediction"].trials]:
        episode = episode_of(trial)
        q = episode.q[trial.step : trial.step + 4]
        assert (q.argmax(axis=1) == ANSWERS.index(trial.answer)).sum() >= 3
        assert agrees(agent.spec, episode, trial.step, 4, trial.answer)
        means = {answer: q[:, ANSWERS.index(answer)].mean() for answer in trial.options}
        assert trial.q_values == pytest.approx(means)
        assert least_cost(trial) >= manifest.conditions[0].delta / 2
        assert trial.prompt.values == {"seconds": 0.3}


def test_guessing_does_not_pay(manifest, stimuli):
    counts = sorted(Counter(t.answer for t in stimuli.tasks["prediction"].trials).values())
    guesses = manifest.baselines["prediction"]
    assert counts[-1] == counts[-2] and guesses["majority"] == counts[-1] / sum(counts)
    assert guesses["chance"] == pytest.approx(1 / len(counts)) and guesses["repeat_last"] <= 0.5
    assert sorted(trial.answer for trial in stimuli.tasks["tolerance"].trials) == ["same", "worse"]


def test_a_trial_ends_on_its_masked_state_before_the_action(
    small_study, stimuli, agent, episode_of
):
    world, game = make_simulator(agent.spec), describe_game("Pong")

    def drawn(trial, step):
        episode_of(trial).seek(world, step)
        return framed(masked(world.frame(), game), game.enlarge, "query")

    for trial in stimuli.tasks["prediction"].trials:
        last = frames_of(small_study, trial.clip)[-1]
        errors = [
            np.square(last - drawn(trial, trial.step + n), dtype=float).mean() for n in (-1, 0, 1)
        ]
        assert np.argmin(errors) == 1


def test_no_frame_shows_the_score(small_study, stimuli):
    for item in [*stimuli.explained("none"), *stimuli.tasks["tolerance"].trials]:
        for frame in frames_of(small_study, item.clip):
            score = frame[BORDER + 2 : BORDER + 42, 30:-30]
            assert np.ptp(score, axis=(0, 1)).max() < 25


def test_trials_come_from_other_episodes_than_explanations(stimuli):
    tested = {
        trial.episode
        for trial in [*stimuli.tasks["prediction"].trials, *stimuli.tasks["tolerance"].trials]
    }
    assert not tested & {item.episode for item in stimuli.explained("osf")}


def test_tolerance_answers_agree_with_the_search(manifest, stimuli, agent, episode_of):
    for trial in stimuli.tasks["tolerance"].trials:
        rule = osf.StoppingRule(manifest.conditions[1].delta, round(trial.seconds * STEPS_A_SECOND))
        [hold] = osf.find_holds(agent, episode_of(trial), [trial.step], rule)
        assert hold.stopped_by == {"same": "cap", "worse": "gap"}[trial.answer]
        assert trial.action == ANSWERS[hold.action]


def test_the_arms_differ_only_in_the_explanation(stimuli):
    for plain, explained in zip(stimuli.explained("none"), stimuli.explained("osf"), strict=True):
        assert (plain.id, plain.clip.seconds) == (explained.id, explained.clip.seconds)
        assert plain.caption.values["action"] == explained.caption.values["action"]
        assert plain.clip.markers[0] == explained.clip.markers[0]


def test_captions_count_to_a_true_boundary_on_one_clock(manifest, stimuli, agent, episode_of):
    hold_item, switch_item = stimuli.tasks["teaching"].lessons["osf"]
    assert hold_item.caption.key == "osf.caption_hold"
    assert switch_item.caption.key in ("osf.caption_switch", "osf.caption_at_once")
    for item in (hold_item, switch_item):
        for aware in (False, True):
            rule = osf.StoppingRule(manifest.conditions[1].delta, reward_aware=aware)
            [hold] = osf.find_holds(agent, episode_of(item), [item.step], rule)
            assert (hold.stopped_by, hold.steps) == ("gap", item.measures["temporal_distance"])
        query, limit = item.clip.markers
        seconds, slowdown = item.caption.values["seconds"], 2 if item is switch_item else 1
        assert seconds == round(hold.steps / STEPS_A_SECOND, 1)
        assert math.isclose(seconds, (limit.start - query.end) / slowdown, abs_tol=0.07)


def test_a_lesson_runs_until_the_held_paddle_has_lost_and_keeps_it_in_view(small_study, stimuli):
    for item in stimuli.tasks["teaching"].lessons["osf"]:
        assert [cue.panel for cue in item.clip.cues if cue.text.key == "clip.cue_failed"] == [1]
        for frame in frames_of(small_study, item.clip)[::5]:
            held = np.split(frame, 2, axis=1)[1]
            is_green = np.abs(held - (92, 186, 92)).max(axis=-1) < 30
            assert is_green.any(axis=1).sum() >= 28  # Whole, it is 32 pixels high.


def test_the_pauses_are_where_the_markers_say(small_study, stimuli):
    clip = stimuli.tasks["teaching"].lessons["osf"][0].clip
    frames = frames_of(small_study, clip)
    assert len(frames) == round(clip.seconds * FPS)
    assert frames[0].shape == (clip.height, clip.width, 3)
    yellow = [
        n for n, frame in enumerate(frames) if np.abs(frame[2, 2] - COLOURS["query"]).max() < 20
    ]
    striped = [n for n, frame in enumerate(frames) if np.ptp(frame[2, -100:, 2]) > 50]
    for marker, found in zip(clip.markers, (yellow, striped), strict=True):
        assert found == list(range(round(marker.start * FPS), round(marker.end * FPS)))


def test_the_better_agent_is_the_one_with_the_higher_measured_return(manifest, stimuli):
    strong, weak = manifest.agents
    assert strong.interval[0] > weak.interval[1]
    assert stimuli.tasks["choice"].comparisons[0].best == strong.name
    guesses = manifest.baselines["choice"]
    lost = []
    for name in (strong.name, weak.name):
        [item] = stimuli.tasks["choice"].comparisons[0].shown["none"][name]
        rewards = osf.record_episode(osf.load_agent(name, "Pong"), item.episode, 600).rewards
        lost.append((rewards[item.step - 8 : item.step + 2 * STEPS_A_SECOND] < 0).sum())
    assert guesses["fewer_visible_losses"] == 0.5 + np.sign(lost[1] - lost[0]) / 2


def test_guessing_by_hold_length_is_scored_from_the_agents_true_holds(manifest, stimuli):
    [comparison], steps = stimuli.tasks["choice"].comparisons, []
    for name in ("strong", "weak"):
        [delta] = [f.figures["delta"] for f in manifest.audit if f.check == f"return: {name}"]
        [item], agent = comparison.shown["osf"][name], osf.load_agent(name, "Pong")
        episode = osf.record_episode(agent, item.episode, 600)
        steps += [osf.find_holds(agent, episode, [item.step], osf.StoppingRule(delta))[0].steps]
        assert item.measures["temporal_distance"] == steps[-1]
    guesses = {finding.check: finding.figures for finding in manifest.audit}
    assert (
        guesses["guessing: choice in osf"]["longer_hold"] == 0.5 + np.sign(steps[0] - steps[1]) / 2
    )
    visible = {"fewer_visible_losses", "more_visible_gains"}
    assert set(guesses["guessing: choice in none"]) == visible
    assert set(manifest.baselines["choice"]) == {"chance", *visible}


@pytest.mark.parametrize(("strong", "weak", "longer"), [(9, 4, 1), (4, 9, 0), (6, 6, 0.5)])
def test_guessing_by_the_longer_hold_pays_where_it_is_the_better_agents(
    stimuli, strong, weak, longer
):
    pages = stimuli.tasks["choice"].model_copy(deep=True)
    for name, steps in (("strong", strong), ("weak", weak)):
        pages.comparisons[0].shown["osf"][name][0].measures["temporal_distance"] = steps
    scores = guesses_by_arm([pages])["osf"]
    assert (scores["longer_hold"], scores["shorter_hold"]) == (longer, 1 - longer)


def test_the_manifest_holds_no_wording_and_the_contact_sheet_has_every_clip(small_study, manifest):
    stored = (small_study / "bundle/manifest.json").read_text()
    assert not [text for text in stimuli_text().values() if len(text) > 3 and text in stored]
    sheet = (small_study / "bundle/index.html").read_text(encoding="utf-8")
    for clip_id in manifest.clip_ids():
        assert f"clips/{clip_name(clip_id)}" in sheet
    for clip_id in {item.clip.id for item in manifest.items()}:
        video = clip_path(small_study / "bundle", clip_id).read_bytes()
        assert video.index(b"moov") < video.index(b"mdat") and b"avc1" in video


def test_the_audit_cautions_against_weak_items(manifest):
    unremarkable = {"notes": [], "audit": [], "dry_run": {}, "answers": ANSWERS}
    sound = manifest.model_copy(update=unremarkable | {"baselines": {"choice": {"longer_hold": 1}}})
    assert cautions(sound) == []
    untested, *others = {
        item.caption.values["action"] for item in sound.sets[0].tasks["teaching"].lessons["osf"]
    }
    weak = {
        "answers": others,
        "audit": [Finding(check="hold steps: wide", figures={"reach_a_limit": 0.5})],
        "baselines": {"prediction": {"repeat_last": 1.0}},
    }
    expected = [f"not offer {untested},", "'wide', only 50%", "'repeat last' scores 100%"]
    for part, caution in zip(expected, cautions(sound.model_copy(update=weak)), strict=True):
        assert part in caution
