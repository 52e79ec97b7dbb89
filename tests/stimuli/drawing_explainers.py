"""Explainers that show more than game frames, as a study's plug-ins."""

from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np

from stimuli.explainers import Explanation, Figure, Panel, Phrase

TEXT = "<img src=x onerror=alert(1)> **{action}** & co.\n" + "Indeed " * 130


def chart(width, height, length=0.5):
    """White, with a red top row where Pong's score is, and a blue bar."""
    picture = np.full((height, width, 3), 255, np.uint8)
    picture[: height // 10, : width // 2] = (200, 0, 0)
    picture[height // 2 : height * 3 // 5, : int(width * length)] = (0, 0, 200)
    return picture


class Figures:
    def explain(self, query):
        drawing, axes = plt.subplots(figsize=(7, 4))
        axes.bar(range(3), query.episode.q[query.step])
        axes.set_title(f"The paddle is at {query.observation[-1, 51]}")
        figures = [Figure(drawing, "Q <b>values</b>"), Figure(chart(300, 100) / 255, "A bar")]
        assert not plt.get_fignums()
        return Explanation.beside_play(query, figures, TEXT)


class Panels:
    def explain(self, query):
        plain = Explanation.beside_play(query)
        frames, label = plain.panels[0].frames, Phrase(key="Panels.chart")
        lengths = np.linspace(0.1, 1, len(frames))
        others = [
            [chart(160, 210)] * len(frames),
            [chart(700, 400)] * len(frames),
            [chart(640, 420, length) for length in lengths],
            [(0.7 * frame + 40).astype(np.uint8).repeat(2, 0).repeat(2, 1) for frame in frames],
        ]
        return replace(plain, panels=[*plain.panels, *(Panel(label, own) for own in others)])
