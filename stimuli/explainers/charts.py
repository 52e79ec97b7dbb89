"""Tells a plug-in's charts from its pictures of the game, which alone are masked and marked."""

from dataclasses import replace

import cv2
import numpy as np

from osf.protocols import Frame
from osf.simulators.factory import borrowed_simulators
from stimuli.explainers import Explanation, Figure, Panel, Query

LEAST_CORRELATION, LEAST_TRACED, LEAST_IN_ITS_COLOURS = 0.3, 0.5, 0.99


def with_charts_apart(explanation: Explanation, query: Query) -> Explanation:
    """Each panel says whether it is the game. A still chart of another size becomes a figure."""
    with borrowed_simulators(query.agent.spec, 1) as [world]:
        query.episode.seek(world, query.step)
        screen = world.frame()
    panels = [
        replace(panel, is_game=_looks_like(screen, panel, query))
        if panel.is_game is None
        else panel
        for panel in explanation.panels
    ]
    size = leading_panel(panels).frames[0].shape
    kept, figures = [], list(explanation.figures)
    for panel in panels:
        if panel.frames[0].shape == size:
            kept.append(panel)
        elif panel.is_game:
            kept.append(replace(panel, frames=[_resized(frame, size) for frame in panel.frames]))
        elif _is_still(panel):
            figures.append(Figure(panel.frames[0], panel.label))
        else:
            kept.append(panel)
    charts = sum(not panel.is_game for panel in panels)
    measures = explanation.measures | ({"unmasked_panels": float(charts)} if charts else {})
    return replace(explanation, panels=kept, figures=figures, measures=measures)


def leading_panel(panels: list[Panel]) -> Panel:
    """The panel whose size all get."""
    return next((panel for panel in panels if panel.is_game is not False), panels[0])


def _looks_like(screen: Frame, panel: Panel, query: Query) -> bool:
    """Whether it has the screen's shades, or its outlines, or as other play has, its colours."""
    own = _resized(panel.frames[query.frame_index(0)], screen.shape)
    shades = [picture.mean(axis=-1).ravel() for picture in (own, screen)]
    if all(map(np.ptp, shades)) and abs(np.corrcoef(shades)[0, 1]) > LEAST_CORRELATION:
        return True
    near_own = cv2.dilate(_outlines(own), np.ones((5, 5), np.uint8)) > 0
    outlines, by_chance = _outlines(screen) > 0, near_own.mean()
    if outlines.any() and near_own[outlines].mean() > by_chance + LEAST_TRACED * (1 - by_chance):
        return True
    own_colours, colours = (
        cv2.cvtColor(p, cv2.COLOR_RGB2BGR565).view(np.uint16) for p in (own, screen)
    )
    return not _is_still(panel) and bool(
        np.isin(own_colours, colours).mean() > LEAST_IN_ITS_COLOURS
    )


def _outlines(picture: Frame) -> Frame:
    return np.asarray(cv2.Canny(picture, 20, 40), np.uint8)


def _is_still(panel: Panel) -> bool:
    return all(np.array_equal(frame, panel.frames[0]) for frame in panel.frames)


def _resized(picture: Frame, shape: tuple[int, ...]) -> Frame:
    return np.asarray(cv2.resize(picture, shape[1::-1], interpolation=cv2.INTER_AREA), np.uint8)
