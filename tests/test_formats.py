"""What format 1 stored opens whole. The fixtures are never edited: see docs/formats.md."""

import json
import shutil
from pathlib import Path

import pytest
from safetensors.numpy import load_file, save_file

import osf
from osf.agents.card import read_card
from stimuli.bundle import Manifest, read_manifest
from study_app.study import load_study
from tests.commands import run
from tests.stimuli.studies import files_of
from tests.stored import assert_keeps_table, holds
from tests.study_app.people import Person, serving

STORED = Path(__file__).parent / "formats/1"


@pytest.fixture
def study(tmp_path):
    return shutil.copytree(STORED, tmp_path / "study")


def stored_json(name):
    return json.loads((STORED / name).read_bytes())


def test_the_study_file_and_its_bundle_open_whole(study):
    manifest = read_manifest(study / "bundle")
    found = manifest.model_dump(mode="json")
    for each in found["sets"]:
        tasks = each["tasks"]
        each |= {name: tasks[name]["trials"] for name in ("prediction", "tolerance")}
        each["teaching"] = tasks["teaching"]["lessons"]
        each["practice"] = tasks["prediction"]["practice"]
        each["choices"] = tasks["choice"]["comparisons"]
    assert holds(found, stored_json("bundle/manifest.json"))
    assert holds(load_study(study).stimuli.without_wording(), manifest.settings)
    assert manifest.sha256 in (study / "preregistration.md").read_text(encoding="utf-8")


def test_its_bundle_gains_the_words_that_it_left_to_the_program():
    manifest = read_manifest(STORED / "bundle")
    assert [(t.kind, t.layout, t.label) for t in manifest.sets[0].tasks.values()] == [
        ("teaching", "lessons", "Teaching"),
        ("prediction", "trials", "Prediction"),
        ("tolerance", "trials", "Tolerance"),
        ("choice", "comparisons", "Agent-choice"),
    ]
    assert manifest.conditions[1].shows == "outcome-based semifactuals (δ = {delta})"
    rules = manifest.arm_baselines["choice"]
    assert rules["osf"].keys() - rules["none"].keys() == {"longer_hold", "shorter_hold"}


@pytest.mark.parametrize("release", ["1", "1-collecting", "2", "3"])
def test_a_converted_manifest_is_read_again_unchanged_as_a_database_keeps_it(release):
    manifest = read_manifest(STORED.with_name(release) / "bundle")
    assert Manifest.model_validate_json(manifest.model_dump_json()) == manifest


def test_the_database_gives_the_stored_export(study):
    run("export", study, "--out", study / "again")
    for stored in (STORED / "export").rglob("*.csv"):
        again = study / "again" / stored.relative_to(STORED / "export")
        assert_keeps_table(again, stored)


@pytest.mark.long
def test_the_methods_paragraph_says_that_delta_was_a_quantile(study):
    run("analyse", study)
    report = " ".join((study / "report/index.html").read_text(encoding="utf-8").split())
    assert "its own δ: the 0.75 quantile" in report


def test_a_session_that_was_under_way_goes_on(study):
    with serving(load_study(study)) as site:
        person = Person(site, "?PROLIFIC_PID=unfinished", token="0" * 32)
        assert person.step == "prediction/2"
        assert person.finish().row.phase == "main"


@pytest.mark.long
def test_trials_that_a_pilot_saw_stay_with_their_question_until_they_are_renewed(study):
    (study / "responses.db").unlink()
    (study / "preregistration.md").unlink()
    with serving(load_study(study)) as site:
        page = Person(site, "?PROLIFIC_PID=pilot").go_to("prediction/1").page
    assert page["questions"][0]["text"].endswith("do next, where the clip stops?")
    assert "keeps its trials" in run("generate", study).stdout
    assert "is up to date" in run("check", study).stdout
    assert files_of(study / "bundle") == files_of(STORED / "bundle")
    run("generate", study, "--renew", "--jobs", 1)
    assert read_manifest(study / "bundle").format == 3
    assert files_of(next(study.glob("bundle-*"))) == files_of(STORED / "bundle")


@pytest.mark.long
def test_the_export_gives_the_same_scores(study):
    run("analyse", study / "export", "--out", study / "report")
    scores = (study / "report/scores.csv").read_text(encoding="utf-8")
    assert scores == (STORED / "scores.csv").read_text(encoding="utf-8")


def test_the_agent_scores_what_it_recorded():
    agent, card = (
        osf.load_agent(STORED / "agent.safetensors"),
        read_card(STORED / "agent.safetensors"),
    )
    assert [osf.record_episode(agent, seed).rewards.sum() for seed in range(3)] == card.returns[:3]


def test_a_newer_bundle_is_refused_and_not_generated_over(study):
    newer = json.dumps({"format": 99})
    (study / "bundle/manifest.json").write_text(newer)
    for command in ("generate", "simulate"):
        with pytest.raises(osf.UserError, match=r"bundle format 99.*Upgrade"):
            run(command, study)
    assert (study / "bundle/manifest.json").read_text() == newer


def test_a_newer_agent_is_refused(study):
    path = study / "newer.safetensors"
    save_file(load_file(STORED / "agent.safetensors"), path, {"osf-study": '{"format": 99}'})
    with pytest.raises(osf.UserError, match=r"agent format 99.*Upgrade"):
        osf.load_agent(path)
