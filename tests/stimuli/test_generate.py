import shutil

import pytest
from distributed import LocalCluster

from osf import UserError
from stimuli.bundle import clip_name, read_manifest
from stimuli.generate import generate
from study_app.study import load_study
from tests.commands import run
from tests.stimuli.studies import edit, files_of, generated
from tests.study_app.people import Person, serving

SEED_1 = ("sets = 1", "sets = 1\nseed = 1")
MORE_TEACHING = ("teaching = { items = 2 }", "teaching = { items = 4 }")


def generate_watched(folder, **options):
    """The manifest, and how many units of each kind of work were run."""
    totals = {}
    options.setdefault("progress", lambda label, done, total: totals.update({label: total}))
    manifest, _ = generate(load_study(folder).stimuli, folder, {}, jobs=1, **options)
    return manifest, totals


@pytest.fixture
def fresh(small_study, tmp_path):
    shutil.copy(small_study / "study.toml", tmp_path)
    return tmp_path


@pytest.mark.long
def test_two_processes_give_the_same_bytes_as_one(small_study, fresh):
    generated(fresh, "--jobs", 2)
    assert files_of(fresh / "bundle") == files_of(small_study / "bundle")


@pytest.mark.long
def test_a_dask_cluster_gives_the_same_bytes(small_study, fresh):
    with LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        generated(fresh, "--scheduler", cluster.scheduler_address)
    assert files_of(fresh / "bundle") == files_of(small_study / "bundle")


def test_new_wording_and_a_windows_file_regenerate_nothing(small_copy):
    shutil.rmtree(small_copy / ".cache")
    path = small_copy / "study.toml"
    text = (
        path.read_text() + '[session.text]\nosf.marker_limit = "Grenze"\nosf.cue_limit = "<Ende>"'
    )
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert "Nothing has changed" in run("generate", small_copy).stdout
    assert "&lt;Ende&gt;" in (small_copy / "bundle/index.html").read_text(encoding="utf-8")


@pytest.mark.long
def test_a_new_arm_reuses_every_clip_and_can_have_its_own_delta(small_study, small_copy):
    before = read_manifest(small_study / "bundle")
    delta = before.conditions[1].delta
    wide = f'{{ name = "wide", explainer = "osf", delta = {delta * 1.001} }},'
    edit(small_copy, '"osf" },\n', f'"osf" }},\n{wide}\n')
    after, work = generate_watched(small_copy)
    assert [arm.delta for arm in after.conditions] == [delta, delta, delta * 1.001]
    # For the weak agent it is another δ, at which a choice's clip may not show.
    compared = before.sets[0].tasks["choice"]
    may_change = {item.clip.id for item in compared.items() if item.agent == "weak"}
    may_change |= {still.id for still in compared.introductions.values()}
    assert before.clip_ids() - may_change <= after.clip_ids()
    assert after.sets[0].tasks["prediction"].trials == before.sets[0].tasks["prediction"].trials
    assert set(work) == {"Drawing clips", "Dry run"} and work["Drawing clips"] <= 4


@pytest.mark.long
def test_an_interrupted_run_keeps_the_old_bundle_and_goes_on_later(small_copy):
    before = files_of(small_copy / "bundle")
    edit(small_copy, *SEED_1)
    planned = []

    def interrupt(label, done, total):
        if label == "Drawing clips" and done == 2:
            planned.append(total)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        generate_watched(small_copy, progress=interrupt)
    assert files_of(small_copy / "bundle") == before
    manifest, work = generate_watched(small_copy)
    assert set(work) == {"Drawing clips", "Dry run"} and work["Drawing clips"] == planned[0] - 2
    names = {path.name for path in (small_copy / "bundle/clips").iterdir()}
    assert names == set(map(clip_name, manifest.clip_ids()))


def test_a_damaged_cache_and_a_lost_clip_are_made_again(small_study, small_copy):
    lost = next((small_copy / "bundle/clips").iterdir())
    lost.unlink()
    (small_copy / ".cache" / lost.stem).write_bytes(b"half a file")
    with pytest.raises(UserError, match=f"{lost.name} is missing or damaged"):
        read_manifest(small_copy / "bundle")
    generated(small_copy)
    assert files_of(small_copy / "bundle") == files_of(small_study / "bundle")


@pytest.mark.parametrize("is_frozen", [False, True])
def test_a_damaged_clip_is_noticed_and_mended(small_study, small_copy, is_frozen):
    edit(small_copy, "[stimuli]", '[session.text]\nconsent.details = "The lab."\n[stimuli]')
    if is_frozen:
        run("freeze", small_copy)
    emptied, cut = sorted((small_copy / "bundle/clips").iterdir())[:2]
    emptied.write_bytes(b"")
    cut.write_bytes(cut.read_bytes()[:-1])
    (small_copy / ".cache" / cut.stem).unlink()
    for command in ("check", "freeze"):
        with pytest.raises(UserError, match=r"2 clips are missing or damaged.*osf-study generate"):
            run(command, small_copy)
    assert "Mended" in run("generate", small_copy, "--jobs", 1).stdout
    assert files_of(small_copy / "bundle") == files_of(small_study / "bundle")


