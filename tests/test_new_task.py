"""A kind of task is one file, its wording and a line in `TASKS`, and no other code knows it."""

import ast
import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from pydantic import Field

from osf.errors import UserError
from stimuli.bundle import Phrase
from stimuli.bundle.wording import stimuli_text
from stimuli.select.slots import Need
from stimuli.select.states import sampled_states
from stimuli.settings import SettingError
from stimuli.settings.planning import planned_tasks
from stimuli.settings.tasks import TASKS, TrialTable
from stimuli.tasks.trials import TrialTask
from study_app.study import load_study
from study_app.study.wording import default_text
from tests.commands import run
from tests.stimuli.studies import arm, edit, generated, write_tiny
from tests.study_app.people import Person, serving
from tests.study_app.studies import read_table

ROOT = Path(__file__).parents[1]
ANSWERS = ["rises", "falls"]
WORDING = {
    "value_trend.intro_title": "Its outlook",
    "value_trend.intro": "You will see {count} moments.",
    "value_trend.practice_title": "Practice",
    "value_trend.feedback_title": "That was the practice",
    "value_trend.feedback": "It is “{answer}”.",
    "value_trend.title": "Outlook {number} of {count}",
    "value_trend.question": "Does its hope rise or fall in {steps} steps?",
    "value_trend.rises": "It rises",
    "value_trend.falls": "It falls",
}
ARMS = "".join(arm(name, "none", 'selection = "random"') for name in "ab")
ASKING = """
[[stimuli.tasks]]
name = "far_outlook"
kind = "value_trend"
items = 4
steps_ahead = 3

[[stimuli.tasks]]
name = "value_trend"
kind = "value_trend"

[analysis]
primary = "far_outlook_accuracy"

[session.text]
consent.details = "The lab."
"""


class ValueTrendTable(TrialTable):
    items: int = Field(2, ge=2, multiple_of=2, description="Trials.")
    steps_ahead: int = Field(1, ge=1, le=5, description="How far on the value is compared.")


