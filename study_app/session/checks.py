"""The checks on a participant: the quiz, attention checks, and the check on an explanation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from analysis.export.schema import RESPONSES_FILE
from study_app.design import Design
from study_app.pages.answers import Given, StoredAnswer
from study_app.pages.step import PrintedStep, Row, Step
from study_app.questions.choice import Choice
from study_app.questions.question import Respondent, Sent
from study_app.study.shuffling import shuffled

QUIZ_TRIES = 2
_QUIZ, _ATTENTION, _EXPLANATION = "comprehension", "attention", "explanation_check"


@dataclass(frozen=True)
class Check(Step):
    """A step whose questions anyone who reads them should get right."""

    asks: Sequence[Choice] = ()

    simulated_pass_rate: ClassVar[float] = 1
    is_a_gate: ClassVar[bool] = False
    """A wrong answer ends the session, so even careless people take care."""

    def simulated(self, person: Respondent) -> list[Sent]:
        if person.is_careless and not self.is_a_gate:
            return super().simulated(person)
        return [ask.right_by_chance(person.draw, self.simulated_pass_rate) for ask in self.asks]

    def cells(self, answer: StoredAnswer) -> dict[str, Any]:
        return {"answer": answer.given["answer"], "correct": answer.marks["answer"]}


@dataclass(frozen=True)
class ExplanationCheck(Check):
    simulated_pass_rate = 0.85


@dataclass(frozen=True, kw_only=True)
class Quiz(Check):
    attempt: int

    simulated_pass_rate = 0.95
    is_a_gate = True

    def rows(self, answer: StoredAnswer) -> Iterator[Row]:
        for item, key in answer.given.items():
            cells = {"item": item, "answer": key, "correct": answer.marks[item]}
            yield RESPONSES_FILE, {"block": self.block, "attempt": self.attempt, **cells}

    def printed(self) -> PrintedStep:
        return PrintedStep(when="After a wrong answer" if self.attempt > 1 else "")


def quiz(design: Design, seed: int, attempt: int, instructions: Sequence[str]) -> Step:
    asks = []
    for number, question in enumerate(design.session.quiz, 1):
        wrong = {f"wrong_{place}": text for place, text in enumerate(question.wrong, 1)}
        options = shuffled({"right": question.right, **wrong}.items(), seed, f"quiz/{number}")
        asks.append(Choice.of(f"quiz.{number}", question.question, dict(options), "right"))
    title = design.say("quiz.title")
    body = [design.say("quiz.body" if attempt == 1 else "quiz.again")]
    return Quiz(_QUIZ, title, body, asks, help="\n\n".join(instructions), attempt=attempt)


def failed_quizzes(given: Given) -> int:
    tries = (given.get(f"quiz/{attempt}", {}) for attempt in range(1, QUIZ_TRIES + 1))
    return sum(any(key != "right" for key in answers.values()) for answers in tries)


def attention_check(design: Design, seed: int, number: int) -> Step:
    say = design.say
    options = {f"option_{n}": say(f"attention.option_{n}") for n in range(1, 6)}
    right = shuffled(options, seed, f"attention/{number}")[0]
    ask = Choice.of("answer", say("attention.question", option=options[right]), options, right)
    return Check(_ATTENTION, say("attention.title"), asks=[ask], item=f"attention.{number}")


def explanation_check(design: Design, seed: int, explainer: str, title_key: str) -> Step:
    say, keys = design.say, shuffled(design.check_answers(explainer), seed, "check")
    options = {key: say(f"{explainer}.check_{key}") for key in keys}
    ask = Choice.of("answer", say(f"{explainer}.check_question"), options, "right")
    return ExplanationCheck(_EXPLANATION, say(title_key), asks=[ask], item=explainer)


def check_cells(answers: Sequence[StoredAnswer]) -> dict[str, Any]:
    """How one participant did in the checks, as cells of participants.csv."""

    def passes(block: str) -> list[bool]:
        return [all(answer.marks.values()) for answer in answers if answer.block == block]

    return {
        "comprehension_attempts": len(passes(_QUIZ)),
        "attention_passed": passes(_ATTENTION).count(True),
        "attention_failed": passes(_ATTENTION).count(False),
        "explanation_check": min(passes(_EXPLANATION), default=None),
    }
