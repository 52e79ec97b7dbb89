"""Refuses an agent that the search would explain wrongly, before any work is done.

The search asks about states out of order, and from two games at once. An agent that samples, or
that keeps something between calls, would give it the answers of another policy.
"""

from typing import Any

import numpy as np
from scipy.special import logsumexp

from osf.errors import UserError
from osf.method.abilities import decider_of
from osf.method.decisions import Decision, QFunction, Situation
from osf.method.lockstep import Rollout, lockstep
from osf.method.trajectory import Trajectory
from osf.protocols import Agent, Simulator

MOST_STEPS, GAME_SECONDS = 200, 20
Game = list[tuple[Situation, Decision]]


def check_repeatable(agent: Agent) -> None:
    """Check an agent that did not come from `load_agent`, which has done so already."""
    if not getattr(agent, "is_loaded", False):
        play_twice(agent)


def play_twice(agent: Agent) -> None:
    """Play one seed twice, and then ask about its states backwards."""
    [first], [second] = (lockstep(agent, [_opening]) for _ in range(2))
    decide = decider_of(agent)
    decided = [decision for _, decision in first]
    backwards = [decide([situation])[0] for situation, _ in reversed(first)]
    for again, fault in (
        ([decision for _, decision in second], "plays two different games from one seed"),
        (backwards[::-1], "judges a state otherwise when it is asked in another order"),
    ):
        if len(again) != len(decided) or not all(map(_agree, decided, again)):
            raise UserError(
                f"The agent {fault}, so its holds cannot be compared with its own play. It must "
                "not sample, explore or use dropout. If it keeps anything between calls, declare "
                "that as `initial_memory`, with a method remember(observations, memories): see "
                "docs/agents.md."
            )
    if isinstance(decide, QFunction) and _are_log_probabilities([d.q for d in decided]):
        raise UserError(
            "The agent's q_values are a policy's log-probabilities, which say nothing of what it "
            "expects. Give probabilities(observations), and the critic as values(observations)."
        )


def _opening(world: Simulator) -> Rollout[Game]:
    game, played = Trajectory(world, world.reset(0)), []
    for _ in range(min(MOST_STEPS, round(GAME_SECONDS * world.steps_per_second))):
        situation = Situation(game.observation, world.allowed, game.memory)
        played.append((situation, (yield from game.decide())))
        if (yield from game.step(played[-1][1].action)).game_over:
            break
    return played


def _agree(one: Decision, other: Decision) -> bool:
    return np.allclose(one.action, other.action, atol=1e-6) and np.allclose(
        one.q, other.q, atol=1e-6
    )


def _are_log_probabilities(rows: Any) -> bool:
    # A scripted agent may give its choice 0 and the others far less, which also sums to 1.
    is_ever_unsure = np.max(rows, axis=1).min() < np.log(0.99)
    return bool(is_ever_unsure and np.abs(logsumexp(rows, axis=1)).max() < 1e-4)
