"""Each person's scores across the conditions that they met."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from analysis.export.within import groups_in, in_turn
from analysis.report.figures.plots import COLOURS, MOST_VECTOR_POINTS, SCATTER, WIDTH
from analysis.results import OutcomeResult
from analysis.sample import Sample
from analysis.stats.basics import Floats, row_order

SPREAD = 0.025
"""The share of the scores' range by which lines are moved apart."""


def change_figure(result: OutcomeResult, sample: Sample) -> Figure | None:
    outcome = result.outcome
    groups = [
        [name for name in group if name in outcome.conditions]
        for group in groups_in(sample.export.design.within)
    ]
    groups = [group for group in groups if len(group) > 1]
    if not groups or not any(group.n for group in result.planned.groups):
        return None
    table = sample.scores_of(sample.analysed)[outcome.name].unstack()
    began = sample.analysed["condition"].map(lambda order: in_turn(order)[0]).reindex(table.index)
    room = SPREAD * np.ptp(outcome.bounds or (table.min().min(), table.max().max()))
    figure = Figure((WIDTH, 3.2))
    panels = figure.subplots(1, len(groups), sharey=True, squeeze=False)[0]
    for axes, group in zip(panels, groups, strict=True):
        for first, colour, marker in zip(group, cycle(COLOURS[1:]), cycle("os^Dv")):
            own = table[began == first].reindex(columns=group).dropna().to_numpy(float)
            if len(own):
                axes.add_collection(_people(own, room, colour))
                label = f"{first} first (n = {len(own):,})"
                axes.plot(own.mean(axis=0), marker=marker, color=colour, linewidth=2.5, label=label)
        axes.set_xticks(range(len(group)), group)
        axes.set_xlim(-0.35, len(group) - 0.65)
        if axes.get_lines():
            axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.1), ncols=_columns(groups))
    panels[0].set_ylabel(outcome.label)
    if outcome.block:
        panels[0].yaxis.set_major_formatter(PercentFormatter(1))
    return figure


def _people(scores: Floats, room: float, colour: str) -> LineCollection:
    """A line for each person. Each is moved as a whole, so that its slope stays true."""
    shifts = room * ((SCATTER[0] * np.arange(len(scores)) + 0.5) % 1 - 0.5)
    heights = scores[row_order(scores)] + shifts[:, None]
    lines = [np.column_stack([np.arange(len(own)), own]) for own in heights]
    alpha = float(np.clip(2 / np.sqrt(len(scores)), 0.03, 0.45))
    is_many = len(scores) > MOST_VECTOR_POINTS
    return LineCollection(lines, colors=colour, linewidths=0.8, alpha=alpha, rasterized=is_many)


def _columns(groups: Sequence[Sequence[str]]) -> int:
    return min(len(groups[0]), 3) if len(groups) == 1 else 1
