"""The base class of trials with two answers that a rule of thumb must not solve."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from stimuli.bundle import Trials
from stimuli.learning.cases import Examples
from stimuli.record.pools import Recording
from stimuli.select.slots import Slot
from stimuli.select.states import State
from stimuli.tasks.trials import Case, Cases, Table, TrialTask, different, scene_of

if TYPE_CHECKING:  # It loads the emulator.
    from stimuli.select.picking import Picker

MOST_OF_AN_ANSWER, MOST_EXPLAINED = 400, 200
"""About the most cases with one answer to match in. An explained one takes a search of its own."""


class MatchedTask(TrialTask[Table]):
    """Its trials are drawn as they come, and then swapped until no simple rule solves them."""

    is_matched_on_the_cue: ClassVar[bool] = False
    """Whether the most telling visible quantity must tell nothing at all."""
    shuffles_options = True
    fewest = 0

    @abstractmethod
    def cases_in(self, recording: Recording) -> Iterator[Case]: ...

    def settle(self, picker: "Picker", by_set: list[list[Slot]]) -> None:
        from stimuli.learning.matching import Matching  # It loads scikit-learn.

        self._scored = [[slot for slot in slots if not slot.is_practice] for slots in by_set]
        scored = [slot for slots in self._scored for slot in slots]
        self._pool = self._different_cases(scored)
        self._rows = {case.scene: row for row, case in enumerate(self._pool)}
        self._unmatched = Examples.of([case.example for case in self._pool])
        states = [case.state for case in self._pool]
        readings = self.recordings.readings(states) if self.own.explained else None
        self._matching = Matching(self._unmatched, self.is_matched_on_the_cue, readings)
        for slot in scored:
            slot.misfit = partial(self._excess_with, slot)
        picker.improve(scored)

    def _different_cases(self, slots: list[Slot]) -> list[Case]:
        """The pool to match in. It has the slots' own cases, and not too many of one answer."""
        found = (case for recording in self.played() for case in self.cases_in(recording))
        cases = different(case for case in found if self.can_be_shown(case.state))
        taken = {scene_of(slot.state, slot.wanted) for slot in slots if slot.is_filled}
        most = max(MOST_EXPLAINED if self.own.explained else MOST_OF_AN_ANSWER, 4 * len(slots))
        counts, lots = Counter(case.example.answer for case in cases), np.random.default_rng(0)
        return [
            case
            for case in cases
            if lots.random() * counts[case.example.answer] < most or case.scene in taken
        ]

    def cases(self, slots: list[Slot]) -> Cases:
        examples = self._matching.pool if self._matching.can_match(slots) else self._unmatched
        return Cases([case.state for case in self._pool], examples)

    def guessing(self, sets: list[Trials]) -> dict[str, float]:
        asked = {trial.id for pages in sets for trial in pages.trials}
        filled = (slot for slots in self._scored for slot in slots if slot.is_filled)
        rows = self._rows_of({slot: slot.state for slot in filled if slot.state.id in asked})
        share = self._matching.by_best_threshold(rows) if len(rows) == len(asked) else None
        return super().guessing(sets) | ({} if share is None else {"best_threshold": share})

    def _excess_with(self, slot: Slot, state: State) -> float:
        """The matching's excess if the slot had this state."""
        if scene_of(state, slot.wanted) not in self._rows:
            return np.inf
        by_set = [{s: s.state for s in slots if s.is_filled} for slots in self._scored]
        by_set[slot.pool.set_number][slot] = state
        return self._matching.excess(list(map(self._rows_of, by_set)), slot.pool.set_number)

    def _rows_of(self, states: dict[Slot, State]) -> list[int]:
        scenes = (scene_of(state, slot.wanted) for slot, state in states.items())
        return [self._rows[scene] for scene in scenes if scene in self._rows]
