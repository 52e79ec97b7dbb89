"""The export's format. `study_app` writes it and `analysis` reads it.

The tables are UTF-8 CSV with commas and a header row. A missing value is an empty cell, a flag
is 1 or 0, a time is ISO 8601 in UTC, and every text cell goes through `escape`.
"""

from typing import Literal, NamedTuple, get_args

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
TrialBlock = Literal["prediction", "tolerance", "choice"]
TRIAL_BLOCKS = get_args(TrialBlock)
Block = Literal[
    "comprehension",
    "explanation_check",
    "teaching",
    "choice_clip",
    "practice",
    TrialBlock,
    "attention",
    "rating",
    "demographics",
]

ESCAPE = "'"
"""A reader drops one of these from the start of a text cell."""
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", ESCAPE)


def escape(text: str) -> str:
    """Put an apostrophe before what a spreadsheet would run, and before an apostrophe."""
    return ESCAPE + text if text.startswith(_FORMULA_STARTS) else text


class Column(NamedTuple):
    name: str
    kind: Literal["text", "integer", "number", "flag", "time"]
    description: str


def _one_of(choices: object) -> str:
    return f"One of: {', '.join(get_args(choices))}."


_PARTICIPANT = Column("participant", "text", "An anonymous id, the same in every file.")

COLUMNS: dict[str, tuple[Column, ...]] = {
    PARTICIPANTS_FILE: (
        _PARTICIPANT,
        Column("phase", "text", f"The study's phase when they arrived. {_one_of(Phase)}"),
        Column("simulated", "flag", "1 for a simulated participant."),
        Column("status", "text", f"How the session ended, or stands. {_one_of(Status)}"),
        Column("condition", "text", "The assigned arm. Empty if they left before assignment."),
        Column("stimulus_set", "text", "The assigned stimulus set. Empty before assignment."),
        Column("started_at", "time", "When they arrived."),
        Column("assigned_at", "time", "When they were assigned to a condition."),
        Column("finished_at", "time", "When the session ended."),
        Column("duration_seconds", "number", "From arrival to the end. Empty if it has not ended."),
        Column("last_step", "text", "The last step that they answered."),
        Column("comprehension_attempts", "integer", "Tries at the comprehension quiz."),
        Column("attention_passed", "integer", "Attention checks answered as instructed."),
        Column("attention_failed", "integer", "Attention checks answered otherwise."),
        Column(
            "explanation_check",
            "flag",
            "1 if they understood their arm's explanation. Never a ground for exclusion.",
        ),
        Column("resumed_by_id", "flag", "1 if the session was resumed by a recruiter's id alone."),
    ),
    RESPONSES_FILE: (
        _PARTICIPANT,
        Column("block", "text", f"The part of the session. {_one_of(Block)}"),
        Column("item", "text", "The id of the trial, clip or question; see design.json."),
        Column("attempt", "integer", "1, or the try at the comprehension quiz."),
        Column("position", "integer", "The step's place in this person's session, from 1."),
        Column("answer", "text", "The chosen answer's key, or for a choice the agent's name."),
        Column("value", "number", "A Likert or number answer as given, never reversed."),
        Column("correct", "flag", "1 if right. Empty where there is no right answer."),
        Column(
            "credit",
            "number",
            "Prediction trials: the answer's Q-value, from 0 for the worst offered answer to 1 "
            "for the best.",
        ),
        Column("confidence", "integer", "Stated confidence in the answer; higher is surer."),
        Column("shown_order", "text", "Choice and tolerance: the options as shown, between |."),
        Column("response_seconds", "number", "From when answering was possible to the answer."),
        Column("watch_seconds", "number", "How long the step's clips played."),
        Column("replays", "integer", "How often a clip was played again."),
        Column("tab_switches", "integer", "How often the page was hidden during the step."),
        Column("answered_at", "time", "When the server stored the answer."),
        Column(
            "reloads",
            "integer",
            "How often the page was loaded again during the step. The other measures run on "
            "through a reload. Empty if it was not recorded.",
        ),
    ),
    RECRUITER_FILE: (
        _PARTICIPANT,
        Column("recruiter_id", "text", "The id from Prolific or SONA."),
        Column("recruiter_study", "text", "Prolific's id of the study."),
        Column("recruiter_session", "text", "Prolific's id of the submission."),
    ),
    FREE_TEXT_FILE: (
        _PARTICIPANT,
        Column("item", "text", "The question's id."),
        Column("text", "text", "What they wrote."),
    ),
}
CODEBOOK_HEADER = ("file", "column", "type", "description")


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


class AgentRecord(_Record):
    name: str
    observation: Literal["ram", "pixels", "vector"]
    mean_return: float
    episodes: int


class TrialRecord(_Record):
    id: str
    block: TrialBlock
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


class Design(_Record):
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

    def scales(self) -> dict[str, list[QuestionRecord]]:
        scales: dict[str, list[QuestionRecord]] = {}
        for question in self.questions:
            if question.kind == "likert" and question.scale:
                scales.setdefault(question.scale, []).append(question)
        return scales

    def scored_trials(self, block: str) -> list[TrialRecord]:
        return [trial for each in self.sets for trial in each.scored_trials(block)]

    def check_plan(self) -> None:
        self.plan.check(
            conditions=self.condition_names,
            scales=list(self.scales()),
            tolerance=bool(self.scored_trials("tolerance")),
            choice=bool(self.scored_trials("choice")),
            confidence=self.confidence_points is not None,
        )


def partial_credit(q_values: dict[str, float], answer: str) -> float:
    """The `credit` column."""
    worst, best = min(q_values.values()), max(q_values.values())
    return (q_values[answer] - worst) / (best - worst) if best > worst else 1.0
