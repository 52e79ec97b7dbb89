"""Which states to explain: random ones, informative OSF holds, HIGHLIGHTS or HIGHLIGHTS-DIV."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import zip_longest

import numpy as np

from stimuli.design import Selection, SettingError
from stimuli.episodes import Episodes, Pool, Source
from stimuli.picking import Moment, Place
from stimuli.survey import boundary
from stimuli.thresholds import Deltas

ALIKE_QUANTILE = 0.1
"""HIGHLIGHTS-DIV skips a state nearer to a chosen one than this share of random pairs are."""
WANTED = {"long": "long holds that differ from its own play", "switch": "immediate switches"}


def explanation_places(
    episodes: Episodes,
    pool: Pool,
    selection: Selection,
    deltas: Deltas,
    count: int,
    setting: tuple[str | int, ...],
) -> list[Place]:
    """`count` places for explanations. Informative ones alternate long holds with switches."""
    kinds = list(WANTED) if selection == "informative" else [selection]
    wanted = {
        kind: (partial(_candidates, episodes, deltas, kind), _shortage(pool, kind, deltas, setting))
        for kind in kinds
    }
    places = [Place(pool, (pool, selection), *wanted[kinds[n % len(kinds)]]) for n in range(count)]
    if selection == "highlights-div":
        too_alike = _likeness(episodes, pool)
        for place in places:
            place.too_alike = too_alike
    return places


def sampled_moments(episodes: Episodes, sources: list[Source]) -> Iterator[Moment]:
    """The sampled states in their random order, taking the episodes in turn."""
    for steps in zip_longest(*(episodes[source].sampled.tolist() for source in sources)):
        for source, step in zip(sources, steps, strict=True):
            if step is not None:
                yield Moment(episodes, source, step)


def departs(moment: Moment, steps: int) -> bool:
    """Whether holding for this many steps leads somewhere else than the agent's own play."""
    survey = moment.episodes[moment.source]
    own = survey.looks[moment.step + 1 : moment.step + 1 + steps]
    return len(own) == steps and survey.held_looks[survey.row(moment.step), steps - 1] != own[-1]


def _candidates(
    episodes: Episodes, deltas: Deltas, kind: str, sources: list[Source]
) -> Iterator[Moment]:
    if kind.startswith("highlights"):
        peaks = [
            Moment(episodes, s, step) for s in sources for step in episodes[s].important.tolist()
        ]
        moments = sorted(peaks, key=lambda peak: -episodes[peak.source].importance(peak.step))
    else:
        moments = list(sampled_moments(episodes, sources))
    pace = episodes.cast.pace
    for moment in moments:
        if not _caption_is_true(moment, deltas):
            continue
        if kind not in WANTED:
            yield moment
            continue
        survey = episodes[moment.source]
        holds = [boundary(gaps, deltas.study) for gaps in survey.gaps[survey.row(moment.step)]]
        if holds[0] is None or None in holds:
            continue
        if kind == "long" and pace.is_long(holds[0]) and departs(moment, holds[0]):
            yield moment
        if kind == "switch" and pace.is_switch(holds[0]) and departs(moment, pace.shown(True) // 2):
            yield Moment(episodes, moment.source, moment.step, slowed=True)


def _caption_is_true(moment: Moment, deltas: Deltas) -> bool:
    """The paper's gap ignores rewards on the way, so it must agree with the one that does not."""
    survey = moment.episodes[moment.source]
    row = survey.row(moment.step)
    return all(
        not np.isnan(gaps[0]) and boundary(gaps, delta) == boundary(aware, delta)
        for gaps, aware in zip(survey.gaps[row], survey.reward_aware_gaps[row], strict=True)
        for delta in deltas.every()
    )


def _likeness(episodes: Episodes, pool: Pool) -> Callable[[Moment, Moment], bool]:
    features = np.concatenate([episodes[source].features for source in episodes.first(pool)])
    one, other = np.random.default_rng(0).integers(len(features), size=(2, 1000))
    threshold = np.quantile(np.linalg.norm(features[one] - features[other], axis=1), ALIKE_QUANTILE)

    def too_alike(*pair: Moment) -> bool:
        first, second = (episodes[moment.source].features[moment.step] for moment in pair)
        return bool(np.linalg.norm(first - second) < threshold)

    return too_alike


def _shortage(
    pool: Pool, kind: str, deltas: Deltas, setting: tuple[str | int, ...]
) -> SettingError:
    other_delta = {"long": ", or try a larger delta", "switch": ", or try a smaller delta"}
    return SettingError(
        setting,
        f"The episodes of '{pool.player.name}' have too few {WANTED.get(kind, f'{kind} states')} "
        f"at δ = {deltas.study:g}. Ask for fewer, raise max_episodes or episode_steps, lower "
        f"teaching.spacing{other_delta.get(kind, '')}.",
    )
