"""The [analysis] section of study.toml: what will be tested, decided before the data come in."""

from collections.abc import Sequence
from itertools import combinations
from pathlib import PureWindowsPath
from typing import Annotated, Self

from pydantic import Field, model_validator

from analysis.models import DEFAULT_MODEL, DEFAULT_WITHIN, ModelName
from osf.sections import Section

FLAG_RULES = {"automated": "automated", "pastes": "max_pastes", "reloads": "max_reloads"}
"""Each flag in participants.csv, with the key that excludes by it."""


def id_key(participant: str) -> str:
    """An id in the form in which ids are compared: without case or stray spaces."""
    return participant.strip().casefold()


class Exclusions(Section):
    unfinished: bool = Field(True, description="Exclude people who did not complete the session.")
    max_failed_attention: int = Field(
        1, ge=0, description="Exclude people who failed more attention checks than this."
    )
    min_response_seconds: float = Field(
        0.0,
        ge=0,
        description="Exclude people whose median time to answer a prediction trial is shorter.",
    )
    min_minutes: float = Field(
        0.0, ge=0, description="Exclude people who completed the session in less time."
    )
    automated: bool = Field(
        False, description="Exclude people whose browser reported that a program controls it."
    )
    max_pastes: int | None = Field(
        None, ge=0, description="Exclude people who pasted into text answers more often than this."
    )
    max_reloads: int | None = Field(
        None, ge=0, description="Exclude people who reloaded pages more often than this."
    )
    ids: dict[str, Annotated[str, Field(min_length=1)]] = Field(
        {}, description='Participants to exclude, each with the reason: `{ ID = "reason" }`.'
    )

    @property
    def listed(self) -> set[str]:
        return set(map(id_key, self.ids))

    def flag_limits(self) -> dict[str, int]:
        """The highest value allowed for each flag that has an exclusion rule."""
        limits = {"automated": 0 if self.automated else None}
        limits |= {"pastes": self.max_pastes, "reloads": self.max_reloads}
        return {flag: limit for flag, limit in limits.items() if limit is not None}


class OwnScores(Section):
    file: str = Field(
        description="A CSV, TSV or xlsx file with a `participant` column. It need not exist yet."
    )
    outcomes: list[Annotated[str, Field(pattern=r"^\w[\w .-]{0,39}$")]] = Field(
        min_length=1, max_length=20, description="Its columns of numbers, each an outcome."
    )


class Plan(Section):
    primary: str = Field(
        "prediction_accuracy",
        description="The one confirmatory outcome: a task's `TASK_accuracy`, `prediction_credit`, "
        "`confidence`, `response_time`, a rating scale's name, a keyed questionnaire's "
        "`NAME_score`, or one of `own_scores`.",
    )
    secondary: list[str] = Field(
        [],
        max_length=20,
        description="The outcomes that the report gives after it. The others are in its appendix.",
    )
    contrasts: list[tuple[str, str]] = Field(
        [],
        description='Pairs of conditions to compare, such as `[["osf", "none"]]`. Effects are the '
        "first minus the second. Default: every pair, the later condition first.",
    )
    test: ModelName = Field(
        DEFAULT_MODEL,
        description="The [statistical model](analysis.md#tests) of every outcome. With "
        f"`session.within`, the default is `{DEFAULT_WITHIN}`.",
    )
    covariates: list[str] = Field(
        [],
        max_length=5,
        description="For a model that adjusts: outcomes, or number questions such as "
        "`background.age`, that are measured before the arms begin to differ.",
    )
    alpha: float = Field(
        0.05,
        ge=0.001,
        le=0.2,
        description="The two-sided significance level, held over an outcome's contrasts by Holm's "
        "correction.",
    )
    equivalence_margin: float | None = Field(
        None,
        gt=0,
        description="Test whether the primary outcome's means differ by less than this, in its "
        "own units: 0.05 is five points of accuracy.",
    )
    own_scores: OwnScores | None = Field(
        None, description="Scores of your own, such as coded free text."
    )
    exclusions: Exclusions = Field(Exclusions(), description="The same rules for every condition.")

    @model_validator(mode="after")
    def _distinct_contrasts(self) -> Self:
        pairs = [frozenset(pair) for pair in self.contrasts]
        for (first, second), pair in zip(self.contrasts, pairs, strict=True):
            if first == second:
                raise ValueError(f"a contrast needs two conditions, but names '{first}' twice")
            if pairs.count(pair) > 1:
                raise ValueError(f"'{first}' and '{second}' are compared twice; remove one")
        return self

    def pairs(self, conditions: Sequence[str]) -> list[tuple[str, str]]:
        return self.contrasts or [(later, first) for first, later in combinations(conditions, 2)]

    def published(self) -> Self:
        """A copy that identifies nobody: without the listed ids, their reasons, and folders."""
        ids = {f"listed-{n + 1}": "withheld" for n in range(len(self.exclusions.listed))}
        own = self.own_scores
        if own:
            own = own.model_copy(update={"file": PureWindowsPath(own.file).name})
        exclusions = self.exclusions.model_copy(update={"ids": ids})
        return self.model_copy(update={"exclusions": exclusions, "own_scores": own})

    @property
    def own_outcomes(self) -> list[str]:
        return self.own_scores.outcomes if self.own_scores else []
