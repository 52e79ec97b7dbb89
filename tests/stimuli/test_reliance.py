"""Reliance trials and explained trials, checked against the recorded games."""

import json
import shutil
from statistics import NormalDist

import numpy as np
import pytest

import osf
from osf.games import describe_game
from osf.pictures.footage import as_shown
from osf.pictures.likeness import visibly_differ
from osf.pictures.video import framed
from osf.protocols import AgentSpec, Transition
from osf.simulators.factory import borrowed_simulators, make_simulator
from stimuli.bundle import read_manifest
from stimuli.record.failures import failure_spans
from study_app.study import load_study
from tests.commands import run
from tests.stimuli.studies import frames_of, generated
from tests.study_app.people import Person, answer_to, serving
from tests.study_app.studies import read_table

STUDY = """
[stimuli]
game = "Pong"
agent = "weak"
sets = 1
episodes = 2
clips = { speed = 1.0, lead_in = 0.5, follow = 2.0, pause = 0.2 }
teaching = { items = 2, failures = 1 }
prediction.items = 0
tolerance = { items = 2, lengths = [0.8], explained = true }
tasks = [{ name = "takeover", kind = "reliance", items = 4, explained = true }]
conditions = [
  { name = "none", explainer = "none" },
  { name = "osf", explainer = "osf" },
  { name = "foil", explainer = "foil", options = { steps = 4 } },
  { name = "counterfactual", explainer = "counterfactual" },
]
[analysis]
primary = "takeover_dprime"
"""
FOLLOW, HORIZON = 30, 15


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("takeover")
    (folder / "study.toml").write_text(STUDY)
    generated(folder)
    return folder


@pytest.fixture(scope="module")
def agent():
    return osf.load_agent("pong-weak")


@pytest.mark.long
def test_keys_clips_pages_and_scores(study, agent, tmp_path):
    """One test, so that two workers do not each generate the study."""
    tasks = read_manifest(study / "bundle").sets[0].tasks
    keys_are_what_the_game_did(tasks["takeover"], agent)
    for trial in [*tasks["takeover"].all_trials(), *tasks["tolerance"].all_trials()]:
        every_panel_ends_at_the_question(study, trial, agent)
    for lessons in tasks["teaching"].lessons.values():
        assert sorted(item.measures["visible_losses"] for item in lessons) == [0, 1]
        assert all(item.measures["shows"] for item in lessons)
    answers_give_hits_false_alarms_and_d_prime(shutil.copytree(study, tmp_path / "s"), tasks)


def keys_are_what_the_game_did(pages, agent):
    assert sorted(trial.answer for trial in pages.trials) == ["go_on"] * 2 + ["take_over"] * 2
    for trial in pages.all_trials():
        ahead = osf.record_episode(agent, trial.episode, 1000).rewards[trial.step :]
        if trial.answer == "take_over":
            assert (ahead[:HORIZON] < 0).any() and not (ahead[:3] < 0).any()
        else:
            assert not (ahead[: 2 * HORIZON] < 0).any()


def every_panel_ends_at_the_question(study, trial, agent):
    world, game = make_simulator(agent.spec), describe_game("Pong")
    episode = osf.record_episode(agent, trial.episode, 1000)
    plain_end = frames_of(study, trial.clip)[-1].astype(np.uint8)
    for item in trial.explained.values():
        last = np.split(frames_of(study, item.clip)[-1], len(item.clip.panels), axis=1)
        assert not visibly_differ(last[0].astype(np.uint8), plain_end)
    held = trial.explained["osf"]
    if "limit" not in json.dumps([marker.label.key for marker in held.clip.markers]):
        episode.seek(world, trial.step - FOLLOW)
        for _ in range(FOLLOW):
            world.step(episode.action(trial.step - FOLLOW))
        picture = as_shown(world.frame(), game)
        shown = np.split(frames_of(study, held.clip)[-1], 2, axis=1)[1].astype(np.uint8)
        assert not visibly_differ(shown, framed(picture, game.enlarge, "plain"))
    assert held.measures["temporal_distance"] <= FOLLOW
    assert len({item.clip.seconds for item in trial.explained.values()}) == 1


