"""A logistic mixed model with crossed participants and items, fitted by gpboost.

In lme4's terms: correct ~ arm + covariates + (1 | participant) + (1 | item) + (1 | item:arm).
The last term lets the arms' differences vary between items. Within subjects it also has the
period, and (1 | participant:arm), by which each participant has a slope of their own.
"""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from analysis.stats.basics import Floats, NotComputableError, NotConvergedError, row_order
from analysis.stats.hypotheses import ArmEstimates
from analysis.stats.least_squares import later_levels, predictors
from analysis.stats.means import TTest
from analysis.stats.trials import LEAST_ITEMS, LEAST_PEOPLE
from osf.errors import UserError

OPTIMISER = {"delta_rel_conv": 1e-9, "maxit": 1000, "max_num_restarts_lbfgs": 5}
LARGEST_ERROR = 10
"""A standard error above this, in log odds, means that the estimate is running away."""
NOT_CONVERGED = "the mixed model did not converge"


def load_gpboost() -> Any:
    try:
        import gpboost
    except ImportError as error:
        raise UserError(
            'The test "mixed" needs gpboost. Install osf-study with its extra, as in '
            '`pip install ".[mixed]"`.'
        ) from error
    except OSError as error:
        raise UserError(
            'The test "mixed" needs gpboost, which is installed but cannot be loaded. It needs '
            "OpenMP: on macOS run `brew install libomp`, and on Windows install Microsoft's Visual "
            f"C++ Redistributable. The system said: {error}"
        ) from error
    return gpboost


def logistic_mixed(trials: pd.DataFrame, covariates: Floats) -> ArmEstimates:
    """Fit log odds to `trials`, which has `participant`, `item`, `correct`, and `arm` from 0.

    Within subjects it also has `period`.
    """
    people, items = _numbered(trials, covariates)
    order = np.lexsort([items, people])
    trials, covariates = trials.iloc[order], covariates[order]
    people, items = people[order], items[order]
    arms, correct = trials["arm"].to_numpy(int), trials["correct"].to_numpy(float)
    count = int(arms.max()) + 1
    _require_enough(trials, items.max() + 1)
    matrix, spreads = predictors(arms, covariates)
    groups, first_period = np.column_stack([people, items, items * count + arms]), matrix.shape[1]
    if "period" in trials:
        matrix = np.column_stack([matrix, later_levels(trials["period"])])
        groups = np.column_stack([groups, people * count + arms])
        if np.linalg.matrix_rank(matrix) < matrix.shape[1] or people.max() < matrix.shape[1]:
            raise NotComputableError(
                "there are too few participants to tell conditions from periods"
            )
    # gpboost gives errors and no covariances, so each arm in turn is the reference.
    squared_errors, fits = np.zeros((count, count)), []
    for reference in range(count - 1):
        with_intercept = matrix.copy()
        with_intercept[:, reference] = 1
        fits.append(fit := _fit(correct, with_intercept, groups))
        squared_errors[reference, reference + 1 :] = fit[1][reference + 1 : count] ** 2
    squared_errors += squared_errors.T
    estimates, errors, variances = fits[0]
    df = people.max() + 1 - matrix.shape[1]
    # Maximum likelihood divides by n and not by n - p, which gives too many false positives.
    unbiasing = (people.max() + 1) / df
    squared_errors, errors = squared_errors * unbiasing, errors * np.sqrt(unbiasing)
    to_first = squared_errors[0]
    return ArmEstimates(
        np.r_[0, estimates[1:count]],
        (to_first[:, None] + to_first - squared_errors) / 2,
        float(df),
        [TTest(estimates[n] / sd, errors[n] / sd, df) for n, sd in enumerate(spreads, count)],
        item_variance=variances[2] / (items.max() + 1),
        item_df=float(items.max()),
        later_periods=[TTest(*each, df) for each in zip(estimates, errors, strict=True)][
            first_period:
        ],
    )


def _numbered(trials: pd.DataFrame, covariates: Floats) -> tuple[np.ndarray, np.ndarray]:
    """Each trial's participant and item as a number. Participants are ordered by their data."""
    people, items = (pd.factorize(trials[name], sort=True)[0] for name in ("participant", "item"))
    answers = np.full((people.max() + 1, items.max() + 1), -1.0)
    shown_in = trials["arm"] + (trials["arm"].max() + 1) * trials.get("period", 0)
    answers[people, items] = trials["correct"] + 2 * shown_in
    traits = np.full((len(answers), 1 + covariates.shape[1]), np.inf)
    np.minimum.at(traits, people, np.column_stack([trials["arm"], covariates]))
    return np.argsort(row_order(traits, answers))[people], items


def _require_enough(trials: pd.DataFrame, items: int) -> None:
    by_arm = trials.groupby("arm")
    if by_arm["participant"].nunique().min() < LEAST_PEOPLE:
        raise NotComputableError(
            f"the mixed model takes at least {LEAST_PEOPLE} participants in each condition"
        )
    if items < LEAST_ITEMS:
        raise NotComputableError(f"the mixed model takes at least {LEAST_ITEMS} items")
    if by_arm["correct"].mean().isin([0, 1]).any():
        raise NotConvergedError(
            f"{NOT_CONVERGED}, as a condition's answers are all right or all wrong"
        )


def _fit(correct: Floats, matrix: Floats, groups: np.ndarray) -> tuple[Floats, Floats, Floats]:
    """The coefficients, their standard errors, and the variance of each random effect."""
    gpboost = load_gpboost()
    model = gpboost.GPModel(
        group_data=groups,
        likelihood="bernoulli_logit",
        matrix_inversion_method="cholesky",
        num_parallel_threads=1,  # Sums then have one order, and results the same last digits.
    )
    try:
        with warnings.catch_warnings(action="ignore"):
            model.fit(y=correct, X=matrix, params=dict(OPTIMISER))
            estimates, errors = model.get_coef(std_err=True, format_pandas=False)
    except gpboost.basic.GPBoostError as error:
        raise NotConvergedError(NOT_CONVERGED) from error
    if model._get_convergence_status() or not ((errors > 0) & (errors < LARGEST_ERROR)).all():
        raise NotConvergedError(NOT_CONVERGED)
    return estimates, errors, np.ravel(model.get_cov_pars(format_pandas=False))
