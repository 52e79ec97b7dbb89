"""Base classes for the tasks whose trials are a clip and a question with a right answer."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from statistics import mean
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from stimuli.bundle import Item, Trial, Trials
from stimuli.learning.cases import Example, Examples
from stimuli.record.pools import Purpose, Recording
from stimuli.render.rendered import Place, RenderedClips
from stimuli.select.slots import Need, Slot
from stimuli.select.states import State
from stimuli.settings import SettingError
from stimuli.settings.tasks import TrialTable
from stimuli.tasks.task import OneAgentTask, origin_of

if TYPE_CHECKING:  # It loads the emulator.
    from stimuli.explainers.lessons import Lesson

Table = TypeVar("Table", bound=TrialTable)


class Case(NamedTuple):
    """A question that could have been a trial."""

    state: State
    wanted: Hashable
    """The `wanted` of the slots that it suits."""
    example: Example

    @property
    def scene(self) -> Hashable:
        return scene_of(self.state, self.wanted)


class Cases(NamedTuple):
    """The different questions from which a task's trials were drawn, over an agent's sets."""

    states: list[State]
    examples: Examples


class TrialTask(OneAgentTask[Table, Trials]):
    """A task of questions with a right answer, each about a state that no other clip shows.

    A kind gives `needs` and `question`, and for a dry run `matters`, `cases` and `examples`.
    """

    has_trials = has_practice = True
    names_action = shuffles_options = False

    @property
    def has_feedback(self) -> bool:
        return False

    @property
    def purpose(self) -> Purpose:
        return Purpose.HOLD if self.hold_seconds() else Purpose.TEST

    @property
    def scored_items(self) -> int:
        return self.own.items

    @property
    def is_explained(self) -> bool:
        return self.own.explained or self.has_feedback

    @abstractmethod
    def needs(self) -> list[tuple[Hashable, Need]]:
        """For each trial of one set, its slot's `wanted` and its need."""

    def practice_need(self, needs: list[tuple[Hashable, Need]]) -> tuple[Hashable, Need]:
        """The same for the practice trial, given the others'."""
        return needs[0]

    @abstractmethod
    def question(self, slot: Slot) -> dict[str, Any]:
        """A trial's `prompt`, `options` and `answer`, and any further fields of `Trial`."""

    def slots(self, set_number: int) -> list[Slot]:
        """The trials, and then the practice trial."""
        needs = self.needs()
        needs.append(self.practice_need(needs))
        explainable = {need: self._explainable(need) for _, need in needs}
        return [
            Slot(
                self.pool(set_number),
                explainable[need],
                names_action=self.names_action,
                is_explained=self.own.explained,
                has_feedback=self.has_feedback,
                is_practice=number == len(needs),
                wanted=wanted,
            )
            for number, (wanted, need) in enumerate(needs, 1)
        ]

    def pages(self, slots: list[Slot], clips: RenderedClips) -> Trials:
        practice = [slot for slot in slots if slot.is_practice]
        return Trials(
            **self.naming,
            practice=next((self._trial(slot, clips) for slot in practice), None),
            trials=[self._trial(slot, clips) for slot in slots if not slot.is_practice],
            shuffles_options=self.shuffles_options,
            signal=self.signal,
            # A scored trial's still could give its answer away.
            introductions=self.introductions(practice, clips),
        )

    def cards(self, slot: Slot, clips: RenderedClips) -> dict[str, Item]:
        return self._trial(slot, clips).cards()

    def guessing(self, sets: list[Trials]) -> dict[str, float]:
        trials = scored_trials(sets)
        answers = Counter(trial.answer for trial in trials)
        chance = mean(1 / len(trial.options) for trial in trials)
        return {"chance": chance, "majority": max(answers.values()) / len(trials)}

    def played(self) -> list[Recording]:
        """Its episodes so far, in all its sets."""
        recorder = self.recordings.recorder
        return [rec for number in self.set_numbers for rec in recorder.played(self.pool(number))]

    def matters(self, slot: Slot) -> bool | None:
        """Whether another answer to this trial would be clearly wrong. None if not known."""
        return None

    def cases(self, slots: list[Slot]) -> Cases | None:
        """The questions that are like these trials."""
        return None

    def examples(self, lesson: "Lesson") -> Iterator[Example]:
        """The answers to its kind of question that an explained clip shows."""
        return iter(())

    def can_be_shown(self, state: State) -> bool:
        return not self.own.explained or state.has_unbroken_past(self.setup.pace)

    def _explainable(self, need: Need) -> Need:
        """The need, for states alone whose explanations would have true captions."""
        if not self.is_explained:
            return need
        has_true_caption, pace = self.recordings.has_true_caption, self.setup.pace

        def passes(state: State) -> bool:
            explained = [state] if self.has_feedback else []
            explained += [state.explained_from(pace)] if self.own.explained else []
            return need.passes(state) and all(map(has_true_caption, explained))

        def shortage() -> SettingError:
            error = need.shortage()
            advice = (
                " An explained trial also needs a whole clip of unbroken play before it, so "
                "shorten clips.follow, or set explained = false."
            )
            return SettingError(error.key[1:], error.problem + advice * self.own.explained)

        return replace(
            need,
            shortage=shortage,
            candidates=lambda batch: filter(self.can_be_shown, need.candidates(batch)),
            passes=passes,
            fallback=need.fallback and self._explainable(need.fallback),
        )

    def _trial(self, slot: Slot, clips: RenderedClips) -> Trial:
        def by_arm(leads_up: bool) -> dict[str, Any] | None:
            shown = self.explained([slot], clips, leads_up)
            return {arm: item for arm, items in shown.items() for item in items} or None

        return Trial(
            **origin_of(slot),
            clip=clips[Place(slot)].clip,
            explained=by_arm(leads_up=True),
            feedback=by_arm(leads_up=False),
            **self.question(slot),
        )


def scored_trials(sets: list[Trials]) -> list[Trial]:
    return [trial for pages in sets for trial in pages.trials]


def scene_of(state: State, wanted: Hashable) -> Hashable:
    """Equal for questions that a viewer could not tell apart, as games repeat themselves."""
    return *state.probe.fingerprints[state.step - 1 : state.step + 1].tolist(), wanted


def different(cases: Iterable[Case]) -> list[Case]:
    """The first of each scene. Repeats would let a learner answer from memory."""
    first: dict[Hashable, Case] = {}
    for case in cases:
        first.setdefault(case.scene, case)
    return list(first.values())
