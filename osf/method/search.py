"""Algorithm 1 of the paper: how long can the agent hold its action before it expects worse?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from osf.errors import UserError
from osf.method.episode import Episode, Watcher
from osf.method.lockstep import Rollout, lockstep
from osf.protocols import Agent, AgentSpec, Observation, Simulator

DEFAULT_CAP = 200
MAX_CAP = 10_000
StopReason = Literal["gap", "cap", "episode_end", "recording_end"]


@dataclass(frozen=True)
class StoppingRule:
    delta: float
    cap: int = DEFAULT_CAP
    until_switch: bool = False
    """Go on past δ for as long as the held action is still the greedy one."""
    reward_aware: bool = False
    """Count the rewards on the way, which the paper's gap ignores."""

    def __post_init__(self) -> None:
        if not self.delta >= 0:
            raise UserError(f"delta must be 0 or more, not {self.delta}.")
        if not 1 <= self.cap <= MAX_CAP:
            raise UserError(f"cap must be from 1 to {MAX_CAP} steps, not {self.cap}.")


@dataclass(frozen=True, eq=False)
class Hold:
    action: int
    steps: int
    """How often the action is repeated to reach the OSF state. 0 means the query state itself."""
    stopped_by: StopReason
    osf_observation: Observation
    gaps: list[float]
    """The paper's gap after 1, 2, ... steps, including the step that crossed δ."""
    reward_aware_gaps: list[float]
    greedy: list[int]
    """What the policy would have done in each state of the held trajectory, from the query on."""
    fails_after: int | None = None
    """The steps after which the hold first loses a point, a life or the game, if it does."""

    def by_reward_aware_gap(self) -> "Hold":
        return replace(self, gaps=self.reward_aware_gaps)


def steps_to_limit(gaps: Sequence[float], delta: float) -> int | None:
    """The steps of a hold before its gap reaches δ, or None if it never does."""
    return next((steps for steps, gap in enumerate(gaps) if gap >= delta), None)


def find_osf(
    spec: AgentSpec,
    episode: Episode,
    query: int,
    rule: StoppingRule,
    world: Simulator,
    watch: Watcher | None = None,
) -> Rollout[Hold]:
    """Hold the query's action until the rule stops it. The recording is the agent's own play."""
    osf_observation = episode.seek(world, query)
    action = episode.action(query)
    gaps: list[float] = []
    aware_gaps: list[float] = []
    greedy = [action]
    steps, forgone, fails_after = 0, 0.0, None
    stopped_by: StopReason = "cap" if rule.cap <= len(episode) - query else "recording_end"
    while steps < min(rule.cap, len(episode) - query):
        now = query + steps
        held = world.step(action)
        if fails_after is None and world.has_failed(held, episode.usual_reward):
            fails_after = steps + 1
        if held.episode_end or episode.ends[now]:
            stopped_by = "episode_end"
            break
        if watch:
            watch(world, held.observation)
        q = yield held.observation
        missed = spec.learned_reward(episode.rewards[now]) - spec.learned_reward(held.reward)
        forgone += spec.gamma**steps * float(missed)
        gaps.append(float(episode.q[now + 1].max() - spec.held_value(q, action)))
        aware_gaps.append(forgone + spec.gamma ** (steps + 1) * gaps[-1])
        greedy.append(int(q.argmax()))
        gap = aware_gaps[-1] if rule.reward_aware else gaps[-1]
        if gap >= rule.delta and not (rule.until_switch and greedy[-1] == action):
            stopped_by = "gap"
            break
        osf_observation, steps = held.observation, steps + 1
    return Hold(action, steps, stopped_by, osf_observation, gaps, aware_gaps, greedy, fails_after)


def find_holds(
    agent: Agent, episode: Episode, queries: Sequence[int], rule: StoppingRule
) -> list[Hold]:
    """The hold from each of many steps of a recorded episode."""
    if outside := [query for query in queries if not 0 <= query < len(episode)]:
        raise UserError(f"The episode has steps 0 to {len(episode) - 1}, and no step {outside[0]}.")
    return lockstep(agent, [partial(find_osf, agent.spec, episode, at, rule) for at in queries])
