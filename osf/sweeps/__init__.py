"""OSF play over several values of δ (Appendices E and F), and the δ to choose."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from osf.errors import UserError
from osf.intervals import Estimate
from osf.method.abilities import require_values
from osf.method.episode import record_episode
from osf.method.lockstep import lanes_for
from osf.method.play import MAX_EPISODE_STEPS, GameResult, play
from osf.method.repeatable import check_repeatable
from osf.method.search import StoppingRule, find_holds
from osf.protocols import Agent
from osf.simulators.factory import borrowed_simulators
from osf.workers import Progress, no_progress, run_units, use_one_thread, workers

BASELINE_EPSILON = 0.05
GAMES_PER_UNIT = 8
MAX_EPISODES, MAX_DELTAS = 10_000, 100
TIMED_BATCHES, TIMED_QUERIES = 6, 16


@dataclass(frozen=True)
class SweepPoint:
    delta: float
    score: Estimate
    steps_per_action: Estimate
    seconds_per_step: float


@dataclass(frozen=True)
class Sweep:
    points: list[SweepPoint]
    """The results for each δ, in the order asked for."""
    greedy: SweepPoint
    epsilon_greedy: SweepPoint

    def recommend(self, max_loss: float = 0.05) -> float | None:
        """The largest δ whose mean return is within this share of greedy play's, if any."""
        floor = self.greedy.score.mean - max_loss * abs(self.greedy.score.mean)
        return max(
            (p.delta for p in self.points if p.delta and p.score.mean >= floor), default=None
        )


def sweep(
    agent: Agent,
    deltas: Sequence[float],
    episodes: int = 30,
    *,
    seed: int = 0,
    max_steps: int = MAX_EPISODE_STEPS,
    jobs: int | None = 1,
    progress: Progress = no_progress,
) -> Sweep:
    """Play the same `episodes` seeds under each δ, greedily, and ε-greedily."""
    if not 1 <= len(deltas) <= MAX_DELTAS or not all(0 <= delta < math.inf for delta in deltas):
        raise UserError(f"Give from 1 to {MAX_DELTAS} values of delta, each a number of 0 or more.")
    if not 1 <= episodes <= MAX_EPISODES:
        raise UserError(f"episodes must be from 1 to {MAX_EPISODES}, not {episodes}.")
    require_values(agent, "OSF play")
    check_repeatable(agent)
    policies = [(delta, 0.0) for delta in dict.fromkeys([0.0, *deltas])] + [(0.0, BASELINE_EPSILON)]
    seeds = range(seed, seed + episodes)
    groups = [seeds[start : start + GAMES_PER_UNIT] for start in range(0, episodes, GAMES_PER_UNIT)]
    units = [
        partial(_timed_games, agent, group, *policy, max_steps)
        for policy in policies
        for group in groups
    ]
    with workers(jobs):
        played = dict(run_units("Playing", units, progress))
    points = {}
    for number, policy in enumerate(policies):
        parts = [played[number * len(groups) + offset] for offset in range(len(groups))]
        games = [game for part, _ in parts for game in part]
        points[policy] = SweepPoint(
            policy[0],
            Estimate.of([game.score for game in games]),
            Estimate.of([game.steps / game.runs for game in games]),
            sum(seconds for _, seconds in parts) / sum(game.steps for game in games),
        )
    return Sweep(
        [points[delta, 0.0] for delta in deltas], points[0.0, 0.0], points[0.0, BASELINE_EPSILON]
    )


def time_explanations(agent: Agent, deltas: Sequence[float], seed: int = 0) -> list[Estimate]:
    """Table 1: the seconds that the search takes a query, from a recorded episode, for each δ."""
    use_one_thread()
    episode = record_episode(agent, seed, max_steps=2_000)
    batches = np.random.default_rng(seed).integers(
        len(episode), size=(TIMED_BATCHES, TIMED_QUERIES)
    )
    _load_simulators(agent)
    estimates = []
    for delta in deltas:
        seconds = []
        for queries in batches.tolist():
            start = time.perf_counter()
            find_holds(agent, episode, queries, StoppingRule(delta))
            seconds.append((time.perf_counter() - start) / TIMED_QUERIES)
        estimates.append(Estimate.of(seconds))
    return estimates


def _timed_games(
    agent: Agent, seeds: Sequence[int], delta: float, epsilon: float, max_steps: int
) -> tuple[list[GameResult], float]:
    _load_simulators(agent)
    start = time.perf_counter()
    games = play(agent, seeds, delta, epsilon, max_steps)
    return games, time.perf_counter() - start


def _load_simulators(agent: Agent) -> None:
    """Loads simulators beforehand, so that this is not timed."""
    with borrowed_simulators(agent.spec, 2 * lanes_for(agent)):
        pass
