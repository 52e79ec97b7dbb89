"""The tables of one outcome."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from analysis import formats
from analysis.export.outline import Outcome
from analysis.formats import Format, decimal, half, percent, points
from analysis.models import model_named
from analysis.models.checks import Check
from analysis.models.comparisons import Comparison, Group, Pair
from analysis.report.tables.table import Column, Table, Value
from analysis.results import OutcomeResult

COUNT = "{:,.0f}".format


def interval(style: Format, title: str = "95% CI") -> Column:
    return Column(title, style, is_interval=True)


def _p_columns(alpha: float) -> list[Column]:
    style = partial(formats.p_value, alpha=alpha)
    return [Column("p", style), Column("Holm p", style)]


def _problems(tests: Iterable[Pair | Check]) -> list[str]:
    problems = dict.fromkeys(test.problem for test in tests if test.problem)
    return [f"A dash is a figure that was not computed: {'; '.join(problems)}."] if problems else []


def groups_table(name: str, title: str, groups: Sequence[Group], style: Format) -> Table:
    columns = [Column("Condition"), Column("n", COUNT), Column("Missing", COUNT)]
    columns += [Column("Mean", style), interval(style), Column("SD", style)]
    columns += [Column("Median", style)]
    rows: list[list[Value]] = [
        [g.name, g.n, g.missing, g.mean, g.interval, g.sd, g.median] for g in groups
    ]
    thin = any(g.interval is None for g in groups)
    notes = ["An interval takes at least two participants whose values differ."] if thin else []
    return Table(name, title, columns, rows, notes)


def pairs_table(
    name: str, title: str, samples: Mapping[str, Comparison], outcome: Outcome | None
) -> Table:
    """The contrasts in each of several samples. `compare` has no outcome, and so no unit."""
    style = outcome.show_difference if outcome else formats.measure
    unit = outcome.difference_unit if outcome else ""
    first = next(iter(samples.values()))
    model = model_named(first.test)
    statistic, effect = model.statistic, model.tested_effect
    pairs = [pair for comparison in samples.values() for pair in comparison.pairs]
    several, other = len(samples) > 1, next((model_named(p.test) for p in pairs if p.test), None)
    symbol, size = statistic.symbol, effect.symbol
    if other:
        symbol = " or ".join(dict.fromkeys([symbol, other.statistic.symbol]))
        size = " or ".join(dict.fromkeys([size, other.effect.symbol]))
    columns = [Column("Contrast"), *[Column("Sample")] * several, Column("n")]
    columns += [Column("Difference", style), interval(style)]
    columns += [Column(symbol, statistic.style), *[Column("df", half)] * statistic.has_df]
    columns += [*_p_columns(first.alpha), Column(size, effect.style)]
    columns += [interval(effect.style, f"95% CI of {size}")]
    rows: list[list[Value]] = []
    for place in range(len(first.pairs)):
        for sample, comparison in samples.items():
            pair = comparison.pairs[place]
            sizes = f"{comparison.group(pair.a).n} vs {comparison.group(pair.b).n}"
            sizes = f"{pair.n} people" if pair.n else sizes
            row: list[Value] = [f"{pair.a} − {pair.b}", *[sample] * several, sizes]
            row += [pair.difference, pair.difference_interval]
            row += [pair.statistic, *[pair.df] * statistic.has_df]
            rows.append([*row, pair.p, pair.p_adjusted, *effect.of(pair)])
    adjusted = f", adjusted for {formats.listed(first.covariates)}" if first.covariates else ""
    notes = [
        f"{model.title[0].upper()}{model.title[1:]}, two-sided, with "
        f"{effect.in_notes or effect.name}.",
        f"The difference is of the means{f', in{unit}' if unit else ''}{adjusted}, with "
        f"{model.interval_source} interval.",
        *_problems(pairs),
    ]
    if other:
        notes.append(f"Different people get the {other.title}, with {other.effect.name}.")
    if any(pair.p is not None and not pair.effect_interval for pair in pairs):
        notes.append("There is no interval where the groups do not overlap.")
    return Table(name, title, columns, rows, notes)


def _effects_table(result: OutcomeResult) -> Table:
    samples = {"As planned": result.planned, "No exclusions": result.without_exclusions}
    rows: list[list[Value]] = [
        [formats.crossed(test.name), sample, test.f, *test.df, test.p, test.p_adjusted]
        for sample, comparison in samples.items()
        for test in comparison.factor_tests
        if len(comparison.groups) > 2
    ]
    columns = [Column("Effect"), Column("Sample"), Column("F", decimal), Column("df 1", half)]
    columns += [Column("df 2", half), *_p_columns(result.planned.alpha)]
    note = "Wald tests of sum-coded terms (type III). Holm's correction is over these effects."
    return Table("effects", "effects of the factors", columns, rows, [note])


def _terms_table(planned: Comparison) -> Table:
    model, style = model_named(planned.test), partial(formats.measure, places=3)
    rows: list[list[Value]] = [
        [t.name, t.estimate, t.error, t.interval, t.t, t.df, t.p] for t in planned.terms
    ]
    columns = [Column("Term"), Column("Estimate", style), Column("SE", style), interval(style)]
    columns += [Column("t", decimal), Column("df", half), _p_columns(planned.alpha)[0]]
    unit = model.unit or "the outcome's units"
    notes = [
        f"The {model.title}, in {unit}.",
        "A level's term is its distance from the mean of all levels, which with two levels is half "
        "their difference. A period's is its distance from the first. These p are not adjusted.",
    ]
    return Table("terms", "coefficients", columns, rows, notes)


def _period_tables(result: OutcomeResult) -> Iterator[Table]:
    if not (checks := result.periods):
        return
    outcome = result.outcome
    by_period = groups_table("periods", "means by period", checks.means, outcome.show_score)
    yield replace(by_period, columns=[Column("Period"), *by_period.columns[1:]])
    title = "contrasts, adjusted for the period and the stimulus set"
    yield pairs_table("adjusted", title, {"": checks.adjusted}, outcome)
    if checks.first_period:
        samples = {"As planned": checks.first_period}
        if checks.first_period_with_leavers:
            samples["With later leavers"] = checks.first_period_with_leavers
        yield pairs_table("first_period", "the first period alone", samples, outcome)


def _checks_table(
    name: str, title: str, checks: Sequence[Check], columns: list[Column], *notes: str
) -> Table:
    """A table of checks. `columns` are the estimate's, its interval's, and any p-values'."""
    rows: list[list[Value]] = [
        [c.a, c.b, *(c.estimate, c.interval, c.p, c.p_adjusted)[: len(columns)]] for c in checks
    ]
    columns = [Column("Condition"), Column("Against"), *columns]
    return Table(name, title, columns, rows, [*notes, *_problems(checks)])


