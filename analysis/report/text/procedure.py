"""What participants went through, in their order, for the method and the preregistration."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from analysis.export.schema import DesignRecord
from analysis.export.tasks import TaskRecord
from analysis.formats import counted, listed

_NAMES_THAT_GO_WITHOUT_SAYING = ("teaching", "prediction", "tolerance", "choice")
_MOST_PARTS_IN_ONE_SENTENCE = 4
Entry = str | list[list[str]]


def design_name(design: DesignRecord) -> str:
    if not design.within:
        return "between-subjects"
    return "mixed-factorial" if design.within.is_mixed else "within-subjects"


def counterbalancing(design: DesignRecord) -> Iterator[str]:
    """How a within-subjects design spreads conditions, stimulus sets and agents over periods."""
    if not (within := design.within):
        return
    met = f"all {within.periods} conditions" if within.periods > 2 else "both conditions"
    if within.is_mixed:
        others = [name for name in design.conditions[0].factors if name not in within.factors]
        met = f"every level of {listed(within.factors)}, at one level of {listed(others)}"
    orders = len(within.orders) // len(within.groups)
    yield (
        f"Each participant met {met}, in {within.periods} periods that they knew as numbered "
        f"parts, and in one of the {orders} orders of a Williams design."
    )
    if within.rotates_sets:
        yield (
            "Each period took the next stimulus set, from a start that was crossed with the order, "
            "so nobody met an item twice."
        )
    if agents := next((task.agents for task in design.tasks if task.agents), None):
        yield f"The sets showed the agents {listed([f'“{name}”' for name in agents])} in turn."


def procedure(design: DesignRecord) -> str:
    """The session's blocks in words. Closing questionnaires are left to the lines on measures."""
    order = list(design.order or (task.name for task in design.tasks))
    repeated = design.within.repeated if design.within else []
    shown = {task.name for task in design.tasks} | {page.name for page in design.pages}
    while isinstance(order[-1], str) and order[-1] not in {*shown, *repeated}:
        order.pop()

    def entry(names: Entry) -> str:
        if isinstance(names, str):
            return _block(design, names)
        in_turn = (", then ".join(map(entry, group)) for group in names)
        groups = " ".join(f"({n}) {group};" for n, group in enumerate(in_turn, 1))
        return f"did these in a random order of their own: {groups[:-1]}"

    def is_repeated(names: Entry) -> bool:
        return (names if isinstance(names, str) else names[0][0]) in repeated

    parts = []
    for is_inside, run in groupby(order, is_repeated):
        deeds = list(map(entry, run))
        parts += (
            [f"went through the periods, and in each {', then '.join(deeds)}"]
            if is_inside
            else deeds
        )
    is_simple = all(isinstance(names, str) for names in order) and not (repeated and parts[1:])
    if is_simple and len(parts) <= _MOST_PARTS_IN_ONE_SENTENCE:
        return f"Participants {', then '.join(parts)}."
    return " ".join([f"Participants first {parts[0]}.", *(f"They then {p}." for p in parts[1:])])


def trial_sentences(design: DesignRecord) -> Iterator[str]:
    """What each kind of trial offered, how far ahead it asked, and how its keys were balanced."""
    alike: dict[str, list[str]] = {}
    for task in design.tasks:
        if task.options:
            alike.setdefault(_asking(design, task), []).append(task.label.lower())
        elif task.compares_agents:
            alike.setdefault("gave the agents letters, in a random order", []).append(
                task.label.lower()
            )
    for asking, labels in alike.items():
        yield f"The {listed(labels)} trials {asking}."


def _asking(design: DesignRecord, task: TaskRecord) -> str:
    offered = listed([f"“{words}”" for words in task.options.values()])
    asking = f"offered {offered}{', in a random order' if task.shuffled else ''}"
    if task.horizons:
        lengths = " or ".join(f"{length:g}" for length in task.horizons)
        unit = counted(int(task.horizons[-1]), "move").split()[1] if design.turn_based else "s"
        asking = f"asked about the next {lengths} {unit}, and {asking}"
    by_set = [Counter(t.answer for t in own.scored_trials(task.name)) for own in design.sets]
    if all(len({keys[option] for option in task.options}) == 1 for keys in by_set):
        return f"{asking}; in every set, each was right equally often"
    counts = listed([str(sum(keys[option] for keys in by_set)) for option in task.options])
    return f"{asking}; over all sets, these were right in {counts} trials"


def _block(design: DesignRecord, name: str) -> str:
    for task in design.tasks:
        if task.name == name:
            named = "" if name in _NAMES_THAT_GO_WITHOUT_SAYING else f" (“{name}”)"
            return _task(design, task) + named
    for page in design.pages:
        if page.name == name:
            return f"{page.deed} “{name}”{in_arms(page.conditions)}"
    if design.within and name in design.within.rankings:
        return f"ranked the conditions that they had met (“{name}”)"
    asked = [question for question in design.questions if question.asked_in == name]
    arms = [a for a in design.condition_names if any(q.is_asked_in(a) for q in asked)]
    only = arms if arms != design.condition_names else []
    return f"answered the questionnaire “{name}”{in_arms(only)}"


def _task(design: DesignRecord, task: TaskRecord) -> str:
    has_several = len({other.agent for other in design.tasks} - {""}) > 1
    whose = f" of “{task.agent}”" if has_several and task.agent and not task.agents else ""
    are_unseen = bool(design.audit and design.audit.trials_are_unseen)
    return task.deed(f"{design.clip_seconds:.3g} s", whose, are_unseen)


def in_arms(conditions: Sequence[str]) -> str:
    return f" (in {listed([f'“{name}”' for name in conditions])} only)" if conditions else ""
