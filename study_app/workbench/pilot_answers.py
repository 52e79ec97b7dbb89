"""What a pilot's answers say of a bundle's items. Only pooled figures leave this module."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd
from sqlalchemy import Connection

from analysis.export.reading import Export
from analysis.outcomes.exclusions import only
from analysis.outcomes.pooled_items import PooledItem, pooled_items
from analysis.outcomes.scores import scored_trials
from analysis.sample import Sample
from stimuli.bundle import Manifest
from study_app.export.in_memory import export_in_memory
from study_app.store import participants, phases
from study_app.store.address import own_database, reading_if_any
from study_app.store.designs import load_design
from study_app.store.phases import Cohort
from study_app.study import Study
from study_app.workbench.scored_items import scored_in_all_sets


@dataclass(frozen=True)
class PilotFigures:
    is_simulated: bool
    assigned: int
    analysed: int
    """How many of the assigned pass the plan's exclusions."""
    items: dict[str, dict[str, PooledItem]]
    """The figures of the bundle's scored items, by task and id."""


class _Seen(NamedTuple):
    """The answers of a cohort's analysed participants, with the bundle that they saw."""

    manifest: Manifest
    export: Export


@dataclass(frozen=True)
class Pilot:
    """The cohorts of a study's pilot, within one read of its database."""

    connection: Connection
    study: Study
    cohorts: list[Cohort]

    def fingerprint(self) -> str:
        """A hash that changes with any answer, erasure or exclusion, and is quick to find."""
        people = participants.members(self.connection, *self.cohorts)
        return hashlib.sha256(repr((people, self.study.analysis)).encode()).hexdigest()

    def figures(self, manifest: Manifest) -> PilotFigures:
        seen, assigned, analysed = [], 0, 0
        for cohort in self.cohorts:
            export = export_in_memory(self.connection, self.study, cohort)
            sample = Sample(export, self.study.analysis)
            assigned += len(sample.assigned)
            analysed += len(sample.analysed)
            design_id = phases.latest_design_id(self.connection, cohort)
            design = load_design(self.connection, str(design_id))
            seen.append(_Seen(design.manifest, only(export, sample.analysed.index)))
        items = {task: _task_figures(manifest, task, seen) for task in manifest.kinds()}
        return PilotFigures(self.cohorts[0].phase == "simulated", assigned, analysed, items)


@contextmanager
def reading_pilot(study: Study, database: str | None) -> Iterator[Pilot | None]:
    """The real pilot, or else the simulated participants, or None if there are neither."""
    for phase, address in (("pilot", database), ("simulated", own_database(study, database))):
        with reading_if_any(study, address) as connection:
            if connection and (cohorts := _cohorts_in(connection, phase)):
                yield Pilot(connection, study, cohorts)
                return
    yield None


def _cohorts_in(connection: Connection, phase: str) -> list[Cohort]:
    """The phase's cohorts that have someone who was assigned, and has not been erased."""
    return [
        cohort
        for cohort in phases.cohorts(connection)
        if cohort.phase == phase
        and any(
            person.condition and person.status != participants.WITHDRAWN
            for person in participants.members(connection, cohort)
        )
    ]


def _task_figures(manifest: Manifest, task: str, seen: Sequence[_Seen]) -> dict[str, PooledItem]:
    """The figures of a task's items, from the answers to the very same items in any bundle."""
    items = scored_in_all_sets(manifest, task)
    answers = []
    for bundle, export in seen:
        then = scored_in_all_sets(bundle, task)
        same = [item.id for item in items.values() if then.get(item.id) == item]
        trials = scored_trials(export, task)
        answers.append(trials[trials["item"].isin(same)])
    return pooled_items(pd.concat(answers), {item.id: len(item.options) for item in items.values()})
