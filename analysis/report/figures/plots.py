"""The figures. Colours are Okabe and Ito's, which stay apart for colour-blind readers."""

import io
import math
import textwrap
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, PercentFormatter

from analysis.models import model_named
from analysis.outcomes.descriptives import CEILING, ItemDifficulty, LikertCounts
from analysis.power.simulation import SampleSize
from analysis.results import OutcomeResult, Results
from analysis.stats.basics import Floats

WIDTH = 7.0
COLOURS = ("#767676", "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00")
INK, FAINT = "#1c2430", "#b9c0c9"
MOST_VECTOR_POINTS = 500
SCATTER = np.array([0.754878, 0.569840])
"""Steps by which dots are jittered. Their multiples cover a square evenly, with no randomness."""
EFFECT_COLUMNS = 3
_STYLE = Path(__file__).parents[1] / "templates" / "figures.mplstyle"


@contextmanager
def figure_style() -> Iterator[None]:
    with matplotlib.rc_context(fname=_STYLE), warnings.catch_warnings():
        # The page's browser has glyphs for every script, though matplotlib's font does not.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def rendered(figure: Figure, kind: str) -> bytes:
    """A figure's file. The same results give the same bytes, so it has no date inside."""
    if layout := figure.get_layout_engine():
        layout.execute(figure)
        figure.set_layout_engine("none")
    for axes in figure.axes:
        # The layout's last bits vary from run to run, and an SVG's ids are hashed from them.
        left, bottom, width, height = np.round(axes.get_position().bounds, 6)
        axes.set_position((left, bottom, width, height))
    file = io.BytesIO()
    undated = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}
    figure.savefig(file, format=kind, metadata=undated.get(kind))
    return file.getvalue()


def mark_simulated(figure: Figure) -> None:
    figure.suptitle("SIMULATED DATA", x=0.995, ha="right", size=10, color="#b3261e")


def outcome_figure(result: OutcomeResult, values: Mapping[str, Floats]) -> Figure:
    outcome, groups = result.outcome, result.planned.groups
    figure = Figure((WIDTH, 1.0 + 0.75 * min(len(groups), 2) + 0.4 * max(len(groups) - 2, 0)))
    axes = figure.subplots()
    distinct = np.unique(np.concatenate(list(values.values())))
    room = 0.5 * np.diff(distinct).min(initial=0.1 * np.ptp(outcome.bounds or distinct))
    for row, (group, colour) in enumerate(zip(groups, cycle(COLOURS))):
        scores = values[group.name]
        across, down = (np.outer(SCATTER, np.arange(len(scores))) + 0.5) % 1 - 0.5
        axes.scatter(
            scores + room * across,
            row - 0.12 + 0.56 * down,
            s=14,
            color=colour,
            alpha=float(np.clip(8 / np.sqrt(len(scores) + 1), 0.08, 0.65)),
            linewidths=0,
            rasterized=len(scores) > MOST_VECTOR_POINTS,
        )
        _estimate(axes, row + 0.31, group.mean, group.interval, INK)
    if result.baselines:
        baselines = _distinct(result.baselines)
        for baseline in baselines.values():
            axes.axvline(baseline, color=FAINT, linestyle="--", linewidth=1, zorder=0)
        top = axes.secondary_xaxis("top")
        top.set_xticks(list(baselines.values()), list(baselines), size=7, color="#5b6573")
        top.spines["top"].set_visible(False)
    if outcome.bounds:
        low, high = outcome.bounds
        axes.set_xlim(low - 0.04 * (high - low), high + 0.04 * (high - low))
    elif distinct.min() >= 0:
        axes.set_xlim(left=0)
    if outcome.block:
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    _rows(axes, [f"{group.name}\nn = {group.n:,}" for group in groups])
    axes.set_xlabel(outcome.label + (" (seconds)" if outcome.name == "response_time" else ""))
    return figure


def _distinct(baselines: Mapping[str, float]) -> dict[str, float]:
    """Chance and the best guessing strategy, where their labels have room."""
    chance, best = baselines["chance"], max(baselines.values())
    return {"chance": chance} | ({"best guessing": best} if best - chance > 0.1 else {})


def _estimate(
    axes: Axes, row: float, value: float | None, interval: Sequence[float] | None, colour: str
) -> None:
    if interval:
        axes.plot(interval, [row, row], color=colour, linewidth=1.8)
    if value is not None:
        axes.plot(value, row, "D", color=colour, markersize=5)


def _rows(axes: Axes, labels: Sequence[str]) -> None:
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.45, -0.55)
    axes.tick_params(axis="y", length=0)


