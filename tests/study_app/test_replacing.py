"""No command replaces or deletes what it cannot make again."""

import shutil
from pathlib import Path

import pytest

from osf.errors import UserError
from study_app.export.folder import export_study
from study_app.study import load_study
from study_app.study.deployment import Deployment
from tests.commands import run
from tests.stimuli.studies import files_of
from tests.study_app.people import Person, serving
from tests.study_app.studies import READY, read_table, rewrite, write_study
from tests.study_app.test_archive import archived
from tests.study_app.test_erasure import holders, writer


def collect(study, people):
    with serving(study) as site:
        for _ in range(people):
            Person(site).finish()
        return site.database.snapshot()


def ids_in(export):
    return [row["participant"] for row in read_table(export, "participants.csv")]


@pytest.mark.long
def test_a_served_archive_keeps_its_export_and_its_report(tmp_path):
    with serving(study := write_study(tmp_path / "study", READY)) as site:
        for number in range(4):
            writer(site, number)
    folder = archived(study.folder)
    before = files_of(folder / "export"), files_of(folder / "report")
    run("simulate", folder, "--participants", 2)
    with serving(load_study(folder)) as site:
        writer(site, 5)
    for command in (["analyse"], ["export"], ["analyse", "--simulated"]):
        with pytest.raises(UserError, match=r"archive's published data.*osf-study analyse"):
            run(*command, folder)
    assert (files_of(folder / "export"), files_of(folder / "report")) == before


@pytest.mark.parametrize("mishap", ["lost", "an older backup", "halfway", "damaged too"])
def test_an_export_outlasts_the_database_that_it_came_from(tmp_path, mishap):
    study, path = write_study(tmp_path), tmp_path / "responses.db"
    older = collect(study, 1)
    with serving(study) as site:
        person = Person(site).go_to("prediction/1")
        halfway = site.database.snapshot()
        person.finish()
    export = export_study(study)
    if mishap == "damaged too":
        (export / "participants.csv").unlink()
    before = files_of(export)
    path.write_bytes({"an older backup": older, "halfway": halfway}.get(mishap, b""))
    collect(study, 3)
    with pytest.raises(UserError, match=r"lacks answers of \d of its 2 participants.*--out"):
        export_study(study)
    assert files_of(export) == before
    assert len(ids_in(export_study(study, out=tmp_path / "new"))) >= 3


def test_a_databases_own_export_and_simulated_ones_are_replaced(tmp_path):
    study = write_study(tmp_path)
    with serving(study) as site:
        leaver, _ = Person(site).finish(), Person(site).finish()
        unreached = shutil.copytree(export_study(study), tmp_path / "far/away")
        leaver.withdraw()
    assert len(ids_in(export_study(study, out=unreached))) == 1
    for seed in (1, 2):
        run("simulate", tmp_path, "--participants", 3, "--seed", seed)
        assert len(ids_in(export_study(study, simulated=True))) == 3
    assert len(ids_in(export_study(study))) == 1


@pytest.mark.parametrize("name", ["participants.csv", "responses.csv", "design.json"])
def test_a_researchers_own_file_of_the_same_name_is_not_overwritten(tmp_path, name):
    collect(study := write_study(tmp_path / "study"), 1)
    (tmp_path / name).write_text("name,paid\nmine,yes\n")
    with pytest.raises(UserError, match=f"its {name} would be overwritten"):
        export_study(study, out=tmp_path)
    assert (tmp_path / name).read_text() == "name,paid\nmine,yes\n"


def test_a_deployed_studys_two_databases_take_turns(tmp_path, capsys):
    study = write_study(folder := tmp_path / "laptop")
    local = f"sqlite:///{folder}/responses.db"
    with serving(study) as site:
        pilot = Person(site).finish()
    [pilot_id] = ids_in(export := export_study(study))
    (export / "notes.txt").write_text("mine")
    Deployment(id="1", name="study", domain="a.example").save(folder)
    (snapshot := folder / "snapshots/responses-20260101-000000.db").parent.mkdir()
    snapshot.write_bytes(collect(write_study(tmp_path / "host"), 2))

    assert len(ids_in(export_study(study, f"sqlite:///{snapshot}"))) == 2
    [aside] = folder.glob("export-*")
    assert ids_in(aside) == [pilot_id] and str(aside) in capsys.readouterr().err
    assert (export / "notes.txt").exists()
    run("simulate", folder, "--participants", 3)
    assert len(ids_in(export_study(study, local, simulated=True))) == 3
    assert len(ids_in(export_study(study, f"sqlite:///{snapshot}"))) == 2
    assert list(folder.glob("export-*")) == [aside]

    with serving(study, local) as pilot.site:
        pilot.withdraw()
    assert holders(folder, [pilot_id]) == []
    snapshot.unlink()
    with pytest.raises(UserError, match="stays as it is"):
        export_study(study, local, simulated=True)


@pytest.mark.long
def test_analyse_deletes_its_own_stale_files_and_no_others(tmp_path):
    write_study(tmp_path)
    run("simulate", tmp_path, "--participants", 8)
    run("analyse", tmp_path, "--simulated")
    report = tmp_path / "report"
    ours = set(files_of(report))
    copies = {
        "figures/mine.pdf": "appendix/items.pdf",
        "figures/1_prediction_accuracy_final.pdf": "figures/1_prediction_accuracy.pdf",
        "appendix/ratings_9.pdf": "index.html",
        "tables/flow_edited.tex": "tables/flow.tex",
        "tables/flow_edited.csv": "tables/flow.csv",
    }
    for copy, original in copies.items():
        shutil.copy(report / original, report / copy)
    theirs = {name: (report / name).read_bytes() for name in copies}
    collect(rewrite(tmp_path, "[session]\nquestionnaires = []"), 1)
    run("analyse", tmp_path)
    run("analyse", tmp_path, "--out", tmp_path / "fresh")
    fresh = files_of(tmp_path / "fresh")
    assert {Path(name).suffix for name in ours - set(fresh)} == {".pdf", ".csv", ".tex"}
    assert {name: (report / name).read_bytes() for name in copies} == theirs
    for name in copies:
        (report / name).unlink()
    assert files_of(report) == fresh


def test_another_programs_results_are_no_report(tmp_path):
    collect(write_study(tmp_path / "study"), 1)
    (tmp_path / "results.json").write_text('{"loss": 0.1}')
    with pytest.raises(UserError, match="something other than a report"):
        run("analyse", tmp_path / "study", "--out", tmp_path)


@pytest.mark.long
def test_generate_leaves_a_researchers_files_in_the_bundle(small_copy):
    theirs = [small_copy / "bundle" / name for name in ("clips/talk.mp4", "stills/best/one.jpg")]
    for path in theirs:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    (stale := small_copy / f"bundle/clips/{'0' * 32}.mp4").touch()
    (small_copy / "bundle/manifest.json").unlink()
    run("generate", small_copy)
    assert [path.read_text() for path in theirs] == ["mine", "mine"] and not stale.exists()
