import json
from functools import partial

import numpy as np
import pytest

import osf
from osf.games import describe_game
from osf.method.play import play
from osf.pictures.footage import as_shown
from osf.pictures.likeness import visibly_differ
from osf.pictures.video import framed
from osf.simulators.factory import make_simulator
from stimuli.explainers.saliency import saliency_map
from study_app.study import load_study
from tests.commands import run
from tests.documents import blocks_of
from tests.stimuli.studies import arm, edit, files_of, frames_of, generated, write_tiny
from tests.study_app.people import Person, serving


@pytest.mark.long
def test_highlights_are_the_most_important_states_and_counterfactuals_differ(tmp_path):
    arms = [
        arm(s, "none", f'selection = "{s}"') for s in ("random", "highlights", "highlights-div")
    ]
    stimuli = generated(write_tiny(tmp_path, "".join(arms) + arm("counterfactual"))).sets[0]
    seed = stimuli.tasks["teaching"].lessons["highlights"][0].episode
    importance = np.ptp(osf.record_episode(osf.load_agent("pong-strong"), seed, 400).q, axis=1)
    for selection in ("highlights", "highlights-div"):
        first, second = (item.step for item in stimuli.tasks["teaching"].lessons[selection])
        assert importance[first] >= importance[second] > np.median(importance)
        assert abs(first - second) >= 15
    for item in stimuli.tasks["teaching"].lessons["counterfactual"]:
        named = [cue.text.values for cue in item.clip.cues if cue.text.key == "clip.cue_query"]
        assert named[0] == item.caption.values != named[1]


@pytest.mark.long
def test_under_sticky_actions_osf_shows_each_outcome(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "stimuli.record.returns.play", partial(play, max_steps=100)
    )  # Games are long.
    settings = 'game = "Pong"\nsticky = 0.25\nrollouts = 2\nreturn_episodes = 5'
    manifest = generated(write_tiny(tmp_path, arm("osf", extra='selection = "random"'), settings))
    assert manifest.stochastic
    for item in manifest.sets[0].tasks["teaching"].lessons["osf"]:
        assert [panel.values.get("number") for panel in item.clip.panels] == [None, 1, 2]
        assert item.caption.key.startswith(("osf.caption_outcomes", "osf.caption_at_once"))


@pytest.mark.long
def test_a_hold_without_a_boundary_is_not_captioned_as_one(tmp_path):
    [stimuli] = generated(write_tiny(tmp_path, arm("osf", extra="delta = 1000"))).sets
    for item in stimuli.tasks["teaching"].lessons["osf"]:
        assert item.caption.key == "osf.caption_open"
        assert item.clip.markers[1].label.key == "clip.marker_later"


