"""Which of several fitting states make the most telling clips, taken together."""

from collections.abc import Callable, Sequence
from functools import cache
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from stimuli.learning.coverage import Coverage
from stimuli.learning.quantities import hold_quantities
from stimuli.record.pace import LONG_HOLD_SECONDS, Pace
from stimuli.record.pools import Pool
from stimuli.record.recorder import Recorder
from stimuli.select.states import State, sampled_states

Misfit = Callable[[Sequence[State]], float]
"""How badly some states go together. Less is better."""


def as_lessons(recorder: Recorder, pool: Pool, pace: Pace, delta: float) -> Misfit:
    """Lessons should tell much about the limits of the agent's other states."""

    @cache
    def seen(state: State) -> NDArray[np.float64]:
        glimpse = recorder.probed_glimpses(state.recording)[state.probe.row(state.step)]
        steps = pace.steps(LONG_HOLD_SECONDS)
        return hold_quantities(glimpse, steps, state.answer(), state.player.answers)

    @cache
    def limit(state: State) -> int:
        steps = state.limits(delta)[0]
        return pace.follow if steps is None else steps

    @cache
    def coverage() -> Coverage:
        states = list(sampled_states(recorder.batches[pool][0]))
        return Coverage(np.array(list(map(seen, states))), np.array(list(map(limit, states))))

    return lambda states: coverage().error(list(map(seen, states)), list(map(limit, states)))


def as_a_sample(recorder: Recorder, pool: Pool, pace: Pace) -> Misfit:
    """An agent's clips in a comparison should show it score about as often as it does."""
    usual = fmean(state.visible_gains(pace) for state in every_clip(recorder, pool))
    return lambda states: abs(sum(state.visible_gains(pace) - usual for state in states))


def failing_share(recorder: Recorder, pool: Pool, pace: Pace) -> float:
    """The share of all clips that could be cut from an agent's play in which it is seen to fail."""
    return fmean(state.visible_losses(pace) > 0 for state in every_clip(recorder, pool))


def every_clip(recorder: Recorder, pool: Pool) -> list[State]:
    """The usable states of the agent's first episodes in every set."""
    first = (rec for other in recorder.in_every_set(pool) for rec in recorder.batches[other][0])
    return [
        State(recording, step)
        for recording in first
        for step in np.flatnonzero(recording.probe.usable).tolist()
    ]
