"""Whole studies on agents that are no plain Q-function."""

import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest

import osf
from osf import UserError
from osf.agents.loaded import with_spec
from osf.games import describe_game, fit_game
from osf.simulators.factory import make_simulator
from stimuli.explainers import Explanation, Query
from stimuli.explainers.charts import with_charts_apart
from stimuli.explore import explore_episode
from stimuli.record.pace import Pace
from stimuli.record.setup import load_setup
from stimuli.settings import ClipTiming
from study_app.study import load_study
from tests.commands import run
from tests.gallery import TAXI, value_iteration
from tests.osf import own_agents
from tests.stimuli.drawing_explainers import chart
from tests.stimuli.studies import arm, edit, generated, write_tiny

RANDOM = 'selection = "random"'
GENTLY = """
[stimuli.game_info]
ranges = { left = [-1, 0], gently = [0, 0.6], hard = [0.6, 1] }
labels.gently = { button = "Push right gently", doing = "pushing right gently" }
labels.hard = { button = "Push right hard", doing = "pushing right hard" }
"""


def study_of(name, folder, rest):
    shutil.copy(own_agents.__file__, folder / "mine.py")
    game = getattr(own_agents, name).spec.env
    return write_tiny(folder, rest, f'game = "{game}"\nagent = "mine.py:{name}"\nmax_episodes = 4')


def method_of(folder):
    run("simulate", folder, "--participants", 12)
    run("analyse", folder, "--simulated")
    [path] = folder.glob("**/report*/index.html")
    return path.read_text("utf-8")


@pytest.mark.long
def test_answers_are_the_studys_own_ranges_of_a_continuous_action(tmp_path):
    study_of("ThrottleWithQ", tmp_path, arm("osf") + arm("foil") + GENTLY)
    manifest, agent = generated(tmp_path), own_agents.ThrottleWithQ()
    loaded = osf.load_agent("mine.py:ThrottleWithQ", folder=tmp_path)
    [steps] = (row.figures["steps_asked"] for row in manifest.audit if "steps_asked" in row.figures)
    for trial in manifest.sets[0].trials():
        seen = osf.record_episode(loaded, trial.episode).observations(trial.step)[: int(steps)]
        names = np.array(["left", "gently", "hard"])[np.digitize(agent.actions(seen), [0, 0.6])]
        assert (names == trial.answer).mean() > 0.5
    assert "answers were named ranges of the action" in method_of(tmp_path)
    explored = explore_episode(
        load_setup(load_study(tmp_path).stimuli, tmp_path), "mine.py:ThrottleWithQ", 1
    )
    step = explored.telling_step(0.5)
    explanation, _ = explored.clip(step, 0.5)
    assert explanation.caption.values["action"] == explored.answer(step)
    assert explanation.measures["temporal_distance"] == explored.semifactual(step, 0.5).hold.steps


@pytest.mark.long
def test_an_agent_with_a_memory_gives_the_same_bundle_from_the_cache(tmp_path):
    arms = arm("osf") + arm("foil", extra='selection = "highlights-div"')
    first = generated(study_of("Remembering", tmp_path, arms))
    shutil.rmtree(tmp_path / "bundle")
    for path in (tmp_path / ".cache").iterdir():  # Only the episodes stay.
        if b"failures_seen" not in path.read_bytes():
            path.unlink()
    assert generated(tmp_path).sha256 == first.sha256


@pytest.mark.long
@pytest.mark.parametrize(("name", "other"), [("Policy", "foil"), ("Bare", "placebo")])
def test_init_gives_a_policy_alone_a_study_that_needs_no_values(name, other, tmp_path):
    agent = f"{shutil.copy(own_agents.__file__, tmp_path)}:{name}"
    run("init", tmp_path, "--game", "MountainCar-v0", "--agent", agent)
    manifest = generated(tmp_path)
    assert [arm.name for arm in manifest.conditions] == ["none", other]
    assert manifest.dry_run["prediction"].matters == "unknown"
    assert len(manifest.sets[0].tasks["prediction"].trials) >= 4
    assert "actor-critic" not in method_of(tmp_path)


