"""`session.within`: who meets which conditions, and the designs that could not work."""

import json
from collections.abc import Iterator

from analysis.export.within import BETWEEN_PERIODS, EVERYONE, WithinRecord, groups_in
from analysis.stats.within.orders import williams_square
from osf.errors import Fault, suggest
from stimuli.settings import StimuliSettings
from stimuli.settings.planning import ARM_NAMES, TASK_KEYS, AnyTask, planned_tasks
from study_app.study.order import Block, all_blocks, always_before, block_order, differing_blocks
from study_app.study.settings import Repeat, Session

WITHIN_KEYS = ["session.within", "session.order", "stimuli.conditions.*.factors", ARM_NAMES]
"""The keys that make a design within subjects, for a fault to rest on."""
_WITHIN, _ORDER = ("session", "within"), ("session", "order")


def within_record(stimuli: StimuliSettings, session: Session) -> WithinRecord | None:
    """The design within subjects, or None if each participant gets one condition."""
    if not session.within:
        return None
    groups, repeated = _groups(stimuli, session), session.repeated
    played = {task.name for task in planned_tasks(stimuli) if not task.is_media}
    return WithinRecord(
        factors=session.within_factors if len(groups) > 1 else [],
        groups=groups,
        orders=[
            BETWEEN_PERIODS.join(row) for own in groups.values() for row in williams_square(own)
        ],
        repeated=repeated,
        rankings=[page.name for *_, page in session.listed_pages() if page.ranks_conditions],
        rotates_sets=not played.isdisjoint(repeated),
    )


def _groups(stimuli: StimuliSettings, session: Session) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    varied = session.within_factors
    for arm in stimuli.conditions:
        levels = [f"{f}: {level}" for f, level in sorted(arm.factors.items()) if f not in varied]
        groups.setdefault(", ".join(levels if varied else ()) or EVERYONE, []).append(arm.name)
    return groups


def within_faults(stimuli: StimuliSettings, session: Session) -> Iterator[Fault]:
    if not (within := within_record(stimuli, session)):
        yield from _keys_that_need_within(session)
    elif fault := next(_shape_faults(stimuli, session), None):
        yield fault
    else:
        tasks = planned_tasks(stimuli)
        yield from _repeated_items(stimuli, tasks, within)
        yield from _blocks_outside(stimuli, session, within)
        yield from _links_without_a_period(session, within)
        yield from _early_rankings(tasks, session, within)


def _keys_that_need_within(session: Session) -> Iterator[Fault]:
    advice = "Add within = true under [session], or remove it."
    if session.repeated:
        yield Fault(_ORDER, f"a repeat is taken once for each condition. {advice}", [_WITHIN])
        return
    for table, number, page in session.listed_pages():
        if page.ranks_conditions:
            problem = f"people can only rank conditions if they meet several. {advice}"
            yield Fault(("session", table, number), problem, [_WITHIN, _ORDER])


def _shape_faults(stimuli: StimuliSettings, session: Session) -> Iterator[Fault]:
    """Mistakes that leave it open what the periods are. Only the first is shown."""
    factors = [name for arm in stimuli.conditions for name in arm.factors]
    for name in (name for name in session.within_factors if name not in factors):
        advice = suggest(name, factors) if factors else "For every condition, write within = true."
        yield Fault(_WITHIN, f"the conditions have no factor '{name}'. {advice}", WITHIN_KEYS)
    if len(stimuli.conditions) < 2:
        problem = "this takes two or more conditions. Add one, or remove it."
        yield Fault(_WITHIN, problem, ["stimuli.conditions"])
    repeats = [entry for entry in session.order or () if isinstance(entry, Repeat)]
    if len(repeats) > 1:
        yield Fault(_ORDER, "this has two repeats. Put their blocks into one.")
    if not repeats:
        problem = "say which blocks are taken once for each condition, with a repeat in the order"
        yield Fault(_WITHIN, f"{problem}: {_likely_order(stimuli, session)}", [_ORDER])


def _likely_order(stimuli: StimuliSettings, session: Session) -> str:
    """An order that repeats all but the questionnaires that give no score."""
    blocks = all_blocks(session, [task.name for task in planned_tasks(stimuli)])
    once = {page.name for page in session.rankings}
    once |= {page.name for page in session.questionnaires if not page.gives_a_score}
    repeated = [block.name for block in blocks if block.name not in once]
    return f"order = [{{ repeat = {json.dumps(repeated)} }}]"


def _repeated_items(
    stimuli: StimuliSettings, tasks: list[AnyTask], within: WithinRecord
) -> Iterator[Fault]:
    if within.rotates_sets and stimuli.sets < within.periods:
        yield Fault(
            ("stimuli", "sets"),
            f"each participant goes through {within.periods} periods, and nobody may meet an item "
            f"twice, so each needs a stimulus set of its own. Set sets = {within.periods}.",
            WITHIN_KEYS,
        )
    for task in (task for task in tasks if task.name in within.repeated):
        for conditions in within.groups.values():
            shown = [file for arm in conditions for file in set(task.files_shown_in(arm))]
            if twice := sorted(file for file in shown if shown.count(file) > 1):
                yield Fault(
                    ("stimuli", *task.key("files")),
                    f"a participant would meet '{twice[0]}' in two periods. Give each condition "
                    f"files of its own, or move '{task.name}' out of the repeat.",
                    WITHIN_KEYS,
                )
                break


def _blocks_outside(
    stimuli: StimuliSettings, session: Session, within: WithinRecord
) -> Iterator[Fault]:
    """A block outside the repeat is in no period, so it has no condition to be shown in."""
    differing = differing_blocks(stimuli, session, groups_in(within))
    if outside := [block.name for block in differing if block.name not in within.repeated]:
        names = " and ".join(f"'{name}'" for name in outside)
        problem = f"what {names} shows depends on the condition, so it belongs in the repeat."
        yield Fault(_ORDER, f"{problem} Move it there.", [*WITHIN_KEYS, *TASK_KEYS])
    for number, page in enumerate(session.questionnaires):
        is_outside = not page.each and page.name not in within.repeated
        if is_outside and page.about in within.repeated:
            yield Fault(
                ("session", "questionnaires", number, "about"),
                f"'{page.about}' is taken in every period, so put '{page.name}' into the repeat "
                "too.",
                WITHIN_KEYS,
            )


def _links_without_a_period(session: Session, within: WithinRecord) -> Iterator[Fault]:
    for number, link in enumerate(session.links):
        if link.name in within.repeated and link.confuses_periods:
            yield Fault(
                ("session", "links", number, "url"),
                f"'{link.name}' is opened in every period, and what people do there could not be "
                "matched to a condition. Add {period} to the address, as in &part={period}.",
                WITHIN_KEYS,
            )


def _early_rankings(
    tasks: list[AnyTask], session: Session, within: WithinRecord
) -> Iterator[Fault]:
    order = block_order(session, [task.name for task in tasks])
    for page in (page for *_, page in session.listed_pages() if page.ranks_conditions):
        before = always_before(order, [Block(page.noun, page.name)])
        known = {block.name for block in all_blocks(session, [task.name for task in tasks])}
        if known.intersection(within.repeated) - {block.name for block in before}:
            problem = f"'{page.name}' ranks the conditions, so put it after the repeat."
            yield Fault(_ORDER, problem, WITHIN_KEYS)
