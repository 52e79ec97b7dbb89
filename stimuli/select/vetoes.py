"""Replaces vetoed items, and finds the replacements that a researcher can choose from."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy

from stimuli.select.picking import Picker
from stimuli.select.slots import Slot
from stimuli.select.states import State
from stimuli.settings import SettingError


class Vetoes:
    def __init__(self, picker: Picker) -> None:
        self._picker = picker

    def apply(self, vetoes: Sequence[str], chosen: Mapping[str, str]) -> None:
        """Replace the vetoed items, and their replacements if those are vetoed too.

        `chosen` has the id of the replacement that the researcher picked for some of them. Those
        come last, as each was offered after the other vetoes.
        """
        waiting, gone = [*sorted(set(vetoes) - chosen.keys()), *chosen], set[str]()
        self._picker.reserved, untaken = set(chosen.values()), dict(chosen)
        while vetoed := next(filter(self._slots_of, waiting), None):
            waiting.remove(vetoed)
            slots = self._strike(self._slots_of(vetoed)[0].state)
            gone |= {slot.vetoed[-1] for slot in slots}
            for slot in slots:
                # Two selections can share an item. Offers were made for the first one's slot.
                if wanted := untaken.pop(slot.vetoed[-1], None):
                    self._take_chosen(slot, wanted)
            self._picker.refill([slot for slot in slots if not slot.is_filled])
        if stale := [f"'{item}'" for item in waiting if item not in gone]:
            raise SettingError(
                ("veto",),
                f"These settings give no item {', '.join(stale)}. Correct or remove "
                f"{'them' if stale[1:] else 'it'}; bundle/index.html shows the ids.",
            )

    def replacements(self, item: str, count: int) -> tuple[Slot, list[Slot]]:
        """An item's slot, and copies with states that could replace it. This spoils the picks."""
        if not (slots := self._slots_of(item)):
            raise SettingError(("veto",), f"These settings give no item '{item}'. Generate first.")
        slot, copies = slots[0], list[Slot]()
        self._strike(slot.state)
        for offer in self._offers(slot):
            is_same_scene = self._picker.repeats.is_same_scene
            if not any(is_same_scene(offer.state, other.state) for other in copies):
                copies.append(offer)
            if len(copies) == count:
                break
        return slot, copies

    def _offers(self, slot: Slot) -> Iterator[Slot]:
        """Copies of an empty slot: as a veto would fill it, and then with each other state."""
        picker = self._picker
        picker.refill([slot])
        if not slot.is_filled:
            return
        picker.empty(slot)
        yield copy(slot)
        for need in (need for need in slot.need.and_fallbacks() if not need.is_last_resort):
            for state in picker.fitting(slot, need):
                slot.state, slot.concessions = state, [need.concession] if need.concession else []
                yield copy(slot)

    def _slots_of(self, item: str) -> list[Slot]:
        return [slot for slot in self._picker.slots if slot.is_filled and slot.state.id == item]

    def _strike(self, state: State) -> list[Slot]:
        """Ban a scene, and empty every slot that has it, in any set, task and selection."""
        repeats = self._picker.repeats
        filled = [slot for slot in self._picker.slots if slot.is_filled]
        slots = [slot for slot in filled if repeats.is_same_scene(slot.state, state)]
        repeats.ban(state)
        for slot in slots:
            self._picker.empty(slot)
            slot.vetoed.append(slot.state.id)
        return slots

    def _take_chosen(self, slot: Slot, wanted: str) -> None:
        self._picker.reserved.discard(wanted)
        if offer := next((offer for offer in self._offers(slot) if offer.state.id == wanted), None):
            self._picker.take(slot, offer.state, offer.concessions)
        else:
            raise SettingError(
                ("replacements",),
                f"'{wanted}' cannot replace '{slot.vetoed[-1]}' under these settings. Choose "
                "another in the workbench, or remove this entry.",
            )
