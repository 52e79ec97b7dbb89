"""Makes the query that an arm's explainer gets for a state."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from stimuli.cache import key_of
from stimuli.explainers import Query
from stimuli.explainers.loading import ArmExplainer
from stimuli.record.pools import Player
from stimuli.record.probing import ProbedEpisode
from stimuli.record.recorder import Recorder
from stimuli.record.setup import Setup
from stimuli.record.thresholds import Deltas
from stimuli.select.slots import Slot
from stimuli.select.states import State

MOST_EMPTY = 12
"""An arm that shows nothing at so many states, and never more, is taken to be meant that way."""


@dataclass(frozen=True)
class Queries:
    setup: Setup
    recorder: Recorder
    arms: Sequence[ArmExplainer]
    deltas: Mapping[str, Deltas]
    slots: Sequence[Slot]
    """All slots so far. An explainer that compares states must not show those of trials."""
    vetoed: Sequence[State]
    _showed: Counter[tuple[str, bool]] = field(default_factory=Counter)

    def plain(self, state: State) -> Query:
        setup, player = self.setup, state.player
        return Query(
            player.agent,
            state.episode,
            state.step,
            delta=0.0,
            answers=player.answers,
            game=setup.game,
            pace=setup.pace,
            slowed=state.slowed,
            rollouts=setup.rollouts,
            reward_aware=setup.settings.reward_aware,
            seen_action=int(state.probe.seen_actions[state.step]),
            failures_seen=state.probe.failures_seen.tolist(),
        )

    def at(self, state: State, arm: ArmExplainer) -> Query:
        delta = self.deltas[state.player.name].by_condition[arm.condition.name]
        visited = self._visited(state) if arm.compares_states else []
        return replace(self.plain(state), delta=delta, visited=visited)

    def leading_up_to(self, trial: State, arm: ArmExplainer) -> Query:
        """The query whose clip ends on a trial's state. Its episode holds nothing after that."""
        query = self.at(trial.explained_from(self.setup.pace), arm)
        last = trial.step - self.setup.pace.follow
        visited = [
            (probe, [step for step in steps if probe is not trial.probe or step <= last])
            for probe, steps in query.visited
        ]
        episode = trial.episode.until(trial.step)
        failures = [step for step in query.failures_seen or () if step < trial.step]
        return replace(query, episode=episode, visited=visited, failures_seen=failures)

    def key(self, player: Player, query: Query, arm: ArmExplainer | None) -> str:
        """A hash of all that an explanation depends on."""
        explainer: tuple[object, ...] = ()
        if arm:
            name, options = arm.condition.explainer, arm.condition.options
            explainer = name, self.setup.inputs.plugins.get(name), options
        return key_of(
            (player.key, explainer, query.delta if arm and arm.uses_delta else None),
            (query.episode.seed, len(query.episode), query.step, query.slowed, query.rollouts),
            (query.answers, query.pace, query.game.without_wording(), query.reward_aware),
            [(probe.episode.seed, steps) for probe, steps in query.visited],
        )

    def every_arm_shows(self, selection: str, state: State) -> bool:
        """Whether each arm with this selection has something to show at the state."""
        arms = (arm for arm in self.arms if arm.condition.selection == selection)
        return all(self._shows(arm, state) for arm in arms)

    def _shows(self, arm: ArmExplainer, state: State) -> bool:
        name, deltas = arm.condition.name, self.deltas[state.player.name]
        is_known = arm.shows_where_holds_do and deltas.by_condition[name] == deltas.study
        never_does = self._showed[name, False] >= MOST_EMPTY and not self._showed[name, True]
        if arm.always_shows or is_known or never_does:
            return True
        shows = bool(arm.explained(self.at(state, arm)).shows)
        self._showed[name, shows] += 1
        return shows

    def _visited(self, state: State) -> list[tuple[ProbedEpisode, list[int]]]:
        """Its episode's and the first batch's states, less those near trials and vetoes."""
        pace, pool, visited = self.setup.pace, state.recording.pool, []
        trials = (slot for slot in self.slots if slot.is_filled and slot.selection is None)
        tested = [s.state.fingerprint for s in trials if s.pool.set_number == pool.set_number]
        tested += [other.fingerprint for other in self.vetoed]
        recordings = (state.recording, *self.recorder.batches[pool][0])
        for probe in dict.fromkeys(recording.probe for recording in recordings):
            allowed = probe.usable.copy()
            for step in np.flatnonzero(np.isin(probe.fingerprints, tested)):
                allowed[max(0, step - pace.follow) : step + pace.lead_in + 1] = False
            visited.append((probe, np.flatnonzero(allowed).tolist()))
        return visited
