"""Scores model learners on the questions from which each task's trials were drawn."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np

from stimuli.bundle.manifest import UNKNOWN, DryRun, Score
from stimuli.dry_run.lessons import lessons_of
from stimuli.dry_run.means import mean_of
from stimuli.explainers.lessons import Lesson
from stimuli.explainers.loading import ArmExplainer
from stimuli.explainers.readings import readings_of
from stimuli.learning.cases import Examples
from stimuli.learning.learners import Answers, Learner, forest, held_out_score, simple_rule
from stimuli.select.states import State
from stimuli.settings.planning import planned_tasks
from stimuli.tasks.recordings import Recordings
from stimuli.tasks.task import SlotsByTask
from stimuli.tasks.trials import Cases, TrialTask

FEWEST_CASES, MOST_SETS = 20, 4
NEIGHBOURHOOD = 2
"""The moments within which two states of an episode are much the same question."""


def dry_run(recordings: Recordings, slots: SlotsByTask) -> dict[str, DryRun]:
    tasks = [task for task in slots if isinstance(task, TrialTask)]
    shown = {
        (state, arm.condition.name): (state, arm)
        for task in tasks
        for instance in task.instances
        for number in instance.set_numbers[:MOST_SETS]
        for arm in recordings.arms
        if arm.has_facts
        for state in _explained(slots, instance.agent, number, arm)
    }
    lessons = lessons_of(recordings, list(shown.values()))
    return {
        task.name: mean_of(
            [_Run(recordings, slots, own, lessons).result() for own in task.instances]
        )
        for task in tasks
    }


def _explained(slots: SlotsByTask, agent: str, set_number: int, arm: ArmExplainer) -> list[State]:
    """The states of an arm's lessons and feedback on the agent. A comparison hides whose it is."""
    return [
        slot.state
        for task, by_set in slots.items()
        if task.in_set(set_number).agent == agent
        for slot in by_set[set_number]
        if slot.has_feedback or slot.selection == arm.condition.selection
    ]


class _Run:
    """The dry run of one task, in the sets of one agent."""

    def __init__(
        self,
        recordings: Recordings,
        slots: SlotsByTask,
        task: TrialTask[Any],
        lessons: Mapping[tuple[State, str], Lesson],
    ) -> None:
        self._recordings, self._slots, self._task, self._lessons = recordings, slots, task, lessons
        by_set = task.own_sets(slots[task.in_set(0)])
        self._trials = [slot for own in by_set for slot in own if not slot.is_practice]

    def result(self) -> DryRun:
        task, cases = self._task, self._task.cases(self._trials)
        known = [known for slot in self._trials if (known := task.matters(slot)) is not None]
        arms = [condition.name for condition in task.study.conditions]
        result = DryRun(
            matters=_rounded(fmean(known)) if known else UNKNOWN,
            simple_rule=UNKNOWN,
            ceiling=UNKNOWN,
            taught=dict.fromkeys(arms, UNKNOWN),
            chance=_rounded(1 / len({task.question(slot)["answer"] for slot in self._trials})),
            states=len(cases.states) if cases else 0,
        )
        if not cases or not _can_be_scored(cases):
            return result
        scores = {
            "chance": _rounded(1 / len(set(cases.examples.answers))),
            "noise": _rounded(_noise(cases, self._recordings.setup.pace.moment * NEIGHBOURHOOD)),
            "simple_rule": _rounded(_held_out_score(simple_rule, cases)),
            "ceiling": _rounded(_held_out_score(forest, cases)),
            "taught": {arm: self._taught(arm, cases) for arm in arms},
        }
        return result.model_copy(update=scores)

    def _taught(self, condition: str, cases: Cases) -> Score:
        """The mean over the sets, each of which teaches a learner of its own."""
        arm = next((a for a in self._recordings.arms if a.condition.name == condition), None)
        study = self._task.study
        arms = [arm.name for arm in study.conditions]
        has_own_media = any(t.is_media and t.differs_between(arms) for t in planned_tasks(study))
        if has_own_media or (arm and not arm.has_facts):
            return UNKNOWN
        sets = self._task.set_numbers[:MOST_SETS]
        scores = [self._score(self._answers_after(n, arm, cases), arm, cases) for n in sets]
        return _rounded(fmean(scores))

    def _answers_after(self, set_number: int, arm: ArmExplainer | None, cases: Cases) -> Answers:
        """The answers of a learner who has seen one arm's explained clips of the task's agent."""
        states = _explained(self._slots, self._task.agent, set_number, arm) if arm else []
        lessons = [self._lessons[state, arm.condition.name] for state in states if arm]
        examples = [example for lesson in lessons for example in self._task.examples(lesson)]
        examples = [example for example in examples if example.answer in cases.examples.answers]
        if not examples:
            return np.full(len(cases.states), cases.examples.answers[0])
        return forest(Examples.of(examples))(cases.examples.quantities)

    def _score(self, given: Answers, arm: ArmExplainer | None, cases: Cases) -> float:
        if not (arm and self._task.own.explained):
            return cases.examples.score(given)
        # People are told what the trial's explanation means. A learner finds out from examples.
        from_lessons = np.unique(given, return_inverse=True)[1]
        read = np.column_stack(
            [from_lessons, readings_of(self._recordings.queries, cases.states, arm)]
        )
        with_readings = Cases(cases.states, replace(cases.examples, quantities=read))
        return _held_out_score(forest, with_readings)


def _episodes(states: Sequence[State]) -> np.ndarray:
    numbers = {rec: n for n, rec in enumerate(dict.fromkeys(state.recording for state in states))}
    return np.array([numbers[state.recording] for state in states])


def _can_be_scored(cases: Cases) -> bool:
    has_enough = len(cases.states) >= FEWEST_CASES and len(set(cases.examples.answers)) > 1
    return has_enough and _episodes(cases.states).max() > 0


def _held_out_score(learner: Learner, cases: Cases) -> float:
    return held_out_score(learner, cases.examples, _episodes(cases.states))


def _noise(cases: Cases, steps: int) -> float:
    """Two standard errors of a score, if neighbours with one answer count as one question."""
    weights: dict[object, float] = defaultdict(float)
    examples = cases.examples
    for state, answer, weight in zip(
        cases.states, examples.answers, examples.balanced_weights, strict=True
    ):
        weights[state.recording, state.step // steps, answer] += weight
    return math.hypot(*weights.values())


def _rounded(share: float) -> float:
    return round(share, 3)
