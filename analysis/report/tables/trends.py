"""The tables of accuracy by confidence and by position."""

from collections.abc import Sequence

from analysis.formats import decimal, percent, points
from analysis.outcomes.trends import AccuracyAt
from analysis.report.tables.outcome import COUNT, interval
from analysis.report.tables.table import Column, Table, Value
from analysis.results import Results

_NAMES = Column("Task"), Column("Condition")


def calibration(results: Results) -> Table:
    rows: list[list[Value]] = []
    for found in results.calibration:
        over, resolution = found.overconfidence, found.resolution
        figures = over.mean, over.interval, resolution.mean, resolution.interval
        rows.append([found.block, found.condition, over.n, *figures])
    columns = [*_NAMES, Column("n", COUNT)]
    columns += [Column("Overconfidence", points), interval(points, "Its 95% CI")]
    columns += [Column("Resolution", decimal), interval(decimal)]
    note = (
        "Means over participants. Overconfidence is in percentage points: confidence, read as even "
        "steps from guessing to always right, less accuracy. Resolution is by how many points of "
        "the scale they were surer of right answers than of wrong ones."
    )
    return Table("calibration", "Calibration of confidence", columns, rows, [note])


def accuracy_by_confidence(results: Results) -> Table:
    curves = [(own.block, own.condition, own.by_confidence) for own in results.calibration]
    return _accuracy_by("confidence", curves)


def accuracy_by_position(results: Results) -> Table:
    curves = [(own.block, own.condition, own.by_position) for own in results.positions]
    return _accuracy_by("position", curves)


def position_trends(results: Results) -> Table:
    rows: list[list[Value]] = [
        [own.block, own.condition, own.slope.n, own.slope.mean, own.slope.interval]
        for own in results.positions
    ]
    columns = [*_NAMES, Column("n", COUNT), Column("Gain a trial", points), interval(points)]
    note = "In percentage points: the mean of each participant's own slope within the task."
    return Table("position_trends", "Accuracy over the trials", columns, rows, [note])


def _accuracy_by(what: str, curves: Sequence[tuple[str, str, list[AccuracyAt]]]) -> Table:
    rows: list[list[Value]] = [
        [block, condition, point.at, point.n, point.accuracy, point.interval]
        for block, condition, curve in curves
        for point in curve
    ]
    columns = [*_NAMES, Column(what.capitalize(), COUNT), Column("Answers", COUNT)]
    columns += [Column("Right", percent), interval(percent)]
    note = "Intervals are clustered by participant, and take five of them."
    return Table(f"accuracy_by_{what}", f"Accuracy by {what}", columns, rows, [note])
