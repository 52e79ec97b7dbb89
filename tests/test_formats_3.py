"""What format 3, database 0005 and deployment.json 1 stored opens whole. See docs/formats.md."""

import json
import shutil
from pathlib import Path

import pytest

from stimuli.bundle import read_manifest
from study_app.study import load_study
from study_app.study.deployment import read_deployment
from tests.commands import run
from tests.stored import (
    arrive,
    assert_keeps_frozen_bundle,
    assert_keeps_scores_and_estimates,
    assert_keeps_table,
    holds,
)
from tests.study_app.people import serving

STORED = Path(__file__).parent / "formats/3"
DEPLOYED = STORED.with_name("3-deployed")


@pytest.fixture
def study(tmp_path):
    return shutil.copytree(STORED, tmp_path / "study")


def stored_json(name):
    return json.loads((STORED / name).read_bytes())


def test_the_study_file_and_its_bundle_open_whole_and_stay(study):
    manifest = read_manifest(study / "bundle")
    assert manifest.format == 3
    assert holds(manifest.model_dump(mode="json"), stored_json("bundle/manifest.json"))
    assert_keeps_frozen_bundle(study, STORED, manifest)


def test_the_database_gives_the_stored_export(study):
    run("export", study, "--out", study / "again")
    for stored in (STORED / "export").rglob("*.csv"):
        assert_keeps_table(study / "again" / stored.relative_to(STORED / "export"), stored)
    design = json.loads((study / "again/design.json").read_bytes())
    for key in ("within", "unclaimed", "tasks", "questions", "sets"):
        assert holds(design[key], stored_json("export/design.json")[key]), key


def test_the_host_knows_its_laptop_and_open_sessions_go_on_with_the_same_pages(study):
    shutil.copy(DEPLOYED / "server/study/host.json", study)
    shown = stored_json("shown.json")
    with serving(load_study(study), f"sqlite:///{study / 'responses.db'}") as site:
        assert (site.host.id, site.refusal) == (read_deployment(DEPLOYED).id, None)
        assert site.secret == shown["secret"]
        for name, pages in shown["pages"].items():
            assert holds(arrive(site, name).finish().pages, pages), name


@pytest.mark.long
def test_the_export_gives_the_same_scores_and_estimates(study):
    assert_keeps_scores_and_estimates(study, STORED)
