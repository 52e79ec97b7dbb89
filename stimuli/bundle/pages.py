"""The stored pages of one task, in one of three layouts: lessons, trials or comparisons.

Each layout answers the questions of `Layout` itself, so other code need not know which it has.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

from pydantic import Field

from stimuli.bundle.items import AgentComparison, Clip, ExplainedItem, Item, Phrase, Record, Trial

SECONDS_FOR_A_TRIAL, SECONDS_FOR_A_COMPARISON = 5, 15
Say = Callable[[Phrase], str]


class Question(NamedTuple):
    id: str
    options: list[str]
    answer: str | None


class Row(NamedTuple):
    """Items that a researcher reviews side by side, each under a label such as its condition."""

    title: str
    cards: Mapping[str, Item]


class Layout(Record):
    kind: str
    """The kind of task, whose wording it has wherever its own name has none."""
    label: str
    """The start of its outcome's label in reports, as in "Prediction accuracy"."""
    noun: str
    """What reports call one of its items."""
    introductions: dict[str, Clip] = Field({})
    """By condition, a labelled still of one of its clips, which shows how to read them."""
    clips_should_give_the_key: ClassVar[bool] = False
    """Whether the clips should reveal the answer, so that a good rule of thumb is no fault."""

    @abstractmethod
    def explained(self, condition: str | None = None) -> list[ExplainedItem]:
        """The explanations or media that one condition sees, or that any does."""

    @abstractmethod
    def summary(self) -> dict[str, Any]:
        """The keys of its record in an export's design.json that depend on the layout."""

    @abstractmethod
    def rows(self, say: Say) -> Iterator[Row]:
        """All its items, arranged for review."""

    def all_trials(self) -> list[Trial]:
        """Its trials, with the practice trial first."""
        return []

    def items(self) -> list[Item]:
        return [*self.explained(), *self.all_trials()]

    def phrases(self) -> list[Phrase]:
        labels = [phrase for still in self.introductions.values() for phrase in still.phrases()]
        return [*labels, *(phrase for item in self.items() for phrase in item.phrases())]

    def questions(self) -> list[Question]:
        """What is asked and exported. A practice trial is not."""
        return []

    def answer_wording(self, name: str, text: Mapping[str, str]) -> dict[str, str]:
        """The texts that stored answers stand for, which a running study must not change."""
        return {}

    def own_questions(self) -> list[AgentComparison]:
        """The questions that the researcher worded."""
        return []

    def lesson_counts(self) -> dict[str, int]:
        """How many lessons each condition has."""
        return {}

    def answering_seconds(self) -> float:
        """The time to allow for its questions, beside watching explanations."""
        return 0

    @property
    def agent(self) -> str:
        """The one agent whose play it shows. Empty for media and for several agents."""
        agents = {item.agent for item in self.items()}
        return agents.pop() if len(agents) == 1 else ""

    @property
    def is_media(self) -> bool:
        """Whether it shows the researcher's own files, and no agent's play."""
        return not any(item.agent for item in self.items())

    @property
    def is_explained(self) -> bool:
        """Whether it shows clips by each arm's explainer."""
        return any(item.agent for item in self.explained())

    @property
    def scored_items(self) -> int:
        return sum(question.answer is not None for question in self.questions())

    @property
    def trial_count(self) -> int:
        return 0

    @property
    def practice_clip(self) -> Clip | None:
        return None


class Lessons(Layout):
    """Clips or pictures to look at, with no question."""

    layout: Literal["lessons"] = "lessons"
    lessons: dict[str, list[ExplainedItem]]
    """The items that each condition is shown."""
    keeps_order: bool = False
    """Whether all participants see them in the same order."""

    def explained(self, condition: str | None = None) -> list[ExplainedItem]:
        arms = [arm for arm in self.lessons if condition in (arm, None)]
        return [item for arm in arms for item in self.lessons[arm]]

    def summary(self) -> dict[str, Any]:
        counts = self.lesson_counts()
        are_equal = len(set(counts.values())) == 1
        return {"items": max(counts.values()), "items_by_arm": {} if are_equal else counts}

    def rows(self, say: Say) -> Iterator[Row]:
        return _across_arms("Item", self.lessons)

    def lesson_counts(self) -> dict[str, int]:
        return {arm: len(items) for arm, items in self.lessons.items()}


