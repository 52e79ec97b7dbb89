import pickle
import random

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.classic_control import CartPoleEnv

from osf import AgentSpec, UserError
from osf.simulators.factory import is_stochastic, make_simulator
from osf.simulators.families import canonical_env

GAMES = ["Assault", "Breakout", "MsPacman", "Pong", "Seaquest", "SpaceInvaders"]


def trace(world, actions):
    steps = []
    for action in actions:
        step = world.step(int(action))
        steps.append((step.observation.tobytes(), *step[1:], world.frame().tobytes()))
    return steps


@pytest.mark.parametrize(
    "spec",
    [
        *(AgentSpec(game, "sb3") for game in GAMES),
        AgentSpec("Breakout", "ram", sticky=0.25),
        AgentSpec("Seaquest", "cleanrl", sticky=0.25),
        AgentSpec("MountainCar-v0", sticky=0.25),
        AgentSpec("FrozenLake-v1"),
        AgentSpec("LunarLander-v3", actions=("0",)),
        AgentSpec("minigrid:MiniGrid-Empty-5x5-v0"),
    ],
    ids=lambda spec: f"{spec.env}-{spec.preprocessing}-{spec.sticky}",
)
@pytest.mark.long
def test_a_restored_state_replays_bit_for_bit_in_any_instance(spec):
    world, other = make_simulator(spec), make_simulator(spec)
    length = 8 if spec.observation == "vector" else 80
    actions = np.random.default_rng(0).integers(len(world.action_names), size=(4, length))
    world.reset(1)
    for stretch in actions:
        snapshot, picture = pickle.dumps(world.snapshot()), world.frame()
        expected = trace(world, stretch)
        for replayer in (other, world):
            replayer.restore(pickle.loads(snapshot))
            assert np.array_equal(replayer.frame(), picture)
            assert trace(replayer, stretch) == expected


def test_a_reset_does_not_depend_on_what_was_played_before():
    world = make_simulator(AgentSpec("Assault", "ram", random_opening=20))
    world.reset(5)
    first = trace(world, [2, 3, 4] * 30)
    world.reset(5)
    assert trace(world, [2, 3, 4] * 30) == first


@pytest.mark.parametrize(
    ("spec", "stochastic"),
    [
        (AgentSpec("Pong", "ram"), False),
        (AgentSpec("Pong", "ram", sticky=0.1), True),
        (AgentSpec("MountainCar-v0"), False),
        (AgentSpec("FrozenLake-v1"), True),
    ],
)
def test_chance_is_detected(spec, stochastic):
    assert is_stochastic(spec) == stochastic


@pytest.mark.parametrize(
    ("typed", "env"),
    [
        ("Pong", "Pong"),
        ("PongNoFrameskip-v4", "Pong"),
        ("ALE/Pong-v5", "Pong"),
        ("ms_pacman", "MsPacman"),
        ("Ms. Pac-Man", "MsPacman"),
        ("MountainCar", "MountainCar-v0"),
        ("cartpole", "CartPole-v1"),
    ],
)
def test_ids_as_people_type_them(typed, env):
    assert canonical_env(typed) == env


def test_a_mistyped_id_gets_the_nearest():
    with pytest.raises(UserError, match="Did you mean 'Seaquest'"):
        canonical_env("Seaqeust")


class WindyPole(CartPoleEnv):
    def step(self, action):
        self.force_mag = 10 + random.random()
        return super().step(action)


def test_an_environment_with_hidden_state_is_refused(monkeypatch):
    spec = gymnasium.envs.registration.EnvSpec("WindyPole-v0", WindyPole)
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    with pytest.raises(UserError, match=r"does not replay exactly.*global generator"):
        make_simulator(AgentSpec(spec.id))


@pytest.mark.parametrize("env", ["LunarLander-v3", "CartPole-v1", "FrozenLake8x8-v1"])
@pytest.mark.parametrize("seed", range(3))
def test_any_mix_of_steps_restores_and_new_chances_gives_the_state_that_was_left(env, seed):
    world, chance, saved = make_simulator(AgentSpec(env)), np.random.default_rng(seed), []
    world.reset(seed)
    for _ in range(25):
        snapshot = pickle.dumps(world.snapshot())
        saved.append((snapshot, [world.step(1).observation.tobytes() for _ in range(2)]))
        snapshot, future = saved[chance.integers(len(saved))]
        world.restore(pickle.loads(snapshot))
        assert [world.step(1).observation.tobytes() for _ in range(2)] == future
        if chance.random() < 0.3:
            world.restore(world.snapshot(), int(chance.integers(3)))


def test_highway_is_drawn_between_its_decisions_whatever_the_video_driver(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    options = {"config": {"vehicles_count": 2, "duration": 4}}
    world = make_simulator(AgentSpec("highway_env:highway-fast-v0", env_options=options))
    pictures = [picture for _ in range(2) for picture in world.film(1)[1]]
    assert len({picture.tobytes() for picture in pictures}) == 2 * world.pictures_per_step == 10


def test_a_missing_package_names_the_extra(monkeypatch):
    def missing(*_, **__):
        raise gymnasium.error.DependencyNotInstalled("Box2D is not installed: pip install swig")

    monkeypatch.setattr(gymnasium, "make", missing)
    with pytest.raises(UserError, match=r'pip install "\.\[box2d\]"'):
        make_simulator(AgentSpec("LunarLander-v3"))
