"""The numbers that a viewer could read off the explanation in each of many trials."""

import json
from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from stimuli.cache import key_of
from stimuli.explainers import Query
from stimuli.explainers.loading import ArmExplainer
from stimuli.explainers.queries import Queries
from stimuli.learning.quantities import OUT_OF_VIEW
from stimuli.record.surveys import Arrays
from stimuli.select.states import State


def readings_of(
    queries: Queries, trials: Sequence[State], arm: ArmExplainer
) -> NDArray[np.float64]:
    """A row for each trial, and a column for each name among the arm's `Facts.readings`."""
    units, states_of = {}, {}
    for recording in dict.fromkeys(state.recording for state in trials):
        states = [state for state in trials if state.recording is recording]
        asked = [queries.leading_up_to(state, arm) for state in states]
        key = key_of("readings", [queries.key(states[0].player, query, arm) for query in asked])
        units[key], states_of[key] = partial(_read, asked, arm), states
    read: dict[State, dict[str, float]] = {}
    for key, found in queries.recorder.measure("Reading explanations", units).items():
        read |= zip(states_of[key], json.loads(str(found["readings"])), strict=True)
    names = sorted({name for readings in read.values() for name in readings})
    table = [[read[state].get(name, OUT_OF_VIEW) for name in names] for state in trials]
    return np.reshape(table, (len(trials), len(names)))


def _read(queries: Sequence[Query], arm: ArmExplainer) -> Arrays:
    readings = [arm.facts(query).readings for query in queries]
    return {"readings": np.array(json.dumps(readings, default=float))}
