"""Plays one episode, and measures the gaps that holding the action opens from some states."""

import io
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from osf.games import Game
from osf.method.decisions import memories_along
from osf.method.episode import Episode, record
from osf.method.explanation import hold_in_rollout
from osf.method.lockstep import Rollout, lockstep
from osf.method.search import Hold, StoppingRule, find_osf, holds_from
from osf.pictures.sprites import Sighting, sighting
from osf.protocols import Agent, AgentSpec, Observation, Simulator
from osf.simulators.factory import borrowed_simulators
from stimuli.record.appearances import fingerprint, legible_steps, seen_actions
from stimuli.record.failures import failure_spans

EMBEDDING_BATCH = 64
STATES_BEFORE_A_FAILURE = 3
_NO_PICTURE = np.zeros((1, 1, 3), np.uint8)
Steps = NDArray[np.int64]


class Offered(NamedTuple):
    """An episode's steps, in random order."""

    usable: Steps
    legible: Steps
    failing: Steps
    """Usable steps whose clip would show the agent fail, a few for each failure."""


Nominator = Callable[[Episode, Offered], Steps]
"""Names the steps that a selection wants probed."""


@dataclass(frozen=True)
class ProbePlan:
    seed: int
    steps: int
    lead_in: int
    horizon: int
    rollouts: int
    samples: int
    calibration_samples: int
    """How many random states are held for `brief` steps, to find δ's quantile."""
    brief: int
    features: bool
    reward_aware: bool
    moment: int
    answers: list[str]


@dataclass(frozen=True, eq=False)
class ProbedEpisode:
    episode: Episode
    nominated: dict[str, Steps]
    """The steps that selections asked to probe, by the name of the nominator."""
    fingerprints: NDArray[np.uint32]
    usable: NDArray[np.bool_]
    """States with a whole lead-in before them and a recorded future after."""
    legible: NDArray[np.bool_]
    """States in which a viewer can see the decision."""
    failures_seen: Steps
    """The steps at which a viewer sees the agent lose a point, a life or the game."""
    seen_actions: Steps
    player: Sighting
    ball: Sighting
    sampled: Steps
    """Random states, legible as far as there are enough of those."""
    probed: Steps
    """The sampled and the nominated steps in order. The next four arrays have a row for each."""
    gaps: NDArray[np.float64]
    """The gaps by probed step, rollout and step of the hold. NaN once an episode has ended."""
    reward_aware_gaps: NDArray[np.float64]
    held_fingerprints: NDArray[np.uint32]
    held_failures: NDArray[np.float64]
    """The steps after which each hold fails. Infinite if it does not."""
    early_peaks: NDArray[np.float64]
    """The largest gap of each brief hold, from which δ's quantile is taken."""
    features: NDArray[np.float32]
    """Each state's last hidden layer, or failing that its observation. Empty unless planned."""

    def row(self, step: int) -> int:
        return int(np.searchsorted(self.probed, step))

    def to_bytes(self) -> bytes:
        episode = {name: getattr(self.episode, name) for name in _EPISODE_FIELDS}
        own = {name: getattr(self, name) for name in _OWN_FIELDS}
        arrays: dict[str, Any] = episode | own | self.nominated
        np.savez(content := io.BytesIO(), **arrays)
        return content.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes, spec: AgentSpec) -> "ProbedEpisode":
        arrays: dict[str, Any] = dict(np.load(io.BytesIO(content)))
        stored = {name: array if array.ndim else array.item() for name, array in arrays.items()}
        episode = Episode(spec, **{name: stored.pop(name) for name in _EPISODE_FIELDS})
        own = {name: stored.pop(name) for name in _OWN_FIELDS}
        return cls(episode, nominated=stored, **own)


_EPISODE_FIELDS = [
    f.name for f in fields(Episode) if f.name not in ("spec", "snapshots", "memories")
]
_OWN_FIELDS = [f.name for f in fields(ProbedEpisode) if f.name not in ("episode", "nominated")]


