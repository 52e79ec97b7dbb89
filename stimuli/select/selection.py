"""What a selection is: the rule by which an arm's query states are chosen."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle, islice
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from osf.method.episode import Episode
from osf.method.explanation import hold_in_rollout
from osf.method.lockstep import lockstep
from osf.method.search import StoppingRule, holds_from, steps_to_limit
from osf.protocols import Agent
from stimuli.record.pools import Pool, Recording
from stimuli.record.probing import Nominator, Offered, Steps
from stimuli.record.recorder import SAMPLED_STATES, Recorder
from stimuli.record.setup import Setup
from stimuli.record.thresholds import Deltas
from stimuli.select.slots import Need, Slot
from stimuli.select.states import State, nominated_states, sampled_states
from stimuli.settings import KeyPath, SettingError

PEAK_SPACING = 8


@dataclass(frozen=True)
class Request:
    """A task's request for states to explain."""

    pool: Pool
    deltas: Deltas
    setting: KeyPath
    """The key to blame for a shortage."""
    every_arm_shows: Callable[[State], bool] = lambda state: True
    """Whether there is something to see in each explanation of a state. It is slow."""
    is_sample: bool = False
    """Whether the clips are to stand for the agent in a comparison. Otherwise they are lessons."""
    failures: int = 0
    """How many lessons should show the agent's own play fail."""


@dataclass(frozen=True)
class Selection:
    name: str
    setup: Setup
    recorder: Recorder

    description: ClassVar[str]
    """Completes "The condition showed ..., at"."""
    nominators: ClassVar[tuple[Nominator, ...]] = ()
    needs_features: ClassVar[bool] = False

    @classmethod
    def check(cls, agent: Agent) -> None:
        """Raise a `UserError` for an agent that it cannot pick for."""

    def slots(self, request: Request, count: int, part: int = 0) -> list[Slot]:
        needs = islice(cycle(self.needs(request)), count)
        return [Slot(request.pool, need, self.name, part=part) for need in needs]

    def needs(self, request: Request) -> list[Need]:
        """The kinds of state that its slots take in turn."""
        shortage = partial(self.shortage, request, f"{self.name} states")
        ranked = Need(lambda batch: truthful(self.ranked(batch), request.deltas), shortage)
        return [replace(ranked, fallback=self.any_state(request))]

    def any_state(self, request: Request) -> Need:
        """The need of last resort: any state whose caption is true."""

        def candidates(batch: list[Recording]) -> list[State]:
            states = truthful(sampled_states(batch), request.deltas)
            # "For at least 0 moves" is true, and says nothing.
            return sorted(states, key=lambda s: {0, None} <= set(s.limits(request.deltas.study)))

        return Need(
            candidates,
            partial(self.shortage, request, "states with a true caption"),
            concession="a random state",
        )

    def ranked(self, recordings: list[Recording]) -> Iterable[State]:
        """Probed states, best first."""
        return sampled_states(recordings)

    def shortage(self, request: Request, wanted: str, advice: str = "") -> SettingError:
        if self.setup.settings.delta and len(self.setup.players) > 1:
            advice += " Agents' values differ in scale: delta_quantile gives each a δ of its own."
        return SettingError(
            request.setting,
            f"The episodes of '{request.pool.player.name}' have too few {wanted} at δ = "
            f"{request.deltas.study:g}. Ask for fewer, raise max_episodes or episode_steps, or "
            f"lower teaching.spacing.{advice}",
        )


def random_steps(episode: Episode, offered: Offered) -> Steps:
    return offered.usable[:SAMPLED_STATES]


class RandomStates(Selection):
    description = "randomly chosen states"
    nominators = (random_steps,)

    def ranked(self, recordings: list[Recording]) -> Iterable[State]:
        return nominated_states(recordings, random_steps)


def truthful(states: Iterable[State], deltas: Deltas) -> Iterator[State]:
    """The states whose caption would be true under every arm's δ.

    The paper's gap ignores rewards on the way, so it must agree with the one that does not.
    """
    for state in states:
        agree = (state.limits(d) == state.limits(d, reward_aware=True) for d in deltas.every())
        if not np.isnan(state.gaps()[:, 0]).any() and all(agree):
            yield state


def has_true_caption(setup: Setup, deltas: Deltas, state: State) -> bool:
    """Whether a state's caption would be true. Unlike `truthful`, it needs no earlier probe."""
    agent, rule = state.player.agent, StoppingRule(math.inf, setup.pace.follow)
    at = (state.episode, state.step, rule)
    holds = holds_from(agent, state.episode, [state.step], rule)
    holds += lockstep(agent, [partial(hold_in_rollout, *at, n) for n in range(1, setup.rollouts)])

    def limits(gaps: list[float]) -> list[int | None]:
        return [steps_to_limit(gaps, delta) for delta in deltas.every()]

    return all(
        hold.gaps
        and (setup.settings.reward_aware or limits(hold.gaps) == limits(hold.reward_aware_gaps))
        for hold in holds
    )


def highest_peaks(heights: NDArray[Any], steps: Steps, count: int) -> Steps:
    peaks: list[int] = []
    steps = np.sort(steps)
    for step in steps[np.argsort(-heights[steps], kind="stable")]:
        if len(peaks) < count and all(abs(step - peak) >= PEAK_SPACING for peak in peaks):
            peaks.append(step)
    return np.array(peaks, np.int64)
