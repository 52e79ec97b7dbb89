"""The gap curve of a hold from every step of an episode, from which any δ's limits follow."""

import math
from functools import partial

import numpy as np
from numpy.typing import NDArray

from osf.method.episode import Episode
from osf.method.lockstep import Rollout, lockstep
from osf.method.search import StoppingRule, find_osf
from osf.protocols import Agent, Simulator
from osf.workers import no_progress, run_units

LONGEST_RUN = 50
"""The most steps that share a simulation. Undoing the discount over more costs precision."""
RUNS_PER_UNIT = 48
Curves = NDArray[np.float64]
"""Gaps by query and step of its hold. NaN once the episode or its recording has ended."""


def gap_curves(agent: Agent, episode: Episode, cap: int, reward_aware: bool = False) -> Curves:
    """The gaps of a hold from every step. Holds within a run of one action are simulated once."""
    runs = _runs(episode)
    units = [
        partial(_curves_of_runs, agent, episode, runs[at : at + RUNS_PER_UNIT], cap, reward_aware)
        for at in range(0, len(runs), RUNS_PER_UNIT)
    ]
    done = dict(run_units("Holding actions", units, no_progress))
    return np.concatenate([done[index] for index in range(len(units))])


def hold_lengths(curves: Curves, delta: float) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """The steps to each query's OSF state, and whether δ is what ended its hold."""
    crossed = curves >= delta
    is_limited = np.asarray(crossed.any(axis=1))
    return np.where(is_limited, crossed.argmax(axis=1), np.isfinite(curves).sum(axis=1)), is_limited


def _runs(episode: Episode) -> list[range]:
    starts = [0]
    for step in range(1, len(episode)):
        changes = episode.action(step) != episode.action(step - 1)
        if changes or episode.ends[step - 1] or step - starts[-1] == LONGEST_RUN:
            starts.append(step)
    return list(map(range, starts, [*starts[1:], len(episode)]))


def _curves_of_runs(
    agent: Agent, episode: Episode, runs: list[range], cap: int, reward_aware: bool
) -> Curves:
    jobs = [partial(_curves_of_run, episode, run, cap, reward_aware) for run in runs]
    return np.concatenate(lockstep(agent, jobs))


def _curves_of_run(
    episode: Episode, run: range, cap: int, reward_aware: bool, world: Simulator
) -> Rollout[Curves]:
    rule = StoppingRule(math.inf, len(run) - 1 + cap)
    hold = yield from find_osf(episode, run.start, rule, world)
    curves = np.full((len(run), cap), np.nan)
    for later, curve in enumerate(curves):
        gaps = (hold.reward_aware_gaps if reward_aware else hold.gaps)[later : later + cap]
        curve[: len(gaps)] = gaps
        if reward_aware and episode.spec.gamma:
            curve /= episode.spec.gamma**later
    return curves
