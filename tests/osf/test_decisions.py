"""The seam under the search: every kind of agent against a search that shares none of its code."""

import copy
import json
from dataclasses import replace
from statistics import fmean

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box
from hypothesis import given, settings
from hypothesis import strategies as st

import osf
from osf import AgentSpec, StoppingRule, UserError
from osf.games import known_games
from osf.method.play import play, random_return
from osf.method.timeline import gap_curves
from osf.ranges import ActionRanges
from osf.simulators.factory import make_simulator
from tests.commands import run
from tests.gallery import TAXI, value_iteration
from tests.osf import own_agents, walks


def own(name):
    return osf.load_agent(f"{own_agents.__file__}:{name}")


class PlainGame:
    """One game of an agent's class in Gymnasium itself."""

    def __init__(self, name, seed):
        self.agent = getattr(own_agents, name)()
        self.env = gymnasium.make(self.agent.spec.env)
        self.seen = self.env.reset(seed=seed)[0][None]
        self.memory = [np.zeros((1, 2))] * hasattr(self.agent, "remember")

    def action(self):
        if hasattr(self.agent, "actions"):
            return np.float32(self.agent.actions(self.seen)[0]).clip(-1, 1)
        rate = getattr(self.agent, "q_values", None) or self.agent.probabilities
        return rate(self.seen, *self.memory).argmax()

    def value(self, action):
        if hasattr(self.agent, "q_values"):
            return self.agent.q_values(self.seen, *self.memory)[0, action]
        if hasattr(self.agent, "action_values"):
            return self.agent.action_values(self.seen, action[None])[0]
        return self.agent.values(self.seen)[0]

    def step(self, action):
        self.memory = [self.agent.remember(self.seen, memory) for memory in self.memory]
        seen, self.reward, self.is_over, is_late, _ = self.env.step(action)
        self.seen, self.is_over = seen[None], self.is_over or is_late


def plain_gaps(name, seed, query, steps):
    played, held = PlainGame(name, seed), PlainGame(name, seed)
    for _ in range(query):
        held.step(action := played.action())
        played.step(action)
    action = played.action()
    for _ in range(steps):
        played.step(played.action())
        held.step(action)
        yield played.value(played.action()) - held.value(action)


WITH_VALUES = ["PolicyAndCritic", "Remembering", "ThrottleWithV", "ThrottleWithQ"]


@pytest.mark.parametrize("name", WITH_VALUES)
def test_gaps_are_those_of_a_plain_search(name):
    agent, queries = own(name), [0, 7, 16, 29]
    episode = osf.record_episode(agent, 1, 60)
    from_the_cache = replace(episode, snapshots={}, memories={})
    for recorded in (episode, from_the_cache):
        holds = osf.find_holds(agent, recorded, queries, StoppingRule(np.inf, 30))
        for query, hold in zip(queries, holds, strict=True):
            assert hold.gaps == pytest.approx(list(plain_gaps(name, 1, query, 30)), abs=1e-4)
    assert max(max(hold.gaps) for hold in holds) > 0.1
    np.testing.assert_allclose(gap_curves(agent, episode, 30)[queries], [h.gaps for h in holds])


@pytest.mark.parametrize("name", WITH_VALUES)
def test_the_agent_takes_over_again_with_what_it_saw_during_the_hold(name):
    found = osf.explain(own(name), 0.3, step=12)
    game, score = PlainGame(name, 0), 0
    for step in range(1000):
        is_held = 12 <= step < 12 + found.hold.steps
        held = np.float32(found.hold.action) if "Throttle" in name else found.hold.action
        game.step(held if is_held else game.action())
        score += game.reward * (step >= 12)
        if game.is_over:
            break
    assert found.hold.steps > 1 and found.desiderata.handback_return == pytest.approx(score)


@pytest.mark.parametrize("name", WITH_VALUES)
def test_osf_play_is_that_of_a_plain_loop(name):
    game, score, runs = PlainGame(name, 0), 0, 1
    reference, held = copy.deepcopy(game), game.action()
    for _ in range(59):
        game.step(held)
        reference.step(reference.action())
        score += game.reward
        if reference.value(reference.action()) - game.value(held) >= 0.3:
            runs += not np.array_equal(game.action(), held)
            reference, held = copy.deepcopy(game), game.action()
    game.step(held)
    [played] = play(own(name), [0], delta=0.3, max_steps=60)
    assert runs > 1 and played == (pytest.approx(score + game.reward), 60, runs)


