"""Perturbation saliency (Greydanus et al., 2018) for agents that see pixels."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from osf.errors import UserError
from osf.method.abilities import decider_of, require_ranking
from osf.method.decisions import initial_memory
from osf.protocols import Agent, Frame, Observation
from stimuli.explainers import Explanation, Panel, Phrase, Query

BLUR_SIGMA, MASK_SIGMA, STRIDE = 3, 5, 5
GLOW = np.array([255, 255, 160], np.float32)
Map = NDArray[np.float32]


class Saliency:
    description = "perturbation-based saliency maps"
    uses_delta = False
    needs_pauses = False
    always_shows = True

    def __init__(self, moving_only: bool = False) -> None:
        if not isinstance(moving_only, bool):
            raise UserError(f"moving_only must be true or false, not {moving_only!r}.")
        self.moving_only = moving_only

    def check(self, agent: Agent) -> None:
        if agent.spec.observation != "pixels":
            raise UserError(
                "`saliency` works on Atari screens alone, and an agent of this study reads "
                f"{agent.spec.observation} values. Use Atari pixel agents throughout "
                "(`osf-study train --pixels` makes them), or remove this condition."
            )
        if initial_memory(agent) is not None:
            raise UserError(
                "`saliency` cannot blur what an agent remembers of earlier screens, and an agent "
                "of this study has a memory. Remove this condition."
            )
        require_ranking(agent, "`saliency`")

    def explain(self, query: Query) -> Explanation:
        frames, seen = query.original(), query.observations()
        scenery = np.median(np.concatenate(seen), axis=0) if self.moving_only else 0.0
        # The score is a square, and without its root all but a clip's few peaks would be dark.
        maps: list[Map] = [
            np.sqrt(saliency_map(query.agent, observation, scenery)) for observation in seen
        ]
        # One scale for the clip, so that a state in which nothing matters stays dark.
        scale = max(float(np.quantile([heat.max() for heat in maps], 0.75)), 1e-12)
        per_step = query.pace.pictures_per_step
        glowing = [
            _overlay(frame, maps[round(index / per_step)] / scale)
            for index, frame in enumerate(frames)
        ]
        return Explanation(
            [
                Panel(Phrase(key="clip.panel_play"), frames),
                Panel(Phrase(key="saliency.panel_overlay"), glowing, trails=False),
            ],
            Phrase(key="saliency.caption", values={"action": query.action}),
        )


def saliency_map(agent: Agent, observation: Observation, scenery: Map | float = 0.0) -> Map:
    """Half the squared change of the agent's preferences when each spot of a grid is blurred.

    The `scenery` stays sharp: a blurred wall can look like a new object to the agent.
    """
    sharp = observation.astype(np.float32)
    rest = (sharp - scenery).astype(np.float32)
    to_blurred = np.stack([cv2.GaussianBlur(frame, (0, 0), BLUR_SIGMA) for frame in rest]) - rest
    outputs = decider_of(agent).preferences
    own = outputs(sharp[None])
    changes = [outputs(sharp + row[:, None] * to_blurred) - own for row in _masks(sharp.shape[-1])]
    return np.asarray(0.5 * np.square(changes).sum(axis=-1), np.float32)


@cache
def _masks(size: int) -> Map:
    """A Gaussian mask for each row and column of the grid, which is 1 at its centre."""
    offsets = np.arange(size) - np.arange(STRIDE // 2, size, STRIDE)[:, None]
    bells = np.exp(-(offsets**2) / (2 * MASK_SIGMA**2)).astype(np.float32)
    return bells[:, None, :, None] * bells[None, :, None, :]


def _overlay(frame: Frame, strength: Map) -> Frame:
    smooth = cv2.resize(strength, frame.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    # Adding light, not painting over, leaves a small ball visible inside the glow.
    glow = 0.55 * np.clip(smooth, 0, 1)[..., None] * GLOW
    return np.asarray(np.clip(0.75 * frame + glow, 0, 255), np.uint8)
