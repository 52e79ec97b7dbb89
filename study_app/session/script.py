"""One participant's steps after assignment, in order. Their seed decides all that is shuffled."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

from study_app.design import Design
from study_app.design.cells import Cell, Period
from study_app.pages.answers import Given
from study_app.pages.page import Reader
from study_app.pages.step import Planned, Shown, Step
from study_app.session.tasks import LAYOUTS
from study_app.session.tasks.course import Course
from study_app.session.tasks.task import TaskSteps
from study_app.study.order import TASK, Block, shuffled_blocks


class Scheduled(NamedTuple):
    id: str
    build: Callable[[], Step]
    condition: str | None = None
    """The condition that it is shown in. None before assignment, and outside a repeat."""


def assigned_steps(design: Design, seed: int, cell: Cell, given: Given) -> Iterator[Scheduled]:
    course = Course(design, seed, cell, given)
    blocks = list(Script(course).blocks())
    for done, (period, _, steps) in enumerate(blocks, 1):
        if not course.trial_count:  # The checks then stand between the blocks.
            steps += course.attention_checks(period.marked("attention"), done, len(blocks))
        condition = period.condition if period.number or not design.within else None
        for step_id, build in steps:
            yield Scheduled(step_id, build, condition)


class Script:
    """The blocks that one participant gets. Those of a repeat come once for each period."""

    def __init__(self, course: Course) -> None:
        self._course, self._design = course, course.design
        self._tasks: dict[tuple[int, str], TaskSteps[Any]] = {}
        """The tasks so far, by their period's number and their name."""

    def blocks(self) -> Iterator[tuple[Period, Block, list[Planned]]]:
        design, cell = self._design, self._course.cell
        repeated = design.within.repeated if design.within else ()
        in_order = shuffled_blocks(design.order, self._course.seed)
        for is_repeated, run in groupby(in_order, lambda block: block.name in repeated):
            blocks = list(run)
            for period in cell.periods if is_repeated else [cell.outside]:
                opening = [self._introduction(period)] if is_repeated else []
                for block in blocks:
                    if steps := self._steps(period, block):
                        yield period, block, opening + steps
                        opening = []

    def _steps(self, period: Period, block: Block) -> list[Planned]:
        if block.kind == TASK:
            pages = self._course.tasks_in(period)[block.name]
            task = LAYOUTS[pages.layout](self._course, period, block.name, pages)
            self._tasks[period.number, block.name] = task
            return list(task.steps())
        place, page = self._design.listed_pages[block]
        if not page.is_shown_to(period.condition):
            return []
        step_id = f"{period.marked(page.noun)}/{place + 1}"
        return [(step_id, lambda: page.step(self._reader(period)))]

    def _introduction(self, period: Period) -> Planned:
        """The page that opens a period. Participants know it as a numbered part."""
        say, number, count = self._design.say, period.number, len(self._course.cell.periods)
        body = say("within.first", count=count)
        if number > 1:
            body = say("within.later", number=number, before=number - 1)
        title = say("within.title", number=number, count=count)
        return f"{period.marked('start')}/1", partial(Step, "text", title, [body])

    def _reader(self, period: Period) -> Reader:
        design = self._design

        def clips_seen(name: str) -> tuple[list[Shown], str]:
            # A task that found no states is not in the bundle.
            task = self._tasks.get((period.number, name)) or self._tasks.get((0, name))
            return (task.clips_seen(), task.help()) if task else ([], "")

        return Reader(
            design.say,
            period.condition,
            lambda name: design.pages[name].html,
            clips_seen,
            period.number,
            design.say("within.questions", number=period.number) if period.number else "",
            self._periods_seen,
        )

    def _periods_seen(self) -> dict[str, Shown | None]:
        pictures = {}
        for period in self._course.cell.periods:
            tasks = (task for task in self._tasks.values() if task.period == period)
            pictures[period.condition] = next(filter(None, (t.reminder() for t in tasks)), None)
        return pictures
