"""Which states to explain: random ones, informative OSF holds, HIGHLIGHTS or HIGHLIGHTS-DIV."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, zip_longest
from operator import itemgetter

import numpy as np

from stimuli.design import Selection, SettingError
from stimuli.episodes import Episodes, Pool, Source
from stimuli.pace import LONG_HOLD_SECONDS
from stimuli.picking import Moment, Place
from stimuli.survey import boundary
from stimuli.thresholds import Deltas
from stimuli.visibility import visible_first

ALIKE_QUANTILE = 0.1
"""HIGHLIGHTS-DIV skips a state nearer to a chosen one than this share of random pairs are."""
WANTED = {"long": "long holds that differ from its own play", "switch": "quick switches"}
CHOICE_SECONDS = {"long": (1.0, 1.7), "switch": (0.1, 0.1)}
"""The holds that choice clips aim at. Agents take turns at the longer, as no two match exactly."""
PATIENT_EPISODES = 6
"""How many episodes an insistent choice place waits through for a hold near its aim."""
STEPS_PAST_THE_LIMIT = 3
OTHER_DELTAS = (0.1, 0.25, 0.5, 2, 4, 10)


def explanation_places(
    episodes: Episodes,
    pool: Pool,
    selection: Selection,
    deltas: Deltas,
    count: int,
    setting: tuple[str | int, ...],
    turn: int = 0,
    insist: bool = False,
) -> list[Place]:
    """`count` places for explanations. Informative ones alternate long holds with switches."""
    kinds = list(WANTED) if selection == "informative" else [selection]
    wanted = {
        kind: (
            partial(_candidates, episodes, deltas, kind, turn=turn, insist=insist),
            partial(_shortage, episodes, pool, kind, deltas, setting),
        )
        for kind in kinds
    }
    places = [Place(pool, selection, *wanted[kinds[n % len(kinds)]]) for n in range(count)]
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
    episodes: Episodes,
    deltas: Deltas,
    kind: str,
    sources: list[Source],
    ordered: Callable[[Iterable[Moment]], Iterator[Moment]] = visible_first,
    turn: int = 0,
    insist: bool = False,
) -> Iterator[Moment]:
    moments = list(sampled_moments(episodes, sources))
    if kind.startswith("highlights"):
        moments = [
            Moment(episodes, s, at) for s in sources for at in episodes[s].important.tolist()
        ]
        moments.sort(key=lambda peak: -episodes[peak.source].importance(peak.step))
    if kind == "switch":
        moments += [Moment(episodes, s, at) for s in sources for at in episodes[s].urgent.tolist()]
    moments = [moment for moment in moments if _caption_is_true(moment, deltas)]
    if kind not in WANTED:
        return iter(moments)
    holds = [(m, steps) for m in moments if (steps := hold_steps(m, deltas.study)) is not None]
    pace = episodes.cast.pace
    holds.sort(key=lambda hold: _is_murky(hold[0], hold[1], deltas.study))
    if sources[0].pool.purpose == "choice":
        # Neither an outcome nor the length of its holds should give an agent away.
        typical = pace.steps(CHOICE_SECONDS[kind][turn % 2])
        holds.sort(key=lambda hold: (_shows_an_outcome(hold[0]), abs(hold[1] - typical)))
        if kind == "long":
            ordered = iter  # Few fit, and their lengths matter more than how their actions show.
            if insist and sources[0].number < PATIENT_EPISODES:
                middle = pace.steps(sum(CHOICE_SECONDS[kind]) / 2)
                holds = [hold for hold in holds if (hold[1] > middle) == (typical > middle)]
    if kind == "long":
        return ordered(m for m, steps in holds if pace.is_long(steps) and departs(m, steps))
    holds = [(m, steps) for m, steps in holds if departs(m, pace.steps(LONG_HOLD_SECONDS))]
    # Where values change smoothly no hold ends at once, and the shortest ones stand in.
    return chain(
        ordered(replace(m, slowed=True) for m, steps in holds if pace.is_switch(steps)),
        (m for m, steps in sorted(holds, key=itemgetter(1)) if pace.is_short(steps)),
    )


def hold_steps(moment: Moment, delta: float) -> int | None:
    """The steps to the OSF state, if every rollout reaches one."""
    survey = moment.episodes[moment.source]
    holds = [boundary(gaps, delta) for gaps in survey.gaps[survey.row(moment.step)]]
    return None if None in holds else holds[0]


def _is_murky(moment: Moment, steps: int, delta: float) -> bool:
    """Whether there is nothing to watch, or the gap closes again, or the episode ends."""
    survey = moment.episodes[moment.source]
    after = survey.gaps[survey.row(moment.step), :, steps : steps + STEPS_PAST_THE_LIMIT]
    return steps == 0 or not (after >= delta).all()


def _shows_an_outcome(moment: Moment) -> bool:
    shown = slice(moment.step, moment.step + moment.episodes.cast.pace.follow)
    return bool(moment.visible_losses or moment.episodes[moment.source].episode.ends[shown].any())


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
    episodes: Episodes, pool: Pool, kind: str, deltas: Deltas, setting: tuple[str | int, ...]
) -> SettingError:
    problem = (
        f"The episodes of '{pool.player.name}' have too few {WANTED.get(kind, f'{kind} states')} "
        f"at δ = {deltas.study:g}. Ask for fewer, raise max_episodes or episode_steps, or lower "
        "teaching.spacing."
    )
    if kind in WANTED:
        sources = [source for tier in episodes.tiers(pool) for source in tier]

        def fitting(tried: Deltas) -> int:
            return min(
                len(list(_candidates(episodes, tried, each, sources, iter))) for each in WANTED
            )

        alone = fitting(Deltas(deltas.study, {}))
        if alone > 2 * fitting(deltas):
            own = ", ".join(
                f"'{name}'" for name, d in deltas.by_condition.items() if d != deltas.study
            )
            problem += (
                f" The δ of {own} rules out most, as the two gaps disagree on its limit. Try "
                "another, nearer to the study's."
            )
        scaled = [Deltas(float(f"{deltas.study * factor:.2g}"), {}) for factor in OTHER_DELTAS]
        if fitting(best := max(scaled, key=fitting)) > alone:
            problem += f" This agent has more at δ = {best.study:g}."
    if episodes.cast.design.delta and len(episodes.cast.players) > 1:
        problem += " Agents' values differ in scale: delta_quantile gives each a δ of its own."
    return SettingError(setting, problem)
