from dataclasses import replace

import numpy as np

from osf.errors import UserError
from osf.pictures.footage import as_shown
from osf.pictures.likeness import Scene
from osf.protocols import Agent
from stimuli.explainers import Explanation, Facts, Panel, Phrase, Play, Query


class Counterfactual:
    """The visited state nearest to the query, in the last hidden layer, with another answer."""

    description = "counterfactuals: the nearest visited state with another greedy action"
    uses_delta, compares_states = False, True

    def check(self, agent: Agent) -> None:
        if not hasattr(agent, "embed"):
            raise UserError(
                "`counterfactual` compares states in the last hidden layer. Give the agent a "
                "method embed(observations)."
            )

    def facts(self, query: Query) -> Facts:
        other, _ = _nearest_other(query)
        end = min(other.step + other.follow, len(other.episode))
        return Facts(other_play=[Play(other.episode, other.step - other.pace.lead_in, end)])

    def explain(self, query: Query) -> Explanation:
        other, distance = _nearest_other(query)
        panels = [
            Panel(Phrase(key="counterfactual.panel_original"), query.original()),
            Panel(Phrase(key="counterfactual.panel_other"), other.original(), action=other.action),
        ]
        decisions = (as_shown(panel.frames[query.frame_index(0)], query.game) for panel in panels)
        own, others = map(Scene.of, decisions)
        return Explanation(
            panels,
            Phrase(key="counterfactual.caption", values={"action": query.action}),
            {"hidden_distance": distance},
            shows=not own.is_twin_of(others),
        )


def _nearest_other(query: Query) -> tuple[Query, float]:
    own = next(probe for probe, _ in query.visited if probe.episode.seed == query.episode.seed)
    others = [
        (float(np.linalg.norm(probe.features[step] - own.features[query.step])), step, probe)
        for probe, steps in query.visited
        for step in steps
        if query.answers[probe.seen_actions[step]] != query.action
    ]
    if not others:
        raise UserError(
            "An agent gives one answer in all its episodes, so it has no counterfactual. "
            "Raise stimuli.episodes, or use another agent."
        )
    distance, step, probe = min(others, key=lambda other: other[0])
    seen_action = probe.seen_actions[step]
    return replace(query, episode=probe.episode, step=step, seen_action=seen_action), distance
