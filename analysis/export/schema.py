"""The export's format. `study_app` writes it and `analysis` reads it.

The tables are UTF-8 CSV with commas and a header row. A missing value is an empty cell, a flag
is 1 or 0, a time is ISO 8601 in UTC, and every text cell goes through `escape`.
"""

import csv
from itertools import groupby
from pathlib import Path
from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict

from analysis.plan import Plan

EXPORT_FORMAT = 2

DESIGN_FILE = "design.json"
CODEBOOK_FILE = "codebook.csv"
PARTICIPANTS_FILE = "participants.csv"
RESPONSES_FILE = "responses.csv"
# Not for publishing, and never read by the analysis.
RECRUITER_FILE = "private/recruiter_ids.csv"
FREE_TEXT_FILE = "private/free_text.csv"

Phase = Literal["pilot", "main"]
Status = Literal[
    "completed",
    "in_progress",
    "timed_out",
    "declined",
    "failed_comprehension",
    "incompatible_device",
    "study_full",
]

ESCAPE = "'"
"""A reader drops one of these from the start of a text cell."""
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", ESCAPE)


def escape(text: str) -> str:
    """Put an apostrophe before what a spreadsheet would run, and before an apostrophe."""
    return ESCAPE + text if text.startswith(_FORMULA_STARTS) else text


def _read_codebook() -> list[dict[str, str]]:
    """Each column's file, name, type and description. `DesignRecord.codebook` fills its blanks."""
    with Path(__file__).with_name(CODEBOOK_FILE).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


COLUMNS = {
    file: {row["column"]: row["type"] for row in rows}
    for file, rows in groupby(_read_codebook(), lambda row: row["file"])
}
"""By file and column: `text`, `integer`, `number`, `flag` or `time`."""


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class ConditionRecord(_Record):
    name: str
    explainer: str
    selection: str
    delta: float
    """The explained agent's."""
    delta_quantile: float | None = None
    """Set if each agent's δ was this quantile of its own gaps."""
    shows: str = ""
    states: str = ""
    """With `shows`, the explainer's and the selection's words for a paper's method."""


class TaskRecord(_Record):
    name: str
    """The `block` of its responses."""
    label: str
    noun: str
    layout: Literal["lessons", "trials", "comparisons"]
    items: int
    """For each participant."""
    partial_credit: bool = False
    shuffled: bool = False
    """Whether each participant saw its options in an order of their own."""


class AgentRecord(_Record):
    name: str
    observation: Literal["ram", "pixels", "vector"]
    actor_critic: bool = False
    mean_return: float
    episodes: int


class TrialRecord(_Record):
    id: str
    block: str
    options: list[str]
    """The offered answers' keys; for a choice, the agents' names."""
    answer: str | None
    """None for a preference question."""


class SetRecord(_Record):
    id: str
    teaching_items: int
    trials: list[TrialRecord]

    def scored_trials(self, block: str) -> list[TrialRecord]:
        """The block's trials that have a right answer."""
        return [trial for trial in self.trials if trial.block == block and trial.answer is not None]


class QuestionRecord(_Record):
    id: str
    """Unique in the study: the `item` of its responses."""
    block: Literal["rating", "demographics"]
    kind: Literal["likert", "choice", "number", "text"]
    text: str
    scale: str | None = None
    """The rating scale, and so the outcome, that a Likert item counts towards."""
    reversed: bool = False
    optional: bool = True
    """Whether it could be left empty. Format 1 did not say."""
    points: tuple[int, int] | None = None
    """A Likert item's lowest and highest value."""
    labels: list[str] = []
    """A Likert item's labels from low to high (each point, or both ends), or a choice's options."""


class WordingChange(_Record):
    at: str
    key: str
    before: str
    after: str


