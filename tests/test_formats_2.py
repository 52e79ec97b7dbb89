"""What format 2 and database 0004 stored opens whole. Never edit the fixtures: docs/formats.md."""

import json
import shutil
from pathlib import Path

import pytest

import osf
from osf.agents.card import read_card
from stimuli.bundle import read_manifest
from study_app.study import load_study
from tests.commands import run
from tests.stored import (
    arrive,
    as_read,
    assert_keeps_frozen_bundle,
    assert_keeps_scores_and_estimates,
    assert_keeps_table,
    holds,
)
from tests.study_app.people import serving

STORED = Path(__file__).parent / "formats/2"


@pytest.fixture
def study(tmp_path):
    return shutil.copytree(STORED, tmp_path / "study")


def stored_json(name):
    return json.loads((STORED / name).read_bytes())


def test_the_study_file_and_its_bundle_open_whole_and_stay(study):
    manifest = read_manifest(study / "bundle")
    assert manifest.format == 2
    stored = stored_json("bundle/manifest.json")
    for task in stored["sets"][0]["tasks"].values():  # It had the other layouts' keys, empty.
        for key in [key for key in task if not task[key]]:
            del task[key]
    for task in stored["settings"]["tasks"]:  # And the other kinds' keys, as null.
        for key in [key for key in task if task[key] is None]:
            del task[key]
    assert holds(manifest.model_dump(mode="json"), stored)
    assert_keeps_frozen_bundle(study, STORED, manifest)


def test_the_database_gives_the_stored_export(study):
    run("export", study, "--out", study / "again")
    for stored in (STORED / "export").rglob("*.csv"):
        if stored.name != "own_scores.csv":  # `analyse` writes it.
            assert_keeps_table(study / "again" / stored.relative_to(STORED / "export"), stored)


def test_open_sessions_go_on_with_the_same_pages(study):
    shown = stored_json("shown.json")
    with serving(load_study(study)) as site:
        assert site.secret == shown["secret"]
        for name, pages in shown["pages"].items():
            assert holds(arrive(site, name).finish().pages, as_read(pages)), name


@pytest.mark.long
def test_the_export_gives_the_same_scores_and_estimates(study):
    assert_keeps_scores_and_estimates(study, STORED)


def test_the_agent_keeps_its_options_and_scores_what_it_recorded():
    path = STORED / "agent.safetensors"
    agent, card = osf.load_agent(path), read_card(path)
    assert (card.format, agent.spec.env_options) == (2, {"max_episode_steps": 60})
    assert [osf.record_episode(agent, seed).rewards.sum() for seed in range(5)] == card.returns
