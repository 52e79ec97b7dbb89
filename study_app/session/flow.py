"""The session as a pure function: from the answers so far to what comes next."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from study_app.design import Design
from study_app.design.cells import Cell
from study_app.pages.answers import Given
from study_app.pages.step import Step
from study_app.questions.question import Value
from study_app.session.checks import QUIZ_TRIES, failed_quizzes
from study_app.session.opening import EarlyEnding, early_ending, opening_steps
from study_app.session.script import Scheduled, assigned_steps


@dataclass(frozen=True)
class Position:
    """The step to answer now."""

    id: str
    step: Step
    progress: float
    build_next: Callable[[], Step] | None
    condition: str | None = None
    """The condition that it is shown in, if any."""


def next_step(
    design: Design, seed: int, cell: Cell | None, given: Given
) -> Position | EarlyEnding | Literal["completed", "assign"]:
    if ending := early_ending(given):
        return ending
    opening = _opening(design, seed, quiz_attempts=[failed_quizzes(given) + 1])
    # Until there is a cell, any cell's steps tell how far there is to go.
    planned = [*opening, *assigned_steps(design, seed, cell or design.cells[0], given)]
    known = planned if cell else opening
    for place, (step_id, build, condition) in enumerate(known):
        if step_id not in given:
            build_next = known[place + 1].build if place + 1 < len(known) else None
            return Position(step_id, build(), place / len(planned), build_next, condition)
    return "completed" if cell else "assign"


def every_step(design: Design, cell: Cell | None) -> Iterator[Position]:
    """Each step of a cell, or with None those before assignment, in one seed's order.

    Each is answered correctly, since a later step may quote the answer.
    """
    given: dict[str, dict[str, Value]] = {}
    opening = _opening(design, 0, quiz_attempts=range(1, QUIZ_TRIES + 1))
    for step_id, build, condition in list(
        assigned_steps(design, 0, cell, given) if cell else opening
    ):
        step = build()
        given[step_id] = step.read(step.any_answer(step_id))
        yield Position(step_id, step, 0, None, condition)


def _opening(design: Design, seed: int, quiz_attempts: Iterable[int]) -> list[Scheduled]:
    return [Scheduled(*planned) for planned in opening_steps(design, seed, quiz_attempts)]
