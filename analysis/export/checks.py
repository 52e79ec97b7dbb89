"""Refuses an export whose files contradict each other, or from which something is gone."""

from functools import cache, partial
from typing import get_args

import pandas as pd

from analysis.export import format1, schema
from analysis.export.csv_file import MEND, CsvFile
from analysis.export.schema import DESIGN_FILE, PARTICIPANTS_FILE, RESPONSES_FILE, DesignRecord
from osf.errors import UserError


def check_whole_files(people: CsvFile, responses: CsvFile, design: DesignRecord) -> None:
    _check_participants(people, design)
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
    """For tables that hold only the design's phase."""
    _check_trials(responses, design)
    _check_questions(responses, design)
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
    known = {"condition": design.condition_names, "stimulus_set": [each.id for each in design.sets]}
    for column, names in known.items():
        table.refuse(placed & ~rows[column].isin(names), column, f"is not in {DESIGN_FILE}")


def _check_trials(table: CsvFile, design: DesignRecord) -> None:
    rows = table.rows[table.rows["block"].isin([*design.trial_blocks, "rating"])]
    table.refuse(rows.duplicated(["participant", "block", "item"]), "item", "is answered twice")
    for block in design.trial_blocks:
        trials = [trial for each in design.sets for trial in each.trials if trial.block == block]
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


def _check_questions(table: CsvFile, design: DesignRecord) -> None:
    rows = table.rows[table.rows["block"].isin(["rating", "demographics"])]
    known = [question.id for question in design.questions]
    table.refuse(~rows["item"].isin(known), "item", f"is not in {DESIGN_FILE}")
    for question in design.questions:
        if not question.optional:
            column = "answer" if question.kind == "choice" else "value"
            table.require_filled(table.rows["item"] == question.id, column)
        if question.points:
            _check_points(table, rows[rows["item"] == question.id], "value", question.points)


def _check_points(table: CsvFile, rows: pd.DataFrame, column: str, points: tuple[int, int]) -> None:
    low, high = points
    wrong = rows[column].notna() & ~rows[column].isin(range(low, high + 1))
    table.refuse(wrong, column, f"is not a point of the scale from {low} to {high}")


def _check_trials_are_of_their_set(
    people: CsvFile, responses: CsvFile, design: DesignRecord
) -> None:
    rows = responses.rows[responses.rows["block"].isin(design.trial_blocks)]
    assigned = rows["participant"].map(people.rows.set_index("participant")["stimulus_set"])
    for each in design.sets:
        foreign = (assigned == each.id) & ~rows["item"].isin([trial.id for trial in each.trials])
        responses.refuse(foreign, "item", f"is not in their stimulus_set in {PARTICIPANTS_FILE}")
    responses.refuse(assigned == "", "participant", f"has no stimulus_set in {PARTICIPANTS_FILE}")


def _check_none_is_missing(people: CsvFile, responses: CsvFile, design: DesignRecord) -> None:
    """Nothing can be skipped, so how far someone got says how many rows they have."""
    for block, in_set in _rows_of_a_session(responses, design).items():
        whole = people.rows["stimulus_set"].map(in_set).astype(float).fillna(0)
        due = whole.where(people.rows["status"] == "completed", 0)
        if design.format == 1:
            answered = partial(format1.trials_answered, design=design, block=block)
            due = due.combine(people.rows["last_step"].map(cache(answered)).astype(float), max)
        found = _per_participant(people, responses.rows[responses.rows["block"] == block])
        if len(short := found[found < due]):
            row = short.index[0]
            raise UserError(
                f"{responses.path} has {found[row]:g} {block} rows of "
                f"{people.rows['participant'][row]}, who by {PARTICIPANTS_FILE} gave {due[row]:g}. "
                f"Rows are missing. {MEND}"
            )


def _rows_of_a_session(responses: CsvFile, design: DesignRecord) -> dict[str, dict[str, int]]:
    """By block and stimulus set."""
    counts: dict[str, dict[str, int]] = {}
    # No test depends on these, so an export may be published without them.
    dispensable = {task.name: task.items for task in design.tasks if task.layout == "lessons"}
    dispensable["attention"] = design.attention_checks
    for each in design.sets:
        blocks: list[str] = [trial.block for trial in each.trials]
        blocks += [question.block for question in design.questions if question.kind != "text"]
        for block, count in dispensable.items():
            if (responses.rows["block"] == block).any():
                blocks += [block] * count
        for block in dict.fromkeys(blocks):
            counts.setdefault(block, {})[each.id] = blocks.count(block)
    return counts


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
            asked = _per_participant(people, rows) > 0
            stated = people.rows[column]
            wrong = (stated != counted) & (asked | stated.notna())
            people.refuse(wrong, column, f"contradicts their {block} rows in {RESPONSES_FILE}")


def _per_participant(people: CsvFile, rows: pd.DataFrame) -> "pd.Series[float]":
    counts = rows["participant"].value_counts()
    return people.rows["participant"].map(counts).astype(float).fillna(0)
