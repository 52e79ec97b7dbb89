"""Every step of one participant's session, in order. Their seed decides all that is shuffled."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import TypeVar

from stimuli.bundle import AgentComparison, Arm, ExplainedItem, TaskPages, Trial
from study_app.session.steps import Ask, Shown, Step, Value
from study_app.study.design import CONFIDENCE_POINTS, Cell, Design
from study_app.study.questionnaires import Questionnaire

QUIZ_TRIES = 2
WHY_LENGTH = 2000

T = TypeVar("T")
# An id says where a step is and never what it holds, since the page sees it. Only the step that
# is needed gets built.
Planned = tuple[str, Callable[[], Step]]


@dataclass(frozen=True)
class Script:
    design: Design
    seed: int
    given: Mapping[str, Mapping[str, Value]]
    """The answers so far, by step and question."""

    def opening(self) -> Iterator[Planned]:
        """The steps before the quiz."""
        say = self.design.say
        game = [Shown(self.design.manifest.sets[0].trials()[0].clip)]

        def yes_or_no(block: str) -> list[Ask]:
            options = {key: say(f"{block}.{key}") for key in ("yes", "no")}
            return [Ask("answer", say(f"{block}.question"), options, right="yes")]

        def consent() -> Step:
            body = [say("consent.body"), say("consent.details")]
            return Step("consent", say("consent.title"), body, yes_or_no("consent"))

        def device() -> Step:
            title, body = say("device.title"), [say("device.body")]
            return Step("device", title, body, yes_or_no("device"), game, must_watch=True)

        def instructions() -> Step:
            return Step("text", say("instructions.title"), self._instructions(), clips=game)

        yield from (("consent", consent), ("device", device), ("instructions", instructions))

    def quiz(self, attempt: int) -> Step:
        asks = []
        for number, question in enumerate(self.design.session.quiz, 1):
            wrong = {f"wrong_{n}": text for n, text in enumerate(question.wrong, 1)}
            options = self._shuffled({"right": question.right, **wrong}.items(), f"quiz/{number}")
            asks.append(Ask(f"quiz.{number}", question.question, dict(options), right="right"))
        body = [self.design.say("quiz.body" if attempt == 1 else "quiz.again")]
        title, instructions = self.design.say("quiz.title"), "\n\n".join(self._instructions())
        return Step("comprehension", title, body, asks, help=instructions)

    def assigned(self, cell: Cell) -> Iterator[Planned]:
        """The steps after assignment."""
        manifest = self.design.manifest
        stimuli = next(each for each in manifest.sets if each.id == cell.stimulus_set)
        arm = next(arm for arm in manifest.conditions if arm.name == cell.condition)
        total = sum(len(task.trials) for task in stimuli.tasks.values())
        trials_before = letters_used = 0
        for name, task in stimuli.tasks.items():
            if task.lessons:
                yield from self._lessons(name, task.lessons[arm.name], arm)
            if task.trials:
                yield from self._trials(name, task, trials_before, total)
                trials_before += len(task.trials)
            comparisons = self._shuffled(task.comparisons, f"{name}s")
            for number, each in enumerate(comparisons, 1):
                yield from self._comparison(name, comparisons[:number], letters_used, arm)
                letters_used += len(each.agents)
        for number, page in enumerate(self.design.session.questionnaires, 1):
            yield f"questionnaire/{number}", partial(_questionnaire, page)

    def _lessons(self, name: str, items: list[ExplainedItem], arm: Arm) -> Iterator[Planned]:
        def intro() -> Step:
            return Step("text", self.design.say(f"{name}.intro_title"), [self._how_to_read(arm)])

        yield f"{name}/intro", intro
        for number, item in enumerate(self._shuffled(items, name), 1):
            title = self.design.say(f"{name}.title", number=number, count=len(items))
            yield f"{name}/{number}", partial(self._watch, name, title, item, arm)
        if self.design.check_answers(arm.explainer):
            yield f"{name}/check", partial(self._explanation_check, name, arm.explainer)

    def _trials(self, name: str, task: TaskPages, before: int, total: int) -> Iterator[Planned]:
        """The attention checks are spread over the `total` trials of all tasks."""
        checks, count = self.design.session.attention_checks, len(task.trials)
        intro = partial(self._text, f"{name}.intro_title", f"{name}.intro", count=count)
        yield f"{name}/intro", intro
        if task.practice:
            yield f"{name}/practice", partial(self._trial, name, task, task.practice, 0)
            yield f"{name}/feedback", partial(self._feedback, name, task.practice)
        for number, trial in enumerate(self._shuffled(task.trials, name), 1):
            yield f"{name}/{number}", partial(self._trial, name, task, trial, number)
            for check in range(1, checks + 1):
                if max(1, check * total // (checks + 1)) == before + number:
                    yield f"{name}/attention/{check}", partial(self._attention, check)

    def _comparison(
        self, name: str, so_far: list[AgentComparison], used: int, arm: Arm
    ) -> Iterator[Planned]:
        """Letters follow those `used`, so that nobody carries an opinion of "Player A" along."""
        *earlier, item = so_far
        say, step_id = self.design.say, f"{name}/{len(so_far)}"
        alphabet, agents = say(f"{name}.letters"), self._shuffled(item.agents, step_id)
        letters = {agent: alphabet[n % len(alphabet)] for n, agent in enumerate(agents, used)}
        intro = f"{name}.intro" if all(each.prompt for each in earlier) else f"{name}.intro_again"
        question = say(f"{name}.question")
        if item.prompt:
            intro, question = f"{name}.intro_criterion", self.design.wording.say(item.prompt)
        yield (
            f"{step_id}/intro",
            partial(self._text, f"{name}.intro_title", intro, count=len(agents), question=question),
        )
        review: list[Shown] = []
        for agent, letter in letters.items():
            clips = item.shown[arm.name][agent]
            for place, clip in enumerate(clips, 1):
                title = say(f"{name}.clip_title", letter=letter, number=place, count=len(clips))
                tab = say(f"{name}.tab", letter=letter, number=place)
                heading = say(f"{name}.showing", letter=letter, number=place)
                review.append(Shown(clip.clip, clip.caption, tab, heading))
                watch = partial(self._watch, f"{name}_clip", title, clip, arm)
                yield f"{step_id}/clip/{len(review)}", watch

        def choose() -> Step:
            options = {agent: say(f"{name}.player", letter=letters[agent]) for agent in agents}
            asks = self._with_confidence(Ask("answer", question, options, item.best))
            if self.design.session.ask_why:
                asks += [Ask("why", say(f"{name}.why"), kind="text", optional=True, max=WHY_LENGTH)]
            title, body = say(f"{name}.title"), [say(f"{name}.body")]
            return Step(name, title, body, asks, review, item=item.id)

        yield step_id, choose

    def _instructions(self) -> list[str]:
        say, rules = self.design.say, self.design.game.rules
        return [say("instructions.body"), say("instructions.rules", rules=rules) if rules else ""]

    def _how_to_read(self, arm: Arm) -> str:
        legend = " ".join(map(self.design.say, arm.legend))
        return "\n\n".join(filter(None, [self.design.say(f"{arm.explainer}.instructions"), legend]))

    def _text(self, title: str, body: str, **values: str | int) -> Step:
        return Step("text", self.design.say(title), [self.design.say(body, **values)])

    def _watch(self, block: str, title: str, item: ExplainedItem, arm: Arm) -> Step:
        clips, how = [Shown(item.clip, item.caption)], self._how_to_read(arm)
        return Step(block, title, clips=clips, must_watch=True, item=item.id, help=how)

    def _explanation_check(self, name: str, explainer: str) -> Step:
        say = self.design.say
        keys = self._shuffled(self.design.check_answers(explainer), "check")
        options = {key: say(f"{explainer}.check_{key}") for key in keys}
        ask = Ask("answer", say(f"{explainer}.check_question"), options, right="right")
        return Step("explanation_check", say(f"{name}.check_title"), asks=[ask], item=explainer)

    def _trial(self, name: str, task: TaskPages, trial: Trial, number: int) -> Step:
        """Number 0 is the practice trial."""
        say, options, hold = self.design.say, self.design.wording.options(trial), None
        if task.shuffles_options:
            options = dict(self._shuffled(options.items(), f"{name}/sides"))
        if seconds := trial.seconds:
            hold = {"seconds": seconds, "label": say(f"{name}.show_length", seconds=seconds)}
        ask = Ask("answer", self.design.wording.say(trial.prompt), options, trial.answer)
        block, title = (name, "title") if number else ("practice", "practice_title")
        title = say(f"{name}.{title}", number=number, count=len(task.trials))
        asks, clips = self._with_confidence(ask), [Shown(trial.clip)]
        return Step(block, title, (), asks, clips, must_watch=True, item=trial.id, hold=hold)

    def _feedback(self, name: str, trial: Trial) -> Step:
        options = self.design.wording.options(trial)
        given = options.get(str(self.given.get(f"{name}/practice", {}).get("answer")), "")
        real = options[trial.answer]
        return self._text(f"{name}.feedback_title", f"{name}.feedback", given=given, answer=real)

    def _attention(self, number: int) -> Step:
        say = self.design.say
        options = {f"option_{n}": say(f"attention.option_{n}") for n in range(1, 6)}
        right = self._shuffled(options, f"attention/{number}")[0]
        ask = Ask("answer", say("attention.question", option=options[right]), options, right)
        return Step("attention", say("attention.title"), asks=[ask], item=f"attention.{number}")

    def _with_confidence(self, ask: Ask) -> list[Ask]:
        if not self.design.session.confidence:
            return [ask]
        say = self.design.say
        options = _points(CONFIDENCE_POINTS, [say("confidence.lowest"), say("confidence.highest")])
        return [ask, Ask("confidence", say("confidence.question"), options, kind="likert")]

    def _shuffled(self, things: Iterable[T], purpose: str) -> list[T]:
        # Only random() is promised to stay the same between Python versions, and so on replicas.
        draw = Random(f"{self.seed}/{purpose}")
        return sorted(things, key=lambda _: draw.random())


def _questionnaire(page: Questionnaire) -> Step:
    asks = [
        Ask(
            f"{page.name}.{each.name}",
            each.text,
            _points(page.likert_points, page.labels) if each.kind == "likert" else each.options,
            kind=each.kind,
            optional=page.optional if each.optional is None else each.optional,
            min=each.min,
            max=each.max_length if each.kind == "text" else each.max,
        )
        for each in page.questions
    ]
    return Step("questionnaire", page.title, [page.intro], asks)


def _points(ends: tuple[int, int], labels: list[str]) -> dict[str, str]:
    values = [str(value) for value in range(ends[0], ends[1] + 1)]
    if len(labels) < len(values):
        labels = [labels[0], *[""] * (len(values) - 2), labels[1]]
    return dict(zip(values, labels, strict=True))
