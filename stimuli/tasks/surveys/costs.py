"""What another answer would cost the agent, which tells decisions that matter from near-ties."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from osf.games import Game
from osf.method.episode import Episode
from osf.method.lockstep import Rollout, lockstep
from osf.method.trajectory import Trajectory
from osf.protocols import Agent, AgentSpec, Simulator, allows
from osf.simulators.factory import borrowed_simulators
from stimuli.record.pace import Pace
from stimuli.record.probing import ProbedEpisode
from stimuli.record.surveys import Arrays
from stimuli.record.viewer import Viewer
from stimuli.tasks.surveys.moments import Moment, moments_of

LIKELIEST, AT_RANDOM = 50, 16
"""How many moments of an episode are tried: those whose Q-values differ most, and any others."""


@dataclass(frozen=True, eq=False)
class CostSurvey:
    """Finds an episode's moments in which every other answer costs at least `least_cost`."""

    answers: Sequence[str]
    """The answer that each of the agent's actions counts as."""
    rivals: Collection[str]
    least_cost: float
    pace: Pace
    viewer: Viewer
    game: Game = field(repr=False)

    def __call__(self, agent: Agent, probe: ProbedEpisode) -> Arrays:
        moments, q = moments_of(probe, self.answers, self.game, self.pace), probe.episode.q
        moments = [moment for moment in moments if moment.answer in self.rivals]
        spread = np.ptp(q, axis=1)
        by_spread = sorted(moments, key=lambda m: -spread[m.step : m.step + self.pace.moment].max())
        at_random = moments[:AT_RANDOM]
        tried = [*at_random, *(m for m in by_spread[:LIKELIEST] if m not in at_random)]
        matter = self.matter(agent, probe.episode, tried)
        kept = [n for n in range(len(tried)) if matter[n] or n < len(at_random)]
        steps = [tried[n].step for n in kept]
        with borrowed_simulators(agent.spec, 1) as [world]:
            glimpses = self.viewer.glimpses(world, probe.episode, steps)
        return {
            "steps": np.array(steps, int),
            "matters": np.array(matter, bool)[kept],
            "glimpses": glimpses,
        }

    def matter(self, agent: Agent, episode: Episode, moments: Sequence[Moment]) -> list[bool]:
        return lockstep(agent, [partial(self._matters, agent.spec, episode, m) for m in moments])

    def _matters(
        self, spec: AgentSpec, episode: Episode, moment: Moment, world: Simulator
    ) -> Rollout[bool]:
        start, end = moment.step, moment.step + self.pace.moment
        goes_on = not episode.ends[end - 1] or (episode.timed_out and end == len(episode))
        value_after = float(episode.values[end]) if goes_on else 0
        own = _worth(spec, episode.rewards[start:end].tolist(), value_after)
        at_start = yield from episode.resume(world, start)
        snapshot = world.snapshot()
        # The second choice comes first, as it is the likeliest to cost little.
        for action in np.argsort(-episode.q[start], kind="stable").tolist():
            is_rival = self.answers[action] != moment.answer and self.answers[action] in self.rivals
            if is_rival and episode.allowed[start, action]:
                game = Trajectory(
                    world, world.restore(snapshot), at_start.memory, episode.has_memory
                )
                other = yield from _worth_of_holding(spec, action, self.pace.moment, game)
                if own - other < self.least_cost:
                    return False
        return True


def _worth_of_holding(spec: AgentSpec, action: int, steps: int, game: Trajectory) -> Rollout[float]:
    """The rewards of a hold, and then the best value that the agent sees."""
    rewards = []
    for _ in range(steps):
        step = yield from game.step(action)
        rewards.append(step.reward)
        if step.episode_end or not allows(game.world.allowed, action):
            break
    goes_on = step.timed_out or not step.episode_end
    return _worth(spec, rewards, float((yield from game.decide()).value) if goes_on else 0)


def _worth(spec: AgentSpec, rewards: list[float], value_after: float) -> float:
    earned = sum(spec.gamma**n * spec.learned_reward(reward) for n, reward in enumerate(rewards))
    return earned + spec.gamma ** len(rewards) * value_after
