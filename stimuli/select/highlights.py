"""HIGHLIGHTS and HIGHLIGHTS-DIV (Amir and Amir, 2018): the states where the action matters most."""

from dataclasses import replace

import numpy as np

from osf.method.abilities import require_ranking
from osf.method.episode import Episode
from osf.protocols import Agent
from stimuli.record.pools import Recording
from stimuli.record.probing import Offered, Steps
from stimuli.select.selection import Request, Selection, highest_peaks
from stimuli.select.slots import Need
from stimuli.select.states import State, nominated_states

IMPORTANT_STATES = 16
ALIKE_QUANTILE = 0.1


def important_steps(episode: Episode, offered: Offered) -> Steps:
    return highest_peaks(np.ptp(episode.q, axis=1), offered.usable, IMPORTANT_STATES)


class Highlights(Selection):
    description = "states picked by HIGHLIGHTS"
    nominators = (important_steps,)

    @classmethod
    def check(cls, agent: Agent) -> None:
        require_ranking(agent, "HIGHLIGHTS")

    def ranked(self, recordings: list[Recording]) -> list[State]:
        states = nominated_states(recordings, important_steps)
        return sorted(states, key=lambda state: -float(np.ptp(state.episode.q[state.step])))


class DiverseHighlights(Highlights):
    """HIGHLIGHTS, less any state that is nearer to a chosen one than most random pairs are."""

    description = "states picked by HIGHLIGHTS-DIV"
    needs_features = True

    def needs(self, request: Request) -> list[Need]:
        first_batch = self.recorder.batches[request.pool][0]
        features = np.concatenate([recording.probe.features for recording in first_batch])
        one, other = features[np.random.default_rng(0).integers(len(features), size=(2, 1000))]
        threshold = np.quantile(np.linalg.norm(one - other, axis=1), ALIKE_QUANTILE)

        def too_alike(*pair: State) -> bool:
            first, second = (state.probe.features[state.step] for state in pair)
            return bool(np.linalg.norm(first - second) < threshold)

        return [replace(need, too_alike=too_alike) for need in super().needs(request)]
