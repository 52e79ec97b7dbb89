import base64
import csv
import html
import json
import re
from dataclasses import replace

import pandas as pd
import pytest

from analysis.outcomes.descriptives import ItemDifficulty
from analysis.plan import Plan
from analysis.report.figures import plots
from analysis.report.tables.table import latex
from analysis.report.text.procedure import procedure
from osf.errors import UserError
from study_app.design import current_design
from study_app.design.description import describe
from tests.analysis.synthetic import OPTIONS, World, save, two_by_two
from tests.commands import run
from tests.study_app.studies import write_study

ODD_NAME = "=<b>$a_1$ & 図"
SMALL = World(per_arm=6, dropout=0, inattentive=0, trials={"prediction": 4})


@pytest.fixture
def report(tmp_path):
    def result_for(export):
        run("analyse", save(export, tmp_path / "export"))
        return tmp_path / "report"

    return result_for


def prose(folder):
    page = (folder / "index.html").read_text("utf-8")
    text = " ".join(
        html.unescape(re.sub(r"<style>.*</style>|<[^>]+>", "", page, flags=re.S)).split()
    )
    assert not re.search(r"\b(nan|NaN|inf|None)\b", text)
    return text


def method_of(text):
    return text.rpartition(" Method ")[2].partition("Appendix")[0]


@pytest.mark.long
def test_a_whole_report(report):
    plan = Plan(test="welch", equivalence_margin=0.1)
    folder = report(World({"none": 0, "osf": 1, ODD_NAME: 0}, per_arm=20, plan=plan).export())
    page, text = (folder / "index.html").read_text("utf-8"), prose(folder)

    assert text.index("Simulated participants") < text.index("Summary")
    assert re.search(r"Summary Mean prediction accuracy was .* Of the 3 planned contrasts", text)
    assert "observes the console's memory (RAM)" in text
    assert all(word in text for word in ("Kruskal-Wallis H(2)", "Hedges' g", "TOST", "Cronbach"))
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    assert ODD_NAME in text
    assert "<b>" not in page
    assert "<i>" not in text

    images = [base64.b64decode(each).decode() for each in re.findall(r'base64,([^"]+)', page)]
    assert len(images) == len(list(folder.rglob("*.pdf"))) == 12
    assert all("SIMULATED DATA" in each and ODD_NAME in html.unescape(each) for each in images)

    results = json.loads((folder / "results.json").read_bytes())
    table = folder / "tables" / "1_prediction_accuracy_contrasts.csv"
    rows = list(csv.DictReader(table.read_text("utf-8-sig").splitlines()))
    assert float(rows[0]["Holm p"]) == results["outcomes"][0]["planned"]["pairs"][0]["p_adjusted"]
    assert (rows[2]["Contrast"], rows[2]["simulated"]) == (f"'{ODD_NAME} − none", "1")
    assert r"=$<$b$>$\$a\_1\$ \& 図" in table.with_suffix(".tex").read_text("utf-8")

    scores = pd.read_csv(folder / "scores.csv")
    means = scores[scores["excluded"].isna()].groupby("condition")["prediction_accuracy"].mean()
    assert means["osf"] == pytest.approx(results["outcomes"][0]["planned"]["groups"][1]["mean"])
    lead, appendix = (
        (folder / name).read_text("utf-8") for name in ("results.txt", "appendix/results.txt")
    )
    for part in ("Without exclusions: for", "OR = ", "50.0% (repeat last), accuracy was"):
        assert part in appendix and part not in lead


@pytest.mark.long
def test_the_same_export_gives_the_same_files(report):
    def files(folder):
        return {path: path.read_bytes() for path in folder.rglob("*.*")}

    export = replace(SMALL, ratings=()).export()
    folder = report(export)
    first = files(folder)
    (folder / "appendix/ratings_9.pdf").write_bytes(first[folder / "appendix/items.pdf"])  # Stale.
    shuffled = export.responses.sample(frac=1, random_state=0)
    assert files(report(replace(export, responses=shuffled))) == first


def test_a_figure_has_the_same_bytes_each_time_that_it_is_laid_out():
    blocks = ["prediction"] * 3 + ["tolerance"] * 2 + ["choice"]
    items = [
        ItemDifficulty(
            block, "set", str(n), "a", 1, 1.0, {"secret-control": None, "secret-treated": 1.0}, None
        )
        for n, block in enumerate(blocks)
    ]
    with plots.figure_style():
        assert len({plots.rendered(plots.items_figure(items), "svg") for _ in range(12)}) == 1


def test_a_folder_that_is_no_report_is_left_alone(report, tmp_path):
    (tmp_path / "report").mkdir()
    (tmp_path / "report" / "index.html").write_text("my own")
    with pytest.raises(UserError, match="--out"):
        report(SMALL.export())
    assert (tmp_path / "report" / "index.html").read_text() == "my own"


def test_no_participants_yet(report):
    assert "nobody to analyse yet" in prose(report(replace(SMALL, per_arm=0).export()))


@pytest.mark.long
def test_one_person_in_an_arm_and_another_arm_empty(report):
    export = replace(SMALL, effects={"a": 0, "b": 0, "c": 0}, per_arm=1).export()
    export.participants.loc["p00002", "status"] = "timed_out"
    text = prose(report(export))
    assert "not compared between “b” and “a”: “b” has only one participant" in text
    assert "“c” has no participants" in text
    assert "at least 5 participants" in text


