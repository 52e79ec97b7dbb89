"""Builds the simulator for a spec, and refuses one whose snapshots cannot be trusted."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from osf.errors import UserError
from osf.installs import cause_of
from osf.protocols import AgentSpec, Simulator
from osf.simulators.families import find_env

TRACE_STEPS = 40
_idle: dict[AgentSpec, list[Simulator]] = {}
_idle_lock = threading.Lock()


def make_simulator(spec: AgentSpec) -> Simulator:
    """A new simulator that gives the agent the observations and actions it was trained on."""
    family, _ = find_env(spec.env)
    if family is not spec.family:
        raise UserError(
            f"The agent does not fit {spec.env}: it takes '{spec.preprocessing}' observations, "
            f"and this environment gives {' or '.join(map(repr, family.observations))}. If it was "
            "trained there through other wrappers, such as on the console's bare RAM, build those "
            "in a function, and name the environment as file.py:make_env."
        )
    generators = _global_generators()
    try:
        simulator = family(spec)
        starts = [(simulator.reset(0).tobytes(), _trace(simulator, 3)) for _ in range(4)]
        if len(set(starts)) == 1 and replays_exactly(simulator):
            return simulator
    except UserError:
        raise
    except Exception as error:  # Someone else's environment can fail in any way.
        raise UserError(f"{spec.env} failed in play: {cause_of(error)}") from error
    cause = (
        "It depends on something that reset(seed=...) does not set, such as the clock, an "
        "unseeded generator or an earlier episode. Seed or clear that in reset."
    )
    if _global_generators() != generators:
        cause = "It draws from the global generator of random or numpy.random. Use self.np_random."
    raise UserError(
        f"{spec.env} cannot be explained, because it does not replay exactly: the same seed and "
        f"actions gave another game. {cause}"
    )


@contextmanager
def borrowed_simulators(spec: AgentSpec, count: int) -> Iterator[list[Simulator]]:
    """Lends simulators, in any state. They are kept for reuse, as loading a ROM is slow."""
    with _idle_lock:
        idle = _idle.setdefault(spec, [])
        lent = [idle.pop() for _ in range(min(count, len(idle)))]
    if count and not lent:
        lent = [make_simulator(spec)]
    # One has passed the checks, which take longer than making another.
    lent += [spec.family(spec) for _ in range(count - len(lent))]
    yield lent
    with _idle_lock:
        idle.extend(lent)


def is_stochastic(spec: AgentSpec) -> bool:
    """Whether one state and one action sequence were seen to have different futures."""
    if spec.sticky:
        return True
    with borrowed_simulators(spec, 1) as [simulator]:
        simulator.reset(0)
        start = simulator.snapshot()
        futures = set()
        for seed in range(8):
            simulator.restore(start, seed)
            futures.add(_trace(simulator))
    return len(futures) > 1


def replays_exactly(simulator: Simulator) -> bool:
    """Whether going back to a snapshot gives the same future again."""
    for seed, lead_in in enumerate((0, 1, 5)):
        simulator.reset(seed)
        if any(simulator.step(action).game_over for action in random_play(simulator, 0, lead_in)):
            continue
        snapshot = simulator.snapshot()
        expected = _trace(simulator)
        simulator.restore(snapshot)
        if _trace(simulator) != expected:
            return False
    return True


def random_play(simulator: Simulator, seed: int, steps: int) -> Iterator[int]:
    """Uniformly random choices, each among those that the simulator allows by then."""
    chance = np.random.default_rng(seed)
    for action in chance.integers(len(simulator.action_names), size=steps).tolist():
        allowed = simulator.allowed
        yield action if allowed is None else int(chance.choice(np.flatnonzero(allowed)))


def _global_generators() -> tuple[object, ...]:
    state: Any = np.random.get_state(legacy=False)
    return random.getstate(), state["state"]["pos"], state["state"]["key"].tobytes()


def _trace(simulator: Simulator, steps: int = TRACE_STEPS) -> tuple[object, ...]:
    """The observations, rewards and ends that one fixed sequence of actions gives."""
    seen = []
    for action in random_play(simulator, 0, steps):
        step = simulator.step(action)
        seen.append((step.observation.tobytes(), step.reward, step.episode_end))
        if step.game_over:
            break
    return tuple(seen)
