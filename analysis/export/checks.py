"""Refuses an export whose files contradict each other, or from which something is gone."""

from collections import Counter
from typing import get_args

import numpy as np
import pandas as pd

from analysis.export import schema
from analysis.export.csv_file import MEND, CsvFile
from analysis.export.questions import BETWEEN_OPTIONS, QUESTION_BLOCKS, QuestionRecord
from analysis.export.schema import DESIGN_FILE, PARTICIPANTS_FILE, RESPONSES_FILE, DesignRecord
from analysis.export.within import BETWEEN_PERIODS, in_turn, met_in_turn
from osf.errors import UserError


def check_whole_files(people: CsvFile, responses: CsvFile, design: DesignRecord) -> None:
    _check_participants(people, design)
    _check_withheld(design)
    for table in (people, responses):
        stated = design.row_counts.get(table.path.name, len(table.rows))
        if len(table.rows) != stated:
            raise UserError(
                f"{table.path} has {len(table.rows):,} rows, but {DESIGN_FILE} says that "
                f"{stated:,} were exported. {MEND} To leave someone out, use "
                "analysis.exclusions.ids."
            )
    responses.require_among("participant", people.rows["participant"], f"in {PARTICIPANTS_FILE}")
    responses.require_among("block", design.blocks, "a block")


def check_phase(people: CsvFile, responses: CsvFile, design: DesignRecord) -> None:
    """The checks on tables from which the other phase's rows have been removed."""
    _check_trials(responses, design)
    _check_questions(people, responses, design)
    _check_conditions(people, responses, design)
    _check_trials_are_of_their_set(people, responses, design)
    _check_none_is_missing(people, responses, design)
    _check_summaries(people, responses)


def _check_participants(table: CsvFile, design: DesignRecord) -> None:
    rows = table.rows
    table.refuse(rows["participant"].duplicated(), "participant", "has two rows")
    table.require_among("phase", get_args(schema.Phase), "a phase")
    table.require_among("status", get_args(schema.Status), "a status")
    table.refuse(rows["simulated"] != design.simulated, "simulated", f"contradicts {DESIGN_FILE}")
    table.require_filled(rows["status"] != "", "participant", "attention_failed")
    table.require_filled(rows["status"] == "completed", "duration_seconds")
    ended = rows["finished_at"] != ""
    is_open = rows["status"].isin(["in_progress", "timed_out"])
    table.refuse(is_open & ended, "status", "contradicts finished_at, as the session ended")
    # A pilot may have had other conditions and sets.
    placed = (rows["phase"] == design.phase) & (
        (rows["condition"] != "") | (rows["stimulus_set"] != "") | (rows["status"] == "completed")
    )
    periods, sets = design.within.periods if design.within else 1, {s.id for s in design.sets}
    rotations = map(in_turn, rows["stimulus_set"].unique())
    known = {
        "condition": design.arms,
        "stimulus_set": [
            BETWEEN_PERIODS.join(own) for own in rotations if len(own) == periods and {*own} <= sets
        ],
    }
    for column, names in known.items():
        table.refuse(placed & ~rows[column].isin(names), column, f"is not in {DESIGN_FILE}")
    if design.within:
        table.require_filled(placed, "periods_completed")


def _check_withheld(design: DesignRecord) -> None:
    """Refuse an export that withholds answers which a test needs."""
    plans = filter(None, (design.plan, design.frozen_plan))
    covariates = {name for plan in plans for name in plan.covariates}
    demographics = {q.id for q in design.questions if q.block == "demographics"}
    if needed := set(design.withheld) - (demographics - covariates):
        raise UserError(
            f"{DESIGN_FILE} withholds '{min(needed)}', but only demographic questions that are no "
            f"covariate can be withheld. {MEND}"
        )


