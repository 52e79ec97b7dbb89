"""The `prediction` task: what will the agent mostly do next?

It is asked where the answer matters to the agent, and where the game bears it out to a viewer.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial, reduce
from itertools import chain, cycle, islice, zip_longest
from operator import and_
from statistics import fmean
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

from osf.errors import Fault, suggest
from stimuli.bundle import Finding, Phrase, Trial, Trials
from stimuli.learning.cases import Example, Examples
from stimuli.learning.quantities import quantities_of
from stimuli.record.pools import Player, Purpose, Recording
from stimuli.select.slots import Need, Slot
from stimuli.select.states import State
from stimuli.settings import SettingError
from stimuli.settings.planning import AnyTask
from stimuli.settings.tasks import CLEAR_COST, PredictionSettings, TrialTable
from stimuli.tasks.task import MORE_STATES
from stimuli.tasks.trials import Case, Cases, TrialTask, different, scored_trials

if TYPE_CHECKING:  # They load the emulator.
    from stimuli.explainers.lessons import Lesson
    from stimuli.select.picking import Picker
    from stimuli.tasks.surveys.costs import CostSurvey
    from stimuli.tasks.surveys.moments import Moment

REGULAR_USE = 8
"""An answer is asked about if the first episodes have this many steady moments of it."""
NEAR_TIE = "a near-tie"


class PredictionTable(PredictionSettings, TrialTable):
    """A key that it leaves out is as in `[stimuli.prediction]`."""

    items: int = Field(PredictionSettings().items, ge=1, le=200, description="The most trials.")


class Prediction(TrialTask[PredictionTable]):
    table_class, noun = PredictionTable, "action-prediction trial"
    gives_partial_credit = asks_for_next_move = True
    fewest = desperate_below = 2

    @classmethod
    def unused_text(cls, kind: str, tasks: Sequence[AnyTask], is_reordered: bool) -> list[str]:
        has_feedback = any(isinstance(task, cls) and task.has_feedback for task in tasks)
        return [] if has_feedback else [f"{kind}.outcome"]

    @property
    def has_feedback(self) -> bool:
        return self.own.feedback

    @property
    def purpose(self) -> Purpose:
        return Purpose.FEEDBACK if self.own.feedback else Purpose.TEST

    def faults(self) -> Iterator[Fault]:
        if self.own.items == 1:
            problem = "one trial cannot be balanced over answers, so give items = 2 or more."
            yield self.fault(problem)

    def check_agents(self, players: Mapping[str, Player]) -> None:
        asked, known = self.own.answers, self._shared_answers(players)
        lacking = "The agents do not all have" if self.of_agent else "The agent has no"
        for answer in asked or ():
            if answer not in known:
                problem = f"{lacking} '{answer}'. {suggest(answer, known)}"
                raise SettingError(self.key("answers"), problem)
        if len(set(asked or known)) < 2:
            shared = " that all agents have" if self.of_agent else ""
            problem = f"Prediction needs two different answers{shared}."
            raise SettingError(self.key("answers"), problem)
        if not players[self.agent].has_values and self.own.least_cost not in (0, CLEAR_COST):
            raise self.needs_values("least_cost", "An answer's cost", "leave this key out")

    def needs(self) -> list[tuple[Hashable, Need]]:
        needs = {answer: self._need(answer) for answer in self._answers}
        return list(islice(cycle(needs.items()), self.own.items))

    def practice_need(self, needs: list[tuple[Hashable, Need]]) -> tuple[Hashable, Need]:
        """Any answer will do, and if need be, any moment."""

        def candidates(must_matter: bool) -> Callable[[list[Recording]], list[State]]:
            return partial(self._states, lambda m: m.answer in self._answers, must_matter)

        mattering = replace(needs[0][1], candidates=candidates(self._least_cost > 0), fallback=None)
        shown = replace(mattering, candidates=candidates(False))
        return None, Need.in_turn([mattering, shown, replace(shown, passes=lambda _: True)])

    def settle(self, picker: Picker, by_set: list[list[Slot]]) -> None:
        """Swap trials so that the agent keeps its answer in no more than half of them."""
        for slots in by_set:
            scored = [slot for slot in slots if not slot.is_practice]
            for slot in scored:
                slot.misfit = partial(self._too_many_keeps, scored, slot)
            picker.improve(scored)

    def kept(self, filled: list[Slot]) -> list[Slot]:
        """No answer is right much more often than the runner-up, or guessing it would pay."""
        counts = sorted([0, *Counter(slot.wanted for slot in filled).values()])
        most = counts[-2] + (len(filled) == self.own.items) if filled else 0
        return [s for n, s in enumerate(filled) if _count(filled[:n], s.wanted) < most]

    def alike(self, sets: list[Trials]) -> list[Trials]:
        """Unless the study names them, an answer that is never right is not offered.

        The sets of several agents offer the same answers, so that their accuracies compare.
        """
        if self.own.answers:
            return sets
        if len(self.instances) > 1:
            return [_offering_right_answers(pages, scored_trials(sets)) for pages in sets]
        return [_offering_right_answers(pages, pages.trials) for pages in sets]

    def question(self, slot: Slot) -> dict[str, Any]:
        moment, pace = self._moment(slot.state), self.setup.pace
        length = pace.duration(pace.seconds(pace.moment))
        return {
            "prompt": Phrase(key=f"{self.name}.question", values=length),
            "options": dict.fromkeys(self._answers),
            "answer": moment.answer,
            "previous": moment.previous,
            "q_values": {answer: moment.values[answer] for answer in self._answers},
        }

    def balance(self, sets: list[Trials]) -> list[Finding]:
        note = ""
        for pages in sets:
            given = Counter(trial.answer for trial in pages.trials)
            counts = [given[answer] for answer in pages.trials[0].options]
            if not min(counts) or max(counts) - min(counts) > 1:
                note = (
                    f"A set's {len(pages.trials)} {self.name} trials are not balanced over the "
                    f"{len(counts)} answers: they have from {min(counts)} to {max(counts)} each. "
                    f"It takes a multiple of {len(counts)} trials, and answers that the agent "
                    "often gives where they matter: name those in prediction.answers."
                )
        trials = scored_trials(sets)
        answers = dict(Counter(trial.answer for trial in trials))
        keeps = sum(trial.answer == trial.previous for trial in trials)
        figures = {
            "keeps": keeps,
            "switches": len(trials) - keeps,
            "least_lead": min(map(_lead, trials)),
        }
        moment = {"steps_asked": self.setup.pace.moment}
        of_task = "" if self.is_built_in else f" of {self.name}"
        return [
            Finding(check=f"balance: answers{of_task}", figures=answers, note=note),
            Finding(check=f"balance: {self.name}", figures=figures | moment),
        ]

    def guessing(self, sets: list[Trials]) -> dict[str, float]:
        repeat_last = fmean(trial.answer == trial.previous for trial in scored_trials(sets))
        return super().guessing(sets) | {"repeat_last": repeat_last}

    def matters(self, slot: Slot) -> bool | None:
        if not slot.state.player.has_values:
            return None
        state, delta = slot.state, self.recordings.deltas[self.agent].study
        survey = replace(self._survey, least_cost=CLEAR_COST * delta)
        return survey.matter(state.player.agent, state.episode, [self._moment(state)])[0]

    def cases(self, slots: list[Slot]) -> Cases:
        has_near_ties = not self._least_cost or not all(map(self.matters, slots))
        found = (case for rec in self.played() for case in self._cases_in(rec, has_near_ties))
        asked = {self._moment(slot.state).answer for slot in slots}
        cases = different(case for case in found if case.wanted in asked)
        return Cases([case.state for case in cases], Examples.of([case.example for case in cases]))

    def examples(self, lesson: Lesson) -> Iterator[Example]:
        moment = self.setup.pace.moment
        for sight in (sight for sight in lesson.sights if len(sight.answers) >= moment):
            [(answer, count)] = Counter(sight.answers[:moment]).most_common(1)
            if 2 * count > moment and answer in self._answers:
                yield Example(quantities_of(sight.glimpse, moment), answer)

    def _cases_in(self, recording: Recording, has_near_ties: bool) -> Iterator[Case]:
        found, moment = (
            self.recordings.recorder.survey(self._survey, recording),
            self.setup.pace.moment,
        )
        for step, matters, glimpse in zip(*(found[name] for name in _SURVEYED), strict=True):
            state = State(recording, int(step))
            is_asked = step in self._moments(recording) and self.can_be_shown(state)
            if is_asked and (matters or has_near_ties):
                answer = self._moment(state).answer
                yield Case(state, answer, Example(quantities_of(glimpse, moment), answer))

    @cached_property
    def _moments(self) -> Callable[[Recording], dict[int, Moment]]:
        """A function that gives an episode's moments by step, in random order."""
        from stimuli.tasks.surveys.moments import moments_of

        @cache
        def moments(recording: Recording) -> dict[int, Moment]:
            setup, answers = self.setup, recording.pool.player.answers
            found = moments_of(recording.probe, answers, setup.game, setup.pace, self.own.lookback)
            found = [m for m in found if not (m.keeps and m.answer in setup.game.one_off)]
            if self.own.feedback:  # Its clip names the decision at the pause, which must agree.
                states = [State(recording, moment.step) for moment in found]
                pairs = zip(found, states, strict=True)
                found = [m for m, state in pairs if state.is_legible and state.answer() == m.answer]
            return {moment.step: moment for moment in found}

        return moments

    def _moment(self, state: State) -> Moment:
        return self._moments(state.recording)[state.step]

    @property
    def _least_cost(self) -> float:
        """As a share of δ. Without values, nobody knows what another answer costs."""
        return self.own.least_cost if self.setup.players[self.agent].has_values else 0

    @cached_property
    def _survey(self) -> CostSurvey:
        from stimuli.tasks.surveys.costs import CostSurvey

        setup, recordings = self.setup, self.recordings
        least_cost = self._least_cost * recordings.deltas[self.agent].study
        answers, viewer = setup.players[self.agent].answers, recordings.recorder.viewer
        return CostSurvey(answers, self._answers, least_cost, setup.pace, viewer, setup.game)

    def _mattering(self, recording: Recording) -> list[int]:
        found = self.recordings.recorder.survey(self._survey, recording)
        return list(found["steps"][found["matters"]].tolist())

    @cached_property
    def _first_moments(self) -> list[Moment]:
        """The moments of its first set's first episodes. They decide what every set asks."""
        first_batch = self.recordings.recorder.batches[self.pool(self.set_numbers[0])][0]
        return [moment for rec in first_batch for moment in self._moments(rec).values()]

    @cached_property
    def _answers(self) -> list[str]:
        """The answers to offer, in the game's order. All of the task's agents get the same."""
        own = self._shared_answers(self.setup.players)
        in_order = [key for key in dict.fromkeys([*self.setup.game.groups, *own]) if key in own]
        steady = self._fewest_moments(lambda moment: moment.is_steady)
        given = self._fewest_moments(lambda moment: True)
        if len(self.instances) > 1 and len(given) < 2 and not self.own.answers:
            raise self._no_shared_answers()
        ranked = sorted(in_order, key=lambda answer: (-steady[answer], -given[answer]))
        regular = ranked[:2] + [answer for answer in ranked[2:] if steady[answer] >= REGULAR_USE]
        return [key for key in in_order if key in (self.own.answers or regular)]

    def _shared_answers(self, players: Mapping[str, Player]) -> list[str]:
        first, *others = (players[instance.agent].answers for instance in self.instances)
        return [answer for answer in first if all(answer in own for own in others)]

    def _fewest_moments(self, counts: Callable[[Moment], bool]) -> Counter[str]:
        """By answer, the number of such first moments of the agent that has the fewest."""
        by_agent = (filter(counts, instance._first_moments) for instance in self.instances)
        return reduce(and_, (Counter(moment.answer for moment in own) for own in by_agent))

    def _no_shared_answers(self) -> SettingError:
        uses = []
        for instance in self.instances:
            answers = sorted({moment.answer for moment in instance._first_moments})
            uses.append(f"'{instance.agent}' gives {', '.join(answers) or 'none'}")
        return SettingError(
            ("agents",),
            f"'{self.name}' must offer the same answers in every set, but these agents do not "
            f"share two: in their first episodes, {'; '.join(uses)}. Raise episodes, take other "
            f"agents, or {self.how_to_remove}.",
        )

    def _need(self, answer: str) -> Need:
        leads = [m.lead for m in self._first_moments if m.is_steady and m.answer == answer]
        margin = float(np.quantile(leads or [0], self.own.margin_quantile))

        def has_the_answer(moment: Moment) -> bool:
            return moment.answer == answer

        def is_clear_cut(moment: Moment) -> bool:
            return has_the_answer(moment) and moment.is_steady and moment.lead >= margin

        def need(fits: Callable[[Moment], bool], must_matter: bool, **more: Any) -> Need:
            candidates = partial(self._states, fits, must_matter and self._least_cost > 0)
            return Need(candidates, partial(self._shortage, answer), **more)

        shown: dict[str, Any] = {"passes": self._answer_shows}
        last: dict[str, Any] = {"is_last_resort": True}
        needs = [
            need(is_clear_cut, True, **shown),
            need(has_the_answer, True, concession="a less clear-cut state", **shown),
            need(is_clear_cut, False, concession=NEAR_TIE, **shown, **last),
            need(has_the_answer, False, concession=NEAR_TIE, **shown, **last),
            need(has_the_answer, False, concession="an answer that hardly shows", **last),
            need(lambda m: m.answer in self._answers, False, concession="another answer", **last),
        ]
        return Need.in_turn(needs)

    def _states(
        self, fits: Callable[[Moment], bool], must_matter: bool, recordings: list[Recording]
    ) -> list[State]:
        """Fitting states from the episodes in turn, and a coming ball first."""
        by_episode = []
        for recording in recordings:
            moments = self._moments(recording)
            steps = set(self._mattering(recording) if must_matter else moments)
            fitting = (step for step in moments if step in steps and fits(moments[step]))
            by_episode.append([State(recording, step) for step in fitting])
        in_turn = filter(None, chain.from_iterable(zip_longest(*by_episode)))
        return sorted(in_turn, key=lambda state: self._moment(state).ball_leaves)

    def _answer_shows(self, state: State) -> bool:
        return self.recordings.answer_shows(state, self._moment(state).answer)

    def _too_many_keeps(self, slots: list[Slot], slot: Slot, state: State) -> float:
        states = [state, *(other.state for other in slots if other.is_filled and other is not slot)]
        keeps = sum(bool(self._moment(state).keeps) for state in states)
        return max(0, keeps - len(states) // 2)

    def _shortage(self, answer: str) -> SettingError:
        return SettingError(
            self.key("items"),
            f"The episodes{self.of_agent} have too few different states in which the agent clearly "
            f"decides on '{answer}', and any other answer would cost it. {MORE_STATES}, lower "
            "prediction.least_cost or prediction.margin_quantile, or leave that answer out of "
            "prediction.answers.",
        )


_SURVEYED = ("steps", "matters", "glimpses")


def _count(slots: list[Slot], wanted: Hashable) -> int:
    return sum(slot.wanted == wanted for slot in slots)


def _offering_right_answers(pages: Trials, scored: list[Trial]) -> Trials:
    """The pages with only the answers that are right in some of these trials, if those are two."""
    right = {trial.answer for trial in scored}
    if len(right) < 2:
        return pages
    trials = [_offering(trial, right) for trial in pages.trials]
    practice = pages.practice and _offering(pages.practice, {*right, pages.practice.answer})
    return pages.model_copy(update={"trials": trials, "practice": practice})


def _offering(trial: Trial, answers: set[str]) -> Trial:
    options = {answer: None for answer in trial.options if answer in answers}
    q_values = {
        answer: value for answer, value in (trial.q_values or {}).items() if answer in answers
    }
    return trial.model_copy(update={"options": options, "q_values": q_values})


def _lead(trial: Trial) -> float:
    second, best = sorted((trial.q_values or {}).values())[-2:]
    return best - second
