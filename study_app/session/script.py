"""Every step of one participant's session, in order. Their seed decides all that is shuffled."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import TypeVar

from stimuli.bundle import ChoiceItem, ExplainedItem, PredictionTrial, StimulusSet, ToleranceTrial
from study_app.design import CONFIDENCE_POINTS, Cell, Design
from study_app.questionnaires import Questionnaire
from study_app.session.steps import Ask, Shown, Step, Value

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
        game = [Shown(self.design.manifest.sets[0].practice.clip)]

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
        explainer = next(arm.explainer for arm in manifest.conditions if arm.name == cell.condition)
        yield from self._teaching(stimuli.teaching[cell.condition], explainer)
        yield from self._trials(stimuli)
        letters_used = 0
        for number, choice in enumerate(self._shuffled(stimuli.choices, "choices"), 1):
            yield from self._choice(choice, number, letters_used, cell.condition, explainer)
            letters_used += len(choice.agents)
        for number, page in enumerate(self.design.session.questionnaires, 1):
            yield f"questionnaire/{number}", partial(_questionnaire, page)

    def _teaching(self, items: list[ExplainedItem], explainer: str) -> Iterator[Planned]:
        intro = partial(self._text, "teaching.intro_title", f"{explainer}.instructions")
        yield "teaching/intro", intro
        for number, item in enumerate(self._shuffled(items, "teaching"), 1):
            title = self.design.say("teaching.title", number=number, count=len(items))
            yield f"teaching/{number}", partial(self._watch, "teaching", title, item, explainer)
        if self.design.check_answers(explainer):
            yield "teaching/check", partial(self._explanation_check, explainer)

    def _trials(self, stimuli: StimulusSet) -> Iterator[Planned]:
        prediction = self._shuffled(stimuli.prediction, "prediction")
        tolerance = self._shuffled(stimuli.tolerance, "tolerance")
        checks, total = self.design.session.attention_checks, len(prediction) + len(tolerance)

        def attention_after(done: int) -> Iterator[Planned]:
            for number in range(1, checks + 1):
                if max(1, number * total // (checks + 1)) == done:
                    block = "prediction" if done <= len(prediction) else "tolerance"
                    yield f"{block}/attention/{number}", partial(self._attention, number)

        yield "prediction/intro", self._intro("prediction", len(prediction))
        yield "prediction/practice", partial(self._prediction, stimuli.practice, 0, 0)
        yield "prediction/feedback", partial(self._feedback, stimuli.practice)
        for number, trial in enumerate(prediction, 1):
            yield f"prediction/{number}", partial(self._prediction, trial, number, len(prediction))
            yield from attention_after(number)
        if tolerance:
            yield "tolerance/intro", self._intro("tolerance", len(tolerance))
        for number, hold in enumerate(tolerance, 1):
            yield f"tolerance/{number}", partial(self._tolerance, hold, number, len(tolerance))
            yield from attention_after(len(prediction) + number)

    def _choice(
        self, choice: ChoiceItem, number: int, letters_used: int, condition: str, explainer: str
    ) -> Iterator[Planned]:
        say = self.design.say
        alphabet = say("choice.letters")
        agents = self._shuffled(choice.agents, f"choice/{number}")
        # Fresh letters each time, so that nobody carries an opinion of "Player A" along.
        letters = {a: alphabet[n % len(alphabet)] for n, a in enumerate(agents, letters_used)}
        intro = "choice.intro" if number == 1 else "choice.intro_again"
        yield (
            f"choice/{number}/intro",
            partial(self._text, "choice.intro_title", intro, count=len(agents)),
        )
        review: list[Shown] = []
        for agent, letter in letters.items():
            items = choice.shown[condition][agent]
            for place, item in enumerate(items, 1):
                title = say("choice.clip_title", letter=letter, number=place, count=len(items))
                tab = say("choice.tab", letter=letter, number=place)
                review.append(Shown(item.clip, item.caption, tab))
                watch = partial(self._watch, "choice_clip", title, item, explainer)
                yield f"choice/{number}/clip/{len(review)}", watch

        def choose() -> Step:
            options = {agent: say("choice.player", letter=letters[agent]) for agent in agents}
            asks = self._with_confidence(
                Ask("answer", say("choice.question"), options, choice.best)
            )
            if self.design.session.ask_why:
                asks.append(
                    Ask("why", say("choice.why"), kind="text", optional=True, max=WHY_LENGTH)
                )
            body = [say("choice.body")]
            return Step("choice", say("choice.title"), body, asks, review, item=choice.id)

        yield f"choice/{number}", choose

    def _instructions(self) -> list[str]:
        say, rules = self.design.say, self.design.game.rules
        return [say("instructions.body"), say("instructions.rules", rules=rules) if rules else ""]

    def _intro(self, block: str, count: int) -> Callable[[], Step]:
        return partial(self._text, f"{block}.intro_title", f"{block}.intro", count=count)

    def _text(self, title: str, body: str, **values: str | int) -> Step:
        return Step("text", self.design.say(title), [self.design.say(body, **values)])

    def _watch(self, block: str, title: str, item: ExplainedItem, explainer: str) -> Step:
        clips, how = [Shown(item.clip, item.caption)], self.design.say(f"{explainer}.instructions")
        return Step(block, title, clips=clips, must_watch=True, item=item.id, help=how)

    def _explanation_check(self, explainer: str) -> Step:
        say = self.design.say
        keys = self._shuffled(self.design.check_answers(explainer), "check")
        options = {key: say(f"{explainer}.check_{key}") for key in keys}
        ask = Ask("answer", say(f"{explainer}.check_question"), options, right="right")
        return Step("explanation_check", say("teaching.check_title"), asks=[ask], item=explainer)

    def _prediction(self, trial: PredictionTrial, number: int, count: int) -> Step:
        """Number 0 is the practice trial."""
        say = self.design.say
        options = {key: self.design.game.label(key).button for key in self.design.manifest.answers}
        ask = Ask("answer", say("prediction.question"), options, trial.answer)
        title = say(
            "prediction.title" if number else "prediction.practice_title",
            number=number,
            count=count,
        )
        block, asks = "prediction" if number else "practice", self._with_confidence(ask)
        return Step(block, title, (), asks, [Shown(trial.clip)], must_watch=True, item=trial.id)

    def _feedback(self, trial: PredictionTrial) -> Step:
        label = self.design.game.label
        given = label(str(self.given.get("prediction/practice", {}).get("answer"))).button
        real = label(trial.answer).button
        return self._text(
            "prediction.feedback_title", "prediction.feedback", given=given, answer=real
        )

    def _tolerance(self, trial: ToleranceTrial, number: int, count: int) -> Step:
        say = self.design.say
        sides = self._shuffled(["same", "worse"], "tolerance/sides")
        question = say("tolerance.question", action=trial.action, seconds=trial.seconds)
        ask = Ask("answer", question, {key: say(f"tolerance.{key}") for key in sides}, trial.answer)
        return Step(
            "tolerance",
            say("tolerance.title", number=number, count=count),
            asks=self._with_confidence(ask),
            clips=[Shown(trial.clip)],
            must_watch=True,
            item=trial.id,
            hold_seconds=trial.seconds,
        )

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
