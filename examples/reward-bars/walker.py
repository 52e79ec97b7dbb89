"""An agent whose values are split by kind of reward, and an explainer that shows the parts."""

import gymnasium
import numpy as np
from matplotlib.figure import Figure as Drawing

from osf import AgentSpec
from stimuli.explainers import Explanation, Figure

GAME, GAMMA = "CliffWalkingSlippery-v1", 0.99
MOVES = ("up", "right", "down", "left")
PARTS = {"Walking": "#0072b2", "Falls": "#d55e00"}


def expected_costs():
    """By state, move and part of the reward, from value iteration."""
    outcomes = gymnasium.make(GAME).unwrapped.P
    chance, after, reward, ends = np.moveaxis(
        [list(row.values()) for row in outcomes.values()], -1, 0
    )
    cost = np.stack([np.ones_like(reward), -reward - 1], axis=-1)
    costs = np.zeros((len(outcomes), len(MOVES), len(PARTS)))
    for _ in range(1000):
        of_best = costs[np.arange(len(costs)), costs.sum(axis=2).argmin(axis=1)]
        later = GAMMA * of_best[after.astype(int)] * (1 - ends[..., None])
        costs = (chance[..., None] * (cost + later)).sum(axis=2)
    return costs


COSTS = expected_costs()


class Walker:
    spec = AgentSpec(GAME, gamma=GAMMA)

    def q_values(self, observations):
        return -COSTS[observations.argmax(axis=1)].sum(axis=2)


class RewardBars:
    description = "bars of each move's expected cost by its source, and a sentence on the reason"
    uses_delta = False

    def explain(self, query):
        costs = COSTS[query.observation.argmax()]
        alt = "; ".join(
            f"{move}: {walking:.0f} points for walking, {falls:.0f} for falls"
            for move, (walking, falls) in zip(MOVES, costs, strict=True)
        )
        figure = Figure(bars(costs), alt=f"Bar chart of expected costs. {alt}.")
        return Explanation.beside_play(query, [figure], reason(costs))


def bars(costs):
    drawing = Drawing(figsize=(3.5, 1.9), layout="constrained")
    axes, labels = drawing.subplots(), [move.capitalize() for move in MOVES]
    starts = costs.cumsum(axis=1) - costs
    for (part, colour), widths, left in zip(PARTS.items(), costs.T, starts.T, strict=True):
        drawn = axes.barh(labels, widths, left=left, color=colour, label=part)
    axes.bar_label(drawn, [f"{total:.1f}" for total in costs.sum(axis=1)], padding=3)
    axes.set(xlim=(0, 110), ylim=(3.6, -0.6), xlabel="Points it expects to lose")
    axes.spines[["top", "right"]].set_visible(False)
    drawing.legend(loc="outside upper center", ncols=2, frameon=False)
    return drawing


def reason(costs):
    best, *_, worst = np.argsort(costs.sum(axis=1), kind="stable")
    walking, falls = costs[worst] - costs[best]
    why = "it could slip off the cliff" if falls > walking else "its way would be longer"
    return f"It likes moving {MOVES[worst]} least, mostly because {why}."
