"""What a viewer can see of a state, as numbers: where the figures are, and how they move."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import product

import numpy as np
from numpy.typing import NDArray

from osf.games import Box, Game
from osf.method.episode import SNAPSHOT_INTERVAL, Episode
from osf.pictures.figures import Figure, discover_figures
from osf.pictures.footage import masked
from osf.protocols import Agent, Frame, Simulator
from osf.simulators.factory import borrowed_simulators
from stimuli.record.pace import Pace

Glimpses = NDArray[np.float64]
"""By state and figure: x, y, their change in a step, size, and how far its next patch is to the
player's right, left, bottom and top. NaN for what is not in view."""
COLUMNS = 9
SAMPLE_PICTURES = 24


@dataclass(frozen=True)
class Viewer:
    figures: tuple[Figure, ...]
    """The first one is taken for the player."""
    lag: int
    """The steps over which a movement is judged."""
    game: Game = field(repr=False)

    @classmethod
    def of(cls, agent: Agent, episodes: list[Episode], game: Game, pace: Pace) -> "Viewer":
        """A viewer who has learnt from these episodes which figures the game has."""
        pictures = []
        with borrowed_simulators(agent.spec, 1) as [world]:
            for episode in episodes:
                steps = np.linspace(1, len(episode), SAMPLE_PICTURES // len(episodes), dtype=int)
                looks = _looks(world, episode, steps.tolist(), game)
                pictures += [masked(shown[0], game) for _, shown in looks]
        sprites = [sprite for sprite in (game.player_sprite, game.ball_sprite) if sprite]
        return cls(discover_figures(pictures, sprites), max(1, pace.moment // 2), game)

    def glimpses(self, world: Simulator, episode: Episode, steps: Iterable[int]) -> Glimpses:
        steps = list(steps)
        earlier = [max(0, step - self.lag) for step in steps]
        looks = _looks(world, episode, [*earlier, *steps], self.game)
        places = {step: self._places(pictures) for step, pictures in looks}
        seen = [
            self._glimpse(places[then], places[now])
            for then, now in zip(earlier, steps, strict=True)
        ]
        return np.reshape(seen, (len(steps), len(self.figures), COLUMNS))

    def _places(self, pictures: list[Frame]) -> list[NDArray[np.float64]]:
        """By figure, the x, y and size of each patch in the latest picture that shows it."""
        pictures, places = [masked(picture, self.game) for picture in pictures], []
        for figure in self.figures:
            found: list[Box] = next(filter(None, map(figure.boxes, pictures)), [])
            boxes = np.reshape(found, (-1, 4)) / max(pictures[0].shape)
            centres, sides = (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]
            places.append(np.column_stack([centres, np.sqrt(sides.prod(axis=1))]))
        return places

    def _glimpse(
        self, before: list[NDArray[np.float64]], now: list[NDArray[np.float64]]
    ) -> NDArray[np.float64]:
        """The player's largest patch, and of each other figure the one nearest to the player."""
        glimpse = np.full((len(self.figures), COLUMNS), np.nan)
        for number, (earlier, patches) in enumerate(zip(before, now, strict=True)):
            if not len(patches):
                continue
            player = glimpse[0, :2]
            is_first = np.isnan(player).any()
            patch = patches[patches[:, 2].argmax()] if is_first else _nearest(patches, player)
            origin = _nearest(earlier, patch[:2]) if len(earlier) else patch
            glimpse[number, :5] = *patch[:2], *(patch[:2] - origin[:2]) / self.lag, patch[2]
            if len(patches) > 1 and not is_first:
                glimpse[number, 5:] = _clearances(patches[:, :2] - player, glimpse[0, 4] / 2)
        return glimpse


def _looks(
    world: Simulator, episode: Episode, steps: list[int], game: Game
) -> Iterator[tuple[int, list[Frame]]]:
    """Each step's picture, and where figures flicker, then the few pictures before it."""
    flickers, now = game.persistence > 1, None
    for step in sorted(set(steps)):
        if now is None or step - now > SNAPSHOT_INTERVAL // 2:  # Otherwise playing on is quicker.
            now = max(0, step - 1) if flickers else step
            episode.seek(world, now)
        pictures: list[Frame] = []
        for action in episode.actions(now, step):
            if flickers:
                _, pictures = world.film(action)
            else:
                world.step(action)
        now = step
        yield step, pictures[::-1][: game.persistence] or [world.frame()]


def _clearances(offsets: NDArray[np.float64], width: float) -> list[float]:
    """How far the next patch is straight along each of the four directions."""
    clearances = []
    for axis, sign in product((0, 1), (1, -1)):
        along, across = sign * offsets[:, axis], np.abs(offsets[:, 1 - axis])
        clearances.append(min(along[(along > 0) & (across <= width)], default=np.nan))
    return clearances


def _nearest(patches: NDArray[np.float64], place: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(patches[np.square(patches[:, :2] - place).sum(axis=1).argmin()])
