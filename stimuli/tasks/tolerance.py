"""The `tolerance` task: after a hold of this length, would the agent expect to do worse?"""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from functools import partial
from itertools import product
from statistics import fmean, median
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from osf.errors import Fault
from stimuli.bundle import Finding, Phrase, Trial, Trials
from stimuli.learning.cases import Example
from stimuli.learning.quantities import hold_quantities
from stimuli.record.pools import Player, Recording
from stimuli.select.slots import Need, Slot
from stimuli.select.states import State, sampled_states
from stimuli.settings import SettingError
from stimuli.settings.tasks import ToleranceSettings, TrialTable
from stimuli.tasks.matched import MatchedTask
from stimuli.tasks.task import MORE_STATES
from stimuli.tasks.trials import Case, scored_trials

if TYPE_CHECKING:  # It loads the emulator.
    from stimuli.explainers.lessons import Lesson

ANSWERS = ("same", "worse")
UNSEEN = "a hold that does not show"
Hold = tuple[float, str]
"""A trial's length in seconds, and its right answer."""


class ToleranceTable(ToleranceSettings, TrialTable):
    """A key that it leaves out is as in `[stimuli.tolerance]`."""

    items: int = Field(ToleranceSettings().items, ge=1, le=200, description="Trials.")


class Tolerance(MatchedTask[ToleranceTable]):
    table_class, noun = ToleranceTable, "tolerance trial"
    names_action = True
    picks_in_round = 3

    def faults(self) -> Iterator[Fault]:
        lengths = len(self.own.lengths)
        if self.own.items % (2 * lengths):
            yield self.fault(
                f"items must be a multiple of {2 * lengths}, so that each of the {lengths} "
                "lengths has both answers equally often.",
            )

    def check_agents(self, players: Mapping[str, Player]) -> None:
        if not players[self.agent].has_values:
            raise self.needs_values(
                "items", f"A tolerance trial{self.of_agent}", self.how_to_remove
            )

    def hold_seconds(self) -> list[float]:
        return self.own.lengths

    def needs(self) -> list[tuple[Hashable, Need]]:
        needs = [(hold, self._need(*hold)) for hold in self._holds]
        return [*needs] * (self.own.items // len(needs))

    def kept(self, filled: list[Slot]) -> list[Slot]:
        """Keep pairs of one length with both answers, or the length would give the answer away."""
        pairs: list[tuple[Slot, Slot]] = []
        for seconds in dict.fromkeys(self.own.lengths):
            same, worse = ([s for s in filled if s.wanted == (seconds, key)] for key in ANSWERS)
            pairs += zip(same, worse, strict=False)
        return [slot for pair in sorted(pairs, key=lambda p: filled.index(p[0])) for slot in pair]

    def question(self, slot: Slot) -> dict[str, Any]:
        (seconds, answer), action = cast(Hold, slot.wanted), slot.state.answer()
        length = self.setup.pace.duration(seconds)
        return {
            "prompt": Phrase(key=f"{self.name}.question", values={"action": action, **length}),
            "options": {key: Phrase(key=f"{self.name}.{key}") for key in ANSWERS},
            "answer": answer,
            "action": action,
            "seconds": length.get("seconds"),
        }

    def balance(self, sets: list[Trials]) -> list[Finding]:
        counts = Counter(f"{t.answer} at {_length(t):g} {self._unit}" for t in scored_trials(sets))
        return [Finding(check=f"balance: {self.name}", figures=dict(counts))]

    def guessing(self, sets: list[Trials]) -> dict[str, float]:
        typical = median(map(_length, trials := scored_trials(sets)))
        right = ((_length(trial) > typical) == (trial.answer == "worse") for trial in trials)
        return super().guessing(sets) | {"longer_is_worse": fmean(right)}

    def matters(self, slot: Slot) -> bool:
        return UNSEEN not in slot.concessions  # Every trial's gap is clear of δ.

    def cases_in(self, recording: Recording) -> Iterator[Case]:
        glimpses = self.recordings.recorder.probed_glimpses(recording)
        for seconds, answer in dict.fromkeys(self._holds):
            for state in self._decided(seconds, answer, True, [recording]):
                glimpse, steps = (
                    glimpses[state.probe.row(state.step)],
                    self.setup.pace.steps(seconds),
                )
                example = self._example(glimpse, steps, state.answer(), answer)
                yield Case(state, (seconds, answer), example)

    def foreseen(self, case: Case) -> list[float]:
        """Where a ball will be when the hold ends, and how far it gets, with its bounces."""
        step, steps = case.state.step, self.setup.pace.steps(cast(Hold, case.wanted)[0])
        path = case.state.probe.ball[step : step + steps + 1, :2]
        seen = path[np.isfinite(path[:, 0])]
        return [*seen[-1], *seen.min(axis=0), *seen.max(axis=0)] if len(seen) else [0] * 6

    def examples(self, lesson: "Lesson") -> Iterator[Example]:
        """The hold that the clip explains, and the holds that the agent's own play consists of."""
        glimpse, held = lesson.query.glimpse, lesson.query.answers[0]
        known = lesson.follow if lesson.is_worse_after else lesson.as_good_for
        for steps in range(1, known + 1):
            yield self._example(glimpse, steps, held, ANSWERS[steps > lesson.as_good_for])
        for sight, seconds in product(lesson.sights, self.own.lengths):
            steps = self.setup.pace.steps(seconds)
            if sight.answers[:steps] == sight.answers[:1] * steps != []:
                yield self._example(sight.glimpse, steps, sight.answers[0], "same")

    def _example(self, glimpse: NDArray[Any], steps: int, held: str, answer: str) -> Example:
        answers = self.setup.players[self.agent].answers
        return Example(hold_quantities(glimpse, steps, held, answers), answer)

    @property
    def _unit(self) -> str:
        return "moves" if self.setup.pace.turn_based else "s"

    @property
    def _holds(self) -> list[Hold]:
        return [(seconds, answer) for seconds in self.own.lengths for answer in ANSWERS]

    def _need(self, seconds: float, answer: str) -> Need:
        decided = partial(self._decided, seconds, answer)
        shortage = partial(self._shortage, seconds, answer)
        unseen = Need(partial(decided, False), shortage, concession=UNSEEN, is_last_resort=True)
        return Need(partial(decided, True), shortage, fallback=unseen)

    def _decided(
        self, seconds: float, answer: str, must_show: bool, recordings: list[Recording]
    ) -> Iterator[State]:
        """States where the answer is the same under both gaps, every arm's δ and every rollout."""
        steps = self.setup.pace.steps(seconds)
        deltas = self.recordings.deltas[self.agent].every()

        def is_decided(state: State) -> bool:
            gaps = np.concatenate([state.gaps(), state.gaps(reward_aware=True)])[:, :steps]
            # Comparisons with NaN are false, which leaves out holds that an end cut short.
            decided = gaps < 0.75 * min(deltas) if answer == "same" else gaps[:, -2:] >= max(deltas)
            shows = state.is_legible and state.departs(steps)
            return bool(decided.all()) and (shows or not must_show)

        return filter(is_decided, sampled_states(recordings))

    def _shortage(self, seconds: float, answer: str) -> SettingError:
        [length] = self.setup.pace.duration(seconds).values()
        return SettingError(
            self.key("items"),
            f"The episodes{self.of_agent} have too few unseen states in which a hold of "
            f"{length:g} {self._unit} is clearly '{answer}'. {MORE_STATES}, or change "
            "tolerance.lengths or delta.",
        )


def _length(trial: Trial) -> float:
    return trial.seconds or float(trial.prompt.values["moves"])
