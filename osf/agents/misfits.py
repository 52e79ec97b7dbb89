"""Warns where a checkpoint's own records of its training disagree with the environment given."""

import warnings

import numpy as np

from osf.intervals import Estimate
from osf.protocols import Agent

FEWEST_RECORDED_GAMES = 10
OWN_ENV = (
    "If it was trained through wrappers, add those in a function, and name the environment as "
    "file.py:make_env."
)


class MisfitWarning(UserWarning):
    pass


def warn_of_misfit(message: str) -> None:
    warnings.warn(message, MisfitWarning, stacklevel=3)


def shortfall(agent: Agent, reference: str, measured: Estimate) -> str | None:
    """A warning, if it clearly scores less than in nine of ten of its last training games."""
    returns = getattr(getattr(agent, "training", None), "returns", ())
    if len(returns) < FEWEST_RECORDED_GAMES or measured.high >= np.quantile(returns, 0.1):
        return None
    return (
        f"'{reference}' scores {measured.mean:.3g} here, and by its own records about "
        f"{np.median(returns):.3g} at the end of its training. Check that the environment "
        "has the options and wrappers that it was trained with."
    )
