"""Fixed data for the models that are pinned to R: python -m tests.analysis.factorial DIR"""

import sys
from pathlib import Path
from random import Random

import pandas as pd
from scipy.special import expit, ndtri

from analysis.stats.within.orders import williams_square

FACTORS = {
    f"{shown}-{summary}": {"shown": shown, "summary": summary}
    for shown in ("none", "osf")
    for summary in ("random", "top", "diverse")
}


def _normal(draw):
    return ndtri(draw.random())  # Only random() stays the same between versions.


def people():
    """Unequal cells with unequal spreads, and two covariates."""
    draw, rows = Random(0), []
    for place, (arm, cell) in enumerate(FACTORS.items()):
        for _ in range(9 + 3 * place):
            pretest, age = _normal(draw), round(35 + 10 * _normal(draw))
            score = 0.6 * (cell["shown"] == "osf") + 0.5 * (place == 4) + 0.5 * pretest
            score += (0.5 + 0.2 * place) * _normal(draw)
            rows.append({"condition": arm, **cell, "pretest": pretest, "age": age, "score": score})
    return pd.DataFrame(rows)


def trials(count, arms="abc"):
    """Two sets of twelve items, on which the arms' effects vary."""
    draw, rows = Random(count), []
    ease = [0.7 * _normal(draw) for _ in range(24)]
    slopes = {arm: [0.4 * _normal(draw) for _ in range(24)] for arm in arms}
    for person in range(count):
        lap, place = divmod(person, len(arms))
        pretest = _normal(draw)
        ability = 0.2 + 0.3 * place + 0.4 * pretest + 0.6 * _normal(draw)
        for item in range(12 * (lap % 2), 12 * (lap % 2) + 12):
            chance = expit(ability + ease[item] + slopes[arms[place]][item])
            rows.append((f"p{person:04}", arms[place], f"i{item}", pretest, draw.random() < chance))
    columns = ["participant", "condition", "item", "pretest", "correct"]
    return pd.DataFrame(rows, columns=columns).astype({"correct": int})


def repeated(count=36, arms="abc"):
    """Everyone meets every arm, in Williams orders, on as many sets of eight items."""
    draw, rows, orders = Random(count), [], williams_square(arms)
    ease = [0.7 * _normal(draw) for _ in range(8 * len(arms))]
    slopes = {arm: [0.4 * _normal(draw) for _ in ease] for arm in arms}
    for person in range(count):
        lap, order = divmod(person, len(orders))
        ability = 0.7 * _normal(draw)
        for period, arm in enumerate(orders[order]):
            level = ability + 0.3 * arms.index(arm) + 0.2 * period + 0.6 * _normal(draw)
            stimuli = (lap + period) % len(arms)
            for item in range(8 * stimuli, 8 * stimuli + 8):
                is_right = draw.random() < expit(level + ease[item] + slopes[arm][item])
                rows.append((f"p{person:04}", arm, period + 1, f"s{stimuli}", f"i{item}", is_right))
    columns = ["participant", "condition", "period", "stimulus_set", "item", "correct"]
    return pd.DataFrame(rows, columns=columns).astype({"correct": int})


if __name__ == "__main__":
    people().to_csv(Path(sys.argv[1], "people.csv"), index=False)
    repeated().to_csv(Path(sys.argv[1], "repeated.csv"), index=False)
    for count in (30, 120, 999):
        trials(count).to_csv(Path(sys.argv[1], f"trials{count}.csv"), index=False)
