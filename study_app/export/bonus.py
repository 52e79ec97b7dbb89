"""Prolific's bulk-bonus file: `id,amount` lines, with no header."""

from decimal import ROUND_HALF_UP, Decimal
from typing import get_args

from analysis.schema import TrialBlock, escape
from study_app.export.folder import choose_cohort, reading
from study_app.store import participants
from study_app.study import Study

_CENT = Decimal("0.01")


def bonuses(
    study: Study,
    per_correct: Decimal,
    database: str | None = None,
    phase: str | None = None,
    design: str | None = None,
) -> dict[str, Decimal]:
    """By recruiter id, for those who completed the session and earned at least a cent."""
    amounts = {}
    with reading(study, database) as connection:
        for person in participants.members(connection, choose_cohort(connection, phase, design)):
            if person.status == "completed" and person.recruiter_id:
                answers = participants.answers_of(connection, person)
                trials = (each for each in answers if each.block in get_args(TrialBlock))
                right = sum(trial.marks.get("answer", False) for trial in trials)
                if amount := (right * per_correct).quantize(_CENT, ROUND_HALF_UP):
                    amounts[escape(person.recruiter_id)] = amount
    return amounts
