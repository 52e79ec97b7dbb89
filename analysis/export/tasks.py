"""A task as design.json holds it: one class for each layout of pages."""

from typing import Annotated, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field

from analysis.formats import counted, listed


class TaskRecord(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    """The `block` of its responses."""
    label: str
    noun: str
    layout: str
    items: int
    """How many items each participant gets."""
    items_by_arm: dict[str, int] = {}
    """Each arm's number of items, where arms have different numbers of media files."""
    agent: str = ""
    """The agent whose play its lessons or trials show."""
    agents: list[str] = []
    """The agents that the stimulus sets take in turn, if they differ."""
    options: dict[str, str] = {}
    """The wording of its trials' answers, by key."""
    horizons: list[float] = []
    """How far past their clips' ends its trials ask: in moves if the game goes by turns."""
    is_media: bool = False
    has_feedback: bool = False
    """Whether each trial is followed by its outcome and the arm's explanation."""
    explained: bool = False
    """Whether each trial's clip is the arm's explanation of the moments before the question."""
    signal: str | None = None
    """The one of two answers that counts as a hit or a false alarm, if d′ is reported."""
    clips: int = 0
    """How many clips each participant watches in all, in a task of comparisons."""
    partial_credit: bool = False
    shuffled: bool = False
    """Whether each participant saw its options in an order of their own."""

    is_answered: ClassVar[bool] = True
    compares_agents: ClassVar[bool] = False

    @property
    def shows_selected_states(self) -> bool:
        """Whether the arms' selections chose its states."""
        return not self.is_media

    def deed(self, seconds: str, whose: str, are_unseen: bool) -> str:
        """What participants did, for a paper's Method. `whose` names the agent, or is empty."""
        raise NotImplementedError


class LessonsRecord(TaskRecord):
    layout: Literal["lessons"] = "lessons"
    is_answered = False

    def deed(self, seconds: str, whose: str, are_unseen: bool) -> str:
        items = counted(self.items, self.noun)
        if self.is_media:
            by_arm = [f"{count} in “{arm}”" for arm, count in self.items_by_arm.items()]
            amount = f"media items ({listed(by_arm)})" if by_arm else items
            return f"looked at {amount} made by the researchers"
        length = f"{whose}, of {seconds} each" if whose else f" of {seconds}"
        return f"watched {items}{length}"


class TrialsRecord(TaskRecord):
    layout: Literal["trials"] = "trials"

    @property
    def shows_selected_states(self) -> bool:
        return False  # Feedback is on a trial's own state.

    def deed(self, seconds: str, whose: str, are_unseen: bool) -> str:
        deed = f"answered {counted(self.items, self.noun)}"
        if are_unseen or whose:
            deed += f" on {'unseen ' if are_unseen else ''}states{whose}"
        if self.explained:
            deed += ", each shown with their condition's explanation of the moments before"
        if self.has_feedback:
            deed += ", each followed by the real action and their condition's clip of that state"
        return deed


class ComparisonsRecord(TaskRecord):
    layout: Literal["comparisons"] = "comparisons"
    compares_agents = True

    def deed(self, seconds: str, whose: str, are_unseen: bool) -> str:
        items = counted(self.items, self.noun)
        clips = f"{counted(self.clips, 'clip')} of {seconds}" if self.clips else "clips"
        return f"answered {items} after {clips} of the agents, shown as their condition shows them"


AnyTaskRecord = Annotated[
    LessonsRecord | TrialsRecord | ComparisonsRecord, Field(discriminator="layout")
]
