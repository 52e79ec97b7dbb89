"""The tables of answers that give no score, with a column for each arm."""

from collections.abc import Iterator, Sequence

from analysis.export.within import arm_label
from analysis.formats import decimal
from analysis.outcomes.descriptives import LEAST_ANSWERS_BY_ARM, Answers
from analysis.report.tables.outcome import COUNT
from analysis.report.tables.table import Column, Table, Value, Written
from analysis.results import Results


def demographics(results: Results) -> Table:
    asked = [found for found in results.other_answers if found.question.block == "demographics"]
    withheld = [q.text for q in results.design.questions if q.id in results.design.withheld]
    return _by_arm("demographics", "Demographics by arm", asked, withheld)


def other_answers(results: Results) -> Table:
    asked = [found for found in results.other_answers if found.question.block != "demographics"]
    return _by_arm("other_answers", "Answers to keyed questions", asked)


def _by_arm(name: str, title: str, asked: Sequence[Answers], withheld: Sequence[str] = ()) -> Table:
    arms = list(dict.fromkeys(arm for answers in asked for arm in answers.by_condition))
    arms = arms if len(arms) > 1 else []
    rows = [row for answers in asked for row in _rows(answers, arms)]
    blanks: list[Value] = [None] * (len(arms) + 1)
    rows += [[text, "The answers are not in this export.", *blanks] for text in withheld]
    columns = [Column("Question"), Column("Answer"), Column("All", COUNT)]
    columns += [Column(arm_label(arm), COUNT) for arm in arms]
    notes = []
    if any(answers.n and not answers.by_condition for answers in asked):
        notes = [f"A question is not split if an arm gave under {LEAST_ANSWERS_BY_ARM} answers."]
    return Table(name, title, columns, rows, notes)


def _rows(overall: Answers, arms: Sequence[str]) -> Iterator[list[Value]]:
    question, among = overall.question, [overall, *map(overall.by_condition.get, arms)]
    text = question.text if question.block == "demographics" else f"{question.id}: {question.text}"
    yield [text, "Answered", *(own.n if own else None for own in among)]
    for key in [key for key in question.options if key in overall.counts] or overall.counts:
        counts = (own.counts.get(key, 0) if own else None for own in among)
        yield ["", question.options.get(key, key), *counts]
    if overall.mean is not None:
        yield ["", "Mean", *(_number(own.mean) if own else None for own in among)]
        yield ["", "SD", *(_number(own.sd) if own else None for own in among)]


def _number(value: float | None) -> Value:
    return None if value is None else Written(value, decimal(value))
