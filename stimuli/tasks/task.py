"""Base classes for the tasks that are made from an agent's play.

Such a task names the episodes that it needs, asks for states with `slots`, and makes `pages` of
their clips. The session, the export and the analysis see only those pages.

Under `stimuli.agents`, a task of one agent has an instance for each, which serves that agent's
sets. The first instance stands for the task wherever the agent makes no difference.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from itertools import product
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar

from osf.errors import without_values
from stimuli.bundle import Clip, ExplainedItem, Finding, Item
from stimuli.bundle.pages import Layout
from stimuli.record.pools import Player, Pool, Purpose
from stimuli.render.rendered import Place, RenderedClips
from stimuli.select.slots import FEWEST_ITEMS, Slot
from stimuli.settings import KeyPath, SettingError, StimuliSettings
from stimuli.settings.planning import PlannedTask, Table
from stimuli.settings.tasks import OneAgentTable

if TYPE_CHECKING:  # They load the emulator.
    from stimuli.select.picking import Picker
    from stimuli.tasks.recordings import Recordings

Pages = TypeVar("Pages", bound=Layout)
OfASet = TypeVar("OfASet")
OneAgent = TypeVar("OneAgent", bound=OneAgentTable)
MORE_STATES = "Ask for fewer, raise max_episodes or episode_steps"


class PlayedTask(PlannedTask[Table], ABC, Generic[Table, Pages]):
    fewest: ClassVar[int] = 1
    """A shortage of states that leaves fewer slots than this filled is an error."""
    desperate_below: ClassVar[int] = FEWEST_ITEMS
    """With fewer items than this in a set, it takes last resorts."""
    picks_in_round: ClassVar[int] = 1
    """No scene serves twice, so the tasks whose states are scarcest pick first."""
    instances: list[Self]
    """All instances of the task, which take the sets in turn."""

    def __init__(self: Self, table: Table, study: StimuliSettings, place: KeyPath) -> None:
        super().__init__(table, study, place)
        self.set_numbers = range(study.sets)
        """The stimulus sets that this instance serves."""
        self.instances = [self]

    def split_by_agent(self) -> None:
        """Give each agent of `stimuli.agents` an instance, if the task shows them in turn."""

    def in_set(self, set_number: int) -> Self:
        """The instance that serves this set."""
        return self.instances[set_number % len(self.instances)]

    def own_sets(self, by_set: Sequence[OfASet]) -> list[OfASet]:
        """Of something that every set has, those of the sets that this instance serves."""
        return [by_set[number] for number in self.set_numbers]

    @abstractmethod
    def episodes(self) -> list[tuple[Purpose, str]]:
        """Each purpose and agent whose states it takes."""

    def hold_seconds(self) -> Sequence[float]:
        """The holds that its trials could ask about. Their states need that much future."""
        return ()

    def check_agents(self, players: Mapping[str, Player]) -> None:
        """Raise a `SettingError` for settings that do not suit the loaded agents."""

    def needs_values(self, key: str, needing: str, instead: str) -> SettingError:
        """The error for an agent with a policy alone, where one of its keys needs a critic."""
        return SettingError(self.key(key), without_values(needing, instead))

    def start(self, recordings: "Recordings") -> None:
        """Called before the methods below, when returns are measured and no episode is played."""
        self.recordings, self.setup = recordings, recordings.setup

    @abstractmethod
    def slots(self, set_number: int) -> list[Slot]:
        """The states that it wants for one stimulus set."""

    def settle(self, picker: "Picker", by_set: list[list[Slot]]) -> None:
        """Called when its sets' slots are filled, to swap states that do not go well together."""

    def kept(self, filled: list[Slot]) -> list[Slot]:
        """Which of a set's filled slots to use, the practice aside."""
        return filled

    @abstractmethod
    def pages(self, slots: list[Slot], clips: RenderedClips) -> Pages:
        """One set's pages, from its slots, which now have states and clips."""

    def alike(self, sets: list[Pages]) -> list[Pages]:
        """All sets' pages, with any last change that needs to see them together."""
        return sets

    def balance(self, sets: list[Pages]) -> list[Finding]:
        """The audit's findings on how this task's items are balanced."""
        return []

    def guessing(self, sets: list[Pages]) -> dict[str, float]:
        """What someone would score by each simple rule, having understood nothing."""
        return {}

    def guessing_by_arm(self, sets: list[Pages]) -> dict[str, dict[str, float]]:
        """The guessing scores by condition, for rules that go by what only some arms can see."""
        return {}

    def explained(
        self, slots: list[Slot], clips: RenderedClips, leads_up: bool = False
    ) -> dict[str, list[ExplainedItem]]:
        """The explained items of the slots that each condition sees."""
        items: dict[str, list[ExplainedItem]] = {arm.name: [] for arm in self.study.conditions}
        for slot, arm in product(slots, items):
            if drawn := clips.get(Place(slot, arm, leads_up)):
                pace = self.setup.pace
                state = slot.state.explained_from(pace) if leads_up else slot.state
                measures = drawn.measures | {
                    "visible_losses": state.visible_losses(pace),
                    "visible_gains": state.visible_gains(pace),
                }
                shown = {"clip": drawn.clip, "caption": drawn.caption, "measures": measures}
                items[arm].append(ExplainedItem(**origin_of(slot) | shown))
        return items

    def cards(self, slot: Slot, clips: RenderedClips) -> dict[str, Item]:
        """One slot's item, as each condition sees it."""
        return {arm: item for arm, items in self.explained([slot], clips).items() for item in items}

    def introductions(self, slots: list[Slot], clips: RenderedClips) -> dict[str, Clip]:
        """For each condition, the plainest labelled still among its clips of these slots."""
        drawn = [(place, clip) for place, clip in clips.items() if place.slot in slots]
        stills: dict[str, Clip] = {}
        for place, clip in sorted(drawn, key=lambda pair: -pair[1].contrast):
            if place.condition and clip.introduction:
                stills.setdefault(place.condition, clip.introduction)
        return {arm.name: stills[arm.name] for arm in self.study.conditions if arm.name in stills}


AnyPlayedTask = PlayedTask[Any, Any]
SlotsByTask = dict[AnyPlayedTask, list[list[Slot]]]
"""Each task's slots, by stimulus set."""


class OneAgentTask(PlayedTask[OneAgent, Pages]):
    """A task that shows `items` states of one agent."""

    @property
    @abstractmethod
    def purpose(self) -> Purpose: ...

    @property
    def agent(self) -> str:
        return self.own.agent or self.study.agents_in_turn[self.set_numbers.start]

    @property
    def of_agent(self) -> str:
        """Words for a message that say which agent is meant, if the task has several."""
        return f" of '{self.agent}'" if len(self.instances) > 1 else ""

    def split_by_agent(self) -> None:
        count = 1 if self.own.agent else len(self.study.agents_in_turn)
        instances = [self, *(copy(self) for _ in range(count - 1))]
        for first_set, instance in enumerate(instances):
            instance.instances = instances
            instance.set_numbers = range(first_set, self.study.sets, count)

    def agent_keys(self) -> Iterator[tuple[str, KeyPath]]:
        yield self.agent, self.key("agent")

    def episodes(self) -> list[tuple[Purpose, str]]:
        return [(self.purpose, self.agent)]

    def pool(self, set_number: int) -> Pool:
        return Pool(set_number, self.purpose, self.setup.players[self.agent])


def origin_of(slot: Slot) -> dict[str, Any]:
    state = slot.state
    return {
        "id": state.id,
        "agent": state.player.name,
        "episode": state.episode.seed,
        "step": state.step,
    }
