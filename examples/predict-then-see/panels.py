"""Bars of the Q-values and a second panel, each alone and both together."""

import numpy as np
from matplotlib.figure import Figure as Drawing

from stimuli.explainers import Explanation, Figure, Panel, Phrase

MOVES = ("up", "stay", "down")


def bars(query):
    """Each move's best Q-value at the decision, above the worst action's."""
    q, answers = query.episode.q[query.step], np.array(query.answers)
    leads = [q[answers == move].max() - q.min() for move in MOVES]
    drawing = Drawing(figsize=(3.5, 1.4), layout="constrained")
    axes = drawing.subplots()
    axes.barh(MOVES, 0.05 + np.divide(leads, np.ptp(q) or 1))
    axes.set(title="How good each move seems", xticks=[], ylim=(2.6, -0.6))
    order = ", ".join(MOVES[move] for move in np.argsort(leads)[::-1])
    return Figure(drawing, alt=f"Bars of how good each move seems. From the longest: {order}.")


def alternative(query):
    worst = int(query.episode.q[query.step].argmin())
    values = {"action": query.answers[worst]}
    label = Phrase(key="Alternative.panel", values=values)
    cues = {query.frame_index(0): Phrase(key="Alternative.cue", values=values)}
    return Panel(label, query.film([worst] * query.follow), cues, action=query.answers[worst])


class Bars:
    description = "the agent's play beside bars of its Q-values"
    uses_delta = False
    panels, figures = (), (bars,)

    def explain(self, query):
        play = Panel(Phrase(key="osf.panel_original"), query.original())
        return Explanation(
            [play, *(panel(query) for panel in self.panels)],
            Phrase(key="none.caption", values={"action": query.action}),
            figures=[figure(query) for figure in self.figures],
        )


class Alternative(Bars):
    description = "the agent's play beside the outcome of its worst action"
    panels, figures = (alternative,), ()


class Both(Bars):
    description = "the agent's play, bars of its Q-values, and the outcome of its worst action"
    panels = (alternative,)