def test_an_episode_offers_its_observations():
    episode, game = osf.record_episode(own("Remembering"), 4, 20), PlainGame("Remembering", 4)
    seen = [game.seen[0]]
    for _ in range(20):
        game.step(game.action())
        seen.append(game.seen[0])
    assert np.array_equal(episode.observations(), seen)
    assert np.array_equal(episode.observations(9, 12), seen[9:12])
    assert np.array_equal(episode.until(5).observations(), seen[:6])


@pytest.mark.parametrize("name", ["Policy", "Bare", "Throttle"])
def test_a_policy_alone_plays_and_is_refused_where_values_are_needed(name):
    agent = own(name)
    episode = osf.record_episode(agent)
    assert episode.is_won
    for needs_values in (
        lambda: osf.explain(agent, 1, step=3),
        lambda: osf.sweep(agent, [1]),
        lambda: osf.find_holds(agent, episode, [3], StoppingRule(1)),
    ):
        with pytest.raises(UserError, match=r"has a policy alone.*values\(observations\)"):
            needs_values()


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("Undeclared", "two different games from one seed.*initial_memory"),
        ("Forgetting", "asked in another order.*initial_memory"),
        ("Sampling", "two different games from one seed"),
        ("LogProbabilities", r"log-probabilities.*probabilities\(observations\)"),
        ("Logits", "sum to 1"),
    ],
)
def test_an_agent_that_would_be_explained_wrongly_is_refused_before_any_work(name, cause):
    with pytest.raises(UserError, match=cause):
        own(name)
    with pytest.raises(UserError, match=cause):
        osf.record_episode(getattr(own_agents, name)())


def test_a_continuous_hold_is_named_by_its_range_and_drawn(tmp_path):
    flags = ["--agent", f"{own_agents.__file__}:ThrottleWithQ", "--state=-0.5,0.005", "--delta", 1]
    files = [tmp_path / name for name in ("a.json", "a.png", "a.mp4")]
    printed = run("explain", *flags, *(f"--out={file}" for file in files)).stdout
    found = json.loads(files[0].read_text())
    assert "Keeps pushing right (0.6) for" in printed and all(file.stat().st_size for file in files)
    assert (found["action"], found["action_name"]) == (pytest.approx([0.6]), "right")


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.floats(-9, 9), st.floats(0.01, 9), st.floats(0, 1))
def test_every_action_has_one_range_and_stated_ones_can_be_read_back(low, width, share):
    space = Box(np.float32([low, 0]), np.float32([low + width, 1]))
    thirds = ActionRanges(space, None)
    action = np.float32([[low + share * width, 0.5]])
    if min(abs(3 * share - cut) for cut in (1, 2)) > 0.01:
        assert thirds.choices(action) == min(2, int(3 * share))
    again = ActionRanges(space, thirds.along_first_number())
    assert again.choices(thirds.centres).tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("ranges", "cause"),
    [
        ({"a": [-1, 0], "b": [0.5, 1]}, r"\[0.25\] lies in none of the ranges a, b"),
        ({"a": [-1, 1], "b": [0, 1]}, "middle of the range 'b' counts as 'a'"),
        ({"a": [[-1, 1], [0, 1]]}, "up to 1 such pairs"),
    ],
)
def test_ranges_that_would_give_a_false_key_are_refused(ranges, cause):
    with pytest.raises(UserError, match=cause):
        make_simulator(AgentSpec("MountainCarContinuous-v0", ranges=ranges))


def test_the_landers_ranges_are_named_after_the_engines_that_fire():
    world = make_simulator(AgentSpec("LunarLanderContinuous-v3"))
    actions = [[0, 0.5], [0.01, 0.5], [-1, -0.51], [1, 0.51]]
    named = [world.action_names[choice] for choice in world.ranges.choices(actions)]
    assert named == ["coast", "up", "left", "up-right"]
    assert all(set(game.ranges) <= set(game.labels) for game in known_games().values())


@pytest.fixture(scope="module")
def taxi_table():
    """Learning with a mask leaves forbidden actions at their first 0."""
    taxi = gymnasium.make(TAXI).unwrapped
    allowed, q = np.array([taxi.action_mask(s) for s in range(500)], bool), np.zeros((500, 6))
    for _ in range(40):
        best = np.where(allowed, q, -np.inf).max(axis=1)
        for state, action in zip(*np.nonzero(allowed), strict=True):
            [(_, after, reward, ends)] = taxi.P[state][action]
            q[state, action] = reward + 0.95 * best[after] * (not ends)
    return q, allowed


