"""What `compare` and `power` print."""

from collections.abc import Iterator

from analysis import formats
from analysis.models import model_named
from analysis.models.comparisons import Comparison
from analysis.models.scenario import Scenario
from analysis.power.simulation import FEWEST_AN_ARM, SampleSize
from analysis.report.tables.outcome import groups_table, pairs_table
from analysis.report.tables.table import Table
from analysis.report.text.sentences import comparison_sentences

BAR_WIDTH = 40


def _aligned(table: Table) -> Iterator[str]:
    rows = [[column.title for column in table.columns], *table.shown()]
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    for name, *numbers in rows:
        yield "  ".join([name.ljust(widths[0]), *map(str.rjust, numbers, widths[1:])])
    yield from table.notes


def comparison_lines(outcome: str, comparison: Comparison) -> Iterator[str]:
    yield from _aligned(groups_table("", "", comparison.groups, formats.measure))
    yield ""
    yield from _aligned(pairs_table("", "", {"all": comparison}, None))
    for sentence in comparison_sentences(outcome, comparison):
        yield f"\n{sentence}"


def power_lines(size: SampleSize, scenario: Scenario) -> Iterator[str]:
    yield from recruiting_lines(size, scenario)
    yield ""
    yield from assumption_lines(size, scenario)
    if not size.excluded:
        yield "Excluded: nobody; allow for drop-outs and exclusions with --excluded 0.1"
    heading = "Per arm" if not scenario.repetition else scenario.each.capitalize()
    yield f"\n{heading:>7}  Power in {size.simulated_studies:,} simulated studies"
    for point in size.curve:
        bar = "#" * round(point.power * BAR_WIDTH)
        yield f"{point.participants_per_arm:>7}  {point.power:>4.0%} {bar}"


def recruiting_lines(size: SampleSize, scenario: Scenario) -> Iterator[str]:
    where, _ = scenario.words()
    whom = f"{size.participants_per_arm:,} participants {scenario.each}"
    whom += f" ({size.participants:,} in all)" if len(scenario.groups) > 1 else ""
    whom += f", who each meet {len(scenario.groups[0])} conditions," if scenario.repetition else ""
    yield (f"Recruit {whom} for {size.power:.0%} power to find d = {size.effect:.2f} {where}.")
    if size.curve[0].participants_per_arm == size.participants_per_arm:
        least = f"{FEWEST_AN_ARM} analysed {scenario.each}"
        yield f"Fewer might do, but no study is sized below {least}."


def assumption_lines(size: SampleSize, scenario: Scenario) -> Iterator[str]:
    _, family = scenario.words()
    holm = f", Holm over {family}" if family else ""
    yield f"Test:     {model_named(size.test).title}, two-sided, α = {size.alpha:g}{holm}"
    yield f"Scores:   {size.assumption}"
    yield f"Effect:   a difference of {size.difference:.3g} in the mean"
    if size.excluded:
        yield f"Excluded: {size.excluded:.0%} of recruits"
