"""Keeps a scene from serving twice, in one stimulus set or across them."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from stimuli.record.pace import Pace
from stimuli.record.pools import Purpose
from stimuli.select.slots import Slot
from stimuli.select.states import State

NEAR = "close to another item"
OVERLAP = "a state that another clip shows too"
REPEAT = "a state that another set has too"
Twins = Callable[[State, State], bool]


class Repeats:
    """The states that slots have, and those that were vetoed, to hold a candidate against."""

    def __init__(self, pace: Pace, spacing: int, are_twins: Twins) -> None:
        self._pace, self._spacing, self._are_twins = pace, spacing, are_twins
        self._filled: list[Slot] = []
        self.vetoed: list[State] = []
        self._tested: Counter[tuple[int, int]] = Counter()
        """The trials' fingerprints, by set."""
        self.revealed_by = cache(self._revealed_by)

    def add(self, slot: Slot) -> None:
        self._filled.append(slot)
        self._tested[slot.pool.set_number, slot.state.fingerprint] += slot.selection is None

    def remove(self, slot: Slot) -> None:
        self._filled.remove(slot)
        self._tested[slot.pool.set_number, slot.state.fingerprint] -= slot.selection is None

    def ban(self, state: State) -> None:
        self.vetoed.append(state)

    def is_same_scene(self, one: State, other: State) -> bool:
        steps_apart = abs(one.step - other.step)
        is_next_to = one.recording is other.recording and steps_apart < self._pace.moment
        return one.fingerprint == other.fingerprint or is_next_to or self._are_twins(one, other)

    def allows(self, state: State, slot: Slot, conceded: Sequence[str] = ()) -> bool:
        """Whether an empty slot may take the state. The quick tests come first."""
        rivals = list(self._rivals(slot))
        same = [other for other in rivals if other.state.fingerprint == state.fingerprint]
        if any(other.group == slot.group for other in same):
            return False
        if REPEAT not in conceded and {o.pool.set_number for o in same} - {slot.pool.set_number}:
            return False
        if OVERLAP not in conceded and self._overlaps(state, slot, rivals):
            return False
        if any(self._is_banned(state, vetoed, slot, NEAR in conceded) for vetoed in self.vetoed):
            return False
        return NEAR in conceded or not any(self._is_near(state, slot, other) for other in rivals)

    def _rivals(self, slot: Slot) -> Iterator[Slot]:
        """The slots that a participant of the same arm could get. Another selection's are not."""
        for other in self._filled:
            if None in (slot.selection, other.selection) or slot.selection == other.selection:
                yield other

    def _is_close(self, state: State, other: State, slot: Slot) -> bool:
        """Whether it is a few steps from the other: in its episode, or in one that repeats that."""
        spacing = self._spacing if slot.selection else self._before(slot) + 1
        around = slice(max(0, other.step - spacing + 1), other.step + spacing)
        if other.recording is state.recording:
            return around.start <= state.step < around.stop
        return bool(slot.selection) and state.fingerprint in other.probe.fingerprints[around]

    def _is_near(self, state: State, slot: Slot, other: Slot) -> bool:
        if slot.group == other.group and (
            self._is_close(state, other.state, slot) or slot.need.too_alike(state, other.state)
        ):
            return True
        return self._are_twins(state, other.state)

    def _is_banned(self, state: State, vetoed: State, slot: Slot, may_be_near: bool) -> bool:
        """A veto keeps its neighbours out too, or the replacement would be the same scene."""
        is_close = not may_be_near and self._is_close(state, vetoed, slot)
        return is_close or self.is_same_scene(state, vetoed)

    def _overlaps(self, state: State, slot: Slot, rivals: list[Slot]) -> bool:
        """Whether another clip of the set shows what follows it, or its clip shows a trial's."""
        set_number = slot.pool.set_number
        for other in (other for other in rivals if other.pool.set_number == set_number):
            # Games repeat, and a comparison's clip that was seen in teaching would name its agent.
            must_be_unseen = slot.selection is None or (other.selection and other.pool != slot.pool)
            if must_be_unseen and state.fingerprint in self._shown_in(other.state, other):
                return True
        return any(self._tested[set_number, shown] for shown in self._shown_in(state, slot))

    def _before(self, slot: Slot) -> int:
        """The steps that its clip shows before its state."""
        return self._pace.lead_in + (self._pace.follow if slot.is_explained else 0)

    def _shown_in(self, state: State, slot: Slot) -> set[int]:
        return self.revealed_by(state, self._before(slot))

    def _revealed_by(self, state: State, before: int) -> set[int]:
        """The fingerprints of states whose sequel its clip shows, under any built-in explainer."""
        probe, start = state.probe, state.step - before
        if state.recording.pool.purpose in (Purpose.TEST, Purpose.HOLD):
            return set(probe.fingerprints[start : state.step].tolist())
        own = probe.fingerprints[start : state.step + self._pace.follow + 1]
        if state.recording.pool.purpose == Purpose.FEEDBACK:  # No hold was probed from it.
            return set(own.tolist())
        return {*own.tolist(), *probe.held_fingerprints[probe.row(state.step)].tolist()}