@pytest.mark.parametrize("forbidden", [0, -np.inf])
def test_a_table_keeps_to_the_mask_in_its_own_play_and_in_holds(taxi_table, forbidden, tmp_path):
    q, allowed = taxi_table
    np.save(tmp_path / "q.npy", np.where(allowed, q, forbidden))
    agent = osf.load_agent(tmp_path / "q.npy", TAXI)
    assert fmean(game.score for game in play(agent, range(10))) == pytest.approx(8.7)
    episode = osf.record_episode(agent, 0)
    assert np.array_equal(episode.allowed, allowed[episode.observations().argmax(axis=1)])
    assert episode.allowed[range(len(episode)), episode.q.argmin(axis=1)[:-1]].all()
    holds = osf.find_holds(agent, episode, range(len(episode) - 5), StoppingRule(1000))
    for hold in holds:
        assert hold.stopped_by == "forbidden" and hold.steps > 0
        assert not allowed[hold.osf_observation.argmax(), hold.action]
    # A forbidden action would cost 10, or end the game before the passenger is delivered.
    for policy in ({"delta": 3}, {"epsilon": 0.3}):
        games = play(agent, range(5), **policy)
        assert all(game.score in (21 - game.steps, -200) for game in games)
    assert random_return(agent.spec, [0]) >= -200


def test_a_table_can_be_played_without_the_mask(taxi_table, tmp_path):
    np.save(tmp_path / "q.npy", taxi_table[0])
    agent = osf.load_agent("q.npy#unmasked", TAXI, folder=tmp_path)
    assert fmean(game.score for game in play(agent, range(10))) == pytest.approx(-233, abs=0.5)


def test_a_mask_from_beneath_a_change_of_actions_is_not_used(tmp_path):
    (tmp_path / "turned.py").write_text(
        "import gymnasium as gym\ndef make(render_mode):\n"
        f"    taxi = gym.make('{TAXI}', render_mode=render_mode)\n"
        "    return gym.wrappers.TransformAction(taxi, lambda action: 5 - action, None)\n"
    )
    np.save(tmp_path / "q.npy", value_iteration(TAXI)[:, ::-1])
    agent = osf.load_agent("q.npy", "turned.py:make", folder=tmp_path)
    assert fmean(game.score for game in play(agent, range(10))) == pytest.approx(8.7)


def test_a_class_around_an_actor_critics_q_values_has_its_gaps():
    inner = own("PolicyAndCritic")

    class Around:
        spec = replace(inner.spec, actor_critic=True)

        def q_values(self, observations):
            chances = inner.probabilities(observations)
            return inner.values(observations)[:, None] + chances - chances.max(1, keepdims=True)

    plain, around = (osf.explain(agent, 1, step=25).hold.gaps for agent in (inner, Around()))
    assert around == pytest.approx(plain, abs=1e-4)


def test_a_world_with_a_generator_of_its_own_has_many_outcomes(tmp_path):
    np.save(tmp_path / "q.npy", walks.values())
    for name in ("Walk", "OwnGenerator"):
        agent = osf.load_agent(
            tmp_path / "q.npy", f"{walks.__file__}:{name}", env_options={"slip": 0.2}
        )
        found = osf.explain(agent, 0.15, step=3, rollouts=20)
        assert len(found.distinct_outcomes()) > 2


@pytest.mark.parametrize("name", ["FloatPicture", "WholeBox", "Named"])
def test_other_shapes_of_one_world_play_and_look_the_same(name, tmp_path):
    np.save(tmp_path / "q.npy", walks.values())
    plain, other = (
        osf.load_agent(tmp_path / "q.npy", f"{walks.__file__}:{world}") for world in ("Walk", name)
    )
    assert play(other, range(10)) == play(plain, range(10))
    assert np.array_equal(*(make_simulator(agent.spec).frame() for agent in (plain, other)))


@pytest.mark.long
def test_a_function_may_import_its_neighbours_also_on_workers(tmp_path):
    (tmp_path / "lab_networks.py").write_text(
        "from stable_baselines3.common.torch_layers import FlattenExtractor\n"
        "class Doubling(FlattenExtractor):\n"
        "    def forward(self, batch): return 2 * batch\n"
    )
    (tmp_path / "mine.py").write_text(
        "from stable_baselines3 import PPO\nfrom lab_networks import Doubling\n"
        "def load():\n"
        "    own = {'features_extractor_class': Doubling}\n"
        "    return PPO('MlpPolicy', 'CartPole-v1', policy_kwargs=own, seed=0)\n"
    )
    agent = osf.load_agent("mine.py:load", "CartPole-v1", folder=tmp_path)
    here, there = (osf.sweep(agent, [0.1], 2, jobs=jobs).points[0].score for jobs in (1, 2))
    assert here == there


def test_train_names_the_way_for_continuous_actions(tmp_path):
    with pytest.raises(UserError, match=r"continuous actions.*SAC"):
        osf.train("Pendulum-v1", tmp_path)
