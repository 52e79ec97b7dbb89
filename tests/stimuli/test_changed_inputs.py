import shutil

from stimuli.bundle import read_manifest
from stimuli.generate import changed_inputs, keeps_piloted_trials
from stimuli.settings.inputs import read_inputs
from study_app.study import load_study
from tests.commands import run
from tests.documents import DOCS


def test_other_settings_or_other_weights_are_named(small_study):
    manifest, settings = read_manifest(small_study / "bundle"), load_study(small_study).stimuli
    assert changed_inputs(manifest, settings, small_study) == []
    assert changed_inputs(manifest, settings.model_copy(update={"seed": 5}), small_study) == [
        "seed"
    ]
    retrained = [manifest.agents[0].model_copy(update={"sha256": "0"}), *manifest.agents[1:]]
    earlier = manifest.model_copy(update={"agents": retrained})
    assert changed_inputs(earlier, settings, small_study) == ["strong"]


def test_a_replaced_or_missing_picture_is_noticed(tmp_path):
    folder = shutil.copytree(DOCS.parent / "examples/own-pictures", tmp_path / "study")
    run("generate", folder, "--jobs", 1)
    manifest, settings = read_manifest(folder / "bundle"), load_study(folder).stimuli
    (folder / "media/left-2.png").replace(folder / "media/left-1.png")
    assert "left-2.png" in changed_inputs(manifest, settings, folder)[0]
    shutil.copy(folder / "media/left-1.png", folder / "media/left-2.png")
    assert changed_inputs(manifest, settings, folder) == ["a file that the study names"]


def test_a_piloted_bundle_outlasts_an_upgrade_and_not_an_edited_file(tmp_path):
    folder = shutil.copytree(DOCS.parent / "examples/own-pictures", tmp_path / "study")
    run("generate", folder, "--jobs", 1)
    manifest, settings = read_manifest(folder / "bundle"), load_study(folder).stimuli
    earlier, seen = manifest.model_copy(update={"versions": {}}), {"pilot": manifest.sha256}
    assert keeps_piloted_trials(earlier, settings, read_inputs(settings, folder), seen)
    shutil.copy(folder / "media/left-1.png", folder / "media/left-2.png")
    assert not keeps_piloted_trials(earlier, settings, read_inputs(settings, folder), seen)