def probe_episode(
    agent: Agent, game: Game, plan: ProbePlan, nominators: Sequence[Nominator]
) -> ProbedEpisode:
    fingerprints, observations, sightings = [], [], []
    sprites = (game.player_sprite if game.follows_player else None, game.ball_sprite)

    def watch(world: Simulator, observation: Observation) -> None:
        fingerprints.append(fingerprint(world, game))
        picture = world.frame() if any(sprites) else _NO_PICTURE
        sightings.append([sighting(picture, sprite) for sprite in sprites])
        if plan.features:
            observations.append(observation)

    [episode] = lockstep(agent, [partial(record, agent.spec, plan.seed, plan.steps, watch=watch)])
    usable = _usable(episode, fingerprints, plan.lead_in + game.life_intro, plan.horizon)
    with borrowed_simulators(agent.spec, 1) as [world]:
        actions = seen_actions(world, episode, plan.answers, game)
        failures = failure_spans(world, episode, game, plan.moment)
    for seen_at, counted_at in failures:
        usable[seen_at + 1 : counted_at + 1] = False
    player, ball = np.swapaxes(sightings, 0, 1)
    decided = [plan.answers[action] for action in actions]
    legible = usable & legible_steps(player, ball, decided, game, plan.moment)
    shuffled = np.random.default_rng(plan.seed).permutation(np.flatnonzero(usable))
    failing = _before_failures(failures[:, 0], shuffled, plan.horizon)
    offered = Offered(shuffled, shuffled[legible[shuffled]], failing)
    sampled = shuffled[np.argsort(~legible[shuffled], kind="stable")][: plan.samples]
    calibrating = shuffled[: plan.calibration_samples]
    nominated = {nominate.__name__: nominate(episode, offered) for nominate in nominators}
    probed = np.unique(np.concatenate([sampled, *nominated.values()]))
    curves = np.full((2, len(probed), plan.rollouts, plan.horizon), np.nan)
    held_fingerprints = np.zeros((len(probed), plan.horizon), np.uint32)
    held_failures = np.full(len(probed), np.inf)
    rule, peaks = StoppingRule(math.inf, plan.horizon), []

    def counted(hold: Hold) -> Hold:
        return hold.by_reward_aware_gap() if plan.reward_aware else hold

    def probe(row: int, world: Simulator) -> Rollout[None]:
        seen, step = [], int(probed[row])

        def watch_hold(world: Simulator, _: Observation) -> None:
            seen.append(fingerprint(world, game))

        holds = [(yield from find_osf(episode, step, rule, world, watch_hold))]
        for rollout in range(1, plan.rollouts):
            holds += [(yield from hold_in_rollout(episode, step, rule, rollout, world))]
        holds = list(map(counted, holds))
        for rollout, hold in enumerate(holds):
            curves[:, row, rollout, : hold.steps] = hold.gaps, hold.reward_aware_gaps
        held_fingerprints[row, : len(seen)] = seen
        held_failures[row] = holds[0].fails_after or np.inf
        if step in calibrating and holds[0].gaps:
            peaks.append(max(holds[0].gaps[: plan.brief]))

    lockstep(agent, [partial(probe, row) for row in range(len(probed))])
    others = np.setdiff1d(calibrating, probed).tolist()
    briefly = StoppingRule(math.inf, min(plan.brief, plan.horizon))
    brief_holds = map(counted, holds_from(agent, episode, others, briefly))
    peaks += [max(hold.gaps) for hold in brief_holds if hold.gaps]
    return ProbedEpisode(
        episode,
        nominated,
        fingerprints=np.array(fingerprints, np.uint32),
        usable=usable,
        legible=legible,
        failures_seen=failures[:, 0],
        seen_actions=actions,
        player=player,
        ball=ball,
        sampled=sampled,
        probed=probed,
        gaps=curves[0],
        reward_aware_gaps=curves[1],
        held_fingerprints=held_fingerprints,
        held_failures=held_failures,
        early_peaks=np.array(peaks),
        features=_features(agent, episode, observations),
    )


def _usable(episode: Episode, prints: list[int], before: int, after: int) -> NDArray[np.bool_]:
    last = len(episode) - (1 if episode.game_over else after)
    usable = np.zeros(len(prints), bool)
    for step in range(before, last + 1):
        unbroken = not episode.ends[step - before : step + 1].any()
        usable[step] = unbroken and prints[step] != prints[step - 1]
    return usable


def _before_failures(failures: Steps, shuffled: Steps, follow: int) -> Steps:
    """Steps far enough before a failure to see it come, and near enough to see it through."""
    chosen = [np.zeros(0, np.int64)]
    for failure in failures:
        ahead = failure - shuffled
        fitting = shuffled[(ahead >= follow // 4) & (ahead <= follow * 3 // 4)]
        chosen.append(fitting[:STATES_BEFORE_A_FAILURE])
    return np.concatenate(chosen)


def _features(
    agent: Agent, episode: Episode, observations: list[Observation]
) -> NDArray[np.float32]:
    embed = getattr(agent, "embed", lambda batch, *_: batch.reshape(len(batch), -1))
    inputs = [observations]
    if episode.has_memory:
        inputs.append(memories_along(agent, observations, episode.ends))
    batches = [
        embed(*(np.stack(rows[start : start + EMBEDDING_BATCH]) for rows in inputs))
        for start in range(0, len(observations), EMBEDDING_BATCH)
    ]
    return np.concatenate(batches or [np.zeros((0, 0))], dtype=np.float32)
