"""`check` gives a mistake in a design one message, with its place and the fix."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from osf.errors import UserError
from study_app.study import load_study
from tests.commands import run
from tests.stimuli.studies import edit
from tests.study_app.designs import write_media_study, write_video

EXAMPLES = Path(__file__).parents[2] / "examples"
ARMS = '[{ name = "secret-plain" }, { name = "secret-rich" }]'


def factors(*cells):
    names = ["secret-plain", "secret-rich", "c", "d"]
    arms = (f'{{ name = "{n}", factors = {{ {c} }} }}' for n, c in zip(names, cells, strict=False))
    return ARMS, f"[{', '.join(arms)}]"


MISTAKES = [
    (('["legend", ', '["legnd", '), r"order\[1\]: there is no .* 'legnd'. Did you mean 'legend'"),
    (('"secret-stills", "before"', '"before"'), "order: the task 'secret-stills' is left out. Add"),
    (('["legend", ', "["), "the page 'legend' is left out"),
    (('["legend", ', '["legend", "legend", '), "listed twice"),
    (('["legend", ', '["legend", "moves", '), "'moves' is asked beside each item"),
    (('["legend", ', '["legend", "prediction", '), "the task 'prediction' has no items"),
    (("{ shuffle = [[", "{ shufle = [["), "each entry is a name in quotes, two or more groups"),
    (('["secret-film", "goal"]', '["secret-film"], ["goal"]'), "about: .* must come before"),
    (('about = "secret-film"', 'about = "secret-flim"'), "Did you mean 'secret-film'"),
    (('"secret-c.avi"', '"secret-d.avi"'), r"files.secret-rich\[1\]: There is no file .* Did you"),
    (('["secret-a.png", {', '["../a.png", {'), r"files\[1\]: .* outside the study's folder"),
    (('"secret-c.avi"', '"legend.md"'), "no picture or video that can be read"),
    (("secret-plain = [", "secret-plane = ["), "no condition 'secret-plane'. Did you mean"),
    (
        ('secret-plain = ["secret-a.png"], ', ""),
        r"'secret-plain' has no files. Give it some, or \[",
    ),
    (('right = "a"', 'right = "A"'), r"questions\[1\]: right names 'A', .* Did you mean 'a'\?$"),
    (('right = "a"', "right = 1"), "give an option's key in quotes"),
    (("a = 2, b", "x = 2, b"), "scores names 'x', which is not an option's key. Choose from"),
    (('right = "a"', 'right = "a", scores = { a = 1 }'), "either right or scores"),
    (('right = "a"', 'right = "a", conditions = ["secret-rich"]'), "other questions in one arm"),
    ((', "secret-down"] }', "] }"), "has 1 keys, and 'secret-stills' 2 files"),
    (
        ('kind = "number", text = "Age?", min = 16, max = 99', 'kind = "slider", text = "?"'),
        "min, max",
    ),
    (('include = "load.toml"', 'include = "lod.toml"'), "include: there is no file"),
    (('markdown = "legend.md" }', 'markdown = "lgend.md" }'), r"pages\[1\].markdown: There is no"),
    (('name = "secret-film"', 'name = "secret-stills"'), "is another task's name"),
    (('name = "secret-film"', 'name = "consent"'), "'consent' is a word of ours"),
    (('name = "before"', 'name = "legend"'), "also names a task or a page"),
    (("shuffle = true", "items = 3"), "a media task has no items"),
    (("[stimuli]", "[stimuli]\nprediction.items = 6"), "game: this is missing"),
    (factors('x = "1", y = "1"', 'x = "2", y = "2"'), 'cell { x = "1", y = "2" } .* is empty. Add'),
    (factors('x = "1", y = "1"', 'x = "2"'), "'secret-rich' has no level of 'y'"),
    (factors('x = "1"', 'x = "1"'), "have the same levels"),
    (factors('x = "1", y = "1"', 'x = "2", y = "1"'), "'y' is '1' in every condition"),
    (('"before.age"]', '"load.how"]'), "covariates: .* after the arms begin to differ .* bias"),
    (('"before", { shuffle = [', '{ shuffle = ["before", '), "'before.age' is measured after"),
    (('test = "linear"', 'test = "welch"'), 'takes none. Set test = "linear"'),
    (('primary = "goal_score"', 'primary = "load.how"'), "not measured in 'secret-plain'"),
    (('primary = "goal_score"', 'primary = "moves_score"'), "before the arms .* show no effect"),
    (('primary = "goal_score"', ""), "does not measure 'prediction_accuracy'. Choose from"),
    (("[analysis]", "[analysis]\nexclusions.min_response_seconds = 1"), "no trials to time"),
]


def error_of(folder):
    with pytest.raises(UserError) as caught:
        run("check", folder)
    return str(caught.value)


@pytest.mark.parametrize(("edit", "message"), MISTAKES, ids=[words for _, words in MISTAKES])
def test_a_mistake_has_its_line_and_its_fix(tmp_path, edit, message):
    [error] = error_of(write_media_study(tmp_path, edit)).splitlines()
    assert re.search(rf"study.toml, line \d+: .*{message}", error)


def test_a_mistake_in_an_included_file_is_shown_there(tmp_path):
    shared = write_media_study(tmp_path) / "load.toml"
    shared.write_text(shared.read_text().replace("step =", "stepp ="))
    assert re.search(r"load.toml, line 2: questions\[1\].stepp: unknown key", error_of(tmp_path))


def test_a_video_that_is_too_long_or_too_large_is_refused(tmp_path):
    video = write_media_study(tmp_path) / "secret-c.avi"
    write_video(video, [np.zeros((16, 16, 3), np.uint8)] * 200, rate=1)
    assert "lasts 200 seconds, and the limit is 180. Shorten it" in error_of(tmp_path)
    with video.open("wb") as file:
        file.truncate(150_000_000)
    assert "has 150 MB, and the limit is 100 MB" in error_of(tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("items = 6", "items = 1", r"tasks\[1\]: one trial cannot be balanced"),
        ('agent = "middling"', 'agent = "midling"', r"tasks\[1\].agent: .*middling"),
        ("items = 6", 'items = 6\nanswers = ["up", "dwon"]', r"tasks\[1\].answers: .*'down'"),
        ('explainer = "osf", ', "", r"conditions\[2\].explainer: this is missing"),
        ("teaching.items", "clips.pause = 0\nteaching.items", "'osf' explains by its pauses"),
        ("surprises.py:Surprises", "surprises.py:np", r"selection: .* needs a method importance"),
        ('["pretest_accuracy"]', '["guided_accuracy"]', r"after the arms .* \(with 'teaching'\)"),
    ],
)
def test_a_mistake_in_a_named_task(tmp_path, old, new, message):
    file = shutil.copytree(EXAMPLES / "everything", tmp_path / "study") / "study.toml"
    file.write_text(file.read_text("utf-8").replace(old, new, 1), "utf-8")
    [error] = error_of(file).splitlines()
    assert re.search(rf"line \d+: .*{message}", error)


def test_the_templates_quiz_is_not_put_to_people_who_cannot_know_its_answer(tmp_path):
    run("init", tmp_path)
    edit(tmp_path, "[stimuli.prediction]\nitems = 6", "[stimuli.prediction]\nitems = 0")
    assert re.search(r"quiz\[2\]: .* do not answer the template's question", error_of(tmp_path))
    [kept] = load_study(EXAMPLES / "agent-choices").session.quiz
    assert kept.question == "Who plays the game in the clips?"


def test_check_warns_of_arms_that_do_not_differ_and_of_ratings_of_nothing(tmp_path):
    arms = '[{ name = "a" }, { name = "b" }]'
    stimuli = f'[stimuli]\ngame = "Pong"\nteaching.items = 0\nconditions = {arms}'
    (tmp_path / "study.toml").write_text(stimuli)
    printed = run("check", tmp_path).stdout
    assert "very same session" in printed and "'usefulness' asks about teaching clips" in printed
