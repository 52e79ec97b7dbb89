"""Least squares on several scores of each participant, with errors from leaving out one person.

In R's terms: score ~ 0 + arm + covariates + period + stimulus_set. The jackknife assumes nothing
of how a person's scores correlate.
"""

import numpy as np
import pandas as pd

from analysis.stats.basics import Floats, NotComputableError, row_order
from analysis.stats.hypotheses import ArmEstimates
from analysis.stats.least_squares import later_levels, predictors
from analysis.stats.means import TTest

_SINGULAR = 1e-8


def repeated_least_squares(rows: pd.DataFrame, covariates: Floats) -> ArmEstimates:
    """Fit `rows`, which has `participant`, `score`, `period`, `stimulus_set`, and `arm` from 0."""
    order = row_order(rows["arm"].to_numpy(float), covariates)
    rows, arms = rows.iloc[order], int(rows["arm"].max()) + 1
    tested, spreads = predictors(rows["arm"].to_numpy(), covariates[order])
    periods = later_levels(rows["period"])
    matrix = np.column_stack([tested, periods, later_levels(rows["stimulus_set"])])
    own, scores = _by_person(rows, matrix)
    people, needed = len(own), tested.shape[1] + periods.shape[1]
    products = own.mT @ own
    without_each = products.sum(axis=0) - products
    if people <= tested.shape[1] or not _separates(without_each, needed):
        raise NotComputableError(
            "there are too few participants to tell conditions from periods and stimulus sets"
        )
    moments = own.mT @ scores
    coefficients = (_inverse(products.sum(axis=0)) @ moments.sum(axis=0))[:needed, 0]
    refitted = (_inverse(without_each) @ (moments.sum(axis=0) - moments))[:, :needed, 0]
    shifts = refitted - coefficients
    covariance, df = shifts.T @ shifts * (people - 1) / people, people - tested.shape[1]
    errors = np.sqrt(covariance.diagonal())
    slopes = [TTest(coefficients[n] / sd, errors[n] / sd, df) for n, sd in enumerate(spreads, arms)]
    later = slice(tested.shape[1], needed)
    by_period = ArmEstimates(
        np.r_[0, coefficients[later]],
        np.pad(covariance[later, later], (1, 0)),
        df,
        [],
        is_multivariate=True,
    )
    return ArmEstimates(
        coefficients[:arms],
        covariance[:arms, :arms],
        df,
        slopes,
        is_multivariate=True,
        later_periods=[TTest(coefficients[n], errors[n], df) for n in range(needed)[later]],
        periods=by_period if periods.size else None,
    )


def _by_person(rows: pd.DataFrame, matrix: Floats) -> tuple[Floats, Floats]:
    """Each person's rows of the matrix and their scores, filled up with rows of zeros."""
    people = pd.factorize(rows["participant"])[0]
    places = rows.groupby(people).cumcount().to_numpy()
    table = np.zeros((people.max() + 1, places.max() + 1, matrix.shape[1] + 1))
    table[people, places] = np.column_stack([matrix, rows["score"]])
    table = table[row_order(table.reshape(len(table), -1))]
    return table[..., :-1], table[..., -1:]


def _inverse(products: Floats) -> Floats:
    """It need not exist in full: a stimulus set may have just one participant."""
    return np.asarray(np.linalg.pinv(products, rtol=_SINGULAR**1.5, hermitian=True))


def _separates(products: Floats, needed: int) -> bool:
    """Whether the first `needed` coefficients can be told apart, in each of several fits."""
    rank = np.linalg.matrix_rank(products, _SINGULAR, hermitian=True)
    others = products[:, needed:, needed:]
    of_others = np.linalg.matrix_rank(others, _SINGULAR, hermitian=True) if others.size else 0
    return bool((rank - of_others == needed).all())