@pytest.mark.parametrize(
    ("name", "arms", "change", "cause"),
    [
        (
            "Policy",
            arm("osf", extra=RANDOM),
            (),
            "explainer.*`osf` rests on what the agent expects",
        ),
        ("Policy", arm("none"), (), 'selection.*policy alone.*selection = "random"'),
        ("Policy", arm("none", extra=RANDOM), ("items = 0", "items = 4"), "tolerance.items = 0"),
        ("Policy", arm("none", extra=RANDOM), ("cost = 0", "cost = 1"), "least_cost.*policy alone"),
        ("Bare", arm("foil", extra=RANDOM), (), "`foil`.*names only its choice"),
        ("Bare", arm("none", extra='selection = "highlights"'), (), "HIGHLIGHTS.*probabilities"),
        ("PolicyAndCritic", arm("none") + GENTLY, (), "ranges.*has discrete actions"),
        ("Throttle", arm("none") + GENTLY, ("[0, 0.6]", "[0, 0.5]"), "ranges.*lies in none"),
    ],
)
def test_what_an_agent_cannot_give_is_refused_at_its_key(name, arms, change, cause, tmp_path):
    study_of(name, tmp_path, arms)
    if change:
        edit(tmp_path, *change)
    with pytest.raises(UserError, match=f"(?s){cause}"):
        generated(tmp_path)
    assert not (tmp_path / ".cache").exists()


@pytest.mark.long
def test_under_a_mask_a_tie_is_never_a_key_and_no_foil_is_forbidden(tmp_path):
    np.save(tmp_path / "q.npy", value_iteration(TAXI))
    write_tiny(
        tmp_path,
        arm("osf") + arm("foil", extra="options = { steps = 3 }"),
        f'game = "{TAXI}"\nagent = "q.npy"',
    )
    edit(tmp_path, "margin_quantile = 0.3", "margin_quantile = 0")
    [stimuli], agent = generated(tmp_path).sets, osf.load_agent(tmp_path / "q.npy", TAXI)
    for trial in stimuli.trials():
        second, best = np.sort(osf.record_episode(agent, trial.episode).q[trial.step])[-2:]
        assert best - second > 0.1
    answers = ["down", "up", "right", "left", "pick-up", "drop-off"]
    for item in stimuli.tasks["teaching"].lessons["foil"]:
        foil = answers.index(item.clip.panels[1].values["action"])
        assert osf.record_episode(agent, item.episode).allowed[item.step, foil]
        world, moves = make_simulator(agent.spec), item.caption.values.get("moves", 1)
        osf.record_episode(agent, item.episode).seek(world, item.step)
        assert not any(world.step(foil).timed_out for _ in range(moves))


@pytest.mark.parametrize("name", ["mountain-car-strong", "pong-strong", "mspacman-strong"])
def test_views_of_the_game_are_told_from_charts(name, tmp_path):
    agent = osf.load_agent(name)
    episode, world = osf.record_episode(agent, 0, 100), make_simulator(agent.spec)
    game = fit_game(world, agent.spec.env)
    pace = Pace.of(ClipTiming(lead_in=0.5, follow=1), game, world)
    query = Query(agent, episode, 80, 0, game.answers_for(world.action_names), game, pace)
    plain = Explanation.beside_play(query)
    frames = plain.panels[0].frames
    bars = [chart(*frames[0].shape[1::-1], share) for share in np.linspace(0.2, 1, len(frames))]
    views = {
        "edges": [cv2.merge([cv2.Canny(frame, 50, 100)] * 3) for frame in frames],
        "negative": [255 - frame for frame in frames],
        "blurred": [cv2.blur(frame, (7, 7)) for frame in frames],
        "other play": replace(query, step=30).original(),
        "a still": frames[-1:] * len(frames),
        "bars": bars,
        "bars on black": [np.where((bar == 255).all(-1, keepdims=True), 0, bar) for bar in bars],
    }
    panels = [replace(plain.panels[0], frames=own) for own in views.values()]
    told = with_charts_apart(replace(plain, panels=panels), query).panels
    charts = [view for view, panel in zip(views, told, strict=True) if not panel.is_game]
    assert charts == ["bars", "bars on black"]


def test_only_a_continuous_game_words_low_and_high_as_ranges():
    assert describe_game("Own-v0").label("low").button == "low"
    assert describe_game("Own-v0", is_continuous=True).label("low").button == "Set its control low"


def test_a_studys_own_failure_counts_in_holds_too(tmp_path):
    np.save(tmp_path / "q.npy", value_iteration("CliffWalking-v1"))
    agent = osf.load_agent(tmp_path / "q.npy", "CliffWalking-v1")
    strict = with_spec(agent, failure_reward=-1)
    for player, fails_after in ((agent, None), (strict, 1)):
        episode = osf.record_episode(player)
        [hold] = osf.find_holds(player, episode, [2], osf.StoppingRule(1, 3))
        assert hold.fails_after == fails_after and episode.failures[2] == bool(fails_after)
