"""A recorded stretch of the greedy policy. Pictures are not kept: any step can be replayed."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from statistics import median

import cloudpickle
import numpy as np
from numpy.typing import NDArray

from osf.method.decisions import Decision, Memory
from osf.method.lockstep import Rollout, lockstep
from osf.method.play import MAX_EPISODE_STEPS
from osf.method.repeatable import check_repeatable
from osf.method.trajectory import Trajectory
from osf.protocols import Action, Agent, AgentSpec, Observation, Simulator, Values
from osf.simulators.factory import borrowed_simulators

SNAPSHOT_INTERVAL = 8
Watcher = Callable[[Simulator, Observation], None]
"""Called with the simulator in each state that a rollout reaches."""


@dataclass(frozen=True, eq=False)
class Episode:
    spec: AgentSpec
    seed: int
    q: Values
    """A score for each choice, with a row for each state: one more than there are steps.

    The agent's own choice has the highest, which is its value. For a Q-function they are Q-values.
    """
    controls: Values
    """The continuous action in each state. Its rows are empty if actions are discrete."""
    allowed: NDArray[np.bool_]
    """Whether each choice is allowed in each state."""
    rewards: NDArray[np.float64]
    ends: NDArray[np.bool_]
    """Whether each step ended an episode, which a lost life may do."""
    game_over: bool
    failures: NDArray[np.bool_]
    """Whether each step lost a point, a life or the game."""
    timed_out: bool = False
    has_memory: bool = False
    snapshots: dict[int, bytes] = field(default_factory=dict, repr=False)
    """Compressed snapshots by step. `seek` fills in any that are missing."""
    memories: dict[int, Memory | None] = field(default_factory=dict, repr=False)
    """What the agent remembers on reaching some of the steps. `resume` fills in more."""

    def __len__(self) -> int:
        return len(self.rewards)

    @cached_property
    def values(self) -> Values:
        """What the agent expects in each state."""
        return np.asarray(self.q.max(axis=1))

    @cached_property
    def choices(self) -> NDArray[np.int64]:
        """The number of the agent's action in each state, or that of the action's range."""
        return np.asarray(self.q.argmax(axis=1))

    @cached_property
    def usual_reward(self) -> float:
        return _usual(self.rewards[:-1].tolist())

    @property
    def is_won(self) -> bool:
        """Whether it ends with the agent at its goal."""
        return self.game_over and not self.timed_out and not self.failures[-1]

    def until(self, step: int) -> "Episode":
        """The recording as it stood in this state, with nothing of what followed."""
        q, controls = self.q[: step + 1].copy(), self.controls[: step + 1].copy()
        q[-1], controls[-1] = self.values[step], 0  # Its value stays, and not its decision.
        return replace(
            self,
            q=q,
            controls=controls,
            allowed=self.allowed[: step + 1],
            rewards=self.rewards[:step],
            ends=self.ends[:step],
            failures=self.failures[:step],
            game_over=False,
            timed_out=False,
            snapshots={at: kept for at, kept in self.snapshots.items() if at <= step},
            memories={at: kept for at, kept in self.memories.items() if at <= step},
        )

    def action(self, step: int) -> Action:
        return tuple(self.controls[step].tolist()) or int(self.choices[step])

    def actions(self, start: int, end: int) -> list[Action]:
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

    def resume(self, world: Simulator, step: int) -> Rollout[Trajectory]:
        """The game in the state before `step`'s action, with what the agent remembers there."""
        if not self.has_memory:
            return Trajectory(world, self.seek(world, step))
        start = next((at for at in range(step, 0, -1) if at in self.memories), 0)
        game = Trajectory(world, self.seek(world, start), self.memories.get(start), has_memory=True)
        for now in range(start, step):
            yield from game.step(self.action(now))
            if (now + 1) % _snapshot_interval(world) == 0:
                self.memories[now + 1] = game.memory
        return game

    def observations(self, start: int = 0, end: int | None = None) -> Observation:
        """What the agent observed in each state from `start` to `end`, as the rows of `q`."""
        steps = range(len(self.q))[start:end]
        with borrowed_simulators(self.spec, 1) as [world]:
            seen = [self.seek(world, min(steps.start, len(self)))]
            seen += [world.step(self.action(step)).observation for step in steps[:-1]]
        return np.stack(seen)[: len(steps)]


def record(
    spec: AgentSpec, seed: int, max_steps: int, world: Simulator, watch: Watcher | None = None
) -> Rollout[Episode]:
    """Follow the policy from a reset with `seed`."""
    return record_from(Trajectory(world, world.reset(seed)), spec, seed, max_steps, watch)


def record_from(
    game: Trajectory, spec: AgentSpec, seed: int, max_steps: int, watch: Watcher | None = None
) -> Rollout[Episode]:
    """Follow the policy from where a game stands."""
    world, decisions, rewards = game.world, list[Decision](), list[float]()
    ends, failures, snapshots, memories = [], [], {}, {}
    game_over = timed_out = False
    for now in range(max_steps + 1):
        if now % _snapshot_interval(world) == 0:
            snapshots[now], memories[now] = _packed(world), game.memory
        if watch:
            watch(world, game.observation)
        decision = yield from game.decide()
        decisions.append(decision._replace(memory=None) if game.has_memory else decision)
        if game_over or now == max_steps:
            break
        step = yield from game.step(decision.action)
        game_over, timed_out = step.game_over, step.timed_out
        failures.append(spec.has_failed(world, step, _usual(rewards) if game_over else 0))
        rewards.append(step.reward)
        ends.append(step.episode_end)
    unmasked = np.ones(len(world.action_names), bool)
    return Episode(
        spec,
        seed,
        np.array([decision.q for decision in decisions]),
        np.array([d.action if world.ranges else () for d in decisions], np.float32),
        np.array([unmasked if d.allowed is None else d.allowed for d in decisions]),
        np.array(rewards),
        np.array(ends),
        game_over,
        np.array(failures, bool),
        timed_out,
        game.has_memory,
        snapshots,
        memories,
    )


def record_episode(agent: Agent, seed: int = 0, max_steps: int = MAX_EPISODE_STEPS) -> Episode:
    """One game of greedy play, to search from."""
    check_repeatable(agent)
    return lockstep(agent, [partial(record, agent.spec, seed, max_steps)])[0]


def branch(
    episode: Episode, step: int, seed: int, steps: int, world: Simulator
) -> Rollout[Episode]:
    """Another future of the policy from one of an episode's states, where chance plays a part."""
    game = yield from episode.resume(world, step)
    world.restore(world.snapshot(), seed)
    return (yield from record_from(game, episode.spec, seed, steps))


def _usual(rewards: list[float]) -> float:
    return median(rewards or [0])


def _snapshot_interval(world: Simulator) -> int:
    """The steps between snapshots. Where steps are costly, snapshots are taken more often."""
    return max(1, min(SNAPSHOT_INTERVAL, int(world.steps_per_second)))


def _packed(world: Simulator) -> bytes:
    return zlib.compress(cloudpickle.dumps(world.snapshot()), 1)