@pytest.mark.long
def test_everyone_gives_the_same_answer(report):
    export = SMALL.export()
    rows = export.responses
    rows.loc[rows["block"] == "prediction", ["answer", "correct", "credit"]] = "up", 1, 1
    rows.loc[rows["block"] == "rating", "value"] = 3
    text = prose(report(export))
    assert "not compared between “osf” and “none”: everyone has the same value" in text
    assert "does not converge" in text
    assert "Cronbach's α was not computed: everyone has the same total" in text


def test_a_study_is_exported_afresh_and_an_older_export_is_called_so(tmp_path):
    def arrived():
        return json.loads((tmp_path / "report/results.json").read_bytes())["flow"]["arrived"]

    write_study(tmp_path)
    # They all drop out, which spares the figures.
    run("simulate", tmp_path, "--participants", 2, "--dropout", 1)
    run("analyse", tmp_path, "--simulated")
    assert arrived() == 2
    run("simulate", tmp_path, "--participants", 3, "--dropout", 1)
    assert "as they were when it was written" in run("analyse", tmp_path / "export").stderr
    assert arrived() == 2
    run("analyse", tmp_path, "--simulated")
    assert arrived() == 3


def test_latex_cannot_be_run_from_a_cell():
    assert latex(r"[\input{x}] 5%") == r"{}[\textbackslash{}input\{x\}] 5\%"


@pytest.mark.long
def test_only_tests_that_ran_are_counted_or_named(report):
    world = replace(SMALL, effects=dict.fromkeys("abcd", 0), per_arm=1, ratings=())
    text = prose(report(world.export()))
    assert "Of the 6 planned contrasts, none could be tested" in text
    method = method_of(text)
    assert "No conditions were compared" in method
    assert not re.search("Mann-Whitney|Kruskal|GEE|bootstrap|guessing", method)

    export = replace(world, per_arm=4).export()
    export.participants.loc[export.participants["condition"] == "d", "status"] = "timed_out"
    text = prose(report(export))
    assert "Of the 6 planned contrasts, 3 could be tested, and 0 were significant" in text
    assert re.findall("Mann-Whitney|Kruskal|GEE", method_of(text)) == ["Mann-Whitney"]


def test_each_arm_meets_only_the_guessing_rules_that_it_can_see(report):
    export = replace(SMALL, trials={"prediction": 4, "choice": 3}, ratings=()).export()
    as_stored = {"tasks": [], "baselines": {"choice": {"longer_hold": 0.99}}, "format": 1}
    folder = report(replace(export, design=export.design.model_copy(update=as_stored)))
    outcomes = json.loads((folder / "results.json").read_bytes())["outcomes"]
    [choice] = (each for each in outcomes if each["outcome"]["name"] == "choice_accuracy")
    pairs = [(check["a"], check["b"]) for check in choice["against_guessing"]]
    assert pairs == [("none", "chance"), ("osf", "chance"), ("osf", "longer_hold")]
    assert re.search(
        r"99.0% \(longer hold\), accuracy was [a-z ]+ in “osf”[^“]*\. Holm", prose(folder)
    )


def test_a_frozen_primary_that_repeats_the_accuracy_is_still_tested(report, monkeypatch):
    monkeypatch.setitem(OPTIONS, "prediction", ["up", "down"])
    export = replace(SMALL, ratings=()).export()
    design = export.design.model_copy(update={"frozen_plan": Plan(primary="prediction_credit")})
    text = (report(replace(export, design=design)) / "results.txt").read_text("utf-8")
    assert "By the frozen plan, prediction partial credit" in text


@pytest.mark.long
def test_the_report_names_labels_estimates_speed_masks_and_each_agents_delta(small_copy):
    run("simulate", small_copy, "--participants", 12)
    run("analyse", small_copy, "--simulated")
    text = prose(small_copy / "report")
    for part in (
        r"(Rarely or never|Most days) ?\d",
        r"difference in means was \S+ percentage points, .*\(Welch 95% CI\)",
        "Clips played at 1 times the game's own speed, with the score .*masked",
        r"1 agent-choice item after 2 clips of [\d.]+ s",
        r"[\d.]+ for “strong”, [\d.]+ for “weak”",
        "Holm's correction over all such tests of an outcome",
    ):
        assert re.search(part, text), part


def test_a_questionnaire_with_a_tasks_name_is_not_described_as_that_task(tmp_path):
    page = 'name = "teaching", title = "T", questions = [{ name = "a", kind = "text", text = "?" }]'
    design = describe(
        current_design(write_study(tmp_path, f"[session]\nquestionnaires = [{{ {page} }}]"))
    )
    assert procedure(design).count("teaching clips") == 1


@pytest.mark.long
def test_the_method_claims_no_factors_or_covariates_for_a_primary_that_was_not_tested(report):
    export = two_by_two(per_arm=4, ratings=(), dropout=0, inattentive=0).export()
    rows = export.responses
    rows.loc[rows["block"] == "pretest", ["answer", "correct", "credit"]] = "up", 1, 1
    method = method_of(prose(report(export)))
    assert "We simulated" in method
    assert not re.search("confirmatory|adjusted for the", method)


def test_an_export_without_an_order_has_its_tasks_in_turn():
    design = SMALL.export().design.model_copy(update={"order": []})
    assert re.search("teaching clips.*then.*prediction", procedure(design))
