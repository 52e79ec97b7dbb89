"""One OSF explanation, from a step of a game or from a state that the user names."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, Literal

import numpy as np

from osf.errors import UserError
from osf.games import describe_game
from osf.method.abilities import require_values
from osf.method.desiderata import Desiderata, measure
from osf.method.episode import Episode, branch, record_episode, record_from
from osf.method.lockstep import Rollout, lockstep
from osf.method.play import MAX_EPISODE_STEPS
from osf.method.repeatable import check_repeatable
from osf.method.search import DEFAULT_CAP, Hold, StoppingRule, find_holds, find_osf
from osf.method.trajectory import Trajectory
from osf.protocols import Agent, AgentSpec, Simulator
from osf.simulators.factory import borrowed_simulators, is_stochastic

MAX_ROLLOUTS = 200
AUTO_PATIENCE = 10
"""`rollouts="auto"` stops after this many rollouts in a row without a new OSF state."""


@dataclass(frozen=True)
class Semifactual:
    agent: Agent
    episode: Episode
    query: int
    rule: StoppingRule
    hold: Hold
    """The hold under the episode's own chance events."""
    outcomes: list[Hold]
    """One hold for each rollout, of which `hold` is the first."""
    desiderata: Desiderata
    action_name: str

    @property
    def doing(self) -> str:
        """The held action in plain words."""
        is_range = isinstance(self.hold.action, tuple)
        game = describe_game(self.agent.spec.env, is_continuous=is_range)
        return game.label(game.answers_for([self.action_name], is_range)[0]).doing

    @property
    def summary(self) -> str:
        steps = f"{self.hold.steps} step{'' if self.hold.steps == 1 else 's'}"
        action, exactly = self.hold.action, ""
        if isinstance(action, tuple):
            exactly = f" ({', '.join(f'{number:.3g}' for number in action)})"
        return f"Keeps {self.doing}{exactly} for {steps} (δ = {self.rule.delta:g})"

    def distinct_outcomes(self) -> list[tuple[Hold, int]]:
        """The set of OSF states, each with how many rollouts ended there, commonest first."""
        alike: dict[bytes, list[Hold]] = {}
        for hold in self.outcomes:
            alike.setdefault(hold.osf_observation.tobytes(), []).append(hold)
        return sorted(((same[0], len(same)) for same in alike.values()), key=lambda pair: -pair[1])

    def as_dict(self) -> dict[str, Any]:
        lengths = [hold.steps for hold in self.outcomes]
        return {
            "env": self.agent.spec.env,
            "delta": self.rule.delta,
            "action": self.hold.action,
            "action_name": self.action_name,
            **self._describe(self.hold),
            "gaps": self.hold.reward_aware_gaps if self.rule.reward_aware else self.hold.gaps,
            "desiderata": asdict(self.desiderata),
            "rollouts": len(self.outcomes),
            "osf_states": [
                {**self._describe(hold), "count": count} for hold, count in self.distinct_outcomes()
            ],
            "steps_spread": {
                "min": min(lengths),
                "median": float(np.median(lengths)),
                "max": max(lengths),
                "sd": float(np.std(lengths)),
            },
        }

    def _describe(self, hold: Hold) -> dict[str, Any]:
        described: dict[str, Any] = {"steps": hold.steps, "stopped_by": hold.stopped_by}
        if self.agent.spec.observation == "vector":
            described["osf_observation"] = hold.osf_observation.tolist()
        return described


def explain(
    agent: Agent,
    delta: float,
    *,
    step: int | None = None,
    state: Sequence[float] | None = None,
    seed: int = 0,
    cap: int = DEFAULT_CAP,
    until_switch: bool = False,
    reward_aware: bool = False,
    rollouts: int | Literal["auto"] = "auto",
) -> Semifactual:
    """Explain `step` of the greedy game with this `seed`, or the action in `state`.

    `rollouts` is Appendix C's T. With "auto", a deterministic environment gets one.
    """
    rule = StoppingRule(delta, cap, until_switch, reward_aware)
    if (step is None) == (state is None):
        raise UserError("Name the query by either a step or a state.")
    if rollouts != "auto" and not 1 <= rollouts <= MAX_ROLLOUTS:
        raise UserError(f"rollouts must be 'auto' or from 1 to {MAX_ROLLOUTS}, not {rollouts}.")
    if step is not None and not 0 <= step < MAX_EPISODE_STEPS:
        raise UserError(f"step must be from 0 to {MAX_EPISODE_STEPS - 1}, not {step}.")
    require_values(agent, "A semifactual")
    query = step or 0
    if state is None:
        episode = record_episode(agent, seed, max(MAX_EPISODE_STEPS, query + cap))
    else:
        check_repeatable(agent)
        [episode] = lockstep(agent, [partial(_record_from_state, agent.spec, state, seed)])
    [hold] = find_holds(agent, episode, [query], rule)
    job = partial(measure, episode, query, rule, hold, MAX_EPISODE_STEPS)
    [desiderata] = lockstep(agent, [job])
    with borrowed_simulators(agent.spec, 1) as [world]:
        action_name = world.action_names[hold.choice]
    outcomes = _outcomes(agent, episode, query, rule, hold, rollouts)
    return Semifactual(agent, episode, query, rule, hold, outcomes, desiderata, action_name)


def rollout_seed(episode: Episode, query: int, rollout: int) -> int:
    return int(np.random.SeedSequence([episode.seed, query, rollout]).generate_state(1)[0])


def hold_in_rollout(
    episode: Episode, query: int, rule: StoppingRule, rollout: int, world: Simulator
) -> Rollout[Hold]:
    """The hold in another future. Both trajectories meet the same chance events there."""
    future = yield from branch(
        episode, query, rollout_seed(episode, query, rollout), rule.cap, world
    )
    return (yield from find_osf(future, 0, rule, world))


def _outcomes(
    agent: Agent,
    episode: Episode,
    query: int,
    rule: StoppingRule,
    first: Hold,
    rollouts: int | Literal["auto"],
) -> list[Hold]:
    if rollouts == "auto" and not is_stochastic(agent.spec):
        return [first]
    holds, seen, last_news = [first], {first.osf_observation.tobytes()}, 0
    for rollout in range(1, MAX_ROLLOUTS if rollouts == "auto" else rollouts):
        holds += lockstep(agent, [partial(hold_in_rollout, episode, query, rule, rollout)])
        if (state := holds[-1].osf_observation.tobytes()) not in seen:
            seen.add(state)
            last_news = rollout
        if rollouts == "auto" and rollout - last_news == AUTO_PATIENCE:
            break
    return holds


def _record_from_state(
    spec: AgentSpec, state: Sequence[float], seed: int, world: Simulator
) -> Rollout[Episode]:
    if not hasattr(world, "set_state"):
        raise UserError(f"A state of {spec.env} cannot be set. Name a step instead.")
    world.reset(seed)
    game = Trajectory(world, world.set_state(state))
    return (yield from record_from(game, spec, seed, MAX_EPISODE_STEPS))
