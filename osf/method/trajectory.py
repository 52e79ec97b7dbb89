"""A game under way. It carries the agent's memory along, also through steps that are forced."""

from osf.method.decisions import Decision, Memory, Situation
from osf.method.lockstep import Rollout
from osf.protocols import Action, Observation, Simulator, Transition


class Trajectory:
    def __init__(
        self,
        world: Simulator,
        observation: Observation,
        memory: Memory | None = None,
        has_memory: bool = False,
    ) -> None:
        """Without `has_memory`, the agent must decide before the first step."""
        self.world, self.observation = world, observation
        self.memory = memory
        """What the agent remembers from before the present observation."""
        self.has_memory = has_memory
        self._next_memory: Memory | None = None

    def decide(self, held: Action | None = None) -> Rollout[Decision]:
        decision = yield Situation(self.observation, self.world.allowed, self.memory, held)
        self._next_memory, self.has_memory = decision.memory, decision.memory is not None
        return decision

    def step(self, action: Action) -> Rollout[Transition]:
        if self.has_memory and self._next_memory is None:
            yield from self.decide()
        step = self.world.step(action)
        begins_a_life = step.episode_end and not step.game_over
        self.observation, self.memory = (
            step.observation,
            None if begins_a_life else self._next_memory,
        )
        self._next_memory = None
        return step

    def play(self) -> Rollout[Transition]:
        """One step of the agent's own."""
        decision = yield from self.decide()
        return (yield from self.step(decision.action))

    def forked(self, world: Simulator) -> "Trajectory":
        """The same game from here on, in another simulator."""
        world.restore(self.world.snapshot())
        fork = Trajectory(world, self.observation, self.memory, self.has_memory)
        fork._next_memory = self._next_memory
        return fork
