"""The recorded play that tasks pick states from, and the tests of a state that need the game.

Tasks reach the emulator only through this object, so that a host can import their files.
"""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from osf.intervals import Estimate
from osf.method.play import random_return
from stimuli.explainers.loading import ArmExplainer
from stimuli.explainers.queries import Queries
from stimuli.explainers.readings import readings_of
from stimuli.record.pools import Pool
from stimuli.record.recorder import Recorder
from stimuli.record.returns import GAMES_PER_UNIT
from stimuli.record.setup import Setup
from stimuli.record.thresholds import Deltas, deltas_of
from stimuli.select.picking import Picker
from stimuli.select.repeats import Repeats
from stimuli.select.selection import Request, Selection, has_true_caption
from stimuli.select.slots import Slot
from stimuli.select.states import State
from stimuli.select.telling import failing_share
from stimuli.select.visibility import answer_shows, near_twins
from stimuli.settings import KeyPath


@dataclass(frozen=True)
class Recordings:
    setup: Setup
    recorder: Recorder
    arms: list[ArmExplainer]
    selections: list[Selection]
    returns: dict[str, Estimate]

    @cached_property
    def deltas(self) -> dict[str, Deltas]:
        """δ for each agent that plays in a task. It is known once the first episodes are played."""
        deltas = {}
        for player in dict.fromkeys(pool.player for pool in self.recorder.batches):
            first_batch = self.recorder.batches[self.recorder.calibrating_pool(player)][0]
            probes = [recording.probe for recording in first_batch]
            deltas[player.name] = deltas_of(
                player.name, probes, self.setup.settings, self.setup.game.fit_defaults
            )
        return deltas

    @cached_property
    def picker(self) -> Picker:
        settings, pace = self.setup.settings, self.setup.pace
        spacing, are_twins = pace.steps(settings.teaching.spacing), partial(near_twins, self.setup)
        return Picker(self.recorder, Repeats(pace, spacing, are_twins), not settings.strict)

    @cached_property
    def queries(self) -> Queries:
        return Queries(
            self.setup,
            self.recorder,
            self.arms,
            self.deltas,
            self.picker.slots,
            self.picker.repeats.vetoed,
        )

    def explained_slots(
        self, pool: Pool, count: int, key: KeyPath, part: int = 0, **wishes: Any
    ) -> list[Slot]:
        """`count` slots for each selection that an arm uses.

        A shortage is reported at `key`. `wishes` are further fields of the `Request`.
        """
        slots = []
        for selection in self.selections:
            shows = partial(self.queries.every_arm_shows, selection.name)
            request = Request(pool, self.deltas[pool.player.name], key, shows, **wishes)
            slots += selection.slots(request, count, part)
        return slots

    def answer_shows(self, state: State, answer: str) -> bool:
        return answer_shows(self.setup, state, answer)

    def has_true_caption(self, state: State) -> bool:
        return has_true_caption(self.setup, self.deltas[state.player.name], state)

    def readings(self, trials: list[State]) -> NDArray[np.float64]:
        """By trial, what could be read off its explanation in any arm that says so."""
        tables = [readings_of(self.queries, trials, arm) for arm in self.arms if arm.has_facts]
        return np.column_stack([np.zeros(len(trials)), *tables])

    def failing_share(self, pool: Pool) -> float:
        return failing_share(self.recorder, pool, self.setup.pace)

    def random_return(self) -> float:
        """What random play scores in the study's game."""
        card, spec = self.setup.explained.card, self.setup.explained.agent.spec
        return card.random_return if card else random_return(spec, range(GAMES_PER_UNIT))
