"""A recorded stretch of the greedy policy. Pictures are not kept: any step can be replayed."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from statistics import median
from typing import Any

import cloudpickle
import numpy as np
from numpy.typing import NDArray

from osf.method.lockstep import Rollout, lockstep
from osf.method.play import MAX_EPISODE_STEPS
from osf.protocols import Agent, Observation, Simulator, Values

SNAPSHOT_INTERVAL = 8
Watcher = Callable[[Simulator, Observation], None]
"""Called with the simulator in each state that a rollout reaches."""


@dataclass(frozen=True, eq=False)
class Episode:
    seed: int
    q: Values
    """The Q-values, with a row for each state: one more than there are steps."""
    rewards: NDArray[np.float64]
    ends: NDArray[np.bool_]
    """Whether each step ended an episode, which a lost life may do."""
    game_over: bool
    failures: NDArray[np.bool_]
    """Whether each step lost a point, a life or the game."""
    timed_out: bool = False
    snapshots: dict[int, bytes] = field(default_factory=dict, repr=False)
    """Compressed snapshots by step. `seek` fills in any that are missing."""

    def __len__(self) -> int:
        return len(self.rewards)

    @cached_property
    def usual_reward(self) -> float:
        return _usual(self.rewards[:-1].tolist())

    @property
    def is_won(self) -> bool:
        """Whether it ends with the agent at its goal."""
        return self.game_over and not self.timed_out and not self.failures[-1]

    def until(self, step: int) -> "Episode":
        """The recording as it stood in this state, with nothing of what followed."""
        q = self.q[: step + 1].copy()
        q[-1] = q[-1].max()  # Its value stays, and not what the agent decides there.
        snapshots = {at: snapshot for at, snapshot in self.snapshots.items() if at <= step}
        return Episode(
            self.seed,
            q,
            self.rewards[:step],
            self.ends[:step],
            game_over=False,
            failures=self.failures[:step],
            snapshots=snapshots,
        )

    def action(self, step: int) -> int:
        return int(self.q[step].argmax())

    def actions(self, start: int, end: int) -> list[int]:
        """The agent's actions from `start` up to `end`, as far as the episode goes."""
        return [self.action(step) for step in range(start, min(end, len(self)))]

    def seek(self, world: Simulator, step: int) -> Observation:
        """Put the simulator in the state before `step`'s action."""
        start = next((at for at in range(step, -1, -1) if at in self.snapshots), None)
        if start is None:
            start, observation = 0, world.reset(self.seed)
        else:
            observation = world.restore(cloudpickle.loads(zlib.decompress(self.snapshots[start])))
        for now in range(start, step):
            observation = world.step(self.action(now)).observation
            if (now + 1) % _snapshot_interval(world) == 0:
                self.snapshots[now + 1] = _packed(world)
        return observation


def record(
    seed: int,
    max_steps: int,
    world: Simulator,
    start: Any = None,
    watch: Watcher | None = None,
) -> Rollout[Episode]:
    """Follow the policy from a reset with `seed`, or from the snapshot `start`."""
    observation = world.reset(seed) if start is None else world.restore(start)
    q, ends, failures, snapshots = [], [], [], {}
    game_over = timed_out = False
    rewards: list[float] = []
    for now in range(max_steps + 1):
        if now % _snapshot_interval(world) == 0:
            snapshots[now] = _packed(world)
        if watch:
            watch(world, observation)
        q.append((yield observation))
        if game_over or now == max_steps:
            break
        step = world.step(int(q[-1].argmax()))
        observation, game_over, timed_out = step.observation, step.game_over, step.timed_out
        failures.append(world.has_failed(step, _usual(rewards) if game_over else 0))
        rewards.append(step.reward)
        ends.append(step.episode_end)
    return Episode(
        seed,
        np.stack(q),
        np.array(rewards),
        np.array(ends),
        game_over,
        np.array(failures, bool),
        timed_out,
        snapshots,
    )


def record_episode(agent: Agent, seed: int = 0, max_steps: int = MAX_EPISODE_STEPS) -> Episode:
    """One game of greedy play, to search from."""
    return lockstep(agent, [partial(record, seed, max_steps)])[0]


def branch(
    episode: Episode, step: int, seed: int, steps: int, world: Simulator
) -> Rollout[Episode]:
    """Another future of the policy from one of an episode's states, where chance plays a part."""
    episode.seek(world, step)
    world.restore(world.snapshot(), seed)
    return (yield from record(seed, steps, world, start=world.snapshot()))


def _usual(rewards: list[float]) -> float:
    return median(rewards or [0])


def _snapshot_interval(world: Simulator) -> int:
    """The steps between snapshots. Where steps are costly, snapshots are taken more often."""
    return max(1, min(SNAPSHOT_INTERVAL, int(world.steps_per_second)))


def _packed(world: Simulator) -> bytes:
    return zlib.compress(cloudpickle.dumps(world.snapshot()), 1)
