"""States whose OSF has something to tell: two long holds for each quick switch."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from osf.method.abilities import require_values
from osf.method.episode import Episode
from osf.protocols import Agent
from stimuli.record.pace import LONG_HOLD_SECONDS
from stimuli.record.pools import Recording
from stimuli.record.probing import Offered, Steps
from stimuli.record.thresholds import Deltas
from stimuli.select.selection import Request, Selection, highest_peaks, truthful
from stimuli.select.slots import Need, Slot
from stimuli.select.states import State, nominated_states, sampled_states
from stimuli.select.telling import as_a_sample, as_lessons, failing_share
from stimuli.select.visibility import consequence_shows, hold_shows
from stimuli.settings import SettingError

URGENT_STATES, URGENT_STEPS = 10, 4
STEPS_PAST_THE_LIMIT = 3
UNCLEAR = 100
"""Added to the misfit of a limit that is not plain, so that it is taken last."""
OFTEN = 0.2
SHOWS_NOTHING = "a state at which some arm shows nothing"
SOONEST_APART = 2
"""The fewest steps after which a hold can differ, since its first is the agent's own."""
OTHER_DELTAS = (2, 0.5, 4, 0.25, 10, 0.1)
"""The multiples of δ to try when advising on a shortage, the nearest first."""
PLENTY = 12
"""Advice stops counting at so many holds of a kind, since each check is slow."""
Candidates = Callable[[list[Recording]], Iterable[State]]
Holds = Callable[[Deltas, list[Recording]], Iterable[State]]


class _Limit(NamedTuple):
    state: State
    steps: int


def urgent_steps(episode: Episode, offered: Offered) -> Steps:
    """The steps before the agent prefers another action by far. Few sampled states are such."""
    steps = np.arange(len(episode.q))
    soon = np.minimum(steps + URGENT_STEPS, steps[-1])
    urgency = episode.values[soon] - episode.q[soon, episode.choices]
    return highest_peaks(urgency, offered.legible, URGENT_STATES)


def failing_steps(episode: Episode, offered: Offered) -> Steps:
    return offered.failing


