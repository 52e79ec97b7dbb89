"""Draws a Gymnasium environment through its wrappers, on a twin that follows it by replay.

Drawing attaches windows and surfaces that cannot be copied, so the environment that is searched
never draws.
"""

import copy
from typing import Any

import numpy as np

from osf.errors import UserError
from osf.installs import how_to_install
from osf.protocols import Frame
from osf.simulators.making import Env
from osf.simulators.replay import Event, Replayer, Reset

KEPT_BYTES = 120_000_000


class Canvas:
    def __init__(self, env: Env, name: str, undrawn_mode: str | None) -> None:
        """`undrawn_mode` is the render mode for steps that nobody sees."""
        self._twin, self._name, self._undrawn_mode = Replayer(env), name, undrawn_mode
        self._reel: list[Frame] | None = None
        self._latest: Frame | None = None
        self._filmed: dict[tuple[Event, ...], tuple[Any, list[Frame]]] = {}
        if subframes(env):
            env.get_wrapper_attr("set_record_video_wrapper")(self)

    def picture(self, history: list[Event]) -> Frame:
        inner = self._twin.env.unwrapped
        events = self._twin.events_until(history)
        for event in events:
            # A lander's sparks fade only while it is drawn, so unseen steps must make none.
            inner.render_mode = "rgb_array" if isinstance(event, Reset) else self._undrawn_mode
            self._twin.apply(event)
        inner.render_mode = "rgb_array"
        if events or self._latest is None:
            self._latest = self._draw()
        return self._latest

    def film(self, history: list[Event]) -> tuple[Any, list[Frame]]:
        """The observation after the last event, a step, and the pictures during it."""
        if known := self._filmed.get(key := tuple(history)):
            return known
        filmed = self._filmed[key] = self._film(history)
        # A state's clips share its lead-in and the agent's own play, and are drawn in a row.
        if len(self._filmed) * sum(picture.nbytes for picture in filmed[1]) > KEPT_BYTES:
            del self._filmed[next(iter(self._filmed))]
        return filmed

    def _film(self, history: list[Event]) -> tuple[Any, list[Frame]]:
        self.picture(history[:-1])
        reel: list[Frame] = []
        self._reel = reel
        observation = copy.deepcopy(self._twin.apply(history[-1])[0])
        self._reel, self._latest = None, self._draw()
        return observation, [*reel, self._latest]

    def _capture_frame(self) -> None:
        """Takes a picture. An environment with `subframes` calls this on its video recorder."""
        if self._reel is not None:
            self._reel.append(self._draw())

    def _draw(self) -> Frame:
        try:
            picture = np.array(self._twin.env.render())
        except Exception as error:  # Someone else's environment can fail in any way.
            if advice := how_to_install(error):
                raise UserError(f"{self._name} cannot be drawn. {advice}") from error
            cause = f"{type(error).__name__}: {error}"
            raise UserError(f"{self._name} cannot be drawn: render() gave {cause}") from error
        if picture.ndim != 3 or picture.shape[2] not in (3, 4):
            raise UserError(
                f"{self._name} cannot be drawn: with render_mode='rgb_array', its render() must "
                "return an RGB picture of shape (height, width, 3)."
            )
        if picture.dtype.kind in "fb" and picture.max() <= 1:  # As matplotlib takes colours.
            picture = np.rint(picture * 255.0)
        return np.ascontiguousarray(picture[..., :3], dtype=np.uint8)


def subframes(env: Env) -> tuple[float, int] | None:
    """Decisions a second and pictures a decision, if it draws between them as highway-env does."""
    if not env.has_wrapper_attr("set_record_video_wrapper"):
        return None
    config = env.get_wrapper_attr("config")
    decisions = config["policy_frequency"]
    return decisions, int(config["simulation_frequency"] // decisions)