def test_saliency_peaks_where_the_agent_looks():
    class Corner:
        spec = osf.AgentSpec("Pong", "sb3")

        def q_values(self, observations):
            return observations[:, -1, 22, 62, None] * np.ones(6, np.float32)

    observation = np.random.default_rng(0).integers(256, size=(4, 84, 84)).astype(np.uint8)
    scores = saliency_map(Corner(), observation)
    assert np.unravel_index(scores.argmax(), scores.shape) == (22 // 5, 62 // 5)
    assert scores[-1, 0] < 1e-6 * scores.max()
    assert not saliency_map(Corner(), observation, scenery=observation).any()


@pytest.mark.parametrize(
    ("explainer", "options", "message"),
    [
        ("osf", "{ delta = 1 }", "no option 'delta'. It takes none"),
        ("foil", "{ steps = 0 }", "whole number from 1"),
        ("saliency", "{ moving = true }", "moving_only"),
        ("saliency", '{ moving_only = "no" }', "true or false"),
    ],
)
def test_a_wrong_option_is_refused(tmp_path, explainer, options, message):
    with pytest.raises(osf.UserError, match=message):
        generated(write_tiny(tmp_path, arm(explainer, extra=f"options = {options}")))


@pytest.mark.long
def test_saliency_lights_part_of_a_pixel_agents_screen(tmp_path):
    write_tiny(
        tmp_path,
        arm("saliency", extra='selection = "random"\noptions = { moving_only = true }'),
        'game = "Pong"\nagent = "pixels-strong"',
    )
    edit(tmp_path, "follow = 2.0", "follow = 1.0")
    edit(tmp_path, "items = 2", "items = 1")
    [item] = generated(tmp_path).sets[0].tasks["teaching"].lessons["saliency"]
    plain, glowing = np.split(np.stack(frames_of(tmp_path, item.clip)), 2, axis=2)
    assert 0 < ((glowing - plain).sum(axis=-1) > 60).mean() < 0.3


@pytest.mark.long
def test_the_documented_explainer_runs_and_its_faults_name_their_line(tmp_path):
    source, [settings] = blocks_of("api.md", "python")[1], blocks_of("api.md", "toml")
    (tmp_path / "worst.py").write_text(source)
    [stimuli] = generated(write_tiny(tmp_path, arm("none") + settings)).sets
    for plain, own in zip(
        stimuli.tasks["teaching"].lessons["none"],
        stimuli.tasks["teaching"].lessons["worst"],
        strict=True,
    ):
        assert own.clip.seconds == plain.clip.seconds
        assert own.caption.values["action"] != plain.caption.values["action"]
    assert "to turn out worst" in (tmp_path / "bundle/index.html").read_text(encoding="utf-8")
    assert "Simulated 4" in run("simulate", tmp_path, "--participants", 4).stdout
    (tmp_path / "worst.py").write_text(source.replace("q.argmin()", "q.lowest()"))
    with pytest.raises(osf.UserError, match=r"worst.py:WorstAction failed at line 10"):
        generated(tmp_path)


FAULTY = """
import sys
from stimuli.explainers import Explanation, Panel, Phrase

class Mine:
    def check(self, agent):
        pass

    def explain(self, query):
        panel = Panel(Phrase(key="clip.panel_play"), query.original(), action=None)
        caption = Phrase(key="none.caption", values={"action": query.action})
        return Explanation([panel], caption, {"size": 1.0})
"""


@pytest.mark.long
def test_a_plug_ins_fault_names_it_and_keeps_the_old_bundle(tmp_path):
    settings = arm("mine", "mine.py:Mine", 'selection = "random"')
    write_tiny(tmp_path, f'{settings}[session.text]\nMine.instructions = "Watch."')
    (tmp_path / "mine.py").write_text(FAULTY)
    generated(tmp_path)
    before = files_of(tmp_path / "bundle")
    for old, new, message in (
        ("1.0", 'float("nan")', "'size' is nan"),
        ('"size"', '"temporal_distance"', "another name"),
        ("action=None", 'action="sideways"', "'sideways' is not in query.answers"),
        ("query.action", '"sideways"', "'sideways' is not in query.answers"),
        ("query.action", 'query.action, "n": float("inf")', "'n' is inf"),
        ("return Expl", "sys.exit(); return Expl", "line 12: SystemExit"),
        ("pass", "sys.exit(0)", "line 7: SystemExit"),
        ("pass", "1 / 0", "line 7: ZeroDivisionError"),
        ("import sys", "import sys; sys.exit()", "line 2: SystemExit"),
    ):
        (tmp_path / "mine.py").write_text(FAULTY.replace(old, new))
        with pytest.raises(osf.UserError, match=f"mine.py:Mine.*{message}"):
            generated(tmp_path)
        assert files_of(tmp_path / "bundle") == before
    (tmp_path / "mine.py").write_text(FAULTY.replace("return Expl", "sys.exit(); return Expl"))
    with pytest.raises(osf.UserError, match=r"mine.py:Mine.*SystemExit"):
        generated(tmp_path, "--jobs", 2)


@pytest.fixture(scope="module")
def three_arms(tmp_path_factory):
    study = write_tiny(
        tmp_path_factory.mktemp("arms"), "".join(map(arm, ("osf", "foil", "placebo")))
    )
    edit(study, "items = 2", "items = 4")
    return study, generated(study).sets[0].tasks["teaching"].lessons


def test_a_foil_is_the_second_best_action_and_then_the_agents_own_play(three_arms):
    study, lessons = three_arms
    agent, game = osf.load_agent("pong-strong"), describe_game("Pong")
    world = make_simulator(agent.spec)
    for item in lessons["foil"]:
        episode = osf.record_episode(agent, item.episode, 400)
        episode.seek(world, item.step)
        action = int(np.argsort(episode.q[item.step])[-2])
        assert item.clip.panels[1].values["action"] == ["stay", "up", "down"][action]
        slowed = any(cue.text.key == "clip.cue_slow" for cue in item.clip.cues)
        for _ in range(15 if slowed else 30):
            action = int(agent.q_values(world.step(action).observation[None]).argmax())
        shown = np.split(frames_of(study, item.clip)[-1], 2, axis=1)[1]
        expected = framed(
            as_shown(world.frame(), game),
            game.enlarge,
            "plain",
        )
        assert not visibly_differ(shown.astype(np.uint8), expected)


def test_a_placebo_has_the_osfs_form_and_nothing_of_its_limit(three_arms):
    study, lessons = three_arms
    pairs = list(zip(lessons["osf"], lessons["placebo"], strict=True))
    for real, placebo in pairs:
        for field in ("seconds", "width", "height"):
            assert getattr(real.clip, field) == getattr(placebo.clip, field)
        decision, later = placebo.clip.markers
        slowdown = 1 + any(cue.text.key == "clip.cue_slow" for cue in placebo.clip.cues)
        elapsed = (later.start - decision.end) / slowdown
        assert placebo.caption.values["seconds"] == pytest.approx(elapsed, abs=0.07)
        assert decision == real.clip.markers[0]
    assert any(real.clip.markers[1].start != own.clip.markers[1].start for real, own in pairs)
    edit(study, '"placebo"\n\n', '"placebo"\ndelta = 1000\n')
    again = generated(study).sets[0].tasks["teaching"].lessons["placebo"]
    assert again == lessons["placebo"]


def test_each_arm_is_told_of_all_that_it_sees_and_the_placebo_of_no_limit(three_arms):
    read = {}
    with serving(load_study(three_arms[0])) as site:
        for _ in range(3):
            person = Person(site).go_to("teaching/intro")
            instructions = person.page["body"] + person.page["help"]
            read[person.row.condition] = instructions + json.dumps(person.go_to("teaching/1").page)
            for words in (
                "faint copies",
                "yellow box",
                "yellow disc",
                "blue stripes",
                "slow motion",
            ):
                assert words in instructions
    assert {arm for arm, text in read.items() if "limit" in text.lower()} == {"osf"}
