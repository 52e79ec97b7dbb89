"""Loads a condition's explainer, and checks that it suits the study's agents."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from inspect import signature
from pathlib import Path
from pkgutil import resolve_name

from osf.errors import UserError, suggest
from osf.plugins import is_plugin, load_plugin, running_plugin
from osf.protocols import Agent
from stimuli.explainers import Explainer, Explanation, Facts, Query
from stimuli.explainers.charts import with_charts_apart
from stimuli.explainers.checks import check_explanation, check_facts, panels_differ
from stimuli.settings import EXPLAINERS, Condition


@dataclass(frozen=True)
class ArmExplainer:
    """An arm's explainer, with what its class may declare.

    It may also have the methods `check(agent)` and `facts(query)`.
    """

    condition: Condition
    explainer: Explainer
    description: str
    """Completes "The condition showed", with the blank {delta} if it has a δ to report."""
    uses_delta: bool
    """Whether its clips depend on δ. If not, arms that differ only in δ share them."""
    compares_states: bool
    """Whether it needs `query.visited`, with each state's features."""
    needs_pauses: bool
    always_shows: bool
    """Whether it has as much to show at one state as at any other."""
    shows_where_holds_do: bool
    """Whether it shows wherever a hold visibly parts from the agent's play, which is known."""

    def explained(self, query: Query) -> Explanation:
        """Its checked explanation, which says whether there is something to see."""
        with running_plugin(self.condition.explainer):
            explanation = self.explainer.explain(query)
            check_explanation(explanation, query)
            if is_plugin(self.condition.explainer):
                explanation = with_charts_apart(explanation, query)
        if explanation.shows is not None:
            return explanation
        return replace(explanation, shows=self.always_shows or panels_differ(explanation, query))

    @property
    def has_facts(self) -> bool:
        return hasattr(self.explainer, "facts")

    def facts(self, query: Query) -> Facts:
        with running_plugin(self.condition.explainer):
            facts: Facts = self.explainer.facts(query)  # type: ignore[attr-defined]
            check_facts(facts)
        return facts


def load_explainer(condition: Condition, folder: Path, agents: Iterable[Agent]) -> ArmExplainer:
    reference = condition.explainer or "none"
    if is_plugin(reference):
        explainer = load_plugin(reference, folder, **condition.options)
        if not callable(getattr(explainer, "explain", None)):
            raise UserError(f"{reference} needs a method explain(query).")
    else:
        built_in = resolve_name(EXPLAINERS[reference])
        known = signature(built_in).parameters
        for option in condition.options.keys() - known:
            fix = suggest(option, known) if known else "It takes none."
            raise UserError(f"'{reference}' has no option '{option}'. {fix}")
        explainer = built_in(**condition.options)
    for agent in agents if hasattr(explainer, "check") else ():
        with running_plugin(reference):
            explainer.check(agent)
    return ArmExplainer(
        condition,
        explainer,
        str(getattr(explainer, "description", "")),
        getattr(explainer, "uses_delta", True),
        getattr(explainer, "compares_states", False),
        getattr(explainer, "needs_pauses", True),
        getattr(explainer, "always_shows", False),
        getattr(explainer, "shows_where_holds_do", False),
    )
