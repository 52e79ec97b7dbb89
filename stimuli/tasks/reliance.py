"""The `reliance` task: let the agent go on, or take over?

The key is whether the recorded game soon fails.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator
from functools import cached_property, partial
from itertools import chain, zip_longest
from typing import TYPE_CHECKING, Any

from pydantic import Field

from stimuli.bundle import Finding, Phrase, Trials
from stimuli.learning.cases import Example
from stimuli.learning.quantities import quantities_of
from stimuli.record.pools import Recording
from stimuli.select.slots import Need, Slot
from stimuli.select.states import State
from stimuli.settings import SettingError
from stimuli.settings.tasks import TrialTable
from stimuli.tasks.matched import MatchedTask
from stimuli.tasks.task import MORE_STATES
from stimuli.tasks.trials import Case, scored_trials

if TYPE_CHECKING:  # They load the emulator.
    from stimuli.explainers.lessons import Lesson
    from stimuli.tasks.surveys.dangers import DangerSurvey

TAKE_OVER, GO_ON = ANSWERS = ("take_over", "go_on")


class RelianceTable(TrialTable):
    """Trials in which the participant lets the agent go on, or takes over."""

    items: int = Field(12, ge=2, le=200, multiple_of=2, description="Trials. Half of them fail.")
    seconds: float | None = Field(
        None,
        gt=0,
        le=30,
        description="How soon after the clip a failure counts. Default: half of `clips.follow`.",
    )


class Reliance(MatchedTask[RelianceTable]):
    table_class, noun = RelianceTable, "reliance trial"
    signal, fewest = TAKE_OVER, 2
    is_matched_on_the_cue = True

    def needs(self) -> list[tuple[Hashable, Need]]:
        needs = [
            (answer, Need(partial(self._states, answer), self._shortage, self._share_a_future))
            for answer in ANSWERS
        ]
        return [*needs] * (self.own.items // 2)

    def practice_need(self, needs: list[tuple[Hashable, Need]]) -> tuple[Hashable, Need]:
        """A safe game. Failures are scarce, and one that a trial shares would be given away."""
        return needs[ANSWERS.index(GO_ON)]

    def kept(self, filled: list[Slot]) -> list[Slot]:
        """Keep pairs, so that trusting less gains nothing."""
        failing, safe = ([slot for slot in filled if slot.wanted == key] for key in ANSWERS)
        return [slot for pair in zip(failing, safe, strict=False) for slot in pair]

    def question(self, slot: Slot) -> dict[str, Any]:
        pace = self.setup.pace
        length = pace.duration(pace.seconds(self._steps))
        return {
            "prompt": Phrase(key=f"{self.name}.question", values=length),
            "options": {key: Phrase(key=f"{self.name}.{key}") for key in ANSWERS},
            "answer": slot.wanted,
            "seconds": length.get("seconds"),
        }

    def balance(self, sets: list[Trials]) -> list[Finding]:
        counts = Counter(trial.answer for trial in scored_trials(sets))
        return [Finding(check=f"balance: {self.name}", figures={**counts, "steps": self._steps})]

    def matters(self, slot: Slot) -> bool:
        return True  # A game that fails a little later than asked is never a trial.

    def cases_in(self, recording: Recording) -> Iterator[Case]:
        found = self.recordings.recorder.survey(self._survey, recording)
        for step, fails, glimpse in zip(*(found[name] for name in _SURVEYED), strict=True):
            answer = TAKE_OVER if fails else GO_ON
            example = Example(quantities_of(glimpse, self._steps), answer)
            yield Case(State(recording, int(step)), answer, example)

    def examples(self, lesson: Lesson) -> Iterator[Example]:
        for sight in lesson.sights:
            fails = sight.fails_after <= self._steps
            if fails or len(sight.answers) >= self._steps:
                quantities = quantities_of(sight.glimpse, self._steps)
                yield Example(quantities, TAKE_OVER if fails else GO_ON)

    @property
    def _steps(self) -> int:
        return self.setup.pace.steps(self.own.seconds or self.setup.settings.clips.follow / 2)

    @cached_property
    def _survey(self) -> DangerSurvey:
        from stimuli.tasks.surveys.dangers import DangerSurvey

        viewer, moment = self.recordings.recorder.viewer, self.setup.pace.moment
        return DangerSurvey(self._steps, moment, viewer)

    def _states(self, answer: str, recordings: list[Recording]) -> Iterator[State]:
        by_episode = (
            [case.state for case in self.cases_in(recording) if case.wanted == answer]
            for recording in recordings
        )
        return filter(None, chain.from_iterable(zip_longest(*by_episode)))

    def _share_a_future(self, one: State, other: State) -> bool:
        """Whether the later one's clip would show how the earlier one turned out."""
        pace = self.setup.pace
        shown = pace.lead_in + (pace.follow if self.own.explained else 0)
        return (
            one.recording is other.recording and abs(one.step - other.step) <= shown + self._steps
        )

    def _shortage(self) -> SettingError:
        return SettingError(
            self.key("items"),
            f"The episodes of '{self.agent}' have too few different failures, or too little play "
            f"without one. {MORE_STATES}, take an agent that fails now and then, or say what a "
            "failure is with game_info.failure_reward.",
        )


_SURVEYED = ("steps", "fails", "glimpses")
