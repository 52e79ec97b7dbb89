from dataclasses import replace

import numpy as np

from osf.errors import UserError
from osf.protocols import Agent
from stimuli.explainers import Explanation, Panel, Phrase, Query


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

    def explain(self, query: Query) -> Explanation:
        own = next(probe for probe, _ in query.visited if probe.episode is query.episode)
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
        other = replace(
            query, episode=probe.episode, step=step, seen_action=probe.seen_actions[step]
        )
        return Explanation(
            [
                Panel(Phrase(key="counterfactual.panel_original"), query.original()),
                Panel(
                    Phrase(key="counterfactual.panel_other"), other.original(), action=other.action
                ),
            ],
            Phrase(key="counterfactual.caption", values={"action": query.action}),
            {"hidden_distance": distance},
        )
