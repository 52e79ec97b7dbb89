"""The seam under the search: from any kind of agent to an action and two values.

The search compares what the agent expects of its own play with what it expects of a hold. Each
`Decider` gets those from one set of methods, so no other code needs to know which an agent has.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from osf.errors import UserError
from osf.protocols import Action, Agent, Allowed, Observation, Simulator, Values, allows

Memory = NDArray[Any]
Inputs = tuple[NDArray[Any], ...]
"""What an agent's methods take: a batch of observations, and their memories if it has any."""
METHODS = "q_values; or probabilities and values; or actions, with action_values or values"


class Situation(NamedTuple):
    observation: Observation
    allowed: Allowed = None
    memory: Memory | None = None
    """What the agent remembers from before the observation. None at an episode's start."""
    held: Action | None = None
    """The action that it was made to repeat on the way here."""


class Decision(NamedTuple):
    action: Action
    choice: int
    """The action's number, or that of its range."""
    q: Values
    """A score for each choice. That of `choice` is the highest, and is the state's value."""
    held_value: np.float32
    """What the agent expects, given that it came here by holding."""
    allowed: Allowed = None
    memory: Memory | None = None
    """What it remembers after the observation."""

    @property
    def value(self) -> np.float32:
        value: np.float32 = self.q[self.choice]
        return value


class Decider(ABC):
    has_q: ClassVar[bool] = False
    """Whether the agent gives the value of an action, and not only that of a state."""
    ranks_choices: ClassVar[bool] = True
    """Whether it says which of the other choices it prefers."""

    def __init__(self, agent: Any, world: Simulator) -> None:
        self.agent, self.ranges, self.count = agent, world.ranges, len(world.action_names)
        self.initial_memory = initial_memory(agent)
        self.has_values = self.has_q or _has(agent, "values")
        """Whether the agent expects anything. If not, every value is 0."""
        # Beside q_values, a method of this name often lists a state's legal moves.
        is_plain = _has(agent, "actions") and not _has(agent, "q_values")
        self.names_its_choice: bool = getattr(agent, "has_own_predict", is_plain)

    def __call__(self, situations: Sequence[Situation]) -> list[Decision]:
        observations = np.array([situation.observation for situation in situations])
        if self.initial_memory is None:
            return self.decide((observations,), situations)
        before = np.array(
            [self.initial_memory if s.memory is None else s.memory for s in situations]
        )
        # Copies, as an agent may change its arguments in place.
        after = np.array(self.agent.remember(observations.copy(), before.copy()))
        if after.shape != before.shape:
            raise UserError(
                f"remember must give a memory for each observation, of shape {before.shape} in "
                f"all, and gave {after.shape}."
            )
        decisions = self.decide((observations, before), situations)
        return [d._replace(memory=memory) for d, memory in zip(decisions, after, strict=True)]

    @property
    def is_actor_critic(self) -> bool:
        """Whether a hold is worth V, and not Q of the held action."""
        return self.has_values and (self.agent.spec.actor_critic or not self.has_q)

    @abstractmethod
    def decide(self, inputs: Inputs, situations: Sequence[Situation]) -> list[Decision]: ...

    def preferences(self, observations: Observation) -> NDArray[Any]:
        """How it rates each choice, by Q-values or by probabilities."""
        return np.array([decision.q for decision in self(list(map(Situation, observations)))])

    def rows(self, method: str, given: Any, count: int, dtype: Any = np.float32) -> NDArray[Any]:
        """A method's number for each action, as a copy. A view would pin the agent's buffers."""
        rows = np.array(given, dtype)
        if rows.shape != (count, self.count):
            raise UserError(
                f"The game has {self.count} actions, and for {count} observations {method} gave "
                f"the shape {rows.shape}, not {(count, self.count)}. A discrete observation comes "
                "one-hot, so a table is read as table[observations.argmax(axis=1)]."
            )
        return rows

    def own_choices(self, inputs: Inputs, situations: Sequence[Situation]) -> Sequence[int | None]:
        """The discrete actions that it names, if it has a say beyond its networks' ratings."""
        if not self.names_its_choice:
            return [None] * len(situations)
        given = _numbers("actions", self.agent.actions(*inputs), len(situations), 1)[:, 0]
        if not np.isin(given, range(self.count)).all():
            raise UserError(f"actions must give whole numbers from 0 to {self.count - 1}.")
        choices: list[int] = given.astype(int).tolist()
        if not all(
            allows(s.allowed, choice) for s, choice in zip(situations, choices, strict=True)
        ):
            raise UserError(
                "actions gave one that the environment's mask forbids. If the agent learnt without "
                "the mask, name it as AGENT#unmasked."
            )
        return choices

    def state_values(self, inputs: Inputs) -> Values:
        count = len(inputs[0])
        if not self.has_values:
            return np.zeros(count, np.float32)
        return _numbers("values", self.agent.values(*inputs), count, 1)[:, 0]


