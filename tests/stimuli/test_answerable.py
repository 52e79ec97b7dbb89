"""Keys and captions agree with what a viewer sees."""

from itertools import combinations

import numpy as np
import pytest

import osf
from osf.games import Game, describe_game
from osf.pictures.likeness import Scene, visibly_differ
from osf.pictures.sprites import movement
from osf.pictures.video import BORDER, COLOURS, FPS
from osf.simulators.factory import make_simulator
from osf.workers import no_progress
from stimuli.bundle import read_manifest
from stimuli.cache import Cache
from stimuli.record.pools import Pool, Purpose
from stimuli.record.recorder import Probes, Recorder
from stimuli.record.setup import load_setup
from stimuli.render.marks import with_decision, with_trails
from stimuli.settings import StimuliSettings
from stimuli.tasks.surveys.moments import moments_of
from tests.osf.test_simulators import GAMES
from tests.stimuli.seen import agrees
from tests.stimuli.studies import frames_of

GREEN, WHITE = (92, 186, 92), (236, 236, 236)


@pytest.fixture(scope="module")
def stimuli(small_study):
    return read_manifest(small_study / "bundle").sets[0]


@pytest.fixture(scope="module")
def agent():
    return osf.load_agent("pong-strong")


def pixels_of(picture, colour):
    """The rows and columns of a colour on a Pong field."""
    return np.nonzero((picture[34:194] == colour).all(axis=-1))


@pytest.mark.parametrize("game", [*GAMES, "MountainCar", "highway_env:highway-fast-v0"])
@pytest.mark.long
def test_every_key_that_a_shipped_game_could_have_is_what_its_player_then_does(game, tmp_path):
    is_highway = ":" in game
    settings = StimuliSettings(
        game=game,
        agent="highway-speeder" if is_highway else "strong",
        episodes=2 if is_highway else 1,
        episode_steps=400,
        delta=1,
        game_info={"fit_defaults": False},
        clips={"speed": 2, "lead_in": 0.5} if is_highway else {},
        conditions=[{"name": "none", "explainer": "none"}],
    )
    setup = load_setup(settings, tmp_path)
    pool, steps = Pool(0, Purpose.TEST, setup.explained), setup.pace.moment
    recorder = Recorder(setup, [pool], Probes(steps, (), False), Cache(tmp_path), no_progress)
    recorder.extend([pool])
    moments = [
        (probe.episode, moment)
        for probe in (recording.probe for recording in recorder.played(pool))
        for moment in moments_of(probe, setup.explained.answers, setup.game, setup.pace)[:40]
    ]
    assert len(moments) >= 10 and len({moment.answer for _, moment in moments}) >= 2
    for episode, moment in (pair for pair in moments if pair[1].is_steady):
        assert agrees(setup.explained.agent.spec, episode, moment.step, steps, moment.answer)
        assert moment.values[moment.answer] == max(moment.values.values())


def test_pong_trials_show_the_ball_and_no_two_are_near_twins(stimuli, agent):
    world, places = make_simulator(agent.spec), []
    for trial in stimuli.trials():
        osf.record_episode(agent, trial.episode, trial.step).seek(world, trial.step)
        ball, paddle = (pixels_of(world.frame(), colour) for colour in (WHITE, GREEN))
        assert ball[0].size
        places.append(np.array([*np.mean(ball, axis=1), paddle[0].mean()]))
    assert min(np.abs(one - other).max() for one, other in combinations(places, 2)) >= 18


def test_the_paddle_moves_as_each_caption_and_tolerance_trial_says(stimuli, agent):
    world = make_simulator(agent.spec)
    taught = [(i, i.caption.values["action"]) for i in stimuli.tasks["teaching"].lessons["none"]]
    for item, action in taught + [(t, t.action) for t in stimuli.tasks["tolerance"].trials]:
        episode, rows = osf.record_episode(agent, item.episode, item.step + 4), []
        for later in (0, 2, 4):
            episode.seek(world, item.step + later)
            rows.append(pixels_of(world.frame(), GREEN)[0].mean())
        at_once, in_the_moment = np.subtract(rows[1:], rows[0])
        if action == "stay":
            assert abs(at_once) <= 2.1
        else:  # A gliding paddle may need the whole moment to turn.
            moved = at_once if abs(at_once) >= 6 else in_the_moment
            assert moved * {"up": -1, "down": 1}[action] >= 6


