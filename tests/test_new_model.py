"""A statistical model is one file and one line: the rest of the program knows none by name."""

import ast
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from scipy import stats

from analysis.export.reading import read_export
from analysis.formats import p_equals
from analysis.models import MODELS
from tests.stimuli.studies import edit
from tests.study_app.servers import COMMAND

ROOT = Path(__file__).parents[1]
PACKAGES = ("osf", "stimuli", "analysis", "study_app")
SECTIONS = """
[analysis]
test = "student"
[session]
max_participants = 128
text.consent.details = "The lab."
"""


@pytest.fixture
def run_with_new_model(tmp_path):
    """Runs osf-study on a copy of `analysis` that has the new file and the new line."""
    models = shutil.copytree(ROOT / "analysis", tmp_path / "source/analysis") / "models"
    shutil.copy(ROOT / "tests/student_model.py", models / "student.py")
    line = '    "student": Listing("analysis.models.student:StudentModel"),\n'
    registry = (models / "__init__.py").read_text("utf-8")
    registry = registry.replace("MODELS = {\n", "MODELS = {\n" + line)
    (models / "__init__.py").write_text(registry, "utf-8")

    def run(*arguments):
        command = [*COMMAND, *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path / "source", capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.mark.long
def test_a_model_is_one_file_and_one_line(run_with_new_model, small_copy):
    run, study, report = run_with_new_model, small_copy, small_copy / "report"
    edit(study, "[stimuli]", SECTIONS + "[stimuli]")
    assert "a two-sided pooled t test at α = 0.05" in run("check", study)
    size = json.loads(run("power", "--test", "student", "--effect", 0.5, "--json"))
    assert size["participants_per_arm"] == pytest.approx(64, abs=2)  # As R's power.t.test.
    assert "Test:     pooled t test" in run("power", study, "--effect", 0.5)
    run("freeze", study)
    preregistration = (study / "preregistration.md").read_text("utf-8")
    assert "- Test: pooled t test with Glass's delta, two-sided" in preregistration

    run("simulate", study, "--participants", 40, "--effect", "osf=0.15")
    printed = run("analyse", study, "--simulated")
    assert "Note: The variances of prediction accuracy are not quite equal." in printed
    scores = pd.read_csv(report / "scores.csv").query("excluded.isna()")
    arms = scores.groupby("condition")["prediction_accuracy"]
    expected = stats.ttest_ind(arms.get_group("osf"), arms.get_group("none"))
    [pair] = json.loads((report / "results.json").read_bytes())["outcomes"][0]["planned"]["pairs"]
    assert pair["p"] == pytest.approx(expected.pvalue)
    finding = f"{p_equals(expected.pvalue, 0.05)}, Glass's delta = "
    text = (report / "results.txt").read_text("utf-8")
    assert "two-sided pooled t tests (which assumes equal variances) with Glass's delta" in text
    assert f"T({expected.df:.0f}) = {expected.statistic:.2f}, {finding}" in text
    table = pd.read_csv(report / "tables/1_prediction_accuracy_contrasts.csv")
    assert {"T", "df", "Δ", "95% CI of Δ low"} <= set(table)

    columns = "--group", "condition", "--outcome", "prediction_accuracy"
    assert finding in run("compare", report / "scores.csv", *columns, "--test", "student")


def mentions(path):
    """The models that a file names as a string, and those whose module it imports."""
    text = path.read_text("utf-8")
    if path.suffix != ".py":
        return {name for name in MODELS if re.search(f"[\"']{name}[\"']", text)}, set()
    strings = {node.value for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Constant)}
    modules = {name: model.reference.partition(":")[0] for name, model in MODELS.items()}
    return MODELS.keys() & strings, {name for name in MODELS if f"from {modules[name]} " in text}


def test_nothing_outside_a_models_own_file_knows_its_name():
    found = {}
    for path in (path for package in PACKAGES for path in (ROOT / package).rglob("*")):
        if path.suffix in (".py", ".j2", ".html"):
            named, imported = mentions(path)
            if named or imported:
                found[path.relative_to(ROOT).as_posix()] = named | imported
    assert found == {
        "analysis/models/__init__.py": set(MODELS),
        "analysis/models/mixed.py": {"linear"},  # Its base class.
    }


def test_a_host_checks_a_plan_with_covariates_though_it_cannot_load_the_model():
    on_a_host = """
import sys
sys.modules["scipy"] = sys.modules["pandas"] = None
from analysis.export.plan_faults import check_plan, faults
from analysis.export.schema import DesignRecord
design = DesignRecord.model_validate_json(sys.stdin.read())
check_plan(design.plan, design.outline())
refused = design.plan.model_copy(update={"test": "welch"})
assert [fault.key for fault in faults(refused, design.outline())] == [("analysis", "covariates")]
"""
    design = read_export(ROOT / "tests/formats/2/export").design
    assert design.plan.covariates
    stored = design.model_dump_json()
    subprocess.run([sys.executable, "-c", on_a_host], input=stored, text=True, check=True)
