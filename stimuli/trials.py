"""Test states: clear-cut, and balanced so that guessing does not pay."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from stimuli.cast import Cast, Player
from stimuli.design import SettingError
from stimuli.episodes import Episodes, Pool, Source
from stimuli.picking import Moment, Place
from stimuli.selection import departs, sampled_moments
from stimuli.survey import Survey
from stimuli.thresholds import Deltas
from stimuli.visibility import visible_first

REGULAR_USE = 4
"""An answer is asked about if the first episodes clearly keep it, and switch to it, this often."""
Verdict = Literal["same", "worse"]
VERDICTS: tuple[Verdict, Verdict] = ("same", "worse")
MORE_STATES = "Ask for fewer, raise max_episodes or episode_steps"


@dataclass(frozen=True)
class Question:
    """What prediction trials offer, and by how much the best answer must lead."""

    answers: list[str]
    margin: float


def answer_values(player: Player, survey: Survey, step: int) -> dict[str, float]:
    """Each answer's best Q-value."""
    values: dict[str, float] = {}
    for answer, value in zip(player.answers, survey.episode.q[step].tolist(), strict=True):
        values[answer] = max(value, values.get(answer, value))
    return values


def answer_at(player: Player, survey: Survey, step: int) -> str:
    return player.answers[survey.episode.action(step)]


def previous_answer(cast: Cast, survey: Survey, step: int) -> str:
    """What a viewer last saw the agent do."""
    lookback = cast.pace.steps(cast.design.prediction.lookback)
    return answer_at(cast.explained, survey, step - lookback)


def lead_at(player: Player, survey: Survey, step: int) -> float:
    second, best = sorted(answer_values(player, survey, step).values())[-2:]
    return best - second


def choose_question(episodes: Episodes) -> Question:
    """From the first set's first test episodes, so that every set asks the same."""
    cast = episodes.cast
    player, settings = cast.explained, cast.design.prediction
    surveys = [episodes[source] for source in episodes.first(Pool(0, "test", player))]
    states = [
        (survey, step) for survey in surveys for step in np.flatnonzero(survey.usable).tolist()
    ]
    leads = [lead_at(player, *state) for state in states]
    margin = float(np.quantile(leads or [0], settings.margin_quantile))
    cells = Counter(
        _cell(cast, *state) for state, lead in zip(states, leads, strict=True) if lead > margin
    )
    in_order = [
        a for a in dict.fromkeys([*cast.game.groups, *player.answers]) if a in player.answers
    ]
    use = {answer: min(cells[answer, True], cells[answer, False]) for answer in in_order}
    ranked = sorted(use, key=lambda answer: (-use[answer], -cells[answer, True]))
    regular = ranked[:2] + [answer for answer in ranked[2:] if use[answer] >= REGULAR_USE]
    return Question([a for a in in_order if a in (settings.answers or regular)], margin)


def prediction_places(episodes: Episodes, pool: Pool, question: Question) -> list[Place]:
    """The trials, then the practice trial. Each answer is kept and switched to in turn."""
    wanted = {
        (answer, keeps): (
            partial(_clear_cut, episodes, question.margin, (answer, keeps)),
            partial(
                SettingError,
                ("prediction", "items"),
                f"The episodes have too few unseen states in which the agent clearly "
                f"{'keeps' if keeps else 'switches to'} '{answer}'. {MORE_STATES}, lower "
                "prediction.margin_quantile, raise prediction.lookback, or leave that answer out "
                "of prediction.answers.",
            ),
        )
        for answer in question.answers
        for keeps in (True, False)
    }
    cells = []
    for number in range(episodes.cast.design.prediction.items):
        lap, position = divmod(number, len(question.answers))
        cells.append((question.answers[position], (lap + position) % 2 == 0))
    return [Place(pool, None, *wanted[cell]) for cell in [*cells, cells[0]]]


def tolerance_cells(episodes: Episodes) -> list[tuple[float, Verdict]]:
    """The length and the answer of each tolerance trial."""
    settings = episodes.cast.design.tolerance
    cells = [(length, verdict) for length in settings.lengths for verdict in VERDICTS]
    return cells * (settings.items // len(cells))


def tolerance_places(episodes: Episodes, pool: Pool, deltas: Deltas) -> list[Place]:
    cells = tolerance_cells(episodes)
    wanted = {
        (length, verdict): (
            partial(_decided, episodes, deltas, episodes.cast.pace.steps(length), verdict),
            partial(
                SettingError,
                ("tolerance", "items"),
                f"The episodes have too few unseen states in which a hold of {length:g} s is "
                f"clearly '{verdict}'. {MORE_STATES}, or change tolerance.lengths or delta.",
            ),
        )
        for length, verdict in cells
    }
    return [Place(pool, None, *wanted[cell]) for cell in cells]


def _cell(cast: Cast, survey: Survey, step: int) -> tuple[str, bool]:
    answer = answer_at(cast.explained, survey, step)
    return answer, answer == previous_answer(cast, survey, step)


def _clear_cut(
    episodes: Episodes, margin: float, cell: tuple[str, bool], sources: list[Source]
) -> Iterator[Moment]:
    player = sources[0].pool.player
    states = [(s, step) for s in sources for step in np.flatnonzero(episodes[s].usable).tolist()]
    order = np.random.default_rng(episodes.seed(sources[0])).permutation(len(states))
    return visible_first(
        Moment(episodes, source, step)
        for source, step in (states[index] for index in order)
        if _cell(episodes.cast, episodes[source], step) == cell
        and lead_at(player, episodes[source], step) > margin
    )


def _decided(
    episodes: Episodes, deltas: Deltas, steps: int, verdict: Verdict, sources: list[Source]
) -> Iterator[Moment]:
    """The answer is the same under both gaps, every arm's δ and every rollout."""

    def is_decided(moment: Moment) -> bool:
        survey = episodes[moment.source]
        row = survey.row(moment.step)
        gaps = np.concatenate([survey.gaps[row], survey.reward_aware_gaps[row]])[:, :steps]
        # Comparisons with NaN are false, which leaves out holds that an episode's end cut short.
        if verdict == "same":
            decided = (gaps < 0.75 * min(deltas.every())).all()
        else:
            decided = (gaps[:, -2:] >= max(deltas.every())).all()
        return bool(decided) and departs(moment, steps)

    return visible_first(filter(is_decided, sampled_moments(episodes, sources)))
