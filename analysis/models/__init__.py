"""The statistical models that a plan can name. Each is a file with a `model.Model`."""

from functools import partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Literal, NamedTuple


class Listing(NamedTuple):
    """Where a model is, and which plans it suits. A server checks those without loading SciPy."""

    reference: str
    counterpart: str = ""
    """The model that takes its place in the kind of design that it does not suit."""
    compares_between: bool = True
    compares_within: bool = False
    """Whether a study may plan it if people meet one condition, and if they meet several."""
    adjusts: bool = False
    """Whether it takes factors and covariates."""


_paired = partial(Listing, compares_between=False, compares_within=True)
_regression = partial(Listing, compares_within=True, adjusts=True)
MODELS = {
    "mann-whitney": Listing("analysis.models.mann_whitney:MannWhitneyModel", "wilcoxon"),
    "welch": Listing("analysis.models.welch:WelchModel", "paired-t"),
    "wilcoxon": _paired("analysis.models.within.wilcoxon:WilcoxonModel", "mann-whitney"),
    "paired-t": _paired("analysis.models.within.paired_t:PairedTModel", "welch"),
    "linear": _regression("analysis.models.linear:LinearModel"),
    "mixed": _regression("analysis.models.mixed:MixedModel"),
}
DEFAULT_MODEL, DEFAULT_WITHIN = "mann-whitney", "wilcoxon"
OF_SCORES = "linear"
"""Stands in where the planned model gives no effect of a factor or a period, or lacks trials."""

if TYPE_CHECKING:
    from analysis.models.model import Model

    ModelName = str
else:
    ModelName = Literal[tuple(MODELS)]


def model_named(name: str) -> "Model":
    model: Model = resolve_name(MODELS[name].reference)(MODELS[name])
    return model


def adjusting_models() -> str:
    """The quoted names of the models that take factors and covariates, for an error's advice."""
    return " or ".join(f'"{name}"' for name in MODELS if MODELS[name].adjusts)
