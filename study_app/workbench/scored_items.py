"""A bundle's items that have a right answer, in a form by which two bundles' can be compared."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from stimuli.bundle import Comparisons, Item, Manifest, Phrase, TaskPages
from stimuli.bundle.pages import Row


@dataclass(frozen=True)
class ScoredItem:
    """A trial or a choice of agents. Two are equal if an answer to one is an answer to the other.

    A choice keeps its id when one of its clips is vetoed, so the id alone does not tell.
    """

    id: str
    clip_ids: list[str]
    prompt: Phrase | None
    options: list[str]
    key: str
    cards: list[Item] = field(compare=False)

    def is_shown_in(self, row: Row) -> bool:
        # By identity, since two choices may hold equal clips.
        return any(card is own for card in row.cards.values() for own in self.cards)


def scored_items(task: TaskPages) -> Iterator[ScoredItem]:
    """A task's scored items. A practice trial and a question of preference are none."""
    asked = {question.id for question in task.questions()}
    for trial in task.all_trials():
        if trial.id in asked:
            options = sorted(trial.options)
            yield ScoredItem(
                trial.id, [trial.clip.id], trial.prompt, options, trial.answer, [trial]
            )
    for choice in task.comparisons if isinstance(task, Comparisons) else []:
        if choice.best is not None:
            by_agents = choice.shown.values()
            cards: list[Item] = [
                item for by_agent in by_agents for items in by_agent.values() for item in items
            ]
            clip_ids, agents = sorted(card.clip.id for card in cards), sorted(choice.agents)
            yield ScoredItem(choice.id, clip_ids, choice.prompt, agents, choice.best, cards)


def scored_in_all_sets(manifest: Manifest, name: str) -> dict[str, ScoredItem]:
    """The scored items of the task with this name, by id. Empty if there is no such task."""
    tasks = (stimuli.tasks[name] for stimuli in manifest.sets if name in stimuli.tasks)
    return {item.id: item for task in tasks for item in scored_items(task)}
