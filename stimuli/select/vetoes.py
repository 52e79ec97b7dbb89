"""Replaces vetoed items, and finds the replacements that a researcher can choose from."""

from collections.abc import Mapping, Sequence

from stimuli.select.picking import Picker
from stimuli.select.slots import Slot
from stimuli.select.states import State
from stimuli.settings import SettingError


class Vetoes:
    def __init__(self, picker: Picker) -> None:
        self._picker = picker

    def apply(self, vetoes: Sequence[str], chosen: Mapping[str, str]) -> None:
        """Replace the vetoed items, and their replacements if those are vetoed too.

        They are taken in the list's order, so that one more changes no earlier replacement.
        `chosen` has the id of the replacement that the researcher picked for some of them.
        """
        waiting, gone = list(dict.fromkeys(vetoes)), set[str]()
        while vetoed := next(filter(self._slots_of, waiting), None):
            waiting.remove(vetoed)
            slots = self._strike(self._slots_of(vetoed)[0].state)
            gone |= {slot.vetoed[-1] for slot in slots}
            for slot in slots:
                if wanted := chosen.get(slot.vetoed[-1]):
                    self._take_chosen(slot, wanted)
            self._picker.refill([slot for slot in slots if not slot.is_filled])
        if stale := [f"'{item}'" for item in waiting if item not in gone]:
            raise SettingError(
                ("veto",),
                f"These settings give no item {', '.join(stale)}. Correct or remove "
                f"{'them' if stale[1:] else 'it'}; bundle/index.html shows the ids.",
            )

    def replacements(self, item: str, count: int) -> tuple[Slot, list[State]]:
        """An item's slot, with states that could replace it. This leaves the picks spoilt."""
        if not (slots := self._slots_of(item)):
            raise SettingError(("veto",), f"These settings give no item '{item}'. Generate first.")
        slot, states = slots[0], list[State]()
        self._strike(slot.state)
        self._picker.refill([slot])
        if slot.is_filled:
            states.append(slot.state)
            self._picker.empty(slot)
            for state in self._picker.fitting(slot, slot.need):
                if len(states) == count:
                    break
                if not any(self._picker.repeats.is_same_scene(state, other) for other in states):
                    states.append(state)
        return slot, states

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
        picker = self._picker
        picker.refill([slot])  # The same episodes are played as then.
        if slot.is_filled and slot.state.id != wanted:
            picker.empty(slot)
            fitting = picker.fitting(slot, slot.need)
            if state := next((state for state in fitting if state.id == wanted), None):
                picker.take(slot, state)
        if not slot.is_filled:
            raise SettingError(
                ("replacements",),
                f"'{wanted}' cannot replace '{slot.vetoed[-1]}' under these settings. Choose "
                "another in the workbench, or remove this entry.",
            )