class Trials(Layout):
    """Clips that each end in a question with a right answer."""

    layout: Literal["trials"] = "trials"
    practice: Trial | None = None
    trials: list[Trial]
    shuffles_options: bool = False
    signal: str | None = None
    """The one of two answers that counts as a hit or a false alarm, if d′ is reported."""

    def explained(self, condition: str | None = None) -> list[ExplainedItem]:
        shown = (pair for trial in self.all_trials() for pair in trial.explanations())
        return [item for arm, item in shown if condition in (arm, None)]

    @property
    def has_feedback(self) -> bool:
        return any(trial.feedback for trial in self.trials)

    def summary(self) -> dict[str, Any]:
        return {
            "items": len(self.trials),
            "has_feedback": self.has_feedback,
            "explained": any(trial.explained for trial in self.trials),
            "signal": self.signal,
            "partial_credit": any(trial.q_values for trial in self.trials),
            "shuffled": self.shuffles_options,
        }

    def rows(self, say: Say) -> Iterator[Row]:
        for number, trial in enumerate(self.all_trials(), 0 if self.practice else 1):
            yield Row(f"Trial {number}" if number else "Practice", trial.cards())

    def all_trials(self) -> list[Trial]:
        return [self.practice, *self.trials] if self.practice else self.trials

    def questions(self) -> list[Question]:
        return [Question(trial.id, list(trial.options), trial.answer) for trial in self.trials]

    def answer_wording(self, name: str, text: Mapping[str, str]) -> dict[str, str]:
        phrases = (phrase for trial in self.trials for phrase in trial.options.values())
        return {phrase.key: text[phrase.key] for phrase in phrases if phrase}

    def answering_seconds(self) -> float:
        watching = sum(trial.clip.seconds for trial in self.all_trials() if not trial.explained)
        return watching + SECONDS_FOR_A_TRIAL * len(self.all_trials())

    @property
    def trial_count(self) -> int:
        return len(self.trials)

    @property
    def practice_clip(self) -> Clip | None:
        return self.practice.clip if self.practice else None


class Comparisons(Layout):
    """Explained clips of several agents, and then a choice among the agents."""

    layout: Literal["comparisons"] = "comparisons"
    comparisons: list[AgentComparison]
    clips_should_give_the_key = True

    def explained(self, condition: str | None = None) -> list[ExplainedItem]:
        shown = (pair for comparison in self.comparisons for pair in comparison.shown.items())
        by_agents = [by_agent for arm, by_agent in shown if condition in (arm, None)]
        return [item for by_agent in by_agents for items in by_agent.values() for item in items]

    def summary(self) -> dict[str, Any]:
        clips = self.explained(next(iter(self.comparisons[0].shown)))
        return {"items": len(self.comparisons), "clips": len(clips), "shuffled": True}

    def rows(self, say: Say) -> Iterator[Row]:
        for number, comparison in enumerate(self.comparisons, 1):
            asked = f" ({say(comparison.prompt)})" if comparison.prompt else ""
            for agent in comparison.agents:
                by_arm = {arm: shown[agent] for arm, shown in comparison.shown.items()}
                key = ", the right answer" if agent == comparison.best else ""
                yield from _across_arms(f"Question {number}{asked}: {agent}{key}, clip", by_arm)

    def phrases(self) -> list[Phrase]:
        return [*super().phrases(), *(item.prompt for item in self.comparisons if item.prompt)]

    def questions(self) -> list[Question]:
        return [Question(item.id, item.agents, item.best) for item in self.comparisons]

    def answer_wording(self, name: str, text: Mapping[str, str]) -> dict[str, str]:
        return {str(place): letter for place, letter in enumerate(text[f"{name}.letters"])}

    def own_questions(self) -> list[AgentComparison]:
        return [comparison for comparison in self.comparisons if comparison.prompt]

    def answering_seconds(self) -> float:
        return SECONDS_FOR_A_COMPARISON * len(self.comparisons)


TaskPages = Annotated[Lessons | Trials | Comparisons, Field(discriminator="layout")]


def _across_arms(title: str, by_arm: Mapping[str, Sequence[Item]]) -> Iterator[Row]:
    for number, items in enumerate(zip_longest(*by_arm.values()), 1):
        cards = {arm: item for arm, item in zip(by_arm, items, strict=True) if item}
        yield Row(f"{title} {number}", cards)
