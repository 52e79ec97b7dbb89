"""What is left of a task when the episodes had too few states, and the note that says so."""

from collections import Counter, defaultdict
from itertools import chain

from stimuli.select.slots import Slot
from stimuli.tasks.task import AnyPlayedTask


def equal_slots(task: AnyPlayedTask, by_set: list[list[Slot]]) -> list[list[Slot]]:
    """The filled slots to use: as many in every set, selection and agent, so exposure is equal."""
    scored = [[slot for slot in slots if not slot.is_practice] for slots in by_set]
    kept = [task.kept([slot for slot in slots if slot.is_filled]) for slots in scored]
    groups: dict[object, list[Slot]] = defaultdict(list)
    for slot in chain.from_iterable(kept):
        groups[slot.part, slot.group].append(slot)
    fewest: dict[int, int] = {}
    for slot in chain.from_iterable(scored):
        count = len(groups[slot.part, slot.group])
        if count < task.fewest and not slot.is_filled:
            raise slot.need.shortage()
        fewest[slot.part] = min(fewest.get(slot.part, count), count)
    used = [[s for s in slots if s in groups[s.part, s.group][: fewest[s.part]]] for slots in kept]
    practice = [slot for slot in chain.from_iterable(by_set) if slot.is_practice]
    if used[0] and practice and all(slot.is_filled for slot in practice):
        return [[*slots, first] for slots, first in zip(used, practice, strict=True)]
    return used


def shortage_note(task: AnyPlayedTask, by_set: list[list[Slot]], kept: list[list[Slot]]) -> str:
    """What was relaxed, for how many items, and what to change. Empty if nothing was."""
    asked, used = (list(chain.from_iterable(sets)) for sets in (by_set, kept))
    counts = Counter(concession for slot in used for concession in slot.concessions)
    missing = [slot for slot in asked if slot not in used]
    counts["left out"] = sum(not slot.is_practice for slot in missing)
    counts["no practice"] = sum(slot.is_practice for slot in missing)
    short = [slot for slot in asked if not slot.is_filled] or [s for s in asked if s.concessions]
    if not short:
        return ""
    of_task = "" if task.is_built_in else f" of '{task.name}'"
    advice = short[0].need.shortage().problem
    relaxed = "; ".join(f"{what} ({count})" for what, count in counts.items() if count)
    scored = sum(not slot.is_practice for slot in asked)
    return f"Relaxed among {scored} {task.noun}s{of_task}: {relaxed}. {advice}"