class Informative(Selection):
    description = (
        "states where the action could be held for long and, half as often, states where it had to "
        "change soon"
    )
    nominators = (urgent_steps, failing_steps)

    @classmethod
    def check(cls, agent: Agent) -> None:
        require_values(agent, "`informative`", 'set selection = "random"')

    def slots(self, request: Request, count: int, part: int = 0) -> list[Slot]:
        recorder, pool, pace = self.recorder, request.pool, self.setup.pace
        failures = min(count, request.failures)
        if request.is_sample:
            failures = round(count * failing_share(recorder, pool, pace))
            misfit = as_a_sample(recorder, pool, pace)
        else:
            misfit = as_lessons(recorder, pool, pace, request.deltas.study)
        slots = super().slots(request, count - failures, part)
        failing = self._failing(request)
        for number in range(failures):  # Spread among the others.
            slots.insert(2 * number + 1, Slot(pool, failing, self.name, part=part))

        def with_the_others(state: State) -> float:
            others = [slot.state for slot in slots if slot.is_filled]
            return misfit([*others, state]) + UNCLEAR * (not _is_plain(state, request.deltas))

        for slot in slots:
            slot.misfit = with_the_others
        return slots

    def needs(self, request: Request) -> list[Need]:
        deltas = request.deltas
        must_fail = not request.is_sample and self._holds_often_fail(request)

        def shows(state: State) -> bool:
            return self._shows(state, deltas)

        def shows_in_every_arm(state: State) -> bool:
            return shows(state) and request.every_arm_shows(state)

        def is_seen_through(state: State) -> bool:
            is_seen = request.is_sample or consequence_shows(self.setup, state)
            return is_seen and shows_in_every_arm(state)

        def offering(holds: Holds, must_fail: bool = False) -> Candidates:
            return partial(self._offered, partial(holds, deltas), must_fail)

        lesser_kinds: list[tuple[str, Candidates, Callable[[State], bool]]] = [
            ("a hold of another length", offering(self._parting, must_fail), is_seen_through),
            ("a hold whose outcome is not seen", offering(self._parting), shows_in_every_arm),
            (SHOWS_NOTHING, offering(self._parting), shows),
            ("a hold that reaches no limit", offering(self._open_holds), shows),
        ]
        last = replace(self.any_state(request), is_last_resort=True)
        lesser = [
            Need(candidates, last.shortage, concession=concession, passes=passes)
            for concession, candidates, passes in lesser_kinds
        ]
        unseen = "a hold that does not show at its limit"
        lesser.append(replace(last, candidates=offering(self._any_limit), concession=unseen))
        fallback = Need.in_turn([*lesser, last])

        def need(holds: Holds, wanted: str) -> Need:
            shortage = partial(self._shortage, request, wanted)
            return Need(
                offering(holds, must_fail), shortage, fallback=fallback, passes=is_seen_through
            )

        if request.is_sample:  # To ask for kinds would hide how long each agent's holds are.
            return [need(self._parting, "holds that visibly differ from its own play")]
        long_hold = need(self._long_holds, "long holds that visibly differ from its own play")
        return [long_hold, need(self._switches, "quick switches that can be seen"), long_hold]

    def _failing(self, request: Request) -> Need:
        def candidates(recordings: list[Recording]) -> Iterator[State]:
            return truthful(nominated_states(recordings, failing_steps), request.deltas)

        def shows(state: State) -> bool:
            return self._shows(state, request.deltas) and request.every_arm_shows(state)

        shortage = partial(self.shortage, request, "different failures of its own")
        return Need.in_turn(
            [
                Need(candidates, shortage, passes=shows),
                Need(candidates, shortage, concession=SHOWS_NOTHING),
                replace(self.needs(request)[0], concession="no failure in place of one"),
            ]
        )

    def _offered(self, holds: Candidates, must_fail: bool, batch: list[Recording]) -> list[State]:
        """The holds beside which the agent's own play does not fail."""
        pace = self.setup.pace
        return [
            state
            for state in holds(batch)
            if not state.visible_losses(pace)
            and (state.hold_is_seen_to_fail(pace) or not must_fail)
        ]

    def _holds_often_fail(self, request: Request) -> bool:
        """Whether doing worse means failing here. In some games it only means scoring less."""
        pools = self.recorder.in_every_set(request.pool)
        first = [recording for pool in pools for recording in self.recorder.batches[pool][0]]
        states = self._parting(request.deltas, first)
        failing = sum(state.hold_is_seen_to_fail(self.setup.pace) for state in states)
        return failing > OFTEN * len(states)

    def _shows(self, state: State, deltas: Deltas) -> bool:
        """Whether the two games visibly differ at the limit, or without one, at the clip's end."""
        pace, limit = self.setup.pace, state.limits(deltas.study)[0]
        steps = int(np.isfinite(state.gaps()[0]).sum()) if limit is None else limit
        # In a turn-based world, the gap opens before the two games can part.
        if pace.turn_based and steps <= 1:
            return True
        return steps > 0 and state.departs(steps) and hold_shows(self.setup, state, steps)

    def _long_holds(self, deltas: Deltas, recordings: list[Recording]) -> list[State]:
        return _departing(self._long_limits(deltas, recordings))

    def _switches(self, deltas: Deltas, recordings: list[Recording]) -> list[State]:
        pace, limits = self.setup.pace, self._short_limits(deltas, recordings)
        states = [limit.state for limit in limits] if pace.turn_based else _departing(limits)
        return [replace(state, slowed=pace.moment > 1) for state in states]

    def _parting(self, deltas: Deltas, recordings: list[Recording]) -> list[State]:
        return _departing(_limits(_probed_states(recordings), deltas))

    def _open_holds(self, deltas: Deltas, recordings: list[Recording]) -> list[State]:
        whole_clip = [
            _Limit(state, self.setup.pace.follow)
            for state in truthful(sampled_states(recordings), deltas)
            if (state.gaps() < deltas.study).all()
        ]
        return _departing(whole_clip)

    def _any_limit(self, deltas: Deltas, recordings: list[Recording]) -> list[State]:
        return [limit.state for limit in _limits(_probed_states(recordings), deltas)]

    def _long_limits(self, deltas: Deltas, recordings: list[Recording]) -> list[_Limit]:
        limits, pace = _limits(sampled_states(recordings), deltas), self.setup.pace
        return [
            limit
            for limit in limits
            if pace.is_long(limit.steps) and limit.state.departs(limit.steps)
        ]

    def _short_limits(self, deltas: Deltas, recordings: list[Recording]) -> list[_Limit]:
        pace = self.setup.pace
        longest = 1 if pace.turn_based else max(SOONEST_APART, pace.steps(LONG_HOLD_SECONDS) - 1)
        return [
            limit
            for limit in _limits(_probed_states(recordings), deltas)
            if limit.steps <= min(longest, pace.shown(pace.moment > 1))
            and limit.state.departs(pace.steps(LONG_HOLD_SECONDS))
        ]

    def _shortage(self, request: Request, wanted: str) -> SettingError:
        """The error for too few states, with advice on a δ that would give more."""
        recordings = self.recorder.played(request.pool)

        def fitting(tried: Deltas) -> int:
            kinds = (self._long_limits, self._short_limits)
            return min(len(limits(tried, recordings)) for limits in kinds)

        def showing(tried: Deltas) -> int:
            kinds = (self._long_holds, self._switches)
            holds = (state for kind in kinds for state in kind(tried, recordings)[:PLENTY])
            return sum(self._shows(state, tried) for state in holds)

        deltas, advice = request.deltas, ""
        alone = Deltas(deltas.study, {})
        if fitting(alone) > 2 * fitting(deltas):
            own = ", ".join(
                f"'{arm}'" for arm, d in deltas.by_condition.items() if d != deltas.study
            )
            advice += (
                f" The δ of {own} rules out most, as the two gaps disagree on its limit. Try "
                "another, nearer to the study's."
            )
        scaled = [Deltas(float(f"{deltas.study * factor:.2g}"), {}) for factor in OTHER_DELTAS]
        if (best := max([alone, *scaled], key=showing)) is not alone:
            advice += (
                f" This agent has more holds that show at δ = {best.study:g}. See what they cost "
                "it with `osf-study sweep`."
            )
        return self.shortage(request, wanted, advice)


def _probed_states(recordings: list[Recording]) -> list[State]:
    return [*sampled_states(recordings), *nominated_states(recordings, urgent_steps)]


def _departing(limits: list[_Limit]) -> list[State]:
    return [state for state, steps in limits if state.is_legible and steps and state.departs(steps)]


def _limits(states: Iterable[State], deltas: Deltas) -> list[_Limit]:
    """The states where every rollout reaches a limit."""
    limits = ((state, state.limits(deltas.study)) for state in truthful(states, deltas))
    return [_Limit(state, steps[0] or 0) for state, steps in limits if None not in steps]


def _is_plain(state: State, deltas: Deltas) -> bool:
    """Whether there is a hold to watch, and the gap then stays open while the episode goes on."""
    if not (steps := state.limits(deltas.study)[0]):
        return False
    return bool((state.gaps()[:, steps : steps + STEPS_PAST_THE_LIMIT] >= deltas.study).all())
