"""Counterbalanced orders of conditions. A host imports this, so it needs no SciPy."""

from collections.abc import Sequence


def williams_square(conditions: Sequence[str]) -> list[list[str]]:
    """The rows of a Williams square, with their mirror images for an odd number of conditions.

    Over these orders, each condition is equally often in each period, and after each other one.
    """
    count = len(conditions)
    zigzag = [(place + 1) // 2 if place % 2 else -(place // 2) for place in range(count)]
    rows = [[conditions[(start + step) % count] for step in zigzag] for start in range(count)]
    return rows + [row[::-1] for row in rows] if count % 2 else rows
