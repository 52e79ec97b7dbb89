"""The flow of participants as a diagram, in the manner of CONSORT, with a row for each arm."""

import textwrap

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from analysis.export.within import arm_label
from analysis.formats import words
from analysis.outcomes.exclusions import REASONS, ArmFlow, Flow
from analysis.report.figures.plots import INK, WIDTH

# In inches.
LINE, PADDING, GAP = 0.165, 0.08, 0.2
SPINE = 0.2
ARM, LOST, ANALYSED = (0.5, 2.7), (3.0, 5.6), (5.9, 6.98)
ALL = (0.02, ARM[1])
ARM_CHARACTERS = 30
Span = tuple[float, float]


def flow_figure(flow: Flow) -> Figure:
    unassigned = [f"{words(status).capitalize()}: {n:,}" for status, n in flow.unassigned.items()]
    arrived = {ALL: [f"Arrived: {flow.arrived:,}"]}
    if unassigned:
        arrived[LOST] = [f"Not assigned: {sum(flow.unassigned.values()):,}", *unassigned]
    assigned = {ALL: [f"Assigned: {sum(arm.assigned for arm in flow.arms):,}"]}
    rows = [arrived, assigned, *map(_boxes_of, flow.arms)]
    heights = [LINE * max(map(len, row.values())) + 2 * PADDING for row in rows]
    total = sum(heights) + GAP * len(rows)
    figure = Figure((WIDTH, total + 0.2))
    axes = figure.subplots()
    axes.set(xlim=(0, WIDTH), ylim=(total, 0))
    axes.set_axis_off()
    top, spine_from = GAP / 2, 0.0
    for number, (row, height) in enumerate(zip(rows, heights, strict=True)):
        middle, reached = top + height / 2, SPINE
        for (left, right), lines in row.items():
            own_top, own_bottom = _box(axes, (left, right), middle, lines)
            if left > reached:
                _arrow(axes, (reached, middle), (left, middle))
            elif number:
                _arrow(axes, (SPINE, spine_from), (SPINE, own_top))
            spine_from = own_bottom if left < SPINE else spine_from
            reached = right
        top += height + GAP
    axes.plot([SPINE, SPINE], [spine_from, middle], color=INK, linewidth=0.8)
    return figure


def _boxes_of(arm: ArmFlow) -> dict[Span, list[str]]:
    losses = {"Withdrew": arm.withdrew, "Deleted by the researcher": arm.deleted}
    losses |= {REASONS[reason]: count for reason, count in arm.excluded.items()}
    lost = [f"{reason}: {count:,}" for reason, count in losses.items() if count]
    return {
        ARM: [
            f"Assigned: {arm.assigned:,}",
            *textwrap.wrap(arm_label(arm.condition), ARM_CHARACTERS),
        ],
        LOST: [f"Lost or excluded: {arm.assigned - arm.analysed:,}", *lost],
        ANALYSED: [f"Analysed: {arm.analysed:,}"],
    }


def _box(axes: Axes, across: Span, middle: float, lines: list[str]) -> Span:
    """Draw a box whose first line is bold, and give its top and its bottom."""
    (left, right), height = across, LINE * len(lines) + 2 * PADDING
    top = middle - height / 2
    axes.add_patch(Rectangle((left, top), right - left, height, fc="#f6f8fa", ec=INK, lw=0.8))
    for place, line in enumerate(lines):
        weight, baseline = "normal" if place else "bold", top + PADDING + LINE * (place + 0.5)
        axes.text(left + PADDING / 2, baseline, line, va="center", size=8, weight=weight)
    return top, top + height


def _arrow(axes: Axes, start: Span, end: Span) -> None:
    style = {"arrowstyle": "-|>", "color": INK, "linewidth": 0.8, "shrinkA": 0, "shrinkB": 0}
    axes.annotate("", end, start, arrowprops=style)
