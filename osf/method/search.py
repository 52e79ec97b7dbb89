"""Algorithm 1 of the paper: how long can the agent hold its action before it expects worse?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from osf.errors import UserError
from osf.method.abilities import require_values
from osf.method.episode import Episode, Watcher
from osf.method.lockstep import Rollout, lockstep
from osf.protocols import Action, Agent, Observation, Simulator, allows

DEFAULT_CAP = 200
MAX_CAP = 10_000
StopReason = Literal["gap", "cap", "episode_end", "recording_end", "forbidden"]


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
    action: Action
    steps: int
    """How often the action is repeated to reach the OSF state. 0 means the query state itself."""
    stopped_by: StopReason
    osf_observation: Observation
    gaps: list[float]
    """The paper's gap after 1, 2, ... steps, including the step that crossed δ."""
    reward_aware_gaps: list[float]
    greedy: list[int]
    """What the policy would have chosen in each state of the held trajectory, from the query on."""
    fails_after: int | None = None
    """The steps after which the hold first loses a point, a life or the game, if it does."""

    @property
    def choice(self) -> int:
        """The held action's number, or that of its range."""
        return self.greedy[0]

    def by_reward_aware_gap(self) -> "Hold":
        return replace(self, gaps=self.reward_aware_gaps)


def steps_to_limit(gaps: Sequence[float], delta: float) -> int | None:
    """The steps of a hold before its gap reaches δ, or None if it never does."""
    return next((steps for steps, gap in enumerate(gaps) if gap >= delta), None)


def find_osf(
    episode: Episode,
    query: int,
    rule: StoppingRule,
    world: Simulator,
    watch: Watcher | None = None,
) -> Rollout[Hold]:
    """Hold the query's action until the rule stops it. The recording is the agent's own play."""
    game = yield from episode.resume(world, query)
    spec, action, osf_observation = episode.spec, episode.action(query), game.observation
    gaps: list[float] = []
    aware_gaps: list[float] = []
    greedy = [int(episode.choices[query])]
    steps, forgone, fails_after = 0, 0.0, None
    stopped_by: StopReason = "cap" if rule.cap <= len(episode) - query else "recording_end"
    while steps < min(rule.cap, len(episode) - query):
        now = query + steps
        held = yield from game.step(action)
        if fails_after is None and spec.has_failed(world, held, episode.usual_reward):
            fails_after = steps + 1
        if held.episode_end or episode.ends[now]:
            stopped_by = "episode_end"
            break
        if watch:
            watch(world, held.observation)
        decision = yield from game.decide(action)
        missed = spec.learned_reward(episode.rewards[now]) - spec.learned_reward(held.reward)
        forgone += spec.gamma**steps * float(missed)
        gaps.append(float(episode.values[now + 1] - decision.held_value))
        aware_gaps.append(forgone + spec.gamma ** (steps + 1) * gaps[-1])
        greedy.append(decision.choice)
        gap = aware_gaps[-1] if rule.reward_aware else gaps[-1]
        if gap >= rule.delta and not (rule.until_switch and decision.choice == greedy[0]):
            stopped_by = "gap"
            break
        osf_observation, steps = held.observation, steps + 1
        if not allows(decision.allowed, action):
            stopped_by = "forbidden"
            break
    return Hold(action, steps, stopped_by, osf_observation, gaps, aware_gaps, greedy, fails_after)


def find_holds(
    agent: Agent, episode: Episode, queries: Sequence[int], rule: StoppingRule
) -> list[Hold]:
    """The hold from each of many steps of a recorded episode."""
    if outside := [query for query in queries if not 0 <= query < len(episode)]:
        raise UserError(f"The episode has steps 0 to {len(episode) - 1}, and no step {outside[0]}.")
    require_values(agent, "A semifactual")
    return holds_from(agent, episode, queries, rule)


def holds_from(
    agent: Agent, episode: Episode, queries: Sequence[int], rule: StoppingRule
) -> list[Hold]:
    """`find_holds` without its checks. With a policy alone, no gap ever opens."""
    return lockstep(agent, [partial(find_osf, episode, at, rule) for at in queries])
