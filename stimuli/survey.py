"""One episode, with the gaps that holding the action opens from a sample of its states."""

import io
import math
import zlib
from dataclasses import dataclass, fields
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from osf.episode import Episode, record
from osf.explanation import hold_in_rollout
from osf.games import Game
from osf.lockstep import Rollout, lockstep
from osf.pictures.footage import masked
from osf.protocols import Agent, AgentSpec, Observation, Simulator
from osf.search import StoppingRule, find_holds, find_osf

IMPORTANT_STATES = 16
URGENT_STATES, URGENT_STEPS = 6, 2
PEAK_SPACING = 8
EMBEDDING_BATCH = 64


@dataclass(frozen=True)
class SurveyPlan:
    seed: int
    steps: int
    lead_in: int
    horizon: int
    rollouts: int
    samples: int
    calibration_samples: int
    """The samples, and so many more that there are these in all, are held for `brief` steps."""
    brief: int
    urgent: bool
    important: bool
    features: bool


@dataclass(frozen=True, eq=False)
class Survey:
    episode: Episode
    looks: NDArray[np.uint32]
    """A fingerprint of each state: see `look`."""
    usable: NDArray[np.bool_]
    """States with a whole lead-in before them and a recorded future after."""
    sampled: NDArray[np.int64]
    urgent: NDArray[np.int64]
    """Where the agent is about to prefer another action by far. Few sampled states are such."""
    important: NDArray[np.int64]
    """The peaks of HIGHLIGHTS' importance, highest first."""
    probed: NDArray[np.int64]
    """All these steps in order. The next three arrays have a row for each."""
    gaps: NDArray[np.float64]
    """By probe, rollout and step. NaN once an episode has ended."""
    reward_aware_gaps: NDArray[np.float64]
    held_looks: NDArray[np.uint32]
    early_peaks: NDArray[np.float64]
    """The largest gap of each brief hold, from which δ's quantile is taken."""
    features: NDArray[np.float32]
    """Each state's last hidden layer, or failing that its observation. Empty unless planned."""

    def row(self, step: int) -> int:
        return int(np.searchsorted(self.probed, step))

    def importance(self, step: int) -> float:
        return float(np.ptp(self.episode.q[step]))

    def to_bytes(self) -> bytes:
        arrays = {each.name: getattr(self, each.name) for each in fields(self)[1:]}
        arrays |= {name: getattr(self.episode, name) for name in _EPISODE_FIELDS}
        np.savez(content := io.BytesIO(), **arrays)
        return content.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "Survey":
        arrays = dict(np.load(io.BytesIO(content)))
        seed, q, rewards, ends, game_over = map(arrays.pop, _EPISODE_FIELDS)
        return cls(Episode(int(seed), q, rewards, ends, bool(game_over)), **arrays)


_EPISODE_FIELDS = ("seed", "q", "rewards", "ends", "game_over")


def look(spec: AgentSpec, game: Game, world: Simulator, observation: Observation) -> int:
    """Equal for states that a participant could not tell apart, whatever the score."""
    if spec.observation == "vector":
        return zlib.crc32((observation.round(3) + 0.0).tobytes())  # Adding 0 turns -0 into 0.
    return zlib.crc32(masked(world.frame(), game).data)


def survey(agent: Agent, game: Game, plan: SurveyPlan) -> Survey:
    looks, observations = [], []

    def watch(world: Simulator, observation: Observation) -> None:
        looks.append(look(agent.spec, game, world, observation))
        if plan.features:
            observations.append(observation)

    [episode] = lockstep(agent, [partial(record, plan.seed, plan.steps, watch=watch)])
    usable = _usable(episode, looks, plan.lead_in + game.life_intro, plan.horizon)
    steps = np.flatnonzero(usable)
    shuffled = np.random.default_rng(plan.seed).permutation(steps)
    sampled = shuffled[: plan.samples]
    urgent = _peaks(_urgency(episode), steps, plan.urgent * URGENT_STATES)
    important = _peaks(np.ptp(episode.q, axis=1), steps, plan.important * IMPORTANT_STATES)
    probed = np.unique(np.concatenate([sampled, urgent, important]))
    curves = np.full((2, len(probed), plan.rollouts, plan.horizon), np.nan)
    held_looks = np.zeros((len(probed), plan.horizon), np.uint32)
    rule = StoppingRule(math.inf, plan.horizon)

    def probe(row: int, world: Simulator) -> Rollout[None]:
        seen: list[int] = []
        step = int(probed[row])
        for rollout in range(plan.rollouts):
            hold = yield from (
                hold_in_rollout(agent.spec, episode, step, rule, rollout, world)
                if rollout
                else find_osf(
                    agent.spec, episode, step, rule, world,
                    watch=lambda *state: seen.append(look(agent.spec, game, *state)),
                )
            )  # fmt: skip
            curves[:, row, rollout, : hold.steps] = hold.gaps, hold.reward_aware_gaps
        held_looks[row, : len(seen)] = seen

    lockstep(agent, [partial(probe, row) for row in range(len(probed))])
    others = shuffled[plan.samples : plan.calibration_samples].tolist()
    briefly = StoppingRule(math.inf, min(plan.brief, plan.horizon))
    early = [*curves[0, np.searchsorted(probed, sampled), 0, : plan.brief]]
    early += [np.array(hold.gaps or np.nan) for hold in find_holds(agent, episode, others, briefly)]
    return Survey(
        episode,
        looks=np.array(looks, np.uint32),
        usable=usable,
        sampled=sampled,
        urgent=urgent,
        important=important,
        probed=probed,
        gaps=curves[0],
        reward_aware_gaps=curves[1],
        held_looks=held_looks,
        early_peaks=np.array([np.nanmax(gaps) for gaps in early if not np.isnan(gaps).all()]),
        features=_features(agent, observations),
    )


def boundary(gaps: NDArray[np.float64], delta: float) -> int | None:
    """The steps to the OSF state along one curve of gaps, or None if it never reaches δ."""
    crossings = np.flatnonzero(gaps >= delta)
    return int(crossings[0]) if len(crossings) else None


def _usable(episode: Episode, looks: list[int], before: int, after: int) -> NDArray[np.bool_]:
    last = len(episode) - (1 if episode.game_over else after)
    usable = np.zeros(len(looks), bool)
    for step in range(before, last + 1):
        unbroken = not episode.ends[step - before : step + 1].any()
        usable[step] = unbroken and looks[step] != looks[step - 1]
    return usable


def _urgency(episode: Episode) -> NDArray[Any]:
    steps = np.arange(len(episode.q))
    soon = episode.q[np.minimum(steps + URGENT_STEPS, steps[-1])]
    return np.asarray(soon.max(axis=1) - soon[steps, episode.q.argmax(axis=1)])


def _peaks(heights: NDArray[Any], steps: NDArray[np.int64], count: int) -> NDArray[np.int64]:
    peaks: list[int] = []
    for step in steps[np.argsort(-heights[steps], kind="stable")]:
        if len(peaks) == count:
            break
        if all(abs(step - peak) >= PEAK_SPACING for peak in peaks):
            peaks.append(step)
    return np.array(peaks, np.int64)


def _features(agent: Agent, observations: list[Observation]) -> NDArray[np.float32]:
    embed = getattr(agent, "embed", lambda batch: batch.reshape(len(batch), -1))
    starts = range(0, len(observations), EMBEDDING_BATCH)
    batches = [embed(np.stack(observations[start : start + EMBEDDING_BATCH])) for start in starts]
    return np.concatenate(batches or [np.zeros((0, 0))], dtype=np.float32)
