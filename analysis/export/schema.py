"""The export's format. `study_app` writes it and `analysis` reads it.

The tables are UTF-8 CSV with commas and a header row. A missing value is an empty cell, a flag
is 1 or 0, a time is ISO 8601 in UTC, and every text cell goes through `escape`.
"""

import csv
from itertools import groupby
from pathlib import Path
from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

from analysis.export.audit import AuditRecord
from analysis.export.outline import AnsweredTask, Outline
from analysis.export.questions import QuestionRecord
from analysis.export.tasks import AnyTaskRecord
from analysis.export.within import WithinRecord
from analysis.models import MODELS
from analysis.plan import Plan

EXPORT_FORMAT = 3

DESIGN_FILE = "design.json"
CODEBOOK_FILE = "codebook.csv"
PARTICIPANTS_FILE = "participants.csv"
RESPONSES_FILE = "responses.csv"
OWN_SCORES_FILE = "own_scores.csv"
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
]
ReconcileFinding = Literal["not_listed", "returned", "rejected", "revoked"]
"""What the recruiter's list says against a session: it has no submission with that id; they
returned the study; the researcher rejected them; or they are approved, but their consent is marked
as revoked."""

ESCAPE = "'"
"""The mark before a text cell that a spreadsheet would run. A reader drops one."""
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
"""Each column's type, by file: `text`, `integer`, `number`, `flag` or `time`."""


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class ConditionRecord(_Record):
    name: str
    explainer: str
    selection: str
    delta: float
    """The explained agent's δ."""
    deltas: dict[str, float] = {}
    """Each agent's δ."""
    factors: dict[str, str] = {}
    delta_quantile: float | None = None
    """The quantile of each agent's own gaps that gave its δ, if δ was found so."""
    shows: str = ""
    states: str = ""
    """The selection in the words of a paper's Method, as `shows` is the explainer."""


class AgentRecord(_Record):
    name: str
    observation: Literal["ram", "pixels", "vector"]
    actor_critic: bool = False
    continuous: bool = False
    mean_return: float
    episodes: int


class TrialRecord(_Record):
    id: str
    block: str
    options: list[str]
    """The offered answers' keys; for a choice, the agents' names."""
    answer: str | None
    """The right answer. None for a preference question."""


class SetRecord(_Record):
    id: str
    teaching_items: int
    trials: list[TrialRecord]

    def scored_trials(self, block: str) -> list[TrialRecord]:
        """The block's trials that have a right answer."""
        return [trial for trial in self.trials if trial.block == block and trial.answer is not None]


class PageRecord(_Record):
    """A page without questions to score, such as the researcher's own text."""

    name: str
    conditions: list[str] = []
    """The conditions that got it. Empty if all did."""
    block: str = "page"
    deed: str = "read the page"
    """What participants did, as a paper's Method says before its name."""


class WordingChange(_Record):
    at: str
    key: str
    before: str
    after: str
    correction: bool = False
    """Whether the researcher declared this change of an answer's wording to mean the same."""