class DesignRecord(_Record):
    """design.json: all that the analysis knows of the study."""

    format: int = EXPORT_FORMAT
    title: str
    phase: Phase
    """The phase to analyse. Participants of the other phase are left out."""
    simulated: bool
    versions: dict[str, str]
    """Of osf-study and what generated the bundle."""

    env: str
    agent: str
    """The explained agent: one of `agents`."""
    agents: list[AgentRecord]
    bundle_hash: str
    conditions: list[ConditionRecord]
    tasks: list[TaskRecord] = []
    """In the session's order. Format 1 lists none."""
    sets: list[SetRecord]
    baselines: dict[str, dict[str, float]]
    """By trial block, then by guessing strategy: the accuracy that it would score."""
    clip_seconds: float
    """The length of an explanation clip."""

    recruiter: Literal["prolific", "sona", "link"]
    assignment: Literal["least-filled", "blocks"]
    attention_checks: int
    confidence_points: tuple[int, int] | None
    """The confidence rating's lowest and highest value, if it is asked."""
    questions: list[QuestionRecord]

    plan: Plan
    frozen_plan: Plan | None = None
    """The plan when the main phase began."""
    frozen_at: str | None = None
    wording_changes: list[WordingChange] = []
    withdrawals: dict[str, int] = {}
    """By condition: people who withdrew after assignment. Format 1 counts deletions here too."""
    deletions: dict[str, int] = {}
    """By condition: people whom the researcher deleted after assignment."""
    erased_before_assignment: dict[str, int] = {}
    """How many are `withdrawn`, and how many `deleted`."""
    row_counts: dict[str, int] = {}
    """By file: its rows below the header. Format 1 has none."""

    @property
    def condition_names(self) -> list[str]:
        return [condition.name for condition in self.conditions]

    def task_names(self, *layouts: str) -> list[str]:
        return [task.name for task in self.tasks if task.layout in layouts]

    @property
    def trial_blocks(self) -> list[str]:
        return self.task_names("trials", "comparisons")

    @property
    def timed_task(self) -> str:
        """The task whose trials give the response time."""
        return self.task_names("trials")[0]

    @property
    def credited_tasks(self) -> list[str]:
        return [task.name for task in self.tasks if task.partial_credit]

    @property
    def blocks(self) -> list[str]:
        watched = self.task_names("lessons") + [f"{n}_clip" for n in self.task_names("comparisons")]
        first, last = (
            ["comprehension", "explanation_check"],
            ["attention", "rating", "demographics"],
        )
        return [*first, *watched, "practice", *self.trial_blocks, *last]

    def codebook(self) -> list[dict[str, str]]:
        shuffled = sorted(task.name for task in self.tasks if task.shuffled)
        blanks = {
            "phases": ", ".join(get_args(Phase)),
            "statuses": ", ".join(get_args(Status)),
            "blocks": ", ".join(self.blocks),
            "credited": " and ".join(self.credited_tasks).capitalize(),
            "shuffled": " and ".join(shuffled).capitalize() or "If shuffled",
        }
        return [r | {"description": r["description"].format(**blanks)} for r in _read_codebook()]

    def scales(self) -> dict[str, list[QuestionRecord]]:
        scales: dict[str, list[QuestionRecord]] = {}
        for question in self.questions:
            if question.kind == "likert" and question.scale:
                scales.setdefault(question.scale, []).append(question)
        return scales

    def scored_trials(self, block: str) -> list[TrialRecord]:
        return [trial for each in self.sets for trial in each.scored_trials(block)]

    def check_plan(self) -> None:
        shares = [f"{block}_accuracy" for block in self.trial_blocks if self.scored_trials(block)]
        shares += [f"{block}_credit" for block in self.credited_tasks]
        self.plan.check(self.condition_names, shares, self.scales(), bool(self.confidence_points))


def partial_credit(q_values: dict[str, float], answer: str) -> float:
    """The `credit` column."""
    worst, best = min(q_values.values()), max(q_values.values())
    return (q_values[answer] - worst) / (best - worst) if best > worst else 1.0
