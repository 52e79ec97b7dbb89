"""Fits the settings that a study's file leaves out to a few of the agent's own episodes."""

import math
from functools import cache, partial
from statistics import median
from typing import Any, NamedTuple, TypeVar

import numpy as np
from pydantic import BaseModel

from osf.method.episode import Episode, record_episode
from osf.method.explanation import hold_in_rollout
from osf.method.lockstep import lockstep
from osf.method.search import StoppingRule, steps_to_limit
from osf.protocols import Agent
from stimuli.record.pace import LONG_HOLD_SECONDS, SMOOTH_STEPS_A_SECOND, Pace
from stimuli.record.pilot import Outcome, TriedHold, outcome_of, try_holds
from stimuli.record.thresholds import ROUNDING, UNDER_THE_QUANTILE
from stimuli.settings import DEFAULT_QUANTILE, StimuliSettings
from stimuli.settings.planning import agent_keys

FEWEST_STEPS_A_SECOND = 2
FATAL_HOLD_SECONDS = 1.5
"""Play is slowed until a hold that ends the game takes about this long."""
DELTA_QUANTILES = (0.9, 0.75, 0.6, 0.5)
"""The quantiles of brief holds' gaps to try as δ. Below the median, gaps are mostly noise."""
LARGER_DELTAS = (2, 4)
"""Multiples of the largest of those, for games in which a gap opens before anything shows."""
NOTICEABLE_SECONDS = 0.4
SHORTEST_LEAD_IN_SECONDS = 0.8
SETTLED = 0.15
"""The share of each observed number's range within which a state counts as the final one."""
EPISODE_STEPS = 500
FIRST_STATES = 300
POOL_GAME_SECONDS = 100
"""The most play to record for one purpose, so that a shortage shows soon."""
Section = TypeVar("Section", bound=BaseModel)


class _Budget(NamedTuple):
    pilot_episodes: int
    most_episodes: int
    return_episodes: int
    lead_in: float
    follow: float


CHEAP_STEPS = _Budget(4, 32, 30, lead_in=2, follow=4)
COSTLY_STEPS = _Budget(2, 4, 10, lead_in=1.5, follow=3)
"""The budget for a game with one or two steps a second, each of which is slow to simulate."""