class ValueTrend(TrialTask):
    """Will the agent's value be higher or lower some steps from now?"""

    table_class, label, noun = ValueTrendTable, "Outlook", "outlook trial"

    def hold_seconds(self):
        return [0.5]

    def needs(self):
        shortage = partial(SettingError, self.key("items"), "Too few states.")
        needs = [(key, Need(partial(self.states, key), shortage)) for key in ANSWERS]
        return needs * (self.own.items // 2)

    def states(self, answer, recordings):
        for state in sampled_states(recordings):
            now, then = state.episode.q[[state.step, state.step + self.own.steps_ahead]].max(axis=1)
            if (then > now) == (answer == "rises"):
                yield state

    def question(self, slot):
        return {
            "prompt": Phrase(key=f"{self.name}.question", values={"steps": self.own.steps_ahead}),
            "options": {key: Phrase(key=f"{self.name}.{key}") for key in ANSWERS},
            "answer": slot.wanted,
        }


@pytest.fixture
def new_kind(monkeypatch):
    monkeypatch.setitem(TASKS, "value_trend", f"{__name__}:ValueTrend")
    for wording in (stimuli_text(), default_text()):
        for key, text in WORDING.items():
            monkeypatch.setitem(wording, key, text)


@pytest.fixture
def study(tmp_path, new_kind):
    return write_tiny(tmp_path, ARMS + ASKING)


@pytest.mark.long
def test_a_named_task_of_a_new_kind_is_generated_answered_and_analysed(study):
    manifest = generated(study)
    assert manifest.baselines["far_outlook"] == {"chance": 0.5, "majority": 0.5}
    assert "It falls" in (study / "bundle/index.html").read_text(encoding="utf-8")
    assert "far_outlook_accuracy over 4 trials" in run("power", study, "--effect", 1).stdout
    run("freeze", study)
    preregistration = (study / "preregistration.md").read_text(encoding="utf-8")
    assert "| Outlook trials (`far_outlook`) | 4 |\n| Outlook trials | 2 |" in preregistration

    with serving(load_study(study)) as site:
        person = Person(site)
        for step, count, steps_ahead in (("task3/1", 4, 3), ("value_trend/1", 2, 1)):
            question = person.go_to(step).page["questions"][0]
            assert person.page["title"] == f"Outlook 1 of {count}"
            assert question["text"] == f"Does its hope rise or fall in {steps_ahead} steps?"
            assert question["options"] == ["It rises", "It falls"]
        person.finish()
    run("analyse", study)
    rows = read_table(study / "export", "responses.csv")
    assert sorted((r["answer"], r["correct"]) for r in rows if r["block"] == "far_outlook") == [
        *[("rises", "0")] * 2,
        *[("rises", "1")] * 2,
    ]
    [scores] = read_table(study / "report", "scores.csv")
    assert scores["far_outlook_accuracy"] == scores["value_trend_accuracy"] == "0.5"

    run("simulate", study, "--participants", 60, "--effect", "b:far_outlook_accuracy=-0.5")
    run("analyse", study, "--simulated")
    primary, *others = json.loads((study / "report/results.json").read_bytes())["outcomes"]
    assert primary["outcome"]["label"] == "Far_outlook accuracy"
    assert "Outlook accuracy" in [other["outcome"]["label"] for other in others]
    assert primary["planned"]["pairs"][0]["significant"]
    assert primary["planned"]["pairs"][0]["difference"] < -0.25
    methods = (study / "report/results.txt").read_text(encoding="utf-8")
    assert "answered 4 outlook trials" in methods

    edit(study, "steps_ahead = 3", "steps_ahead = 2")
    with pytest.raises(UserError, match=r"Undo the change to stimuli\.tasks"):
        run("generate", study)


@pytest.mark.long
def test_a_study_that_does_not_ask_for_it_does_not_get_it(tmp_path, new_kind):
    study = write_tiny(tmp_path, ARMS)
    assert list(generated(study).sets[0].tasks) == ["teaching", "prediction"]
    assert "value_trend" not in run("wording", study).stdout


def test_it_has_settings_of_its_own(study):
    tasks = {task.name: task for task in planned_tasks(load_study(study).stimuli)}
    assert list(tasks) == ["teaching", "prediction", "far_outlook", "value_trend"]
    assert (tasks["far_outlook"].own.steps_ahead, tasks["value_trend"].own.steps_ahead) == (3, 1)


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("steps_ahead = 9", r"line \d+: stimuli.tasks\[1\].steps_ahead: 9 will not do"),
        ("steps_ahaed = 3", "unknown key. Did you mean 'steps_ahead'"),
        (
            "feedback = true",
            "a value_trend task has no feedback. Its keys are: agent, explained, items, st",
        ),
    ],
)
def test_a_mistake_in_its_settings_is_named(study, written, message):
    edit(study, "steps_ahead = 3", written)
    with pytest.raises(UserError, match=message):
        load_study(study)


def test_a_host_can_import_every_kind():
    code = "import sys, stimuli.settings.planning as p; p.task_classes(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "stimuli.tasks.prediction" in loaded
    for_generating = {"ale_py", "gymnasium", "torch", "av", "cv2", "scipy", "cloudpickle"}
    assert not {*for_generating, "safetensors"} & set(loaded)


def kinds_tested_in(source):
    """The kinds of task that a comparison or a `case` names."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Compare | ast.MatchValue):
            named = {part.value for part in ast.walk(node) if isinstance(part, ast.Constant)}
            # A kind of question is called "choice" too.
            is_of_task = "task" in ast.unparse(node)
            yield from named & TASKS.keys() - (set() if is_of_task else {"choice"})


def test_no_code_outside_a_kinds_own_file_tests_its_name():
    sample = 'a = t.kind in ("media", "x") or task.kind == "choice" or question.kind == "choice"'
    assert sorted(kinds_tested_in(sample)) == ["choice", "media"]
    found = [
        f"{path.relative_to(ROOT)}: {kind}"
        for package in ("stimuli", "study_app")
        for path in (ROOT / package).rglob("*.py")
        for kind in kinds_tested_in(path.read_text(encoding="utf-8"))
        if path != ROOT / f"stimuli/tasks/{kind}.py"
    ]
    assert found == []
