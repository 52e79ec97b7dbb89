"""The blocks that follow assignment: their order, and where the arms begin to differ."""

from collections.abc import Collection, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from stimuli.settings import StimuliSettings
from stimuli.settings.planning import planned_tasks
from study_app.study.settings import Session, shuffled_groups
from study_app.study.shuffling import shuffled

TASK = "task"


class Block(NamedTuple):
    """A task or a listed page: one thing that `order` can name."""

    kind: str
    """TASK, or a page's noun."""
    name: str


Groups = list[list[Block]]
"""One entry of the order. Several groups are shuffled, and each group stays in its own order."""


def all_blocks(session: Session, tasks: Collection[str]) -> list[Block]:
    """The blocks in the default order. A page that is shown beside a task's items is no block."""
    pages = [page for _, _, page in session.listed_pages() if not page.beside]
    return [
        *(Block(page.noun, page.name) for page in pages if not page.comes_last),
        *(Block(TASK, name) for name in tasks),
        *(Block(page.noun, page.name) for page in pages if page.comes_last),
    ]


def block_order(session: Session, tasks: Collection[str]) -> list[Groups]:
    """What `order` leaves out comes last. A task that found no states is not among `tasks`."""
    blocks, order = all_blocks(session, tasks), []
    by_name = {block.name: block for block in blocks}
    for groups in (groups for entry in session.order or () for groups in shuffled_groups(entry)):
        order.append([[by_name[name] for name in group if name in by_name] for group in groups])
    placed = set(flattened(order))
    return order + [[[block]] for block in blocks if block not in placed]


def flattened(order: Sequence[Groups]) -> Iterator[Block]:
    return (block for groups in order for group in groups for block in group)


def shuffled_blocks(order: Sequence[Groups], seed: int) -> list[Block]:
    """One participant's order."""
    own = [shuffled(g, seed, f"order/{n}") if len(g) > 1 else g for n, g in enumerate(order)]
    return list(flattened(own))


def always_before(order: Sequence[Groups], later: Collection[Block]) -> list[Block]:
    """The blocks that come before all of `later`, however the groups are shuffled."""
    before: list[Block] = []
    for groups in order:
        holding = [group for group in groups if any(block in later for block in group)]
        if len(holding) == 1:
            before += takewhile(lambda block: block not in later, holding[0])
        if holding:
            break
        before += flattened([groups])
    return before


def differing_blocks(
    stimuli: StimuliSettings, session: Session, groups: Sequence[Sequence[str]]
) -> list[Block]:
    """The blocks that differ between the conditions of any of these groups."""
    tasks = [task for task in planned_tasks(stimuli) if any(map(task.differs_between, groups))]
    blocks = [Block(TASK, task.name) for task in tasks]
    for _, _, page in session.listed_pages():
        if any(map(page.differs_between, groups)):
            blocks.append(Block(TASK, page.beside) if page.beside else Block(page.noun, page.name))
    return list(dict.fromkeys(blocks))


def before_the_arms_differ(
    stimuli: StimuliSettings, session: Session, groups: Sequence[Sequence[str]] = ()
) -> tuple[list[str], str]:
    """The names of the blocks that are safe to adjust for, and of the first one that differs.

    With `groups`, only a difference within one of them counts.
    """
    everyone = [arm.name for arm in stimuli.conditions]
    differing = differing_blocks(stimuli, session, groups or [everyone])
    order = block_order(session, [task.name for task in planned_tasks(stimuli)])
    first = next((block.name for block in flattened(order) if block in differing), "")
    return [block.name for block in always_before(order, differing)], first