class QFunction(Decider):
    """The paper's agent. It takes its best action, and a hold is worth Q of the held one."""

    has_q = True

    def decide(self, inputs: Inputs, situations: Sequence[Situation]) -> list[Decision]:
        rows = self.rows("q_values", self.agent.q_values(*inputs), len(situations))
        is_finite, decisions = np.isfinite(rows).all(), []
        own_choices = self.own_choices(inputs, situations)
        for q, own, (_, allowed, _, held) in zip(rows, own_choices, situations, strict=True):
            if not is_finite:
                allowed = _without_infinities(q, allowed)
            if allowed is not None:
                _rank_forbidden_low(q, allowed)
            choice = int(q.argmax()) if own is None else own
            # An actor-critic's q_values only rank, and the highest is its V.
            if held is None or not allows(allowed, held) or self.agent.spec.actor_critic:
                held = choice
            scores = q if own is None else ranked(q, own, q[own])
            decisions.append(Decision(choice, choice, scores, q[held], allowed))
        return decisions


class DiscretePolicy(Decider):
    """It takes its likeliest action. A hold is worth V: what it expects if it takes over again."""

    def preferences(self, observations: Observation) -> NDArray[Any]:
        return np.array(self.outputs((observations,))[0])

    def outputs(self, inputs: Inputs) -> tuple[Any, Values]:
        if _has(self.agent, "probabilities_and_values"):  # One pass through a shared network.
            chances, values = self.agent.probabilities_and_values(*inputs)
            return chances, _numbers("values", values, len(values), 1)[:, 0]
        return self.agent.probabilities(*inputs), self.state_values(inputs)

    def decide(self, inputs: Inputs, situations: Sequence[Situation]) -> list[Decision]:
        given, values = self.outputs(inputs)
        rows, decisions = self.rows("probabilities", given, len(situations), float), []
        if not (rows.min() >= 0 and abs(rows.sum(axis=1) - 1).max() < 0.01):
            raise UserError(
                "Each row of probabilities must be numbers from 0 to 1 that sum to 1. Take the "
                "softmax of logits."
            )
        outputs = zip(rows, values, self.own_choices(inputs, situations), situations, strict=True)
        for chances, value, own, (_, allowed, _, _) in outputs:
            if allowed is not None:
                chances = np.where(allowed, chances / (chances[allowed].sum() or 1), -1)
            choice = int(chances.argmax()) if own is None else own
            q = ranked(value + (chances - chances[choice]), choice, value)
            if allowed is not None:
                _rank_forbidden_low(q, allowed)
            decisions.append(Decision(choice, choice, q, value, allowed))
        return decisions


class BarePolicy(Decider):
    """It names a discrete action, and says nothing of the others."""

    ranks_choices = False

    def __init__(self, agent: Any, world: Simulator) -> None:
        super().__init__(agent, world)
        self.names_its_choice = True

    def decide(self, inputs: Inputs, situations: Sequence[Situation]) -> list[Decision]:
        choices, values = self.own_choices(inputs, situations), self.state_values(inputs)
        return [
            Decision(own, own, ranked(np.full(self.count, value - 1), own, value), value, s.allowed)
            for own, value, s in zip(cast(list[int], choices), values, situations, strict=True)
        ]


class ContinuousPolicy(Decider):
    """It takes its deterministic action. Without Q, a hold is worth V, as for a discrete one."""

    def decide(self, inputs: Inputs, situations: Sequence[Situation]) -> list[Decision]:
        assert self.ranges is not None
        size = self.ranges.centres.shape[1]
        actions = _numbers("actions", self.agent.actions(*inputs), len(situations), size)
        actions = self.ranges.clipped(actions)
        choices = self.ranges.choices(actions).tolist()
        outputs = zip(
            actions.tolist(), choices, *self.valued(inputs, actions, situations), strict=True
        )
        return [
            Decision(tuple(action), choice, ranked(scores, choice, value), held_value)
            for action, choice, value, held_value, scores in outputs
        ]

    def valued(
        self, inputs: Inputs, actions: Values, situations: Sequence[Situation]
    ) -> tuple[Values, Values, NDArray[Any]]:
        """The values of its own actions, those of the held ones, and a score for each range."""
        assert self.ranges is not None
        values = self.state_values(inputs)
        return values, values, values[:, None] - self.ranges.distances(actions)


