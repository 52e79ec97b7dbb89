"""Least squares with a mean for each arm and a slope for each covariate, with HC3 errors."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.stats.basics import Floats, NotComputableError, row_order
from analysis.stats.hypotheses import ArmEstimates
from analysis.stats.means import TTest


def predictors(arms: Sequence[int] | np.ndarray, covariates: Floats) -> tuple[Floats, Floats]:
    """The design matrix, with standardised covariates after the arms, and the covariates' SDs."""
    spreads = covariates.std(axis=0)
    standard = (covariates - covariates.mean(axis=0)) / np.where(spreads > 0, spreads, 1)
    matrix = np.column_stack([np.eye(max(arms) + 1)[np.asarray(arms)], standard])
    if len(matrix) <= matrix.shape[1]:
        raise NotComputableError("there are too few participants for so many covariates")
    if (
        np.linalg.matrix_rank(matrix, 1e-8) < matrix.shape[1]
        or not np.ptp(covariates, axis=0).all()
    ):
        raise NotComputableError(
            "a covariate is the same for everyone in each condition, or repeats another"
        )
    return matrix, spreads


def later_levels(levels: "pd.Series[str] | pd.Series[int]") -> Floats:
    """A column of 1 and 0 for each level of a factor but the first."""
    return pd.get_dummies(levels, drop_first=True).to_numpy(float)


def least_squares(scores: Floats, arms: np.ndarray, covariates: Floats) -> ArmEstimates:
    """Fit the scores. `arms` numbers each participant's arm from 0; `covariates` has their rows."""
    order = row_order(arms, covariates, scores)
    scores = scores[order]
    matrix, spreads = predictors(arms[order], covariates[order])
    influence = np.linalg.pinv(matrix)
    coefficients = influence @ scores
    leverage = np.einsum("ij,ji->i", matrix, influence)
    if leverage.max() > 1 - 1e-9:
        raise NotComputableError("a covariate's slope would rest on one participant")
    scaled = influence * (scores - matrix @ coefficients) / (1 - leverage)
    covariance, df = scaled @ scaled.T, len(scores) - len(coefficients)
    count = len(coefficients) - len(spreads)
    slopes = [
        TTest(coefficients[place] / spread, math.sqrt(covariance[place, place]) / spread, df)
        for place, spread in enumerate(spreads, count)
    ]
    return ArmEstimates(coefficients[:count], covariance[:count, :count], df, slopes)