def test_the_panels_differ_at_each_limit_and_only_decisions_are_marked(small_study, stimuli):
    def field_at(item, seconds):
        frame = frames_of(small_study, item.clip)[round(seconds * FPS)]
        panels = np.split(frame, len(item.clip.panels), axis=1)
        return [panel[BORDER + 68 : BORDER + 388, BORDER + 4 : -BORDER - 4] for panel in panels]

    def count(picture, colour):
        return (np.abs(picture - colour).max(axis=-1) < 25).sum()

    for item in stimuli.explained("osf"):
        decision, limit = (field_at(item, marker.start + 0.1) for marker in item.clip.markers)
        own, held = (np.nonzero(np.abs(p - GREEN).max(axis=-1) < 25)[0].mean() for p in limit)
        assert abs(own - held) >= 10 and item.measures["visible_at_limit"] == 1
        assert all(count(panel, COLOURS["query"]) > 500 for panel in decision)
        assert not any(count(panel, COLOURS["query"]) > 20 for panel in limit)
    for trial in stimuli.tasks["prediction"].trials:  # A box, and no disc to give the key away.
        assert 50 < count(field_at(trial, trial.clip.seconds - 0.1)[0], COLOURS["query"]) < 500


@pytest.mark.parametrize(
    ("rows", "seen"),
    [
        ([50, 50, 51, 50], "still"),
        ([50, 45, 40, 38], "up"),
        ([50, 50, 54, 60], "down"),
        ([50, 51, 53, 54], None),
        ([50, 30, 40, 62], None),
        ([50, np.nan, 40, 30], None),
    ],
)
def test_a_slight_or_wavering_path_is_no_movement(rows, seen):
    assert movement(np.array([[9, row, 13, row + 16] for row in rows]) / 210) == seen


def scene(*squares):
    picture = np.full((200, 300, 3), 90, np.uint8)
    for x, y in squares:
        picture[y : y + 12, x : x + 12] = 250
    return picture


@pytest.mark.parametrize("seed", range(10))
def test_a_slight_shift_is_a_twin_and_a_large_one_or_a_new_object_is_not(seed):
    x, y = np.random.default_rng(seed).integers(40, 140, 2)
    one = scene((x, y))
    assert Scene.of(one).is_twin_of(Scene.of(scene((x + 4, y - 4))))
    for other in (scene((x + 20, y)), scene((x, y), (250, 20))):
        assert not Scene.of(one).is_twin_of(Scene.of(other))
        assert not Scene.of(other).is_twin_of(Scene.of(one))
        assert visibly_differ(one, other)
    assert not visibly_differ(one, scene((x + 1, y)))


@pytest.mark.parametrize("seed", range(10))
def test_trails_and_signs_hide_nothing_that_is_there(seed):
    x, y, ball_x, ball_y = np.random.default_rng(seed).integers(40, 140, 4).tolist()
    now = scene((x, y), (ball_x, ball_y))
    trailed = with_trails([scene((x + 150, y)), scene((x + 4, y)), now])
    objects = now[..., 0] == 250
    assert (trailed[objects] == 250).all() and 90 < trailed[y, x + 150, 0] < 200
    game = describe_game("CartPole-v1").model_copy(update={"enlarge": 1})
    box = (x, y, x + 12, y + 12)
    signed, boxed = (with_decision(now, game, box, sign) for sign in ("up", None))
    assert (signed != boxed).any() and (signed[objects] == boxed[objects]).all()


def test_renamed_answers_do_not_inherit_the_signs_of_ours():
    own = Game(groups={"raise": ["RIGHT"], "wait": ["NOOP"], "lower": ["LEFT"]})
    assert not describe_game("Pong", own).follows_player
    assert describe_game("Pong", Game(groups={"up": ["RIGHT"], "down": ["LEFT"]})).follows_player
