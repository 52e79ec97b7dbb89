"""Further measurements of recorded episodes, which a task or a selection asks for."""

import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from osf.protocols import Agent
from osf.simulators.factory import borrowed_simulators
from osf.workers import Progress, run_units
from stimuli.cache import Cache
from stimuli.record.probing import ProbedEpisode
from stimuli.record.viewer import Viewer

Arrays = dict[str, NDArray[Any]]


class Survey(Protocol):
    """A frozen dataclass that measures one episode. Its `repr` goes into the cache's key."""

    def __call__(self, agent: Agent, probe: ProbedEpisode) -> Arrays: ...


@dataclass(frozen=True, eq=False)
class ProbedGlimpses:
    """What a viewer sees at each probed step, in the rows of the probe's gaps."""

    viewer: Viewer

    def __call__(self, agent: Agent, probe: ProbedEpisode) -> Arrays:
        with borrowed_simulators(agent.spec, 1) as [world]:
            return {"glimpses": self.viewer.glimpses(world, probe.episode, probe.probed.tolist())}


def measured(
    label: str, units: Mapping[str, Callable[[], Arrays]], cache: Cache, progress: Progress
) -> dict[str, Arrays]:
    """Each unit's arrays by its key: from the cache, or else from the workers."""
    stored = {key: content for key in units if (content := cache.get(key))}
    due = [key for key in units if key not in stored]
    for index, arrays in run_units(label, [units[key] for key in due], progress):
        np.savez(file := io.BytesIO(), allow_pickle=False, **arrays)
        stored[due[index]] = file.getvalue()
        cache.put(due[index], file.getvalue())
    return {key: dict(np.load(io.BytesIO(stored[key]))) for key in units}
