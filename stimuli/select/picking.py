"""Fills slots with states, playing more episodes while some are short."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from itertools import chain, islice, product, tee, zip_longest
from typing import Protocol

from stimuli.record.recorder import Recorder
from stimuli.select.repeats import NEAR, OVERLAP, REPEAT, Repeats
from stimuli.select.slots import FEWEST_ITEMS, Need, Slot
from stimuli.select.states import State

MOST_COMPARED = 400
"""The most candidates among which a slot looks for the one that goes best with the others."""
MOST_MISSES_IN_A_ROW = 25
"""The most states of one batch that may fail the slow tests before the batch is given up."""
PATIENT_EPISODES = 5
"""No more are played for a need once so many in a row gave only states that were refused."""
WORTH_PLAYING_FOR = 8
"""So many states for one need are worth more episodes, however many more were asked for."""
MOST_ROUNDS = 4


class Asker(Protocol):
    """What picking needs to know of a task."""

    @property
    def desperate_below(self) -> int:
        """With fewer items than this in a set, it takes last resorts."""

    def kept(self, filled: list[Slot]) -> list[Slot]: ...


class Picker:
    """Picks for all stimulus sets, in turn, so that none gets the pick of scarce states."""

    def __init__(self, recorder: Recorder, repeats: Repeats, may_concede: bool) -> None:
        self.slots: list[Slot] = []
        self.repeats, self._recorder, self._may_concede = repeats, recorder, may_concede
        self.reserved: set[str] = set()
        """The ids of states that are kept for a particular slot."""
        self._tasks: dict[Slot, tuple[list[Slot], Asker]] = {}
        self._offered: dict[tuple[Need, int], Iterator[State]] = {}
        self._passed: dict[tuple[Need, State], bool] = {}
        self._misses: Counter[tuple[Need, int]] = Counter()
        self._played_when_found: Counter[Need] = Counter()
        # What was refused once will be refused again, until some slot gives its state back.
        self._refused: dict[tuple[Need, Sequence[str]], set[State]] = defaultdict(set)

    def fill(self, by_set: Sequence[Sequence[Slot]], task: Asker) -> None:
        """Fill one task's slots, as far as there are states."""
        slots = self.in_turn(by_set)
        self.slots += slots
        for slot in slots:
            self._tasks[slot] = slots, task
        self.refill([slot for slot in slots if not slot.is_practice])
        self.refill([slot for slot in slots if slot.is_practice])

    @staticmethod
    def in_turn(by_set: Sequence[Sequence[Slot]]) -> list[Slot]:
        return [slot for slot in chain.from_iterable(zip_longest(*by_set)) if slot]

    def refill(self, empty: list[Slot]) -> None:
        while empty := [slot for slot in empty if not self._take_first(slot, slot.need)]:
            if not (pools := dict.fromkeys(slot.pool for slot in empty if self._has_hope(slot))):
                break
            self._recorder.extend(list(pools))
        if empty and not self._may_concede:
            raise empty[0].need.shortage()
        for slot in empty:
            lesser = (need for need in slot.need.and_fallbacks() if not need.is_last_resort)
            any(self._take_first(slot, need) for need in lesser)
        empty = [slot for slot in empty if not slot.is_filled and self._is_desperate(slot)]
        while empty:
            empty.remove(slot := min(empty, key=self._count_of_its_kind))
            if slot.is_practice or self._count_kept(slot) < FEWEST_ITEMS:
                self._take_last_resort(slot)

    def improve(self, slots: Sequence[Slot]) -> None:
        """Swap states, one slot at a time, for as long as that lessens the slots' misfit."""
        for _ in range(MOST_ROUNDS):
            swapped = [self._swap(slot) for slot in slots if slot.is_filled]
            if not any(swapped):
                return

    def empty(self, slot: Slot) -> None:
        self.repeats.remove(slot)
        slot.is_filled = False
        self._refused.clear()

    def take(self, slot: Slot, state: State, concessions: Sequence[str] = ()) -> None:
        slot.state, slot.is_filled, slot.concessions = state, True, list(filter(None, concessions))
        self.repeats.add(slot)

    def fitting(self, slot: Slot, need: Need, conceded: Sequence[str] = ()) -> Iterator[State]:
        """The states that an empty slot could take, best first."""
        refused = self._refused[need, conceded]
        for batch, state in self._in_order(slot, need):
            if state in refused or self._misses[need, batch] >= MOST_MISSES_IN_A_ROW:
                continue
            if self.reserved and state.id in self.reserved:
                continue
            if self.repeats.allows(state, slot, conceded) and self._passes(need, batch, state):
                yield state
            else:
                refused.add(state)

    def _take_first(self, slot: Slot, need: Need, conceded: Sequence[str] = ()) -> bool:
        if state := next(self.fitting(slot, need, conceded), None):
            self.take(slot, state, [need.concession, *conceded])
            self._played_when_found[need] = state.recording.number + 1
        return state is not None

    def _take_last_resort(self, slot: Slot) -> None:
        for repeating in ((), (OVERLAP,), (OVERLAP, REPEAT)):
            for need, near in product(slot.need.and_fallbacks(), ((), (NEAR,))):
                if self._take_first(slot, need, near + repeating):
                    return

    def _swap(self, slot: Slot) -> bool:
        if slot.misfit is None or not (before := slot.misfit(slot.state)):
            return False
        state, concessions = slot.state, slot.concessions
        self.empty(slot)
        for batch, other in self._in_order(slot, slot.need):
            if slot.misfit(other) >= before:
                break
            if self.repeats.allows(other, slot) and self._passes(slot.need, batch, other):
                self.take(slot, other)
                return True
        self.take(slot, state, concessions)
        return False

    def _in_order(self, slot: Slot, need: Need) -> Iterator[tuple[int, State]]:
        candidates, misfit = self._candidates(slot, need), slot.misfit
        if misfit:
            yield from sorted(islice(candidates, MOST_COMPARED), key=lambda pair: misfit(pair[1]))
        yield from candidates

    def _candidates(self, slot: Slot, need: Need) -> Iterator[tuple[int, State]]:
        """A need's candidates with their batches' numbers. Each is found once, and when needed."""
        for number, batch in enumerate(self._recorder.batches[slot.pool]):
            if (need, number) not in self._offered:
                [self._offered[need, number]] = tee(need.candidates(batch), 1)
            for state in copy(self._offered[need, number]):
                yield number, state

    def _passes(self, need: Need, batch: int, state: State) -> bool:
        if (need, state) not in self._passed:
            passes = self._passed[need, state] = need.passes(state)
            self._misses[need, batch] = 0 if passes else self._misses[need, batch] + 1
        return self._passed[need, state]

    def _has_hope(self, slot: Slot) -> bool:
        """Whether more episodes can be played, and could be expected to give what is missing."""
        played, need = len(self._recorder.played(slot.pool)), slot.need
        is_saturated = played >= self._played_when_found[need] + PATIENT_EPISODES
        if is_saturated and self._refused[need, ()]:  # The game only repeats itself by now.
            return False
        alike = [other.is_filled for other in self.slots if other.need is need]
        # Three more than were found is about the upper end of a 95% interval.
        wanted = min(len(alike), WORTH_PLAYING_FOR) if self._may_concede else len(alike)
        is_likely = (sum(alike) + 3) * self._recorder.most_episodes >= wanted * played
        return is_likely and bool(self._recorder.next_batch(slot.pool))

    def _filled_beside(self, slot: Slot) -> list[Slot]:
        """The filled slots of its task and question that the same participants get."""
        return [
            other
            for other in self._tasks[slot][0]
            if (other.group, other.part) == (slot.group, slot.part)
            and other.is_filled
            and not other.is_practice
        ]

    def _is_desperate(self, slot: Slot) -> bool:
        return slot.is_practice or self._count_kept(slot) < self._tasks[slot][1].desperate_below

    def _count_kept(self, slot: Slot) -> int:
        return len(self._tasks[slot][1].kept(self._filled_beside(slot)))

    def _count_of_its_kind(self, slot: Slot) -> int:
        return sum(other.wanted == slot.wanted for other in self._filled_beside(slot))
