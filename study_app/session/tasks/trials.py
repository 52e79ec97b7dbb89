"""The steps of trials: a clip that ends in a question, and any feedback after it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from analysis.export.schema import partial_credit
from stimuli.bundle import ExplainedItem, Trial, Trials
from study_app.pages.answers import StoredAnswer
from study_app.pages.step import Planned, PrintedStep, Shown, Step
from study_app.questions.choice import Choice
from study_app.session.tasks.task import ClipStep, Judgement, TaskSteps
from study_app.study.shuffling import shuffled

_PRACTICE = 0
"""The number of the practice trial."""


@dataclass(frozen=True, kw_only=True)
class TrialStep(Judgement):
    hold: dict[str, Any] | None
    """The `seconds` and the `label` of a bar that shows how long a hold is."""
    q_values: dict[str, float] | None

    script = "trial"
    must_watch = True

    def for_script(self, pseudonym: str) -> dict[str, Any]:
        return {"hold": self.hold} if self.hold else {}

    def cells(self, answer: StoredAnswer) -> dict[str, Any]:
        credit = partial_credit(self.q_values, answer.given["answer"]) if self.q_values else None
        return super().cells(answer) | {"credit": credit}

    def printed(self) -> PrintedStep:
        button, note = self.hold["label"] if self.hold else "", "A bar fills in that time."
        return PrintedStep(button=button, button_note=note, questions_above_button=1)


@dataclass(frozen=True)
class Feedback(ClipStep):
    may_be_preloaded = False  # Its clip shows the answer to the trial before it.


class TrialSteps(TaskSteps[Trials]):
    def own_steps(self, about_the_agent: list[str]) -> Iterator[Planned]:
        course, pages, start = self.course, self.pages, self.id_start
        intro = self.say(
            "outcome_intro" if pages.has_feedback else "intro", count=len(pages.trials)
        )
        body = [*about_the_agent, intro, *self._explain_marks()]
        if any(trial.explained for trial in pages.trials):
            body.append(self.design.say("clip.explained_trials"))
        yield f"{start}/intro", partial(self.intro_step, body)
        if pages.is_explained and not self.knows_the_clips:
            yield f"{start}/reading", self.help_step
        if pages.practice:
            yield f"{start}/practice", partial(self._trial, _PRACTICE, pages.practice)
            yield f"{start}/feedback", partial(self._after_practice, pages.practice)
        for number, trial in enumerate(self._in_their_order(), 1):
            yield f"{start}/{number}", partial(self._trial, number, trial)
            if trial.feedback:
                feedback = partial(self._feedback, number, trial, trial.feedback[self.arm.name])
                yield f"{start}/{number}/outcome", feedback
            course.trials_done += 1
            done, total = course.trials_done, course.trial_count
            yield from course.attention_checks(f"{start}/attention", done, total)

    def clips_seen(self) -> list[Shown]:
        clips = []
        for trial in self._in_their_order():
            clips.append(self._shown(trial, trial.feedback or trial.explained))
        return self.with_numbered_tabs(clips)

    def _shown(self, trial: Trial, by_arm: dict[str, ExplainedItem] | None) -> Shown:
        """The arm's explanation if there is one, and otherwise the trial's plain clip."""
        item = by_arm[self.arm.name] if by_arm else None
        return self.course.shown(item or trial, item.caption if item else None)

    def _in_their_order(self) -> list[Trial]:
        return self.in_own_order(self.pages.trials, self.name)

    def _explain_marks(self) -> list[str]:
        """A paragraph on what these clips draw on the game, unless earlier pages told every arm."""
        say, game, known = self.design.say, self.design.game, self.course.marks_known
        is_drawn = {
            "clip.legend_trail": True,
            "clip.legend_outline": game.player_sprite is not None,
            "clip.legend_sign": any(trial.action in game.signs for trial in self.pages.trials),
        }
        new = [key for key in is_drawn if is_drawn[key] and key not in known]
        known.update(new)
        # A study that was frozen without this sentence was frozen without the paragraph.
        opening = say("clip.legend_stop")
        return [" ".join([opening, *map(say, new)])] if opening and new else []

    def _trial(self, number: int, trial: Trial) -> Step:
        wording, is_practice = self.design.wording, number == _PRACTICE
        options, hold = wording.options(trial), None
        if self.pages.shuffles_options:
            options = dict(shuffled(options.items(), self.course.seed, f"{self.name}/sides"))
        if seconds := trial.seconds:
            hold = {"seconds": seconds, "label": self.say("show_length", seconds=seconds)}
        choice = Choice.of("answer", wording.say(trial.prompt), options, trial.answer)
        title = "practice_title" if is_practice else "title"
        return TrialStep(
            "practice" if is_practice else self.name,
            self.say(title, number=number, count=len(self.pages.trials)),
            asks=self.with_confidence(choice),
            clips=[self._shown(trial, trial.explained)],
            item=trial.id,
            help=self.help() if trial.explained else "",
            is_shuffled=self.pages.shuffles_options and not is_practice,
            hold=hold,
            q_values=None if is_practice else trial.q_values,
        )

    def _verdict(self, key: str, step: str | int, trial: Trial) -> str:
        """A sentence with their answer to that step, and the right one."""
        options = self.design.wording.options(trial)
        answer = self.course.given.get(f"{self.id_start}/{step}", {}).get("answer")
        return self.say(key, given=options.get(str(answer), ""), answer=options[trial.answer])

    def _after_practice(self, trial: Trial) -> Step:
        title = self.say("feedback_title")
        if not trial.feedback:
            return Step("text", title, [self._verdict("feedback", "practice", trial)])
        body, clip = (
            [self._verdict("outcome", "practice", trial)],
            self._shown(trial, trial.feedback),
        )
        return Feedback("text", title, body, clips=[clip], help=self.help())

    def _feedback(self, number: int, trial: Trial, item: ExplainedItem) -> Step:
        title = self.say("outcome_title", number=number, count=len(self.pages.trials))
        body = [self._verdict("outcome", number, trial)]
        clips = [self.course.shown(item, item.caption)]
        return Feedback(f"{self.name}_clip", title, body, (), clips, item.id, self.help())
