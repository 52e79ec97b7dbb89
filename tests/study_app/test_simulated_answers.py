"""Simulated answers to questions with several right options."""

from itertools import combinations
from random import Random
from statistics import mean
from types import SimpleNamespace

import pytest

from study_app.questions.choice import Choice
from study_app.questions.multiple import Multiple

OPTIONS = {key: key.upper() for key in "abcd"}
ASKED = {"name": "some", "text": "Some?", "options": OPTIONS}
SUBSETS = ["|".join(keys) for size in range(1, 5) for keys in combinations(OPTIONS, size)]
KEYED = [
    (Multiple(**ASKED, kind="multiple", right=["a", "b"]), SUBSETS),
    (Multiple(**ASKED, kind="multiple", scores={"a": 1, "b": 1}), SUBSETS),
    (Multiple(**ASKED, kind="multiple", scores={"a": 1, "b": 1, "c": -1, "d": -1}), SUBSETS),
    (Multiple(**ASKED, kind="multiple", scores={"a": -1, "b": -1}), SUBSETS),
    (Choice(**ASKED, kind="choice", scores={"a": 1, "b": 1}), list(OPTIONS)),
]


def mean_points(question, chance):
    person = SimpleNamespace(draw=Random(0), is_careless=False, chance_right=lambda *_: chance)
    answers = (question.read(question.simulated(person)) for _ in range(4000))
    return mean(map(question.record().score, answers))


@pytest.mark.parametrize(("question", "possible"), KEYED)
def test_the_hardest_question_is_answered_at_chance_and_others_above(question, possible):
    points = [question.record().score(answer) for answer in possible]
    assert mean_points(question, 0.01) == pytest.approx(mean(points), abs=0.04)
    assert mean_points(question, 0.4) > mean(points) + 0.05
    assert mean_points(question, 1) == max(points)


def test_the_share_of_right_answers_is_the_chance_so_that_an_effect_keeps_its_size():
    assert mean_points(KEYED[0][0], 0.4) == pytest.approx(0.4, abs=0.025)