class DesignRecord(_Record):
    """design.json: all that the analysis knows of the study."""

    format: int = EXPORT_FORMAT
    title: str
    phase: Phase
    """The phase to analyse. Participants of the other phase are left out."""
    simulated: bool
    versions: dict[str, str]
    """The versions of osf-study and of what generated the bundle."""

    env: str
    agent: str
    """The explained agent: one of `agents`."""
    agents: list[AgentRecord]
    bundle_hash: str
    conditions: list[ConditionRecord]
    tasks: list[AnyTaskRecord] = []
    pages: list[PageRecord] = []
    order: list[str | list[list[str]]] = []
    """The blocks' names. A list holds groups of blocks that are shuffled for each participant."""
    within: WithinRecord | None = None
    """None if each participant gets one condition."""
    before_arms: list[str] = []
    """The blocks that every participant finishes before the arms begin to differ."""
    first_difference: str = ""
    sets: list[SetRecord]
    baselines: dict[str, dict[str, float]]
    """The accuracy that each guessing strategy would score, by block."""
    arm_baselines: dict[str, dict[str, dict[str, float]]] = {}
    """The same by block and condition, where arms cannot see the same things."""
    clip_seconds: float
    """The length of an explanation clip."""
    playback_speed: float | None = None
    turn_based: bool = False
    masked: bool | None = None
    """Whether clips hid a part of the screen, such as the score."""
    audit: AuditRecord | None = None
    """What the audit found, or None if the export does not hold it."""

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
    """How many people withdrew after assignment, by condition."""
    deletions: dict[str, int] = {}
    """How many people the researcher deleted after assignment, by condition."""
    erased_before_assignment: dict[str, int] = {}
    """How many are `withdrawn`, and how many `deleted`."""
    row_counts: dict[str, int] = {}
    """Each file's number of rows below the header."""
    unclaimed: dict[str, ReconcileFinding] = {}
    """What `reconcile` found against each participant's session."""
    withheld: list[str] = []
    """The demographic questions whose answers a published export leaves out."""
    pools_baselines: bool = Field(False, exclude=True)
    """Whether scores take in answers from before the arms differ. `earlier.py` sets it."""

    @property
    def condition_names(self) -> list[str]:
        return [condition.name for condition in self.conditions]

    @property
    def arms(self) -> list[str]:
        """What participants are assigned to: the conditions, or their orders."""
        return self.within.orders if self.within else self.condition_names

    @property
    def lesson_blocks(self) -> list[str]:
        return [task.name for task in self.tasks if not task.is_answered]

    @property
    def trial_blocks(self) -> list[str]:
        return [task.name for task in self.tasks if task.is_answered]

    @property
    def factors(self) -> dict[str, dict[str, str]]:
        """Each condition's level of each factor. Empty if the design is not factorial."""
        return {arm.name: arm.factors for arm in self.conditions if arm.factors}

    @property
    def tests_factors(self) -> bool:
        """Whether the confirmatory tests are main effects and interactions, and not contrasts."""
        is_crossed = len(self.conditions[0].factors) > 1
        return is_crossed and MODELS[self.plan.test].adjusts and not self.plan.contrasts

    @property
    def timed_task(self) -> str | None:
        return self.outline().timed_task

    @property
    def picks_states(self) -> bool:
        """Whether the arms' selections chose any state."""
        return any(task.shows_selected_states for task in self.tasks)

    @property
    def credited_tasks(self) -> list[str]:
        return [task.name for task in self.tasks if task.partial_credit]

    @property
    def answered_questions(self) -> list[QuestionRecord]:
        """The questions whose answers are in this export."""
        return [question for question in self.questions if question.id not in self.withheld]

    @property
    def blocks(self) -> list[str]:
        with_clips = [t.name for t in self.tasks if t.compares_agents or t.has_feedback]
        return [
            *("comprehension", "explanation_check"),
            *dict.fromkeys(page.block for page in self.pages),
            *self.lesson_blocks,
            *(f"{name}_clip" for name in with_clips),
            *("practice", *self.trial_blocks, "attention", "rating"),
            *["keyed"] * bool(self.keyed_scores()),
            "demographics",
        ]

    def codebook(self) -> list[dict[str, str]]:
        shuffled = sorted(task.name for task in self.tasks if task.shuffled)
        takes_several = any(question.stores == "options" for question in self.questions)
        nouns = sorted({question.noun for question in self.questions if question.range})
        values = "".join(f" So is a {noun}'s." for noun in nouns)
        values += " For a ranking, the rank: 1 is first." * bool(
            self.within and self.within.rankings
        )
        values += " For a keyed question, its answer's points." * bool(self.keyed_scores())
        blanks = {
            "several": " Several chosen keys stand between |." if takes_several else "",
            "values": values,
            "in_turn": " It lists each period's, in order and between |." if self.within else "",
            "explanations": "every explanation" if self.within else "their arm's explanation",
            "phases": ", ".join(get_args(Phase)),
            "statuses": ", ".join(get_args(Status)),
            "blocks": ", ".join(self.blocks),
            "credited": " and ".join(self.credited_tasks).capitalize() or "Prediction",
            "shuffled": " and ".join(shuffled).capitalize() or "If shuffled",
        }
        return [r | {"description": r["description"].format(**blanks)} for r in _read_codebook()]

    def scales(self) -> dict[str, list[QuestionRecord]]:
        return self.outline().scored_questions("rating")

    def keyed_scores(self) -> dict[str, list[QuestionRecord]]:
        return self.outline().scored_questions("keyed")

    def scored_trials(self, block: str) -> list[TrialRecord]:
        return [trial for stimuli in self.sets for trial in stimuli.scored_trials(block)]

    def outline(self) -> Outline:
        tasks = [
            AnsweredTask(
                task.name,
                task.label,
                has_trials=not task.compares_agents,
                is_scored=bool(self.scored_trials(task.name)),
                gives_credit=task.partial_credit,
                signal=task.signal,
            )
            for task in self.tasks
            if task.is_answered
        ]
        return Outline(
            self.condition_names,
            tasks,
            self.confidence_points,
            self.questions,
            self.before_arms,
            self.first_difference,
            self.pools_baselines,
            self.within,
        )


def partial_credit(q_values: dict[str, float], answer: str) -> float:
    """An answer's Q-value, scaled from 0 for the worst answer to 1 for the best."""
    worst, best = min(q_values.values()), max(q_values.values())
    return (q_values[answer] - worst) / (best - worst) if best > worst else 1.0