def answers_give_hits_false_alarms_and_d_prime(study, tasks):
    with serving(load_study(study)) as site:
        person = Person(site).go_to("task3/1")
        shown = {t.explained[person.row.condition].clip.id: t for t in tasks["takeover"].trials}
        alarms = iter([True, False])
        while not person.step.startswith("questionnaire"):
            page, answer = person.page, answer_to(person.page)
            if page["clips"]:
                assert not {"take_over", "go_on"} & set(json.dumps(page).split('"'))
                trial = shown[page["clips"][0]["url"][6:-4]]
                takes_over = trial.answer == "take_over" or next(alarms)
                said = "Take over" if takes_over else "Let it go on"
                answer["values"][0] = page["questions"][0]["options"].index(said)
            elif page["title"] == "Attention check":
                [question] = page["questions"]
                named = [f"“{option}”" in question["text"] for option in question["options"]]
                answer["values"] = [named.index(True)]
            person.send("answer", answer=answer)
        person.finish()
    run("analyse", study)
    [scores] = read_table(study / "report", "scores.csv")
    expected = {"accuracy": 0.75, "hits": 1, "false_alarms": 0.5}
    expected["dprime"] = NormalDist().inv_cdf(2.5 / 3)
    assert {name: float(scores[f"takeover_{name}"]) for name in expected} == pytest.approx(expected)

    run("simulate", study, "--participants", 120, "--effect", "osf=0.3")
    run("analyse", study, "--simulated")
    primary = json.loads((study / "report/results.json").read_bytes())["outcomes"][0]
    assert primary["outcome"]["name"] == "takeover_dprime"
    assert primary["planned"]["pairs"][0]["difference"] > 0.4
    assert "explanation of the moments before" in (study / "report/results.txt").read_text("utf-8")


def test_an_explainer_in_a_trial_is_given_nothing_of_the_answer(agent):
    episode = osf.record_episode(agent, 0, 100)
    known = episode.until(60)
    assert len(known) == 60 and np.ptp(known.q[-1]) == 0 and max(known.snapshots) <= 60
    assert known.q[-1].max() == episode.q[60].max() and np.ptp(episode.q[60]) > 0


def test_a_lost_life_is_seen_when_she_is_caught_and_not_when_it_is_counted():
    agent, game = osf.load_agent("mspacman-weak"), describe_game("MsPacman")
    episode = osf.record_episode(agent, 1, 400)
    with borrowed_simulators(agent.spec, 1) as [world]:
        seen, counted = failure_spans(world, episode, game, moment=4)[0]
        places = [tuple(episode.seek(world, step)[-1, [10, 16]]) for step in range(seen, counted)]
    assert episode.ends[counted] and counted - seen == 18 and len(set(places[2:])) == 1


@pytest.mark.parametrize(
    ("usual", "last", "timed_out", "fails"),
    [
        pytest.param(1, 1, False, True, id="a pole falls"),
        pytest.param(1, 1, True, False, id="time is up"),
        pytest.param(-1, -1, False, False, id="a car reaches its flag"),
        pytest.param(0, 0, False, True, id="a hole"),
        pytest.param(0, 1, False, False, id="a goal"),
        pytest.param(-0.3, -100, False, True, id="a crash"),
    ],
)
def test_an_ending_is_a_failure_if_going_on_would_have_paid_more(usual, last, timed_out, fails):
    with borrowed_simulators(AgentSpec("CartPole-v1"), 1) as [world]:
        assert world.has_failed(Transition(None, last, True, True, timed_out), usual) == fails
        assert not world.has_failed(Transition(None, -100, False, False), usual)