def effects_figure(results: Results) -> Figure | None:
    """Every outcome on one scale, so that liking is seen beside understanding."""
    outcomes = [found for found in results.outcomes if not found.outcome.is_outside_periods]
    if all(pair.effect is None for result in outcomes for pair in result.planned.pairs):
        return None
    contrasts = outcomes[0].planned.pairs
    columns = min(len(contrasts), EFFECT_COLUMNS)
    rows = math.ceil(len(contrasts) / columns)
    figure = Figure((WIDTH, 0.7 + rows * (0.45 + 0.21 * len(outcomes))))
    panels = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
    for spare in panels[len(contrasts) :]:
        spare.set_visible(False)
    for axes, contrast in zip(panels, contrasts, strict=False):
        for row, result in enumerate(outcomes):
            for pair in result.planned.pairs:  # An outcome may be measured in some arms only.
                if (pair.a, pair.b) == (contrast.a, contrast.b):
                    _estimate(axes, row, pair.effect, pair.effect_interval, COLOURS[result.primary])
        axes.axvline(0, color=FAINT, linewidth=1, zorder=0)
        axes.set_title(textwrap.fill(f"{contrast.a} − {contrast.b}", 72 // columns), size=9)
        axes.tick_params(labelbottom=True)
        _rows(axes, [result.outcome.label for result in outcomes])
        for tick in axes.get_yticklabels()[:1]:
            tick.set_fontweight("bold")
    reach = max(map(abs, axes.get_xlim()))
    axes.set_xlim(-reach, reach)
    label = f"Effect ({model_named(results.design.plan.test).effect.name}) with 95% CI"
    figure.supxlabel(label, x=0.6, size=9)
    return figure


def likert_figure(items: Sequence[LikertCounts]) -> Figure:
    """Diverging bars for items that share their points and labels."""
    first = items[0]
    titles = [
        textwrap.fill(item.question.text + (" (reversed)" if item.question.reversed else ""), 88)
        for item in items
    ]
    lines = sum(title.count("\n") + 1 for title in titles)
    figure = Figure((WIDTH, 1.2 + 0.17 * lines + len(items) * (0.14 + 0.22 * len(first.counts))))
    panels = figure.subplots(len(items), sharex=True, squeeze=False)[:, 0]
    colours = matplotlib.colormaps["BrBG"](np.linspace(0.12, 0.88, len(first.points)))
    if len(colours) % 2:
        colours[len(colours) // 2] = (0.85, 0.85, 0.85, 1)
    for axes, item, title in zip(panels, items, titles, strict=True):
        counts = np.array(list(item.counts.values()))
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        ends = shares.cumsum(axis=1)
        middle = len(colours) // 2
        centres = ends[:, middle - 1] + shares[:, middle] / 2 * (len(colours) % 2)
        bars = [
            axes.barh(range(len(counts)), share, 0.75, end - share - centres, color=colour)
            for share, end, colour in zip(shares.T, ends.T, colours, strict=True)
        ]
        axes.axvline(0, color=INK, linewidth=0.7)
        axes.set_title(title, loc="left", size=9)
        axes.spines["bottom"].set_visible(axes is panels[-1])
        axes.tick_params(bottom=axes is panels[-1])
        _rows(axes, [f"{name} (n = {sum(own):,})" for name, own in item.counts.items()])
    panels[-1].set_xlim(-1, 1)
    panels[-1].xaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{abs(share):.0%}"))
    labels = _point_labels(first)
    figure.legend(bars, labels, loc="outside lower center", ncols=min(len(labels), 7), fontsize=8)
    return figure


def _point_labels(item: LikertCounts) -> list[str]:
    labels, named = [str(point) for point in item.points], item.question.labels
    if named:
        labels[0] += f" {textwrap.fill(named[0], 18)}"
        labels[-1] += f" {textwrap.fill(named[-1], 18)}"
    return labels


def items_figure(items: Sequence[ItemDifficulty]) -> Figure:
    answered: dict[str, list[ItemDifficulty]] = {item.block: [] for item in items}
    for item in sorted(items, key=lambda item: item.accuracy or 0):
        answered[item.block].append(item)
    figure = Figure((WIDTH, 3.0))
    ratios = [len(ranked) + 4 for ranked in answered.values()]
    panels = figure.subplots(1, len(answered), sharey=True, squeeze=False, width_ratios=ratios)[0]
    conditions = list(dict.fromkeys(name for item in items for name in item.by_condition))
    for axes, (block, ranked) in zip(panels, answered.items(), strict=True):
        dots = [
            axes.plot(
                np.array([item.by_condition.get(name) for item in ranked], float),
                marker,
                color=colour,
                markersize=4,
                alpha=0.85,
            )[0]
            for name, colour, marker in zip(conditions, cycle(COLOURS), cycle("os^Dv"))
        ]
        overall = np.array([item.accuracy for item in ranked], float)
        axes.plot(overall, color=INK, linewidth=1)
        axes.axhline(CEILING, color=FAINT, linestyle="--", linewidth=1, zorder=0)
        axes.set(xticks=[], xlabel=block.capitalize(), xlim=(-1, len(ranked)), ylim=(-0.03, 1.03))
    panels[0].set_ylabel("Right answers")
    panels[0].yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(dots, conditions, loc="outside lower center", ncols=min(len(conditions), 4))
    return figure


def power_figure(size: SampleSize, each: str = "an arm") -> Figure:
    figure = Figure((WIDTH * 0.75, 3.2))
    axes = figure.subplots()
    recruits = [point.participants_per_arm for point in size.curve]
    axes.plot(recruits, [point.power for point in size.curve], "o-", color=COLOURS[1], markersize=4)
    axes.axhline(size.target_power, color=FAINT, linestyle="--", linewidth=1, zorder=0)
    axes.axvline(size.participants_per_arm, color=FAINT, linestyle="--", linewidth=1, zorder=0)
    axes.set(xlabel=f"Participants to recruit, {each}", ylabel="Power", ylim=(0, 1.02))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    title = f"{size.participants_per_arm:,} {each} for d = {size.effect:.2f} (simulated studies)"
    axes.set_title(title, loc="left", size=10)
    return figure
