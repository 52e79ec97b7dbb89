"""A state that could become an item, and what its probe says of holding the action there."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from stimuli.record.pace import Pace
from stimuli.record.pools import Player, Purpose, Recording

if TYPE_CHECKING:  # Tasks import this file, also on a host.
    from osf.method.episode import Episode
    from stimuli.record.probing import Nominator, ProbedEpisode, Steps


@dataclass(frozen=True, eq=False)
class State:
    recording: Recording
    step: int
    slowed: bool = False

    @property
    def probe(self) -> ProbedEpisode:
        return self.recording.probe

    @property
    def episode(self) -> Episode:
        return self.probe.episode

    @property
    def player(self) -> Player:
        return self.recording.pool.player

    @property
    def id(self) -> str:
        set_number, purpose, player = self.recording.pool
        whose = "" if player.is_main and purpose != Purpose.CHOICE else f"-{player.sha256[:4]}"
        pool = f"set{set_number + 1}-{purpose.name.lower()}{whose}"
        return f"{pool}-{self.recording.number + 1}-{self.step}"

    @property
    def fingerprint(self) -> int:
        return int(self.probe.fingerprints[self.step])

    @property
    def is_legible(self) -> bool:
        return bool(self.probe.legible[self.step])

    def explained_from(self, pace: Pace) -> State:
        """The earlier state whose explanation ends on this one."""
        return State(self.recording, self.step - pace.follow)

    def has_unbroken_past(self, pace: Pace) -> bool:
        """Whether such an explanation has a whole clip of play to show, with no failure in it."""
        start = self.step - pace.follow
        is_usable = start >= 0 and self.probe.usable[start]
        failures = self.probe.failures_seen
        has_failed = ((failures >= start) & (failures < self.step)).any()
        return bool(is_usable and not (has_failed or self.episode.ends[start : self.step].any()))

    def answer(self) -> str:
        """What the agent decides here."""
        return self.player.answers[int(self.probe.seen_actions[self.step])]

    def gaps(self, reward_aware: bool = False) -> NDArray[np.float64]:
        """The gaps of a hold from here, by rollout and step."""
        curves = self.probe.reward_aware_gaps if reward_aware else self.probe.gaps
        return np.asarray(curves[self.probe.row(self.step)])

    def limits(self, delta: float, reward_aware: bool = False) -> list[int | None]:
        """The steps to the OSF state in each rollout, or None where the gap never reaches δ."""
        crossed = self.gaps(reward_aware) >= delta
        return [int(row.argmax()) if row.any() else None for row in crossed]

    def departs(self, steps: int) -> bool:
        """Whether holding for this many steps leads somewhere else than the agent's own play."""
        own = self.probe.fingerprints[self.step + 1 : self.step + 1 + steps]
        held = self.probe.held_fingerprints[self.probe.row(self.step)]
        return len(own) == steps and held[steps - 1] != own[-1]

    def hold_is_seen_to_fail(self, pace: Pace) -> bool:
        """Whether a hold from here loses a point, a life or the game before its clip ends."""
        return bool(self.probe.held_failures[self.probe.row(self.step)] <= pace.shown(self.slowed))

    def visible_losses(self, pace: Pace) -> int:
        """The points, lives and games that the agent loses in the clip."""
        return sum(step in self._shown(pace) for step in self.probe.failures_seen.tolist())

    def visible_gains(self, pace: Pace) -> int:
        """How often the agent is seen to score in the clip, or to reach its goal."""
        shown, episode = self._shown(pace), self.episode
        if self.player.agent.spec.family.has_lives:
            return int((episode.rewards[shown.start : shown.stop] > 0).sum())
        return int(episode.is_won and len(episode) - 1 in shown)

    def _shown(self, pace: Pace) -> range:
        return range(self.step - pace.lead_in, self.step + pace.shown(self.slowed))


def sampled_states(recordings: Sequence[Recording]) -> Iterator[State]:
    return _in_turn(recordings, [recording.probe.sampled for recording in recordings])


def nominated_states(recordings: Sequence[Recording], nominator: Nominator) -> Iterator[State]:
    return _in_turn(
        recordings, [recording.probe.nominated[nominator.__name__] for recording in recordings]
    )


def _in_turn(recordings: Sequence[Recording], steps_of_each: list[Steps]) -> Iterator[State]:
    for steps in zip_longest(*(own.tolist() for own in steps_of_each)):
        for recording, step in zip(recordings, steps, strict=True):
            if step is not None:
                yield State(recording, step)
