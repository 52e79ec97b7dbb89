"""What the agent mostly does in the moment after a state, where that has a true answer."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from osf.games import Game
from osf.pictures.sprites import Sighting, centre, movement
from stimuli.record.appearances import in_view, last_movement, movement_of
from stimuli.record.pace import Pace
from stimuli.record.probing import ProbedEpisode

CLEAR_SHARE = 1 / 3
"""The share of a moment's steps by which the answer must lead the runner-up."""
TIE = 1e-6
"""The share of a value within which float32 cannot tell two apart."""


@dataclass(frozen=True)
class Moment:
    step: int
    answer: str
    previous: str | None
    """What a viewer last saw the agent do, if that is plain."""
    is_steady: bool
    ball_leaves: bool
    values: dict[str, float]
    """Each answer's best Q-value, as the mean over the moment."""

    @property
    def lead(self) -> float:
        others = (value for answer, value in self.values.items() if answer != self.answer)
        return self.values[self.answer] - max(others)

    @property
    def keeps(self) -> bool | None:
        return None if self.previous is None else self.answer == self.previous


def moments_of(
    probe: ProbedEpisode, answer_of: Sequence[str], game: Game, pace: Pace, lookback: float = 0
) -> list[Moment]:
    """An episode's moments in random order: those in which one answer has most of the steps."""
    answers, length = [answer_of[action] for action in probe.seen_actions], pace.moment
    values, ball_leaves, moments = _answer_values(probe, answer_of), _ball_leaves(probe), []
    steps = np.flatnonzero(probe.usable & in_view(probe.player, probe.ball, game))
    for step in np.random.default_rng(probe.episode.seed).permutation(steps).tolist():
        end = step + length
        given = Counter(answers[step:end])
        [(answer, own)] = given.most_common(1)
        del given[answer]
        if end > len(probe.episode) or probe.episode.ends[step : end - 1].any():
            continue
        if 2 * own <= length:
            continue
        seen = movement(probe.player[step : end + 1])
        if game.follows_player and seen != movement_of(answer, game):
            continue
        is_steady = own - max(given.values(), default=0) >= CLEAR_SHARE * length
        means = {key: float(row[step:end].mean()) for key, row in values.items()}
        previous: str | None = answers[step - pace.steps(lookback)]
        if game.follows_player and not lookback:
            path = probe.player[max(0, step - length) : step + 1]
            previous = _last_seen(path, answers[step - 1], answer_of, game)
        moments.append(Moment(step, answer, previous, is_steady, ball_leaves[step], means))
    # A tie is broken by the order of the actions, which nobody could learn.
    return [m for m in moments if m.lead > TIE * max(abs(m.values[m.answer]), TIE)]


def _answer_values(probe: ProbedEpisode, answer_of: Sequence[str]) -> dict[str, np.ndarray]:
    """Q-values by answer and step. An action without effect passes its value to the idle one."""
    q, answers = probe.episode.q, np.array(answer_of)
    steps, seen = np.arange(len(q)), q.copy()
    seen[steps, probe.episode.choices] = q.min(axis=1)
    seen[steps, probe.seen_actions] = probe.episode.values
    return {str(answer): seen[:, answers == answer].max(axis=1) for answer in answers}


def _ball_leaves(probe: ProbedEpisode) -> np.ndarray:
    """Whether the ball moves away at each step. Any move is then as good as another."""
    player, ball = np.nan_to_num(centre(probe.player)), centre(probe.ball)
    across = np.argmin(np.abs(np.diff(player, axis=0)).sum(axis=0))  # The player keeps to a line.
    apart = np.abs(ball - player)[:, across]
    approaches = np.diff(apart, prepend=np.nan) < 0
    return np.asarray(np.isfinite(apart + probe.player[:, 0]) & ~approaches)


def _last_seen(path: Sighting, decided: str, answer_of: Sequence[str], game: Game) -> str | None:
    """The answer that the end of the player's path looks like."""
    seen = last_movement(path)
    return next((key for key in (decided, *answer_of) if movement_of(key, game) == seen), None)
