"""What is left of a task when the episodes had too few states, and the note that says so."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from itertools import chain

from stimuli.select.slots import Group, Slot
from stimuli.tasks.task import AnyPlayedTask


def equal_slots(task: AnyPlayedTask, by_set: list[list[Slot]]) -> list[list[Slot]]:
    """The filled slots to use: as many in every set, selection and agent, so exposure is equal."""
    kinds: dict[Hashable, dict[Group, list[Slot]]] = defaultdict(lambda: defaultdict(list))
    for slot in chain.from_iterable(by_set):
        of_kind = kinds[slot.part, slot.is_practice, slot.wanted][slot.group]
        of_kind += [slot] if slot.is_filled else []
    equal: set[Slot] = set()
    for groups in kinds.values():
        fewest = min(map(len, groups.values()))
        equal.update(slot for slots in groups.values() for slot in slots[:fewest])
    used = []
    for slots in by_set:
        scored = task.kept([slot for slot in slots if slot in equal and not slot.is_practice])
        counts = Counter((slot.part, slot.group) for slot in scored)
        for slot in (slot for slot in slots if not slot.is_practice and slot not in scored):
            if counts[slot.part, slot.group] < task.fewest:
                raise slot.need.shortage()
        practice = [slot for slot in slots if slot in equal and slot.is_practice]
        used.append([*scored, *practice] if scored else [])
    return used


def shortage_note(task: AnyPlayedTask, by_set: list[list[Slot]], kept: list[list[Slot]]) -> str:
    """What was relaxed, for how many items, and what to change. Empty if nothing was."""
    asked, used = (
        [slot for slots in sets for slot in slots if not slot.is_practice]
        for sets in (by_set, kept)
    )
    counts = Counter(concession for slot in used for concession in slot.concessions)
    counts["left out"] = len(asked) - len(used)
    short = [slot for slot in asked if not slot.is_filled] or [s for s in asked if s.concessions]
    if not short:
        return ""
    of_task = "" if task.is_built_in else f" of '{task.name}'"
    advice = short[0].need.shortage().problem
    relaxed = "; ".join(f"{what} ({count})" for what, count in counts.items() if count)
    return f"Relaxed among {len(asked)} {task.noun}s{of_task}: {relaxed}. {advice}"