def test_an_edited_manifest_is_noticed(small_copy):
    path = small_copy / "bundle/manifest.json"
    path.write_text(path.read_text().replace('"answer": "same"', '"answer": "worse"'))
    with pytest.raises(UserError, match="edited or damaged"):
        read_manifest(small_copy / "bundle")


def test_clips_that_are_being_served_stay_though_nobody_has_come_yet(small_copy):
    with serving(load_study(small_copy)) as site:
        edit(small_copy, "items = 2 }", "items = 1 }")
        assert not site.clips.ids <= generated(small_copy).clip_ids()
        assert site.health.faults() == {}
        assert Person(site).step == "consent"


@pytest.mark.long
def test_a_veto_replaces_that_item_alone(small_study, small_copy):
    before = read_manifest(small_study / "bundle").sets[0]
    vetoed = {
        before.tasks["teaching"].lessons["osf"][0].id,
        before.tasks["tolerance"].trials[1].id,
    }
    edit(small_copy, "sets = 1", f"sets = 1\nveto = {sorted(vetoed)}")
    after = generated(small_copy).sets[0]
    pairs = zip(before.items(), after.items(), strict=True)
    assert {old.id for old, new in pairs if old != new} == vetoed
    assert not vetoed & {item.id for item in after.items()}
    assert after.tasks["tolerance"].trials[1].answer == before.tasks["tolerance"].trials[1].answer


@pytest.mark.long
def test_the_order_of_vetoes_makes_no_difference_and_the_sheet_says_what_they_did(small_copy):
    task = read_manifest(small_copy / "bundle").sets[0].tasks["tolerance"]
    rivals = [task.practice.id, task.trials[0].id]  # They want the same kind of state.
    edit(small_copy, "sets = 1", f"sets = 1\nveto = {rivals}")
    first = generated(small_copy)
    edit(small_copy, str(rivals), str(rivals[::-1]))
    assert generated(small_copy).sets == first.sets
    task = first.sets[0].tasks["tolerance"]
    assert first.replaced == {rivals[0]: task.practice.id, rivals[1]: task.trials[0].id}
    sheet = (small_copy / "bundle/index.html").read_text(encoding="utf-8")
    assert all(f"replaces {vetoed}<" in sheet for vetoed in rivals)


@pytest.mark.long
def test_a_bundle_that_participants_saw_is_kept(small_copy):
    old, files = read_manifest(small_copy / "bundle").sha256, files_of(small_copy / "bundle")
    edit(small_copy, *MORE_TEACHING)
    with pytest.raises(UserError, match="main phase uses this bundle"):
        generate_watched(small_copy, seen=lambda: {"main": old})
    assert files_of(small_copy / "bundle") == files
    manifest, _ = generate_watched(small_copy, seen=lambda: {"pilot": old})
    assert manifest.sha256 != old
    assert files_of(small_copy / f"bundle-{old[:12]}") == files


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("sets = 1", 'sets = 1\ngame_info.idle = "sty"', r"line 5.*no answer 'sty'.*stay"),
        ("sets = 1", "sest = 1", r"line 4.*'sets'"),
        ("sets = 1", "sets = 51", r"line 4.*50"),
        ("follow = 2.0", "follow = 31", r"line 7.*30"),
        ("items = 6", "items = 100000", r"line 9.*400"),
        ('"Pong"', '"Pnog"', r"line 3.*Pong"),
        ('"weak"', '"waek"', r"line 11.*weak"),
        ('"weak"', '"gone.zip"', r"line 11.*no agent file"),
        ('"weak"', '"breakout-strong"', r"line 11.*does not fit Pong"),
        ('"weak"', '"pong-strong"', r"line 11.*overlap.*preference = true"),
        ('explainer = "osf"', 'explainer = "saliency"', r"reads ram"),
        ("sets = 1", 'sets = 1\nveto = ["set1-teach-1-1"]', r"line 5.*no item"),
        ("items = 6", 'items = 6, answers = ["up", "dwn"]', r"line 9.*'down'"),
        (
            "teaching = { items = 2 }",
            "strict = true\nmax_episodes = 1\nteaching.items = 200",
            r"too few.*Ask for",
        ),
    ],
)
def test_a_mistake_names_its_place_and_leaves_the_bundle(small_copy, old, new, message):
    before = files_of(small_copy / "bundle")
    edit(small_copy, old, new)
    with pytest.raises(UserError, match=message):
        run("generate", small_copy, "--jobs", 1)
    assert files_of(small_copy / "bundle") == before


@pytest.mark.long
def test_a_shortage_is_a_note_and_every_arm_gets_as_many_clips(small_copy):
    edit(small_copy, "teaching = { items = 2 }", "max_episodes = 1\nteaching.items = 3")
    edit(small_copy, "items = 2, lengths = [0.8]", "items = 2, lengths = [20]")
    manifest = generated(small_copy)
    assert "Relaxed among 2 tolerance trials: left out (2)" in " ".join(manifest.notes)
    assert list(manifest.sets[0].tasks) == ["teaching", "prediction", "choice"]
    assert [len(items) for items in manifest.sets[0].tasks["teaching"].lessons.values()] == [3, 3]
    assert "left out (2)" in (small_copy / "bundle/index.html").read_text(encoding="utf-8")
