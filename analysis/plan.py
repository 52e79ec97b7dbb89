"""The [analysis] section of study.toml: what will be tested, decided before the data come in."""

from collections.abc import Collection, Sequence
from itertools import combinations
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from analysis.models import ModelName
from osf.errors import UserError, suggest


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Exclusions(_Section):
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
    ids: dict[str, Annotated[str, Field(min_length=1)]] = Field(
        {}, description='Participants to exclude, each with the reason: `{ ID = "reason" }`.'
    )


class Plan(_Section):
    primary: str = Field(
        "prediction_accuracy",
        description="The one confirmatory outcome: a task's `TASK_accuracy`, `prediction_credit`, "
        "`confidence`, `response_time`, or the name of a rating scale.",
    )
    contrasts: list[tuple[str, str]] = Field(
        [],
        description='Pairs of conditions to compare, such as `[["osf", "none"]]`. Effects are the '
        "first minus the second. Default: every pair, the later condition first.",
    )
    test: ModelName = Field(
        "mann-whitney",
        description="`mann-whitney` with rank-biserial r, or `welch` for Welch's t with Hedges' g.",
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

    def check(
        self,
        conditions: Sequence[str],
        shares: Sequence[str],
        scales: Collection[str],
        confidence: bool,
    ) -> None:
        """Refuse a plan that names what the study lacks. `shares` are its outcomes from 0 to 1."""
        for name in (name for pair in self.contrasts for name in pair):
            if name not in conditions:
                raise UserError(
                    f"analysis.contrasts: there is no condition '{name}'. "
                    f"{suggest(name, conditions)}"
                )
        if taken := sorted(set(scales) & {*shares, "confidence", "response_time"}):
            raise UserError(f"The rating scale '{taken[0]}' has an outcome's name. Rename it.")
        outcomes = [*shares, *["confidence"] * confidence, "response_time", *scales]
        if self.primary not in outcomes:
            # Another task's accuracy has a similar name, and is no correction.
            advice = suggest("" if self.primary.endswith("_accuracy") else self.primary, outcomes)
            raise UserError(
                f"analysis.primary: this study does not measure '{self.primary}'. {advice}"
            )
        if (margin := self.equivalence_margin or 0) >= 1 and self.primary in shares:
            raise UserError(
                f"analysis.equivalence_margin: {self.primary} runs from 0 to 1, so {margin:g} "
                f"covers every result; write {margin / 100:g} for {margin:g} percentage points."
            )
