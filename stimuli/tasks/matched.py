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

MOST_TRIES = 3
"""While trials are not matched, more episodes are played and they are drawn again."""
MOST_OF_AN_ANSWER, MOST_EXPLAINED = 400, 200
"""About the most cases with one answer to match in. Each explained one takes a search."""


class MatchedTask(TrialTask[Table]):
    """Its trials come from a matched pool, and are swapped until no simple rule solves them."""

    is_matched_on_the_cue: ClassVar[bool] = False
    """Whether the most telling visible quantity must tell nothing at all."""
    shuffles_options = True
    fewest = 0

    @abstractmethod
    def cases_in(self, recording: Recording) -> Iterator[Case]: ...

    def foreseen(self, case: Case) -> list[float]:
        """Further quantities that a viewer could work out, though the learners cannot."""
        return []

    def settle(self, picker: "Picker", by_set: list[list[Slot]]) -> None:
        self._scored = [[slot for slot in slots if not slot.is_practice] for slots in by_set]
        recorder, slots = self.recordings.recorder, picker.in_turn(self._scored)
        for tries_left in reversed(range(MOST_TRIES)):
            self._match_the_pool(slots)
            if self._matching.can_match(slots):
                self._draw_again(picker, slots)
            for slot in slots:
                slot.misfit = partial(self._excess_with, slot)
            picker.improve(slots)
            short = {slot.pool: None for slot in slots if self._has_excess(slot)}
            pools = [pool for pool in short if recorder.next_batch(pool)]
            if not (pools and tries_left):
                return
            recorder.extend(pools)

    def _match_the_pool(self, slots: list[Slot]) -> None:
        from stimuli.learning.matching import Matching  # It loads scikit-learn.

        self._pool = self._different_cases(slots)
        self._rows = {case.scene: row for row, case in enumerate(self._pool)}
        self._unmatched = Examples.of([case.example for case in self._pool])
        readings = np.array([self.foreseen(case) for case in self._pool], ndmin=2)
        if self.own.explained and self._pool:
            told = self.recordings.readings([case.state for case in self._pool])
            readings = np.column_stack([readings, told])
        self._matching = Matching(self._unmatched, self.is_matched_on_the_cue, readings)

    def _draw_again(self, picker: "Picker", slots: list[Slot]) -> None:
        """Draw by the pool's weights, so that scenes go to the cases that rules get wrong."""
        lots = (
            np.random.default_rng(0).exponential(size=len(self._pool)) / self._matching.pool.weights
        )

        def lot(slot: Slot, state: State) -> float:
            row = self._rows.get(scene_of(state, slot.wanted))
            return np.inf if row is None else float(lots[row])

        for slot in slots:
            slot.misfit = partial(lot, slot)
            if slot.is_filled:
                picker.empty(slot)
        picker.refill(slots)

    def _has_excess(self, slot: Slot) -> bool:
        return slot.is_filled and 0 < self._excess_with(slot, slot.state) < np.inf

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
        place = self.set_numbers.index(slot.pool.set_number)
        by_set[place][slot] = state
        return self._matching.excess(list(map(self._rows_of, by_set)), place)

    def _rows_of(self, states: dict[Slot, State]) -> list[int]:
        scenes = (scene_of(state, slot.wanted) for slot, state in states.items())
        return [self._rows[scene] for scene in scenes if scene in self._rows]
