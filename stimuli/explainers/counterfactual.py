from dataclasses import replace

import numpy as np

from osf.errors import UserError
from osf.protocols import Agent
from stimuli.explainers import Explanation, Panel, Phrase, Query


class Counterfactual:
    """The visited state nearest to the query, in the last hidden layer, with another answer."""

    def check(self, agent: Agent) -> None:
        if not hasattr(agent, "embed"):
            raise UserError(
                "`counterfactual` compares states in the last hidden layer. Give the agent a "
                "method embed(observations)."
            )

    def explain(self, query: Query) -> Explanation:
        own = next(survey for survey, _ in query.visited if survey.episode is query.episode)
        others = [
            (float(np.linalg.norm(survey.features[step] - own.features[query.step])), step, survey)
            for survey, steps in query.visited
            for step in steps
            if query.answers[survey.episode.action(step)] != query.action
        ]
        if not others:
            raise UserError(
                "An agent gives one answer in all its episodes, so it has no counterfactual. "
                "Raise stimuli.episodes, or use another agent."
            )
        distance, step, survey = min(others, key=lambda other: other[0])
        other = replace(query, episode=survey.episode, step=step)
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