def _check_trials(table: CsvFile, design: DesignRecord) -> None:
    rows = table.rows[table.rows["block"].isin([*design.trial_blocks, *QUESTION_BLOCKS])]
    once = ["participant", "block", "item", *(["condition"] if design.within else [])]
    table.refuse(rows.duplicated(once), "item", "is answered twice")
    for block in design.trial_blocks:
        trials = [trial for s in design.sets for trial in s.trials if trial.block == block]
        answers = rows[rows["block"] == block]
        keys = answers["item"].map({trial.id: trial.answer or "" for trial in trials})
        table.refuse(keys.isna(), "item", f"is not in {DESIGN_FILE}")
        scored = (keys != "") & (answers["answer"] != "")
        expected = (answers["answer"] == keys).astype(float).where(scored)
        agrees = (answers["correct"] == expected) | (answers["correct"].isna() & ~scored)
        table.refuse(~agrees, "correct", f"contradicts the answer and its key in {DESIGN_FILE}")
    table.refuse((rows["credit"] < 0) | (rows["credit"] > 1), "credit", "is not from 0 to 1")
    table.refuse((rows["correct"] == 1) & (rows["credit"] < 1), "credit", "contradicts correct")
    is_trial = table.rows["block"].isin(design.trial_blocks)
    table.require_filled(is_trial, "answer", "response_seconds")
    table.require_filled(table.rows["block"].isin(design.credited_tasks), "credit")
    if design.confidence_points:
        table.require_filled(is_trial, "confidence")
        _check_points(table, rows, "confidence", design.confidence_points)


def _check_questions(people: CsvFile, table: CsvFile, design: DesignRecord) -> None:
    rows = table.rows[table.rows["block"].isin(QUESTION_BLOCKS)]
    known = [question.id for question in design.questions]
    table.refuse(~rows["item"].isin(known), "item", f"is not in {DESIGN_FILE}")
    first = people.rows.set_index("participant")["condition"].map(lambda arm: in_turn(arm)[0])
    for question in design.answered_questions:
        own = rows[rows["item"] == question.id]
        if not question.optional:
            table.require_filled(table.rows["item"] == question.id, question.column)
        if question.conditions:
            is_in_period = (own["condition"] != "") & bool(design.within)
            shown = own["condition"].where(is_in_period, own["participant"].map(first))
            foreign = ~shown.isin(question.conditions)
            table.refuse(foreign, "item", "is not asked in their condition")
        if question.points:
            _check_points(table, own, "value", question.points)
        if question.range:
            outside = (own["value"] < question.range[0]) | (own["value"] > question.range[1])
            table.refuse(outside, "value", f"is not on its {question.noun}")
        if question.block == "keyed":
            _check_keyed(table, own[own["answer"] != ""], question)


def _check_keyed(table: CsvFile, rows: pd.DataFrame, question: QuestionRecord) -> None:
    def is_offered(answer: str) -> bool:
        return set(answer.split(BETWEEN_OPTIONS)) <= question.options.keys()

    table.refuse(~rows["answer"].map(is_offered).astype(bool), "answer", "is not an option")
    agrees = np.isclose(rows["answer"].map(question.score).astype(float), rows["value"], atol=1e-5)
    fault = f"contradicts the answer and its key in {DESIGN_FILE}"
    table.refuse(pd.Series(~agrees, rows.index), "value", fault)


def _check_points(table: CsvFile, rows: pd.DataFrame, column: str, points: tuple[int, int]) -> None:
    low, high = points
    wrong = rows[column].notna() & ~rows[column].isin(range(low, high + 1))
    table.refuse(wrong, column, f"is not a point of the scale from {low} to {high}")


def _check_trials_are_of_their_set(
    people: CsvFile, responses: CsvFile, design: DesignRecord
) -> None:
    rows = responses.rows[responses.rows["block"].isin(design.trial_blocks)]
    assigned = _of_their_period(people, rows)["stimulus_set"].fillna("")
    for stimuli in design.sets:
        foreign = (assigned == stimuli.id) & ~rows["item"].isin(
            [trial.id for trial in stimuli.trials]
        )
        responses.refuse(foreign, "item", f"is not in their stimulus_set in {PARTICIPANTS_FILE}")
    responses.refuse(assigned == "", "participant", f"has no stimulus_set in {PARTICIPANTS_FILE}")


def _of_their_period(people: CsvFile, rows: pd.DataFrame) -> pd.DataFrame:
    """Each row's `period` and `stimulus_set`. One without a condition has the first period's."""
    met = met_in_turn(people.rows.set_index("participant"))
    outside = met[(met["period"] == 1) & (met["condition"] != "")].assign(condition="")
    known = pd.concat([met, outside]).set_index("condition", append=True)
    return known.reindex(pd.MultiIndex.from_frame(rows[["participant", "condition"]])).set_axis(
        rows.index
    )