class ContinuousQFunction(ContinuousPolicy):
    """A policy with a critic Q(s, a), as in SAC. A hold is worth Q of the held action."""

    has_q = True

    def valued(
        self, inputs: Inputs, actions: Values, situations: Sequence[Situation]
    ) -> tuple[Values, Values, NDArray[Any]]:
        assert self.ranges is not None
        tried = np.array(
            [
                [own, own if situation.held is None else situation.held, *self.ranges.centres]
                for own, situation in zip(actions, situations, strict=True)
            ],
            np.float32,
        )
        observations, *memories = (batch.repeat(tried.shape[1], axis=0) for batch in inputs)
        given = self.agent.action_values(observations, np.concatenate(tried), *memories)
        values = _numbers("action_values", given, len(observations), 1).reshape(tried.shape[:2])
        return values[:, 0], values[:, 1], values[:, 2:]


def decider_for(agent: Agent, world: Simulator) -> Decider:
    """The decider that suits the agent's methods and the game's actions."""
    if world.ranges and _has(agent, "actions"):
        kind = ContinuousQFunction if _has(agent, "action_values") else ContinuousPolicy
        return kind(agent, world)
    if world.ranges:
        raise UserError(
            f"{agent.spec.env} has continuous actions, so its agent needs a method "
            "actions(observations), with action_values(observations, actions) or values."
        )
    if _has(agent, "probabilities") and (agent.spec.actor_critic or not _has(agent, "q_values")):
        return DiscretePolicy(agent, world)
    if _has(agent, "q_values"):
        return QFunction(agent, world)
    if _has(agent, "actions"):
        return BarePolicy(agent, world)
    raise UserError(f"An agent needs these methods: {METHODS}.")


def initial_memory(agent: Agent) -> Memory | None:
    """What the agent remembers at an episode's start. None if it declares no memory."""
    if (memory := getattr(agent, "initial_memory", None)) is None:
        return None
    if not _has(agent, "remember"):
        raise UserError("An agent with initial_memory needs remember(observations, memories).")
    return np.asarray(memory)


def memories_along(agent: Any, observations: list[Observation], ends: NDArray[Any]) -> list[Memory]:
    """What an agent with a memory remembers before each observation of a whole episode."""
    memories = [np.asarray(agent.initial_memory)]
    for observation, has_ended in zip(observations[:-1], ends, strict=False):
        [after] = agent.remember(np.array([observation]), np.array([memories[-1]]))
        memories.append(memories[0] if has_ended else np.array(after))
    return memories[: len(observations)]


def ranked(scores: NDArray[Any], choice: int, value: np.float32) -> Values:
    """The scores with `value` for the choice, and the others below it even after rounding."""
    q = np.minimum(scores, _just_below(value), dtype=np.float32)
    q[choice] = value
    return np.asarray(q)


def _has(agent: Any, method: str) -> bool:
    return callable(getattr(agent, method, None))


def _numbers(method: str, given: Any, count: int, size: int) -> Values:
    """A method's result as a row of `size` finite numbers for each observation."""
    numbers = np.array(given, np.float32)
    if numbers.size != count * size or (numbers.ndim and len(numbers) != count):
        raise UserError(
            f"For {count} observations, {method} must give {size} number{'s' * (size > 1)} each, "
            f"and gave the shape {numbers.shape}."
        )
    if not np.isfinite(numbers).all():
        raise UserError(f"The agent's {method} gave a number that is NaN or infinite.")
    return numbers.reshape(count, size)


def _without_infinities(q: Values, allowed: Allowed) -> Allowed:
    """Makes a row finite, in place. -inf is how a table forbids an action."""
    if not (q < np.inf).all():
        raise UserError("The agent gave a Q-value that is NaN or infinite.")
    valued = np.isfinite(q) if allowed is None else allowed & np.isfinite(q)
    q[np.isinf(q)] = 0
    return valued if valued.any() else allowed


def _rank_forbidden_low(q: Values, allowed: NDArray[np.bool_]) -> None:
    """Just above the worst allowed action, so that argmax and argmin both find an allowed one."""
    worst, best = q[allowed].min(), q[allowed].max()
    above = -_just_below(-worst)
    q[~allowed] = above if above < best else _just_below(worst)


def _just_below(value: np.float32) -> np.float32:
    """Beside 0 it avoids the tiniest floats, which a CPU may be set to treat as 0."""
    return np.float32(value - max(abs(float(value)) * 2**-22, 1e-30))
