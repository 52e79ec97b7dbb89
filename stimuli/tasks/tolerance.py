"""If the agent kept its action for so long, would it expect to do about as well, or worse?"""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from statistics import fmean, median

import numpy as np

from stimuli.bundle import Finding, Phrase, TaskPages
from stimuli.record.recorder import Pool, Purpose, Recording
from stimuli.render.renderer import RenderedClips
from stimuli.select.picking import Demand, Slot
from stimuli.select.states import State, sampled_states
from stimuli.select.visibility import visible_first
from stimuli.settings import SettingError, StimuliSettings
from stimuli.tasks.task import MORE_STATES, Needs, Task, all_trials, make_trial

ANSWERS = ("same", "worse")


class Tolerance(Task):
    label, noun = "Tolerance", "tolerance trial"

    @staticmethod
    def needs(settings: StimuliSettings) -> Needs:
        own = settings.tolerance
        return Needs([(Purpose.TEST, settings.agent)], own.items, own.lengths)

    def slots(self, set_number: int, strict: bool) -> list[Slot]:
        pool, holds = Pool(set_number, Purpose.TEST, self.setup.explained), self._holds()
        demands = {h: Demand(partial(self._decided, *h), partial(_shortage, *h)) for h in holds}
        return [Slot(pool, demands[hold], names_action=True) for hold in holds]

    def pages(self, slots: list[Slot], clips: RenderedClips) -> TaskPages:
        options, trials = {key: Phrase(key=f"{self.name}.{key}") for key in ANSWERS}, []
        for slot, (seconds, answer) in zip(slots, self._holds(), strict=True):
            hold: dict[str, str | int | float] = {"action": slot.state.answer(), "seconds": seconds}
            prompt = Phrase(key=f"{self.name}.question", values=hold)
            trials += [
                make_trial(slot, clips, prompt=prompt, options=options, answer=answer, **hold)
            ]
        return TaskPages(trials=trials, shuffles_options=True)

    def balance(self, sets: list[TaskPages]) -> list[Finding]:
        counts = Counter(f"{trial.answer} at {trial.seconds:g} s" for trial in all_trials(sets))
        return [Finding(check=f"balance: {self.name}", figures=dict(counts))]

    def guessing(self, sets: list[TaskPages]) -> dict[str, float]:
        typical = median(seconds for seconds, _ in self._holds())
        right = ((seconds > typical) == (answer == "worse") for seconds, answer in self._holds())
        return super().guessing(sets) | {"longer_is_worse": fmean(right)}

    def _holds(self) -> list[tuple[float, str]]:
        """The length and the right answer of each trial."""
        own = self.settings.tolerance
        holds = [(seconds, answer) for seconds in own.lengths for answer in ANSWERS]
        return holds * (own.items // len(holds))

    def _decided(self, seconds: float, answer: str, recordings: list[Recording]) -> Iterator[State]:
        """States where the answer is the same under both gaps, every arm's δ and every rollout."""
        steps = self.setup.pace.steps(seconds)
        deltas = self.recordings.deltas[self.settings.agent].every()

        def is_decided(state: State) -> bool:
            gaps = np.concatenate([state.gaps(), state.gaps(reward_aware=True)])[:, :steps]
            # Comparisons with NaN are false, which leaves out holds that an end cut short.
            decided = gaps < 0.75 * min(deltas) if answer == "same" else gaps[:, -2:] >= max(deltas)
            return bool(decided.all()) and state.departs(steps)

        return visible_first(filter(is_decided, sampled_states(recordings)), self.setup.game)


def _shortage(seconds: float, answer: str) -> SettingError:
    return SettingError(
        ("tolerance", "items"),
        f"The episodes have too few unseen states in which a hold of {seconds:g} s is clearly "
        f"'{answer}'. {MORE_STATES}, or change tolerance.lengths or delta.",
    )
