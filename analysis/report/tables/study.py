"""The tables about the study as a whole."""

import json
from collections import Counter

from analysis import formats
from analysis.export.within import arm_label
from analysis.formats import decimal, half, percent
from analysis.models import model_named
from analysis.outcomes.descriptives import number
from analysis.outcomes.exclusions import NOT_IN_SAMPLE, REASONS
from analysis.outcomes.scores import PERIOD
from analysis.plan import FLAG_RULES
from analysis.report.tables.outcome import COUNT, pairs_table
from analysis.report.tables.table import Column, Table, Value
from analysis.results import Results
from analysis.sample import Sample


def overview(results: Results) -> Table:
    """Every outcome's contrasts in one table."""
    plan = results.design.plan
    model = model_named(plan.test)
    style = model.effect.style
    rows: list[list[Value]] = []
    for result in results.outcomes:
        score = Column("", result.outcome.show_score)
        for pair in result.planned.pairs:
            means = (score.show(result.planned.group(name).mean) for name in (pair.a, pair.b))
            names = result.outcome.label, result.role, f"{pair.a} − {pair.b}", " vs ".join(means)
            rows.append([*names, pair.effect, pair.effect_interval, pair.p_adjusted])
    columns = [Column(title) for title in ("Outcome", "Role", "Contrast", "Means")]
    columns += [Column(model.effect.name, style), Column("95% CI", style, True)]
    columns += [Column("Holm p", lambda p: formats.p_value(p, plan.alpha))]
    notes = [
        "Holm's correction holds within each outcome, not across them, so only the primary "
        "outcome is a confirmatory test."
    ]
    if model.overview_note:
        notes.append(model.overview_note)
    if any(None in row for row in rows):
        notes.append("A dash is a figure that was not computed; the outcome's section says why.")
    return Table("overview", "All outcomes", columns, rows, notes)


def flow(results: Results) -> Table:
    arms = results.flow.arms
    unused = FLAG_RULES.keys() - results.design.plan.exclusions.flag_limits()
    unused |= {reason for reason in NOT_IN_SAMPLE if not results.flow.excluded(reason)}
    counts = {
        "Assigned": [arm.assigned for arm in arms],
        "Withdrew": [arm.withdrew for arm in arms],
        "Deleted by the researcher": [arm.deleted for arm in arms],
        **{
            f"Excluded: {label.lower()}": [arm.excluded[reason] for arm in arms]
            for reason, label in REASONS.items()
            if reason not in unused
        },
        "Analysed": [arm.analysed for arm in arms],
    }
    return Table(
        "flow",
        "Participant flow",
        [
            Column("Stage"),
            *(Column(arm_label(arm.condition), COUNT) for arm in arms),
            Column("All", COUNT),
        ],
        [[stage, *values, sum(values)] for stage, values in counts.items()],
        ["Someone who meets several rules is counted under the first."],
    )


def deviations(results: Results) -> Table:
    def shown(value: object) -> str:
        return "not set" if value is None else json.dumps(value, ensure_ascii=False)

    changes = Counter((e.setting, shown(e.frozen), shown(e.now)) for e in results.deviations)
    rows: list[list[Value]] = [
        [f"{setting} ({count} times)" if count > 1 else setting, frozen, now]
        for (setting, frozen, now), count in changes.items()
    ]
    columns = [Column("Setting"), Column("As frozen"), Column("Now")]
    return Table("deviations", "Deviations from the frozen plan", columns, rows)


def as_frozen(results: Results) -> Table:
    if not (result := results.as_frozen):
        return Table("as_frozen", "", [], [])
    title, samples = f"{result.outcome.label}, by the frozen plan", {"As frozen": result.planned}
    return pairs_table("as_frozen", title, samples, result.outcome)


def wording_changes(results: Results) -> Table:
    return Table(
        "wording_changes",
        "Wording changed during the main phase",
        [Column(title) for title in ("When", "Text", "Before", "After", "Declared as")],
        [
            [c.at, c.key, c.before, c.after, "A correction" if c.correction else ""]
            for c in results.design.wording_changes
        ],
    )


