"""Descriptions of the analysed sample, with no tests: items, ratings, engagement, demographics."""

from dataclasses import dataclass, field, replace

import pandas as pd

from analysis.export.questions import BETWEEN_OPTIONS, QUESTION_BLOCKS, QuestionRecord
from analysis.export.reading import Export
from analysis.outcomes.exclusions import tally
from analysis.outcomes.scores import PERIOD, answers_to, joined, scored_trials
from analysis.plan import FLAG_RULES
from analysis.stats.counts import is_clearly_below

CEILING = 0.9
LEAST_ANSWERS_TO_FLAG = 10
LEAST_ANSWERS_BY_ARM = 3
"""The mean and SD of fewer would give away each person's age."""


@dataclass(frozen=True)
class ItemDifficulty:
    block: str
    stimulus_set: str
    item: str
    answer: str | None
    n: int
    accuracy: float | None
    by_condition: dict[str, float | None]
    flag: str | None


@dataclass(frozen=True)
class LikertCounts:
    question: QuestionRecord
    points: list[int]
    counts: dict[str, list[int]]
    """How many chose each point, by condition. Reversed items are not turned round."""


@dataclass(frozen=True)
class Engagement:
    condition: str
    explanation_check: float | None
    """The share who passed."""
    minutes: float | None
    teaching_seconds: float | None
    """A median over participants, as is `minutes`. The two below are means."""
    replays: float | None
    tab_switches: float | None


@dataclass(frozen=True)
class FlagCounts:
    flag: str
    assigned: dict[str, int]
    analysed: dict[str, int]
    """How many people have the flag, by condition, as in `assigned`."""


@dataclass(frozen=True)
class Answers:
    """The answers to a question outside the rating scales: counts of options, or a mean."""

    question: QuestionRecord
    n: int
    counts: dict[str, int]
    mean: float | None
    sd: float | None
    by_condition: "dict[str, Answers]" = field(default_factory=dict)


@dataclass(frozen=True)
class Picks:
    """How often each agent was chosen in one agent-choice item."""

    stimulus_set: str
    item: str
    best: str | None
    counts: dict[str, dict[str, int]]
    """How often each agent was picked, by agent and then by condition."""


def number(value: float) -> float | None:
    return None if pd.isna(value) else float(value)


def difficulty_flag(right: int, answers: int, options: int) -> str | None:
    """The flag of an item that is too easy, or whose answers are clearly worse than guesses.

    Half the items that everyone guesses fall a little below chance, which says nothing.
    """
    if answers < LEAST_ANSWERS_TO_FLAG:
        return None
    if right / answers >= CEILING:
        return "ceiling"
    return "below chance" if is_clearly_below(right, answers, 1 / options) else None


def item_difficulty(export: Export) -> list[ItemDifficulty]:
    design, found = export.design, []
    for block in design.trial_blocks:
        trials, answering = scored_trials(export, block), design.outline().answering(block)
        overall = trials.groupby("item")["correct"]
        counts, accuracies = overall.size().to_dict(), overall.mean().to_dict()
        rights = overall.sum().to_dict()
        cells = trials.groupby(["item", "condition"])["correct"].mean().to_dict()
        for stimulus_set in design.sets:
            for trial in stimulus_set.scored_trials(block):
                n, accuracy = counts.get(trial.id, 0), accuracies.get(trial.id)
                by_condition = {name: cells.get((trial.id, name)) for name in answering}
                flag = difficulty_flag(int(rights.get(trial.id, 0)), n, len(trial.options))
                names = block, stimulus_set.id, trial.id, trial.answer
                found.append(ItemDifficulty(*names, n, accuracy, by_condition, flag))
    return found


def likert_counts(export: Export) -> list[LikertCounts]:
    found = []
    for question in export.design.questions:
        if question.block == "rating" and question.points:
            rows = answers_to(export, question)
            cells = rows.groupby(["condition", "value"]).size().to_dict()
            points = list(range(question.points[0], question.points[1] + 1))
            counts = {
                name: [cells.get((name, point), 0) for point in points]
                for name in export.design.outline().asked(question)
            }
            found.append(LikertCounts(question, points, counts))
    return found


