"""The statistical models that a plan can name. Each is a file with a `model.Model`."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Literal

# Named and not imported, since a host has no SciPy.
MODELS = {
    "mann-whitney": "analysis.models.mann_whitney:MannWhitneyModel",
    "welch": "analysis.models.welch:WelchModel",
    "wilcoxon": "analysis.models.within.wilcoxon:WilcoxonModel",
    "paired-t": "analysis.models.within.paired_t:PairedTModel",
    "linear": "analysis.models.linear:LinearModel",
    "mixed": "analysis.models.mixed:MixedModel",
}
DEFAULT_MODEL, DEFAULT_WITHIN = "mann-whitney", "wilcoxon"
OF_SCORES = "linear"
"""The model that gives factors' and periods' effects, where the planned one does not."""

if TYPE_CHECKING:
    from analysis.models.model import Model

    ModelName = str
else:
    ModelName = Literal[tuple(MODELS)]


def model_named(name: str) -> "Model":
    model: Model = resolve_name(MODELS[name])()
    return model


def adjusting_models() -> str:
    """The quoted names of the models that take factors and covariates, for an error's advice."""
    return " or ".join(f'"{name}"' for name in MODELS if model_named(name).adjusts)
