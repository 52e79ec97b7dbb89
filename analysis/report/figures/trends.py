"""Accuracy against confidence and against position, with a panel for each task."""

import math
from collections.abc import Iterable, Mapping
from itertools import cycle
from statistics import fmean

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from analysis.outcomes.trends import AccuracyAt
from analysis.report.figures.plots import COLOURS, FAINT, WIDTH
from analysis.results import Results

MOST_COLUMNS, DODGE = 3, 0.2
Curves = Mapping[tuple[str, str], list[AccuracyAt]]
"""By task and condition."""


def calibration_figure(results: Results) -> Figure | None:
    design = results.design
    if not (results.calibration and design.confidence_points):
        return None
    curves = {(own.block, own.condition): own.by_confidence for own in results.calibration}
    figure, panels = _panels(curves, "Confidence")
    for block, axes in panels.items():
        guess = fmean(1 / len(trial.options) for trial in design.scored_trials(block))
        axes.plot(design.confidence_points, (guess, 1), "--", color=FAINT, linewidth=1, zorder=0)
    return figure


def positions_figure(results: Results) -> Figure | None:
    curves = {(own.block, own.condition): own.by_position for own in results.positions}
    # A task of one trial has no trend.
    long = {block for (block, _), curve in curves.items() if len(curve) > 1}
    curves = {key: curve for key, curve in curves.items() if key[0] in long}
    return _panels(curves, "Trial")[0] if curves else None


def _panels(curves: Curves, across: str) -> tuple[Figure, dict[str, Axes]]:
    blocks, conditions = (list(dict.fromkeys(names)) for names in zip(*curves, strict=True))
    columns = min(len(blocks), MOST_COLUMNS)
    rows = math.ceil(len(blocks) / columns)
    figure = Figure((WIDTH, 0.6 + 2.2 * rows))
    grid = figure.subplots(rows, columns, sharey=True, squeeze=False)
    for spare in grid.ravel()[len(blocks) :]:
        spare.set_visible(False)
    panels, lines = dict(zip(blocks, grid.ravel(), strict=False)), {}
    styles = zip(conditions, cycle(COLOURS), cycle("os^Dv"))
    for place, (condition, colour, marker) in enumerate(styles):
        shift = DODGE * ((place + 0.5) / len(conditions) - 0.5)
        for block in (block for block in blocks if (block, condition) in curves):
            curve = curves[block, condition]
            at, accuracy = [point.at + shift for point in curve], [p.accuracy for p in curve]
            [lines[condition]] = panels[block].plot(at, accuracy, marker=marker, ms=3.5, c=colour)
            _whiskers(panels[block], zip(at, curve, strict=True), colour)
    for block, axes in panels.items():
        axes.set(xlabel=across, ylim=(-0.03, 1.03))
        axes.set_title(block.capitalize(), size=9)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    for axes in grid[:, 0]:
        axes.set_ylabel("Right answers")
    figure.legend(lines.values(), lines, loc="outside lower center", ncols=min(len(lines), 4))
    return figure, panels


def _whiskers(axes: Axes, points: Iterable[tuple[float, AccuracyAt]], colour: str) -> None:
    if known := [(at, *point.interval) for at, point in points if point.interval]:
        at, low, high = zip(*known, strict=True)
        axes.vlines(at, low, high, colors=colour, linewidth=0.8, alpha=0.5)
