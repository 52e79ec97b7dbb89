"""What an explainer is given and what it returns. These names are public API."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from osf.games import Game
from osf.method.episode import Episode
from osf.method.explanation import rollout_seed
from osf.pictures.footage import film, without_flicker
from osf.protocols import Action, Agent, Frame, Observation, Simulator
from osf.simulators.factory import borrowed_simulators
from stimuli.bundle import Phrase
from stimuli.explainers.figures import Figure
from stimuli.record.appearances import fingerprint
from stimuli.record.pace import Pace
from stimuli.record.probing import ProbedEpisode

FAILED = "clip.cue_failed"
__all__ = ["Explainer", "Explanation", "Facts", "Figure", "Panel", "Phrase", "Play", "Query"]


@dataclass(frozen=True)
class Panel:
    label: Phrase
    frames: list[Frame]
    """Its pictures, from the start of the lead-in. If they run out early, the last one stays."""
    cues: dict[int, Phrase] = field(default_factory=dict)
    """The line under the panel, by the frame from which it holds."""
    action: str | None = None
    """The answer named at the first pause, if it is not the query's."""
    limit: int | None = None
    """The frame of an OSF state. The second pause shows it in a striped frame."""
    trails: bool = True
    """Whether its pauses show where things have just been."""
    is_game: bool | None = None
    """Whether it shows the game, and so is masked and marked. By default, whether it looks so."""


@dataclass(frozen=True)
class Explanation:
    panels: list[Panel]
    caption: Phrase
    measures: dict[str, float] = field(default_factory=dict)
    """Numbers for the audit and the contact sheet. Participants never see them."""
    legend: list[str] = field(default_factory=list)
    """Keys of sentences to add to the arm's instructions, on what only some of its clips show."""
    limit_label: str = "osf.marker_limit"
    limit_cue: str = "osf.cue_limit"
    limit_note: str = "osf.still_limit"
    """The keys of the words for a panel's `limit`: on the timeline, under it, and in the still."""
    shows: bool | None = None
    """Whether there is something to see in it. By default, whether its panels visibly differ."""
    figures: Sequence[Figure] = ()
    text: str = ""
    """Free words on this state, which stand under the caption as they are."""

    @classmethod
    def beside_play(
        cls, query: "Query", figures: Sequence[Figure] = (), text: str = ""
    ) -> "Explanation":
        """The control arm's clip and caption, with these beside it."""
        return cls(
            [Panel(Phrase(key="clip.panel_play"), query.original())],
            Phrase(key="none.caption", values={"action": query.action}),
            figures=figures,
            text=text,
        )


class Play(NamedTuple):
    """A stretch of the agent's own play."""

    episode: Episode
    start: int
    end: int


@dataclass(frozen=True)
class Facts:
    """What a clip tells a viewer, besides the agent's own play. The dry run learns from it."""

    as_good_for: int = 0
    """The steps for which it says that keeping to the decision is about as good."""
    is_worse_after: bool = False
    """Whether it says that any longer is worse."""
    other_play: list[Play] = field(default_factory=list)
    readings: dict[str, float] = field(default_factory=dict)
    """Numbers that a viewer can read off, such as the height of a bar."""


@dataclass(frozen=True)
class Query:
    """A state to explain, with the means to film what follows from it."""

    agent: Agent
    episode: Episode
    step: int
    delta: float
    answers: list[str]
    """The answer that each of the agent's actions counts as."""
    game: Game
    pace: Pace
    slowed: bool = False
    rollouts: int = 1
    visited: list[tuple[ProbedEpisode, list[int]]] = field(default_factory=list)
    """The episodes and steps that an explainer which `compares_states` may show."""
    filmed: set[int] = field(default_factory=set)
    """The fingerprints of all states filmed so far, which the audit compares with the trials'."""
    reward_aware: bool = False
    seen_action: int | None = None
    """The action that a viewer takes the agent's for, if that is known."""
    failures_seen: list[int] | None = None
    """The steps of the episode at which a viewer sees the agent fail, if those are known."""

    @property
    def action(self) -> str:
        """The key of the answer that the agent gives here, such as `up`."""
        own = int(self.episode.choices[self.step])
        return self.answers[own if self.seen_action is None else self.seen_action]

    @property
    def observation(self) -> Observation:
        """What the agent observes here."""
        return np.asarray(self.episode.observations(self.step, self.step + 1)[0])

    @property
    def follow(self) -> int:
        """How many steps after the query the clip has room for."""
        return self.pace.shown(self.slowed)

    def frame_index(self, steps: int) -> int:
        """Which of a panel's frames shows the state this many steps after the query."""
        return (self.pace.lead_in + steps) * self.pace.pictures_per_step

    def seconds(self, steps: int) -> float:
        """How long this many steps last at the clips' normal speed, even if this one is slowed."""
        return self.pace.seconds(steps)

    def original(self) -> list[Frame]:
        """The lead-in, then the agent's own play."""
        return self.film(self.episode.actions(self.step, self.step + self.follow))

    def film(self, actions: Iterable[Action], rollout: int = 0) -> list[Frame]:
        """The lead-in, then these actions. A `rollout` above 0 meets other chance events."""
        start = self.step - self.pace.lead_in
        with borrowed_simulators(self.agent.spec, 1) as [world]:
            self._watch(world, self.episode.seek(world, start))
            lead_in = self.episode.actions(start, self.step)
            frames = [world.frame(), *film(world, lead_in, self._watch)]
            if rollout:
                world.restore(world.snapshot(), rollout_seed(self.episode, self.step, rollout))
            frames += film(world, actions, self._watch)
        return without_flicker(frames, self.game)

    def failure_cue(self, actions: Iterable[Action], rollout: int = 0) -> dict[int, Phrase]:
        """A panel's cue for the frame at which these actions lose a point, a life or the game."""
        with borrowed_simulators(self.agent.spec, 1) as [world]:
            self.episode.seek(world, self.step)
            if rollout:
                world.restore(world.snapshot(), rollout_seed(self.episode, self.step, rollout))
            for steps, action in enumerate(actions):
                step = world.step(action)
                if self.agent.spec.has_failed(world, step, self.episode.usual_reward):
                    return {self.frame_index(steps): Phrase(key=FAILED)}
                if step.episode_end:
                    break
        return {}

    def observations(self) -> Observation:
        """What the agent observes at each step of `original`, from the start of the lead-in."""
        return self.episode.observations(self.step - self.pace.lead_in, self.step + self.follow + 1)

    def _watch(self, world: Simulator, observation: Observation) -> None:
        self.filmed.add(fingerprint(world, self.game))


class Explainer(Protocol):
    """An explanation method. `loading.ArmExplainer` lists what else its class may declare."""

    def explain(self, query: Query) -> Explanation: ...