def fit_settings(
    settings: StimuliSettings, agent: Agent, game_rate: float, stochastic: bool
) -> StimuliSettings:
    """The settings with fitted defaults. `game_rate` is the game's steps a second at speed 1."""
    longest = _with_unstated(settings, episode_steps=EPISODE_STEPS).episode_steps
    budget = COSTLY_STEPS if game_rate <= FEWEST_STEPS_A_SECOND else CHEAP_STEPS
    seeds = np.random.SeedSequence([settings.seed, 2**31]).generate_state(budget.pilot_episodes)
    episodes = [record_episode(agent, seed, longest) for seed in seeds.tolist()]
    length = median(map(len, episodes))
    rule = StoppingRule(math.inf, max(8, min(round(2 * game_rate), 200)))
    pilot = [tried for episode in episodes for tried in try_holds(agent, episode, rule)]

    clips = _with_unstated(settings.clips, speed=_speed(pilot, rule.cap, game_rate))
    rate = game_rate * clips.speed

    before_settling = max(_unsettled_steps(episodes, length) / 4, SHORTEST_LEAD_IN_SECONDS * rate)

    def seconds(usual: float, most_steps: float) -> float:
        return round(max(1, int(min(usual * rate, most_steps))) / rate, 2)

    clips = _with_unstated(
        clips,
        lead_in=seconds(budget.lead_in, min(length / 4, before_settling)),
        follow=seconds(budget.follow, max(4, length / 2)),
    )
    pace = Pace(clips, rate, 1)
    pilot = [tried for tried in pilot if tried.step >= pace.lead_in] or pilot
    settings = _with_unstated(settings, reward_aware=_gaps_disagree(pilot, pace))
    if settings.reward_aware:
        pilot = [tried._replace(hold=tried.hold.by_reward_aware_gap()) for tried in pilot]
    delta = settings.delta or _quantile_of_gaps(pilot, pace, settings.quantile)
    # Compared agents differ in the scale of their values, so each keeps a quantile of its own.
    has_others = len(agent_keys(settings)) > 1
    if not (settings.delta or settings.delta_quantile or has_others) and delta < math.inf:
        delta = _most_telling_delta(agent, pilot, pace)
        settings = settings.model_copy(update={"delta": delta})
    limits = [
        steps for tried in pilot if (steps := steps_to_limit(tried.hold.gaps, delta)) is not None
    ]
    # Around the usual limit, some holds are too long and some are not.
    shorter, longer = np.quantile(limits or [0], [0.3, 0.6], method="lower") + 2
    most = int(np.clip(POOL_GAME_SECONDS * game_rate / length, 4, budget.most_episodes))
    most = _with_unstated(settings, max_episodes=most).max_episodes
    chance_matters = stochastic and _chance_matters(
        agent, pilot, StoppingRule(delta, rule.cap, reward_aware=settings.reward_aware), pace
    )
    return _with_unstated(
        settings,
        episodes=min(most, int(np.clip(FIRST_STATES / length, 2, max(2, most // 2)))),
        max_episodes=most,
        return_episodes=budget.return_episodes,
        episode_steps=max(EPISODE_STEPS, pace.lead_in + 2 * pace.follow),
        rollouts=settings.rollouts if chance_matters else 1,
    ).model_copy(
        update={
            "clips": clips,
            "teaching": _with_unstated(settings.teaching, spacing=seconds(4, length / 6)),
            # In smooth control an action takes some steps to show, and no switch is clear-cut.
            "prediction": _with_unstated(
                settings.prediction,
                margin_quantile=0.3,
                lookback=0.3 if rate >= SMOOTH_STEPS_A_SECOND else 0.0,
            ),
            "tolerance": _with_unstated(
                settings.tolerance,
                lengths=[_round_seconds(n, rate) for n in (shorter, max(longer, 1.4 * shorter))],
            ),
        }
    )


def _with_unstated(section: Section, **fitted: Any) -> Section:
    unstated = {key: value for key, value in fitted.items() if key not in section.model_fields_set}
    return section.model_copy(update=unstated)


def _unsettled_steps(episodes: list[Episode], length: float) -> float:
    """An episode's usual `length`, or its first part if the agent then only stays where it is.

    A pendulum is up within two seconds. After a longer lead-in, all clips would look the same.
    """
    paths = [episode.observations().reshape(len(episode.q), -1) for episode in episodes]
    near = SETTLED * np.ptp(np.concatenate(paths), axis=0)
    away = [np.flatnonzero((np.abs(path - path[-1]) > near).any(axis=1)) for path in paths]
    unsettled = median(int(steps.max(initial=0)) for steps in away)
    return float(unsettled if 0 < unsettled < length / 2 else length)


def _speed(pilot: list[TriedHold], cap: int, game_rate: float) -> float:
    def lasted(tried: TriedHold) -> int:
        own_play_goes_on = tried.step + tried.hold.steps + 1 < len(tried.episode)
        return tried.hold.steps if own_play_goes_on else cap

    slowed = median(map(lasted, pilot)) / FATAL_HOLD_SECONDS / game_rate
    slowest = min(2, max(0.1, FEWEST_STEPS_A_SECOND / game_rate))
    return round(max(min(slowed, 0.5), slowest), 2)


def _quantile_of_gaps(pilot: list[TriedHold], pace: Pace, quantile: float) -> float:
    """An early estimate of the quantile that `thresholds` finds. Infinite if no gap opens."""
    peaks = [max(tried.hold.gaps[: pace.steps(LONG_HOLD_SECONDS)], default=0) for tried in pilot]
    rounding = ROUNDING * max(np.abs(tried.episode.q).max() for tried in pilot)
    opened = [peak for peak in peaks if peak > rounding]
    return float(np.quantile(opened, quantile)) if opened else math.inf


def _gaps_disagree(pilot: list[TriedHold], pace: Pace) -> bool:
    """Whether rewards on the way are so large that the paper's gap mostly misplaces the limit."""
    delta = _quantile_of_gaps(pilot, pace, DEFAULT_QUANTILE) * UNDER_THE_QUANTILE
    limits = [
        (steps_to_limit(hold.gaps, delta), steps_to_limit(hold.reward_aware_gaps, delta))
        for _, _, hold in pilot
    ]
    agreeing = [paper == aware for paper, aware in limits if (paper, aware) != (None, None)]
    return sum(agreeing) < len(agreeing) / 3


def _most_telling_delta(agent: Agent, pilot: list[TriedHold], pace: Pace) -> float:
    """The δ with the most visible limits, long and quick, unless most of them lose the game."""

    @cache
    def outcome(number: int, steps: int) -> Outcome:
        return outcome_of(agent, pilot[number], steps, pace)

    def variety(limits: list[int]) -> float:
        long = sum(map(pace.is_long, limits))
        quick = sum(pace.is_switch(steps) or pace.is_short(steps) for steps in limits)
        return math.sqrt(long) + math.sqrt(quick)

    def worth(delta: float) -> tuple[bool, float, float]:
        limits = {
            number: steps
            for number, (_, _, hold) in enumerate(pilot)
            if (steps := steps_to_limit(hold.gaps, delta)) is not None
            and steps == steps_to_limit(hold.reward_aware_gaps, delta)
        }
        survived, fatal = (
            [steps for number, steps in limits.items() if outcome(number, steps) is wanted]
            for wanted in (Outcome.SURVIVED, Outcome.FATAL)
        )
        return len(survived) >= len(fatal), variety(survived), variety(list(limits.values()))

    tried = [
        UNDER_THE_QUANTILE * _quantile_of_gaps(pilot, pace, quantile)
        for quantile in DELTA_QUANTILES
    ]
    tried += [factor * max(tried) for factor in LARGER_DELTAS]
    return max((float(f"{delta:.2g}") for delta in tried), key=worth)


def _chance_matters(agent: Agent, pilot: list[TriedHold], rule: StoppingRule, pace: Pace) -> bool:
    """Whether other chance events often move a limit. If not, more panels would only be smaller."""
    bounded = [tried for tried in pilot if steps_to_limit(tried.hold.gaps, rule.delta) is not None]
    jobs = [partial(hold_in_rollout, t.episode, t.step, rule, 1) for t in bounded]
    moved = []
    for tried, other in zip(bounded, lockstep(agent, jobs), strict=True):
        shift = abs(other.steps - (steps_to_limit(tried.hold.gaps, rule.delta) or 0))
        moved.append(shift >= pace.steps(NOTICEABLE_SECONDS))
    return sum(moved) >= len(moved) / 3


def _round_seconds(steps: float, rate: float) -> float:
    return round(max(round(steps) / rate, 0.1), 1)
