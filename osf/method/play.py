"""Whole games: OSF play (Appendices E and F), of which δ = 0 is the greedy policy."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from osf.method.lockstep import Rollout, lockstep
from osf.method.trajectory import Trajectory
from osf.protocols import Action, Agent, AgentSpec, Simulator, allows
from osf.simulators.factory import borrowed_simulators, random_play

MAX_EPISODE_STEPS = 10_000
"""Where a game is cut off, as an agent can stall for ever: 11 minutes of an Atari game."""


class GameResult(NamedTuple):
    score: float
    steps: int
    runs: int
    """How many stretches of one repeated action the game had."""


def play(
    agent: Agent,
    seeds: Sequence[int],
    delta: float = 0.0,
    epsilon: float = 0.0,
    max_steps: int = MAX_EPISODE_STEPS,
) -> list[GameResult]:
    """One game for each seed: OSF play if `delta` is above 0, else ε-greedy play."""
    if delta > 0:
        game = partial(_osf_game, delta, max_steps)
        return lockstep(agent, [partial(game, seed) for seed in seeds], 2)
    return lockstep(agent, [partial(_greedy_game, s, epsilon, max_steps) for s in seeds])


def random_return(spec: AgentSpec, seeds: Sequence[int]) -> float:
    """The mean score of uniformly random actions."""
    total = 0.0
    with borrowed_simulators(spec, 1) as [simulator]:
        for seed in seeds:
            simulator.reset(seed)
            for action in random_play(simulator, seed, MAX_EPISODE_STEPS):
                step = simulator.step(action)
                total += step.reward
                if step.game_over:
                    break
    return total / len(seeds)


def _greedy_game(
    seed: int, epsilon: float, max_steps: int, world: Simulator
) -> Rollout[GameResult]:
    game, chance = Trajectory(world, world.reset(seed)), np.random.default_rng(seed)
    score, steps, runs, game_over = 0.0, 0, 0, False
    last_action: Action = -1
    while not game_over and steps < max_steps:
        action, _, q, _, allowed, _ = yield from game.decide()
        if chance.random() < epsilon:
            choices = range(len(q)) if allowed is None else np.flatnonzero(allowed)
            action = int(choices[chance.integers(len(choices))])
        _, reward, _, game_over, _ = yield from game.step(action)
        score, steps, runs = score + reward, steps + 1, runs + (action != last_action)
        last_action = action
    return GameResult(score, steps, runs)


def _osf_game(
    delta: float, max_steps: int, seed: int, world: Simulator, spare: Simulator
) -> Rollout[GameResult]:
    game = Trajectory(world, world.reset(seed))
    own = yield from game.decide()
    held, score, steps, runs = own.action, 0.0, 0, 1
    reference = None  # Until the policy leaves the held action, one game serves for both.
    while True:
        if not reference and own.action != held:
            reference = game.forked(spare)
        step = yield from game.step(held)
        score, steps = score + step.reward, steps + 1
        if step.game_over or steps == max_steps:
            return GameResult(score, steps, runs)
        decision = yield from game.decide(held)
        own_step = (yield from reference.step(own.action)) if reference else step
        own = (yield from reference.decide()) if reference else decision
        has_ended = step.episode_end or own_step.episode_end
        if (
            own.value - decision.held_value >= delta
            or has_ended
            or not allows(decision.allowed, held)
        ):
            runs += decision.action != held
            held, own, reference = decision.action, decision, None