def _check_conditions(people: CsvFile, responses: CsvFile, design: DesignRecord) -> None:
    """Scores go by these cells, so a wrong one would move an answer to another arm, or lose it."""
    rows, has_none = responses.rows, responses.rows["condition"] == ""
    responses.require_among("condition", ["", *design.condition_names], f"in {DESIGN_FILE}")
    periods = _of_their_period(people, rows)["period"]
    if not design.within:
        wrong = periods.isna() | (has_none & (rows["block"] != "comprehension"))
    else:
        asked_in = rows["item"].map({q.id: q.asked_in for q in design.questions})
        blocks = asked_in.where(rows["block"].isin(QUESTION_BLOCKS), rows["block"])
        is_scored = rows["block"].isin([*design.trial_blocks, *QUESTION_BLOCKS])
        is_outside = ~blocks.isin([*design.within.repeated, *design.within.rankings])
        wrong = periods.isna() | (is_scored & (has_none != is_outside))
    responses.refuse(wrong, "condition", f"is not the one that they have in {PARTICIPANTS_FILE}")
    if design.within:
        fault = f"is not that condition's place in their order in {PARTICIPANTS_FILE}"
        responses.refuse(~has_none & (rows["period"] != periods), "period", fault)


def _check_none_is_missing(people: CsvFile, responses: CsvFile, design: DesignRecord) -> None:
    """Nothing can be skipped, so whoever completed the session has all of its rows."""
    cells = list(zip(people.rows["condition"], people.rows["stimulus_set"], strict=True))
    completed, present = people.rows["status"] == "completed", set(responses.rows["block"].unique())
    whole = {cell: _rows_of_a_session(design, *cell, present) for cell in set(cells) if all(cell)}
    for block in design.blocks:
        due = pd.Series([whole.get(cell, Counter())[block] for cell in cells], people.rows.index)
        if due.any():
            require_rows(people, responses, block, due.astype(float).where(completed, 0))


def require_rows(people: CsvFile, responses: CsvFile, block: str, due: "pd.Series[float]") -> None:
    """Refuse an export in which someone has fewer rows of a block than are `due`."""
    found = _per_participant(people, responses.rows[responses.rows["block"] == block])
    if len(short := found[found < due]):
        row = short.index[0]
        raise UserError(
            f"{responses.path} has {found[row]:g} {block} rows of "
            f"{people.rows['participant'][row]}, who by {PARTICIPANTS_FILE} gave {due[row]:g}. "
            f"Rows are missing. {MEND}"
        )


def _rows_of_a_session(
    design: DesignRecord, order: str, sets: str, present: set[str]
) -> Counter[str]:
    """How many rows of each block a whole session gives. `present` has the export's blocks."""
    rows, trials = Counter[str](), {stimuli.id: stimuli.trials for stimuli in design.sets}
    for period, (arm, stimuli) in enumerate(zip(in_turn(order), in_turn(sets), strict=True), 1):
        due = [(trial.block, trial.block, 1) for trial in trials[stimuli]]
        asked = (question for question in design.answered_questions if question.is_asked_in(arm))
        due += [(q.asked_in, q.block, 1) for q in asked if q.stores != "text"]
        # No test depends on lessons and checks, so an export may be published without them.
        for task in design.tasks:
            if not task.is_answered and task.name in present:
                due.append((task.name, task.name, task.items_by_arm.get(arm, task.items)))
        for asked_in, block, count in due:
            if period == 1 or (design.within and design.within.is_by_condition(asked_in)):
                rows[block] += count
    if "attention" in present:
        rows["attention"] = design.attention_checks
    return rows


def _check_summaries(people: CsvFile, responses: CsvFile) -> None:
    """participants.csv sums up the checks whose answers are in responses.csv."""
    for column, block, mark in (
        ("attention_failed", "attention", 0),
        ("attention_passed", "attention", 1),
        ("explanation_check", "explanation_check", 1),
    ):
        rows = responses.rows[responses.rows["block"] == block]
        if len(rows):
            counted = _per_participant(people, rows[rows["correct"] == mark])
            asked, stated = _per_participant(people, rows), people.rows[column]
            if schema.COLUMNS[PARTICIPANTS_FILE][column] == "flag":  # It says that all were right.
                counted = ((counted == asked) & (asked > 0)).astype(float)
            wrong = (stated != counted) & ((asked > 0) | stated.notna())
            people.refuse(wrong, column, f"contradicts their {block} rows in {RESPONSES_FILE}")


def _per_participant(people: CsvFile, rows: pd.DataFrame) -> "pd.Series[float]":
    counts = rows["participant"].value_counts()
    return people.rows["participant"].map(counts).astype(float).fillna(0)