def engagement(export: Export) -> list[Engagement]:
    rows = _steps_of_the_arms(export)
    totals = rows.groupby(PERIOD)[["replays", "tab_switches"]].sum(min_count=1)
    lessons = rows[rows["block"].isin(export.design.lesson_blocks)]
    teaching = lessons.groupby(PERIOD)["watch_seconds"]
    totals = totals.assign(teaching=teaching.sum(min_count=1)).reindex(export.periods.index)
    of_session = export.participants[["explanation_check", "duration_seconds"]]
    people = totals.reset_index("condition").join(of_session)
    if export.design.within:  # participants.csv sums up the checks of all periods.
        checks = export.responses[export.responses["block"] == "explanation_check"]
        passed = checks.set_index(PERIOD)["correct"].reindex(totals.index)
        people["explanation_check"] = passed.to_numpy()
    found = []
    for name in export.design.condition_names:
        arm = people[people["condition"] == name]
        found.append(
            Engagement(
                name,
                explanation_check=number(arm["explanation_check"].mean()),
                minutes=number(arm["duration_seconds"].dropna().median() / 60),
                teaching_seconds=number(arm["teaching"].dropna().median()),
                replays=number(arm["replays"].mean()),
                tab_switches=number(arm["tab_switches"].mean()),
            )
        )
    return found


def _steps_of_the_arms(export: Export) -> pd.DataFrame:
    """The responses to tasks and ratings from after the arms differ.

    Every question of a page repeats the page's tab switches, so only the first keeps them.
    """
    design, rows = export.design, export.responses
    tasks = design.outline().scored_blocks([task.name for task in design.tasks])
    asked = [question for question in design.questions if question.block != "demographics"]
    later = [question.id for question in asked if question.asked_in not in design.before_arms]
    is_task = rows["block"].isin([*tasks, *(f"{name}_clip" for name in tasks)])
    rows = rows[is_task | (rows["block"].isin(QUESTION_BLOCKS) & rows["item"].isin(later))]
    steps = rows.reindex(columns=["participant", "position"])
    is_repeat = steps.duplicated() & steps["position"].notna()
    return rows.assign(tab_switches=rows["tab_switches"].mask(is_repeat))


def flag_counts(export: Export, analysed: Export) -> list[FlagCounts]:
    """How many people have each flag that was recorded."""

    def by_condition(people: pd.DataFrame, flag: str) -> dict[str, int]:
        flagged = people.loc[people[flag] > 0, "condition"]
        return {name: int((flagged == name).sum()) for name in export.design.arms}

    everyone = export.participants
    return [
        FlagCounts(flag, by_condition(everyone, flag), by_condition(analysed.participants, flag))
        for flag in FLAG_RULES
        if flag in everyone and everyone[flag].notna().any()
    ]


def other_answers(export: Export) -> list[Answers]:
    """Within subjects, the answers from outside the periods go by each person's order."""
    found, outline = [], export.design.outline()
    for question in export.design.answered_questions:
        if question.is_plain_number or question.column == "answer":
            rows = answers_to(export, question)
            arms, shown = outline.asked(question), rows["condition"]
            if outline.within and outline.is_outside_periods(question.asked_in):
                arms = [
                    arm for arm in outline.within.orders if outline.within.group_of(arm) in arms
                ]
                shown = rows["participant"].map(export.participants["condition"])
            by_arm = {arm: _answers(question, rows[shown == arm]) for arm in arms}
            if any(0 < answers.n < LEAST_ANSWERS_BY_ARM for answers in by_arm.values()):
                by_arm = {}
            found.append(replace(_answers(question, rows), by_condition=by_arm))
    return found


def _answers(question: QuestionRecord, rows: pd.DataFrame) -> Answers:
    if question.column == "answer":
        given = rows.loc[rows["answer"] != "", "answer"]
        chosen = [key for answer in given for key in answer.split(BETWEEN_OPTIONS)]
        return Answers(question, len(given), tally(pd.Series(chosen, dtype=str)), None, None)
    values = rows["value"].dropna().sort_values()  # The order of rows would change the last digit.
    return Answers(question, len(values), {}, number(values.mean()), number(values.std()))


def agent_picks(export: Export) -> list[Picks]:
    blocks = [task.name for task in export.design.tasks if task.compares_agents]
    rows = export.responses[export.responses["block"].isin(blocks)]
    rows = joined(rows, export.periods[["stimulus_set"]])
    cells = rows.groupby(["stimulus_set", "item", "answer", "condition"]).size().to_dict()
    answering = export.design.outline().answering
    return [
        Picks(
            stimuli.id,
            trial.id,
            trial.answer,
            {
                agent: {
                    name: cells.get((stimuli.id, trial.id, agent, name), 0)
                    for name in answering(trial.block)
                }
                for agent in trial.options
            },
        )
        for stimuli in export.design.sets
        for trial in stimuli.trials
        if trial.block in blocks
    ]
