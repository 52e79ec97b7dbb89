"""The states of an episode from which the agent clearly does, or does not, soon fail."""

from dataclasses import dataclass

import numpy as np

from osf.protocols import Agent
from osf.simulators.factory import borrowed_simulators
from stimuli.record.failures import LONGEST_DYING
from stimuli.record.probing import ProbedEpisode
from stimuli.record.surveys import Arrays
from stimuli.record.viewer import Viewer

SAFE_FOR = 2
"""A safe game goes on for this many times the steps asked about, so that none is a close call."""
BEFORE_A_FAILURE, SAFE_STATES = 4, 40


@dataclass(frozen=True, eq=False)
class DangerSurvey:
    steps: int
    """How soon a failure counts."""
    moment: int
    viewer: Viewer

    def __call__(self, agent: Agent, probe: ProbedEpisode) -> Arrays:
        episode, failures = probe.episode, probe.failures_seen
        steps = np.random.default_rng(episode.seed).permutation(np.flatnonzero(probe.usable))
        steps = steps[np.isfinite(probe.ball[steps, 0]) | (self.viewer.game.ball_sprite is None)]
        following = np.append(failures, np.inf)[np.searchsorted(failures, steps)]
        steps_to_failure = following - steps + 1
        # Within a moment of it, a failure has as good as happened.
        fails = (steps_to_failure >= min(self.moment, self.steps)) & (
            steps_to_failure <= self.steps
        )
        failing = [steps[fails & (following == f)][:BEFORE_A_FAILURE] for f in failures]
        is_safe = steps_to_failure > SAFE_FOR * self.steps
        safe = steps[is_safe & (steps <= self._last_known(agent, probe))][:SAFE_STATES]
        chosen = np.concatenate([*failing, safe])
        with borrowed_simulators(agent.spec, 1) as [world]:
            glimpses = self.viewer.glimpses(world, episode, chosen.tolist())
        return {"steps": chosen, "fails": ~np.isin(chosen, safe), "glimpses": glimpses}

    def _last_known(self, agent: Agent, probe: ProbedEpisode) -> int:
        """The last step from which the recording reaches far enough to call a game safe."""
        episode = probe.episode
        if episode.game_over and not episode.timed_out:
            return len(episode)
        uncounted = LONGEST_DYING if agent.spec.family.has_lives else 0
        return len(episode) - SAFE_FOR * self.steps - uncounted
