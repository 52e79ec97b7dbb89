"""One participant's course through the tasks: what they have met, which later pages build on."""

from collections.abc import Iterator
from functools import partial

from stimuli.bundle import Item, Phrase, TaskPages
from study_app.design import Design
from study_app.design.cells import Cell, Period
from study_app.pages.answers import Given
from study_app.pages.step import Planned, Shown
from study_app.session.checks import attention_check


class Course:
    """Tasks change it as their steps are listed, so list them in the participant's order."""

    def __init__(self, design: Design, seed: int, cell: Cell, given: Given) -> None:
        self.design, self.seed, self.cell, self.given = design, seed, cell, given
        periods = [cell.outside, *(cell.periods if design.within else ())]
        tasks = [task for period in periods for task in self.tasks_in(period).values()]
        self.trial_count = sum(task.trial_count for task in tasks)
        self.trials_done = self.letters_used = 0
        self.clips_known: set[str] = set()
        """The conditions whose explanations they have been told how to read."""
        self.explainers_checked: set[str] = set()
        self.marks_known: set[str] = set()
        """The keys of the sentences about marks on the game that every arm has read."""
        self._has_several_agents = len({task.agent for task in tasks} - {""}) > 1
        self._agents_met: list[str] = []

    def tasks_in(self, period: Period) -> dict[str, TaskPages]:
        """The tasks that are taken in a period, or outside the periods."""
        sets, within = self.design.manifest.sets, self.design.within
        tasks = next(own for own in sets if own.id == period.stimulus_set).tasks
        if not within:
            return tasks
        return {
            n: task for n, task in tasks.items() if (n in within.repeated) == (period.number > 0)
        }

    def introduce(self, agent: str) -> list[str]:
        """A sentence on which agent comes now, if there are several. They are numbered as met."""
        if not (agent and self._has_several_agents):
            return []
        key = "again" if agent in self._agents_met else "other" if self._agents_met else "first"
        if agent not in self._agents_met:
            self._agents_met.append(agent)
        return [self.design.say(f"agents.{key}", number=self._agents_met.index(agent) + 1)]

    def shown(self, item: Item, caption: Phrase | None = None) -> Shown:
        """An item's clip, headed by its agent's number if there are several."""
        if item.agent not in self._agents_met:
            return Shown(item.clip, caption)
        heading = self.design.say("agents.heading", number=self._agents_met.index(item.agent) + 1)
        return Shown(item.clip, caption, heading=heading)

    def attention_checks(self, id_start: str, done: int, total: int) -> Iterator[Planned]:
        """The checks that are due after `done` of `total` trials or blocks."""
        checks = self.design.session.attention_checks
        for number in range(1, checks + 1):
            if max(1, number * total // (checks + 1)) == done:
                build = partial(attention_check, self.design, self.seed, number)
                yield f"{id_start}/{number}", build
