"""Sends simulated participants through the same `submit` as browsers use."""

import time
from collections.abc import Callable, Mapping
from random import Random

from osf.errors import UserError
from study_app.session.flow import Position
from study_app.session.intake import Intake
from study_app.session.simulated_people import AnswerModel, SimulatedPerson, SimulatedPopulation
from study_app.session.visit import Visit
from study_app.store.address import database_url
from study_app.store.database import Database
from study_app.store.designs import save_design
from study_app.store.participants import remove_simulated
from study_app.store.phases import read_state, study_design
from study_app.study import Study

_SECONDS_BETWEEN_ARRIVALS = 600


def read_effects(texts: list[str]) -> dict[tuple[str, str], float]:
    """Read effects given as `CONDITION:OUTCOME=SIZE`. `CONDITION=SIZE` leaves the outcome empty."""
    effects = {}
    for text in texts:
        target, _, size = text.rpartition("=")
        condition, _, outcome = target.partition(":")
        try:
            effects[condition, outcome] = float(size)
        except ValueError as error:
            raise UserError(
                f"Cannot read --effect {text}. Write CONDITION=SIZE or CONDITION:OUTCOME=SIZE, "
                "such as osf=0.1 or osf:usefulness=0.5."
            ) from error
    return effects


def simulate(
    study: Study,
    participants: int,
    seed: int = 0,
    population: SimulatedPopulation | None = None,
    database: str | None = None,
    progress: Callable[[str, int, int], None] = lambda *_: None,
) -> Mapping[tuple[str, str], float]:
    """Replace the study's simulated participants, and no real one. Gives the planted effects."""
    design = study_design(study, database)
    model = AnswerModel(design, population or SimulatedPopulation(), seed)
    # They all arrive in the past, so that those who drop out have timed out.
    waited = 60 * design.session.timeout_minutes + 86_400
    start = time.time() - waited - participants * _SECONDS_BETWEEN_ARRIVALS
    with Database(database_url(study, database), study.folder) as opened:
        with opened.write() as connection:
            read_state(connection, lock=True)
            save_design(connection, design)
            remove_simulated(connection)
        for number in range(participants):
            person = SimulatedPerson(model, Random(f"{seed}/{number}"))
            visit = Visit(f"simulated/{seed}/{number}", simulated=True, seed=person.seed)
            now = start + number * _SECONDS_BETWEEN_ARRIVALS
            with opened.write() as connection:
                standing = Intake(connection, design, now).standing(visit)
                while isinstance(at := standing.at, Position) and at.progress < person.patience:
                    answer = person.answer(at)
                    now += answer.timing.watch_seconds + answer.timing.response_seconds
                    standing = Intake(connection, design, now).submit(visit, answer)
            progress("Simulating participants", number + 1, participants)
    return model.effects
