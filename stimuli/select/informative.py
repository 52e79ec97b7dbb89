"""States whose OSF has something to tell: long holds and quick switches, in turn."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from osf.episode import Episode
from stimuli.record.pace import LONG_HOLD_SECONDS
from stimuli.record.probing import Steps
from stimuli.record.recorder import Recording
from stimuli.record.thresholds import Deltas
from stimuli.select.picking import Demand
from stimuli.select.selection import Request, Selection, highest_peaks, nominated_states, truthful
from stimuli.select.states import State, sampled_states
from stimuli.select.visibility import visible_first
from stimuli.settings import SettingError

URGENT_STATES, URGENT_STEPS = 6, 2
STEPS_PAST_THE_LIMIT = 3
OTHER_DELTAS = (0.1, 0.25, 0.5, 2, 4, 10)
# The holds that compared agents aim at. They take turns at the longer, as no two match exactly.
LONG_AIM_SECONDS, SWITCH_AIM_SECONDS = (1.0, 1.7), 0.1
PATIENT_EPISODES = 6
"""How many episodes a patient request waits through for a hold near its aim."""


class _Limit(NamedTuple):
    state: State
    steps: int


def urgent_steps(episode: Episode, usable: Steps) -> Steps:
    """Where the agent is about to prefer another action by far. Few sampled states are such."""
    steps = np.arange(len(episode.q))
    soon = episode.q[np.minimum(steps + URGENT_STEPS, steps[-1])]
    urgency = soon.max(axis=1) - soon[steps, episode.q.argmax(axis=1)]
    return highest_peaks(urgency, usable, URGENT_STATES)


class Informative(Selection):
    description = (
        "states where the action could be held for long, alternating with states where it had to "
        "change soon"
    )
    nominators = (urgent_steps,)
    evens_out_holds = True

    def demands(self, request: Request) -> list[Demand]:
        kinds = {
            "long holds that differ from its own play": self._long_holds,
            "quick switches": self._switches,
        }
        last = self.any_state(request)
        any_limit = replace(
            last,
            candidates=lambda tier: [
                e.state for e in _limits(sampled_states(tier), request.deltas)
            ],
            concession="a hold of another length",
            fallback=last,
        )
        return [
            Demand(
                partial(candidates, request),
                partial(self._shortage, request, wanted),
                fallback=any_limit,
            )
            for wanted, candidates in kinds.items()
        ]

    def _long_holds(self, request: Request, recordings: list[Recording]) -> Iterable[State]:
        pace, limits = self.setup.pace, self._long_limits(recordings, request.deltas)
        if request.turn is None:
            return visible_first((state for state, _ in limits), self.setup)
        aim = pace.steps(LONG_AIM_SECONDS[request.turn % 2])
        if request.patient and recordings[0].number < PATIENT_EPISODES:
            middle = pace.steps(sum(LONG_AIM_SECONDS) / 2)
            limits = [each for each in limits if (each.steps > middle) == (aim > middle)]
        # Few fit, so their lengths matter more than how their actions show.
        return [state for state, _ in self._nearest_first(limits, aim)]

    def _switches(self, request: Request, recordings: list[Recording]) -> Iterator[State]:
        pace, limits = self.setup.pace, self._short_limits(recordings, request.deltas)
        if request.turn is not None:
            limits = self._nearest_first(limits, pace.steps(SWITCH_AIM_SECONDS))
        quick = (
            replace(state, slowed=not pace.turn_based)
            for state, steps in limits
            if pace.is_switch(steps)
        )
        yield from visible_first(quick, self.setup)
        # Where values change smoothly no hold ends at once, and the shortest ones stand in.
        limits.sort(key=lambda each: each.steps)
        yield from (state for state, steps in limits if pace.is_short(steps))

    def _long_limits(self, recordings: list[Recording], deltas: Deltas) -> list[_Limit]:
        limits, pace = _limits(sampled_states(recordings), deltas), self.setup.pace
        return [
            each for each in limits if pace.is_long(each.steps) and each.state.departs(each.steps)
        ]

    def _short_limits(self, recordings: list[Recording], deltas: Deltas) -> list[_Limit]:
        pace = self.setup.pace
        states = [*sampled_states(recordings), *nominated_states(recordings, urgent_steps)]
        return [
            each
            for each in _limits(states, deltas)
            if (pace.is_switch(each.steps) or pace.is_short(each.steps))
            and each.state.departs(pace.steps(LONG_HOLD_SECONDS))
        ]

    def _nearest_first(self, limits: list[_Limit], aim: int) -> list[_Limit]:
        """Neither an outcome nor the length of its holds should give a compared agent away."""

        def rank(limit: _Limit) -> tuple[bool, int]:
            state, pace = limit.state, self.setup.pace
            ends = state.episode.ends[state.step : state.step + pace.follow].any()
            return bool(state.visible_losses(pace) or ends), abs(limit.steps - aim)

        return sorted(limits, key=rank)

    def _shortage(self, request: Request, wanted: str) -> SettingError:
        """With advice, from counting the states that other values of δ would give."""
        recordings = [each for tier in self.recorder.tiers[request.pool] for each in tier]

        def fitting(tried: Deltas) -> int:
            kinds = (self._long_limits, self._short_limits)
            return min(len(limits(recordings, tried)) for limits in kinds)

        deltas, advice = request.deltas, ""
        alone = fitting(Deltas(deltas.study, {}))
        if alone > 2 * fitting(deltas):
            own = ", ".join(
                f"'{arm}'" for arm, d in deltas.by_condition.items() if d != deltas.study
            )
            advice += (
                f" The δ of {own} rules out most, as the two gaps disagree on its limit. Try "
                "another, nearer to the study's."
            )
        scaled = [Deltas(float(f"{deltas.study * factor:.2g}"), {}) for factor in OTHER_DELTAS]
        if fitting(best := max(scaled, key=fitting)) > alone:
            advice += f" This agent has more at δ = {best.study:g}."
        return self.shortage(request, wanted, advice)


def _limits(states: Iterable[State], deltas: Deltas) -> list[_Limit]:
    """The states where every rollout reaches a limit, the plainest limits first."""
    plain: list[_Limit] = []
    unclear: list[_Limit] = []
    for state in truthful(states, deltas):
        steps, *others = state.limits(deltas.study)
        if steps is None or None in others:
            continue
        # Otherwise there is nothing to watch, or the gap closes again, or the episode ends.
        stays_open = (state.gaps()[:, steps : steps + STEPS_PAST_THE_LIMIT] >= deltas.study).all()
        (plain if steps and stays_open else unclear).append(_Limit(state, steps))
    return plain + unclear
