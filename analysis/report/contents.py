"""What a report leads with, and what goes to its appendix."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from matplotlib.figure import Figure

from analysis.models.comparisons import present
from analysis.report.earlier import section_name
from analysis.report.figures import plots
from analysis.report.figures.change import change_figure
from analysis.report.figures.flow import flow_figure
from analysis.report.figures.interaction import interaction_figure
from analysis.report.figures.trends import calibration_figure, positions_figure
from analysis.report.tables import answers, study, trends
from analysis.report.tables.outcome import outcome_tables
from analysis.report.tables.table import Table, stacked
from analysis.report.text.outcome import further_sentences, lead_sentences
from analysis.results import OutcomeResult, Results
from analysis.sample import Sample

ITEMS_A_FIGURE = 10
_PRIMARY_TABLES = ("groups", "effects", "contrasts", "equivalence")
_TABLES_FOR_SEVERAL_CONTRASTS = ("bootstrap", "first_period")
_MAIN_TABLES = (
    study.flow,
    answers.demographics,
    study.deviations,
    study.as_frozen,
    study.wording_changes,
)
_FURTHER_TABLES = (
    *(study.overview, study.engagement, study.flags, study.items, study.picks, study.ratings),
    *(answers.other_answers, trends.calibration, trends.accuracy_by_confidence),
    *(trends.position_trends, trends.accuracy_by_position, study.audit),
)
Figures = Iterator[tuple[str, Figure | None]]


@dataclass(frozen=True)
class Section:
    """One outcome."""

    name: str
    result: OutcomeResult
    lead: list[str]
    """Its sentences before the appendix. Empty unless the plan names it."""
    further: list[str]
    tables: list[Table]
    """Its tables before the appendix."""


class Contents:
    def __init__(self, results: Results, sample: Sample) -> None:
        self._results, self._sample = results, sample
        self._tables_of = {
            result.outcome.name: [table for table in outcome_tables(result) if table.rows]
            for result in results.outcomes
        }
        self.sections = [self._section(*numbered) for numbered in enumerate(results.outcomes)]
        self.outcome_tables = list(self._stacked_tables())
        self.main_tables = [make(results) for make in _MAIN_TABLES]
        self.main_tables += [table for section in self.sections for table in section.tables]
        self.further_tables = [*self.outcome_tables, *(make(results) for make in _FURTHER_TABLES)]

    def main_figures(self) -> Figures:
        yield "flow", flow_figure(self._results.flow)
        for section in (section for section in self.sections if section.lead):
            yield from self._figures_of(section)
        primary = self.sections[0]
        yield f"{primary.name}_change", change_figure(primary.result, self._sample)

    def further_figures(self) -> Figures:
        results = self._results
        yield "effects", plots.effects_figure(results)
        for section in (section for section in self.sections if not section.lead):
            yield from self._figures_of(section)
        yield "calibration", calibration_figure(results)
        yield "positions", positions_figure(results)
        rated = [item for item in results.ratings if any(map(sum, item.counts.values()))]
        runs = groupby(rated, lambda item: (item.points, item.question.labels, list(item.counts)))
        pages = (
            alike[start : start + ITEMS_A_FIGURE]
            for alike in (list(run) for _, run in runs)
            for start in range(0, len(alike), ITEMS_A_FIGURE)
        )
        for number, page in enumerate(pages, 1):
            yield f"ratings_{number}", plots.likert_figure(page)
        if answered := [item for item in results.items if item.n]:
            yield "items", plots.items_figure(answered)

    def _section(self, place: int, result: OutcomeResult) -> Section:
        design, outcome = self._results.design, result.outcome
        name = section_name(place, outcome.name)
        lead, further = (
            list(lead_sentences(result, design)),
            list(further_sentences(result, design)),
        )
        if not (result.primary or outcome.name in design.plan.secondary):
            return Section(name, result, [], lead + further, [])
        several = _TABLES_FOR_SEVERAL_CONTRASTS if len(result.planned.pairs) > 1 else ()
        tables = [
            replace(table, name=f"{name}_{table.name}", title=f"{outcome.label}: {table.title}")
            for table in self._tables_of[outcome.name]
            if result.primary and table.name in (*_PRIMARY_TABLES, *several)
        ]
        return Section(name, result, lead, further, tables)

    def _stacked_tables(self) -> Iterator[Table]:
        """One table of each kind, over all outcomes."""
        by_kind: dict[tuple[str, str], dict[str, Table]] = {}
        for result in self._results.outcomes:
            for table in self._tables_of[result.outcome.name]:
                by_kind.setdefault((table.name, table.title), {})[result.outcome.label] = table
        for (kind, title), by_outcome in by_kind.items():
            yield from stacked(kind, title[0].upper() + title[1:], by_outcome)

    def _figures_of(self, section: Section) -> Figures:
        result, sample = section.result, self._sample
        values = sample.values(result.outcome.name, sample.analysed)
        given = {name: present(own) for name, own in values.items()}
        if any(map(len, given.values())):
            yield section.name, plots.outcome_figure(result, given)
        if not result.outcome.is_outside_periods:
            yield (
                f"{section.name}_interaction",
                interaction_figure(result, sample.export.design.factors),
            )
