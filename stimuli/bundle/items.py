"""The items of a bundle: clips, and what is said or asked about them."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

Difficulty = Literal["clear", "close", "stated", "preference"]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Phrase(Record):
    """A key of the study's text, with values for its blanks. `action` is an answer's key."""

    key: str
    values: dict[str, str | int | float] = {}


class Marker(Record):
    """A moment to point out on the timeline. The clip stands still from `start` to `end`."""

    label: Phrase
    start: float
    end: float


class Cue(Record):
    """A line under one panel from `start` to `end`, in seconds of the clip."""

    panel: int
    text: Phrase
    start: float
    end: float


class StoredFigure(Record):
    """A picture that an explainer drew, which stands beside its clip."""

    id: str
    width: int
    height: int
    """Its own size on a page. The file may have more pixels, for sharp screens."""
    alt: str = ""
    label: Phrase | None = None
    """Its heading, if it was given as a panel. That is then its alt text too."""


class Clip(Record):
    """One video or picture. Its panels stand side by side in equal shares of its width."""

    id: str
    """A hash of the content. A picture's ends in its file type, as `.png`."""
    seconds: float
    width: int
    height: int
    panels: list[Phrase]
    markers: list[Marker] = []
    cues: list[Cue] = []
    alt: str | None = None
    figures: list[StoredFigure] | None = None
    text: str | None = None
    """The explainer's own words on this state. They are plain text, with no blanks."""

    @property
    def file_ids(self) -> list[str]:
        return [self.id, *(figure.id for figure in self.figures or ())]

    @property
    def is_picture(self) -> bool:
        return "." in self.id

    def phrases(self) -> list[Phrase]:
        labels = [marker.label for marker in self.markers]
        labels += [figure.label for figure in self.figures or () if figure.label]
        return [*self.panels, *labels, *(cue.text for cue in self.cues)]


class Item(Record):
    id: str
    """The name that `stimuli.veto` takes. It is the same for as long as the state is."""
    agent: str = ""
    episode: int = 0
    step: int = 0
    """`agent`, `episode` and `step` are empty for a file of the researcher's own."""
    clip: Clip

    def phrases(self) -> list[Phrase]:
        """All the text that is shown with it."""
        return self.clip.phrases()


class ExplainedItem(Item):
    caption: Phrase
    measures: dict[str, float] = {}

    def phrases(self) -> list[Phrase]:
        return [*super().phrases(), self.caption]


class Trial(Item):
    """A clip that ends on a state, before the action shows, and one question about it."""

    prompt: Phrase
    options: dict[str, Phrase | None]
    """Each answer's key, with its wording. None stands for the game's label of that action."""
    answer: str
    previous: str | None = None
    """The answer that the agent was last seen to give before the clip stops."""
    q_values: dict[str, float] | None = None
    """The best Q-value among each option's actions over the moment, for partial credit."""
    action: str | None = None
    seconds: float | None = None
    """The length of the hold of `action` that it asks about, if any. The page shows it as a bar."""
    explained: dict[str, ExplainedItem] | None = None
    """What each condition sees in place of `clip`: its explanation of the moments before."""
    feedback: dict[str, ExplainedItem] | None = None
    """The explanation of this very state that follows the answer, by condition."""

    @property
    def horizon(self) -> float | None:
        """How far past the clip's end its question asks: in moves if it says so, or seconds."""
        values = self.prompt.values
        return float(values.get("moves") or values.get("seconds", 0)) or None

    def cards(self) -> dict[str, Item]:
        """Its clips for review, each under a label that says who sees it."""
        cards: dict[str, Item] = {"its end" if self.explained else "every arm": self}
        cards |= {f"shown in {arm}": item for arm, item in (self.explained or {}).items()}
        return cards | {f"then, in {arm}": item for arm, item in (self.feedback or {}).items()}

    def explanations(self) -> list[tuple[str, ExplainedItem]]:
        """Its explained clips, each with its condition."""
        return [*(self.explained or {}).items(), *(self.feedback or {}).items()]

    def phrases(self) -> list[Phrase]:
        return [*super().phrases(), self.prompt, *filter(None, self.options.values())]


class AgentComparison(Record):
    """Explained clips of several agents, and then the question of which is best."""

    id: str
    agents: list[str]
    best: str | None = None
    """The right answer, or None for a preference question."""
    difficulty: Difficulty
    prompt: Phrase | None = None
    """The researcher's own criterion, if the question is not which plays best."""
    shown: dict[str, dict[str, list[ExplainedItem]]]
    """The clips, by condition and then by agent."""
