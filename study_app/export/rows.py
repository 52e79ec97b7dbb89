"""One participant's stored answers as rows of the export's tables."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from analysis.export import schema
from study_app.design import Design
from study_app.design.cells import Cell
from study_app.pages.answers import StoredAnswer
from study_app.pages.step import Row
from study_app.session.checks import check_cells
from study_app.session.flow import Position, every_step
from study_app.store.flags import Flags
from study_app.store.participants import Participant

_Key = tuple[str, str, str | None]


class Rows:
    """Builds an export's rows, by asking the step that each answer was given to."""

    def __init__(
        self, design: Design, phase: schema.Phase, now: float, timeout_minutes: float
    ) -> None:
        self._design, self._phase, self._now, self._timeout = design, phase, now, timeout_minutes
        self._steps_of = cache(self._steps_of_cell)

    def of(
        self, person: Participant, answers: Sequence[StoredAnswer], flags: Flags
    ) -> Iterator[Row]:
        summary = self._summary(person) | check_cells(answers) | flags._asdict()
        summary["periods_completed"] = self._periods_completed(person.cell, answers)
        yield schema.PARTICIPANTS_FILE, summary
        if person.recruiter_id:
            yield schema.RECRUITER_FILE, vars(person)
        periods = person.cell.periods if person.cell and self._design.within else ()
        numbers: dict[str | None, int] = {period.condition: period.number for period in periods}
        for answer in (answer for answer in answers if answer.item or answer.given):
            key = self._key(answer.block, answer.item or answer.step, answer.condition)
            # An earlier release stores no condition, and its replica may still be running.
            at = None if answer.condition else self._steps_of(None).get(key)
            at = at or self._steps_of(person.cell)[key]
            shown = {"condition": at.condition, "period": numbers.get(at.condition)}
            shared = answer._asdict() | {"attempt": 1} | shown
            for file, cells in at.step.rows(answer):
                yield file, shared | cells

    def _steps_of_cell(self, cell: Cell | None) -> dict[_Key, Position]:
        steps = every_step(self._design, cell)
        return {self._key(at.step.block, at.step.item or at.id, at.condition): at for at in steps}

    def _key(self, block: str, name: str, condition: str | None) -> _Key:
        """An item names its step, whose id depends on the participant's order."""
        return block, name, condition if self._design.within else None

    def _periods_completed(self, cell: Cell | None, answers: Sequence[StoredAnswer]) -> int | None:
        if not (cell and self._design.within):
            return None
        due = Counter(at.condition for at in self._steps_of(cell).values())
        given = Counter(answer.condition for answer in answers)
        return sum(given[period.condition] >= due[period.condition] for period in cell.periods)

    def _summary(self, person: Participant) -> dict[str, Any]:
        return vars(person) | {
            "pseudonym": person.pseudonym,
            "phase": self._phase,
            "last_step": self._design.named_step(person.last_step),
            "simulated": person.phase == "simulated",
            "status": person.status_at(self._now, self._timeout),
            "duration_seconds": person.finished_at and person.finished_at - person.started_at,
        }
