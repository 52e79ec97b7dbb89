"""Which cell of the design the next participant goes to."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from functools import cache
from itertools import chain
from random import Random

from study_app.design.cells import Cell


def least_filled(cells: Sequence[Cell], filled: Mapping[Cell, int], seed: int) -> Cell:
    """One of the emptiest cells, and among those the one that best evens out the margins."""
    in_margin: Counter[Hashable] = Counter()
    for cell, count in filled.items():
        for margin in chain.from_iterable(_margins(cell)):
            in_margin[margin] += count
    draw = Random(f"{seed}/assignment")

    def crowding(cell: Cell) -> tuple[float, ...]:
        margins = (sum(in_margin[margin] for margin in kind) for kind in _margins(cell))
        return filled.get(cell, 0), *margins, draw.random()

    return min(cells, key=crowding)


@cache
def _margins(cell: Cell) -> list[list[Hashable]]:
    """What a cell counts towards, with the kind that it matters most to balance first."""
    periods = cell.periods
    return [
        [("condition", period.condition) for period in periods],
        [("order", cell.condition)],
        [("in period", period.condition, period.number) for period in periods],
        [("with set", period.condition, period.stimulus_set) for period in periods],
    ]


def permuted_block(cells: Sequence[Cell], assigned_before: int, seed: str) -> Cell:
    """Each run of len(cells) assignments has every cell once, whoever drops out."""
    block, place = divmod(assigned_before, len(cells))
    draw = Random(f"{seed}/{block}")
    return sorted(cells, key=lambda _: draw.random())[place]