def outcome_tables(result: OutcomeResult) -> Iterator[Table]:
    """Each table's name is its kind, and its title lacks the outcome's label."""
    outcome, alpha, style = result.outcome, result.planned.alpha, result.outcome.show_difference
    yield groups_table("groups", "means by condition", result.planned.groups, outcome.show_score)
    yield _effects_table(result)
    samples = {"As planned": result.planned, "No exclusions": result.without_exclusions}
    yield pairs_table("contrasts", "contrasts, with and without exclusions", samples, outcome)
    yield _terms_table(result.planned)
    yield from _period_tables(result)
    if result.by_set:
        yield pairs_table("sets", "contrasts by stimulus set", result.by_set, outcome)
    level = f"{100 * (1 - 2 * alpha):g}% CI"
    yield _checks_table(
        "equivalence",
        "equivalence",
        result.equivalence,
        [Column("Difference", style), interval(style, level), *_p_columns(alpha)],
        "Two one-sided t tests against the plan's margin. A small p shows equivalence.",
    )
    yield _checks_table(
        "trial_model",
        "trial-level model",
        result.trial_model,
        [Column("Odds ratio", decimal), interval(decimal), *_p_columns(alpha)],
        "Logistic GEE clustered by participant, with bias-reduced standard errors.",
    )
    yield _checks_table(
        "bootstrap",
        "participant-by-item bootstrap",
        result.item_bootstrap,
        [Column("Difference", points), interval(points)],
        "In percentage points. The interval allows for other participants and other test items.",
    )
    arms_by_scores: dict[str, list[str]] = {}
    for arm, rules in result.baselines_by_arm.items():
        scores = ", ".join(f"{formats.words(key)} {percent(value)}" for key, value in rules.items())
        arms_by_scores.setdefault(scores, []).append(f"“{arm}”")
    scores = "; ".join(
        f"in {formats.listed(arms)}, " * (len(arms_by_scores) > 1) + scores
        for scores, arms in arms_by_scores.items()
    )
    yield _checks_table(
        "guessing",
        "accuracy against guessing",
        [replace(check, b=formats.words(check.b)) for check in result.against_guessing],
        [Column("Lead", points), interval(points), *_p_columns(alpha)],
        "In percentage points, by one-sample t tests, or exact binomial tests where every score "
        "is 0 or 1. Holm's correction is over all of an outcome's rows.",
        f"Guessing would score: {scores}.",
    )
