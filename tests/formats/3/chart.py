"""An explainer with a figure and free text."""

import numpy as np

from stimuli.explainers import Explanation, Figure


class Chart:
    def explain(self, query):
        q = query.episode.q[query.step]
        lengths = 20 + 180 * (q - q.min()) / np.ptp(q)
        bars = np.where(np.arange(200) < lengths[:, None], 60, 255).astype(np.uint8)
        picture = np.dstack([bars.repeat(12, axis=0)] * 3)
        figure = Figure(picture, alt="A bar for each move.")
        return Explanation.beside_play(query, [figure], text="A longer bar is a better move.")