def engagement(results: Results) -> Table:
    columns = [Column("Condition"), Column("Understood explanation", percent)]
    columns += [Column("Session (min)", half), Column("Teaching watched (s)", half)]
    columns += [Column("Replays", decimal), Column("Tab switches", decimal)]
    rows: list[list[Value]] = [
        [e.condition, e.explanation_check, e.minutes, e.teaching_seconds, e.replays, e.tab_switches]
        for e in results.engagement
    ]
    note = (
        "Among analysed participants: medians of times, means of counts, and a dash where nothing "
        "was recorded. Watching, replays and tab switches are over the tasks and ratings from "
        "after the arms begin to differ. The explanation check and watch time are never grounds "
        "for exclusion."
    )
    return Table("engagement", "Engagement", columns, rows, [note])


def flags(results: Results) -> Table:
    names = map(arm_label, results.design.arms)
    rows: list[list[Value]] = [
        [REASONS[flagged.flag], among, *counts.values()]
        for flagged in results.flags
        for among, counts in (("assigned", flagged.assigned), ("analysed", flagged.analysed))
    ]
    columns = [Column("Flag"), Column("Among"), *(Column(name, COUNT) for name in names)]
    note = "Counts of people, as their browsers reported. A flag excludes only if the plan says so."
    return Table("flags", "Flags", columns, rows, [note])


def audit(results: Results) -> Table:
    found = results.design.audit.rows if results.design.audit else []
    rows: list[list[Value]] = [[row.check, row.text] for row in found]
    return Table("audit", "Audit of the stimuli", [Column("Check"), Column("Figures")], rows)


def items(results: Results) -> Table:
    columns = [Column(title) for title in ("Block", "Set", "Item", "Key")]
    columns += [Column("n", COUNT), Column("All", percent)]
    arms = list(dict.fromkeys(arm for item in results.items for arm in item.by_condition))
    columns += [*(Column(arm, percent) for arm in arms), Column("Flag")]
    rows: list[list[Value]] = []
    for item in results.items:
        names = item.block, item.stimulus_set, item.item, item.answer
        rows.append([*names, item.n, item.accuracy, *map(item.by_condition.get, arms), item.flag])
    note = "The share of right answers, and a dash where nobody answered."
    return Table("items", "Item difficulty", columns, rows, [note])


def picks(results: Results) -> Table:
    columns = [Column(title) for title in ("Set", "Item", "Agent", "Key")]
    by_agent = (counts for item in results.picks for counts in item.counts.values())
    arms = list(dict.fromkeys(arm for counts in by_agent for arm in counts))
    columns += [Column(arm, COUNT) for arm in arms]
    rows: list[list[Value]] = []
    for item in results.picks:
        for agent, counts in item.counts.items():
            key = "preference" if item.best is None else "right" if agent == item.best else ""
            rows.append([item.stimulus_set, item.item, agent, key, *map(counts.get, arms)])
    return Table("agent_choices", "How often each agent was chosen", columns, rows)


def ratings(results: Results) -> Table:
    rows: list[list[Value]] = [
        [item.question.id, condition, point, count]
        for item in results.ratings
        for condition, counts in item.counts.items()
        for point, count in zip(item.points, counts, strict=True)
    ]
    columns = [Column("Item"), Column("Condition"), Column("Answer", half), Column("n", COUNT)]
    return Table("ratings", "Answers to each rating item", columns, rows)


def scores(sample: Sample) -> Table:
    """A row for each assigned participant in each of their conditions, for anyone's own tests."""
    design, reasons = sample.export.design, sample.reasons.to_dict()
    factors, place = design.factors, ["period", "stimulus_set"][0 if design.within else 1 :]
    names = list(next(iter(factors.values()), {}))
    wanted = list(dict.fromkeys([*sample.outcomes, *sample.plan.covariates]))
    known = sample.scores_of(sample.assigned, sample.periods["period"] > 0)[wanted]
    places = sample.periods.loc[known.index, place].to_numpy().tolist()
    rows: list[list[Value]] = []
    for ((person, arm), *values), met in zip(known.itertuples(), places, strict=True):
        levels = (factors[arm][name] for name in names)
        rows.append([person, arm, *met, reasons[person], *levels, *map(number, values)])
    titles = [*PERIOD, *place, "excluded", *(f"factor_{name}" for name in names), *wanted]
    return Table("scores", "Scores", [Column(title) for title in titles], rows)
