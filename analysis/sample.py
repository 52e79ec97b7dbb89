"""An export's scores, who counts under a plan, and the planned test on any of them."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from analysis.export.reading import Export
from analysis.models import MODELS, model_named
from analysis.models.comparisons import Comparison, Contrast, Predictors, compare, covariate_column
from analysis.outcomes.exclusions import exclusion_reasons
from analysis.outcomes.scores import joined, outcomes, score, scored_trials, with_groups
from analysis.plan import Plan, id_key
from analysis.stats.basics import Floats

Among: TypeAlias = "pd.Series[bool] | bool"
"""Which rows of `Sample.periods` count, such as the first period's. True for all."""


class Sample:
    """`assigned` and `analysed` are rows of participants.csv, before and after exclusions."""

    def __init__(self, export: Export, plan: Plan) -> None:
        export = with_groups(export)
        self.export, self.plan = export, plan
        self.outcomes = {outcome.name: outcome for outcome in outcomes(export.design)}
        self.periods, self.scores = export.periods, score(export, plan.covariates)
        self.reasons = exclusion_reasons(export, self.scores, plan.exclusions)
        # Whoever returned the study took their consent back, and is in no result.
        self.assigned = export.participants.loc[self.reasons.index[self.reasons != "returned"]]
        self.analysed = export.participants.loc[self.reasons.index[self.reasons == ""]]
        listed = {id_key(typed): typed for typed in plan.exclusions.ids}
        unknown = listed.keys() - set(export.participants.index.map(id_key))
        self.unknown_ids = sorted(listed[key] for key in unknown)

    def covariates_of(self, outcome: str) -> list[str]:
        """An outcome's covariates. A baseline has none, as it is compared to check balance."""
        own, planned = self.outcomes[outcome], self.plan.covariates
        return [] if own.is_baseline or own.is_ranking or outcome in planned else planned

    def contrasts_of(self, outcome: str) -> list[Contrast]:
        return self.export.design.outline().contrasts_in(self.outcomes[outcome], self.plan)

    def scores_of(self, people: pd.DataFrame, among: Among = True) -> pd.DataFrame:
        """These people's scores."""
        is_theirs = self.scores.index.get_level_values("participant").isin(people.index)
        return self.scores[is_theirs & among]

    def values(self, outcome: str, people: pd.DataFrame, among: Among = True) -> dict[str, Floats]:
        """An outcome's scores by condition. Someone who lacks a covariate counts as missing."""
        known = self.scores_of(people, among)
        scores = known[outcome].where(known[self.covariates_of(outcome)].notna().all(axis=1))
        return _by_condition(scores, self.outcomes[outcome].conditions)

    def compare(
        self,
        outcome: str,
        people: pd.DataFrame,
        among: Among = True,
        test: str | None = None,
    ) -> Comparison:
        """The planned test, or its counterpart where nobody has two scores to pair."""
        test = test or self.plan.test
        if not (self._is_repeated(outcome, among) or MODELS[test].compares_between):
            test = MODELS[test].counterpart
        return compare(
            self.values(outcome, people, among),
            self.contrasts_of(outcome),
            test,
            self.plan.alpha,
            self.predictors(outcome, people, among, test),
        )

    def predictors(
        self, outcome: str, people: pd.DataFrame, among: Among = True, test: str | None = None
    ) -> Predictors:
        """`test` names the model, which says whether it needs the single answers."""
        design, block = self.export.design, self.outcomes[outcome].block
        conditions = self.outcomes[outcome].conditions
        known, names = self.scores_of(people, among), self.covariates_of(outcome)
        periods, trials = {}, None
        if is_repeated := self._is_repeated(outcome, among):
            met = self.periods.loc[known.index]
            if design.within and not design.within.rotates_sets:  # A set then goes with a person.
                met = met.assign(stimulus_set="")
            rows = met.reset_index()
            periods = {name: rows[rows["condition"] == name] for name in conditions}
        if block and test and model_named(test).fits_trials(len(design.scored_trials(block))):
            columns = known[names].dropna().rename(columns=covariate_column)
            columns = columns.assign(period=met["period"]) if is_repeated else columns
            trials = joined(scored_trials(self.export, block), columns)
        return Predictors(
            design.factors,
            {name: _by_condition(known[name], conditions) for name in names},
            trials,
            periods,
            design.within.factors if design.within and self.outcomes[outcome].is_ranking else [],
        )

    def _is_repeated(self, outcome: str, among: Among) -> bool:
        """Whether the design gives a participant several of these scores."""
        if not self.export.design.within or self.outcomes[outcome].is_outside_periods:
            return False
        picked = self.periods[(self.periods["period"] > 0) & among]
        return among is True or picked.index.get_level_values("participant").has_duplicates


def _by_condition(scores: "pd.Series[float]", conditions: Sequence[str]) -> dict[str, Floats]:
    arms = scores.index.get_level_values("condition")
    return {name: np.asarray(scores[arms == name], np.float64) for name in conditions}
