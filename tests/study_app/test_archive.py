"""The zip for a repository: whole, anonymous, and with the same results."""

import base64
import hashlib
import json
import re
import shutil
import sqlite3
import zipfile
from collections import Counter, defaultdict
from contextlib import closing
from random import Random

import av
import numpy as np
import pytest
from PIL import ExifTags, Image
from scipy.stats import spearmanr

from analysis.export.schema import COLUMNS, DesignRecord
from analysis.plan import Exclusions, OwnScores, Plan
from osf.errors import UserError
from stimuli.bundle import Manifest
from stimuli.settings import StimuliSettings
from study_app.publish.public import PUBLIC
from study_app.publish.public_export import FEWEST_ALIKE, coarse_durations
from study_app.study import StudyFile, load_study
from study_app.study.recruiters import Recruiter
from study_app.study.settings import Session
from tests.commands import run
from tests.stimuli.studies import edit
from tests.stored import holds
from tests.study_app.designs import generated_media_study, write_media_study
from tests.study_app.people import Person, answer_to, serving
from tests.study_app.studies import READY, read_table, rewrite, write_study
from tests.study_app.test_upgrade import STORED, STORED_RESULTS, p_values

TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:]+")
WITHOUT_DURATIONS = {"engagement": [], "session_minutes": 0}


def archived(folder, *flags):
    out = folder.parent / "archive"
    run("archive", folder, "--out", out.with_suffix(".zip"), *flags)
    zipfile.ZipFile(out.with_suffix(".zip")).extractall(out)
    return out


def all_text(root):
    files = [p for p in root.rglob("*.*") if p.suffix not in (".mp4", ".jpg", ".png", ".pdf")]
    return "\n".join(map(all_text_of, files))


def all_text_of(path):
    return re.sub(r"base64,[\w+/=]+", "", path.read_text("utf-8", errors="replace"))


def results_in(report):
    results = json.loads((report / "results.json").read_bytes())
    return {key: value for key, value in results.items() if key != "design"}


@pytest.mark.long
def test_a_study_that_the_first_release_collected(tmp_path):
    folder = shutil.copytree(STORED, tmp_path / "study")
    root = archived(folder)
    sums = dict(line.split("  ")[::-1] for line in (root / "SHA256SUMS").read_text().splitlines())
    files = [path for path in root.rglob("*") if path.is_file() and path.name != "SHA256SUMS"]
    hashes = {
        p.relative_to(root).as_posix(): hashlib.sha256(p.read_bytes()).hexdigest() for p in files
    }
    assert sums == hashes
    assert {name.partition("/")[0] for name in sums} == {
        *("README.md", "study.toml", "wording.json", "materials.html", "versions.json"),
        *("preregistration.md", "bundle", "export", "report", "refit.R"),
    }
    assert (root / "preregistration.md").read_bytes() == (
        STORED / "preregistration.md"
    ).read_bytes()
    wording = json.loads((root / "wording.json").read_bytes())
    assert holds(wording, json.loads((STORED / "shown.json").read_bytes())["text"])
    assert "page.skipped" not in wording  # It is newer than the study.

    text, design = all_text(root), STORED_RESULTS["design"]
    assert set(TIME.findall(text)) == set(TIME.findall(json.dumps(design)))
    ids = read_table(STORED / "export", "private/recruiter_ids.csv")
    private = ["MAIN1", "NO2", "QUIZ3", *(row["recruiter_session"] for row in ids)]
    assert [each for each in private if each in text] == []
    assert {path.name for path in (root / "export").iterdir()} == {
        *("participants.csv", "responses.csv", "codebook.csv", "design.json")
    }

    run("analyse", root / "export", "--out", tmp_path / "again")
    run("analyse", folder)
    ours, theirs = results_in(folder / "report"), results_in(root / "report")
    assert results_in(tmp_path / "again") == theirs | {"other_answers": []}
    assert theirs | WITHOUT_DURATIONS == ours | WITHOUT_DURATIONS
    primary = [
        each["outcomes"][0]["planned"] for each in (results_in(root / "report"), STORED_RESULTS)
    ]
    assert p_values(primary[0]) == pytest.approx(p_values(primary[1]))
    with serving(load_study(root)) as site:
        assert (
            Person(site, "?PROLIFIC_PID=reader").finish().page["end"]["code"].startswith("REMOVED")
        )


@pytest.mark.long
def test_ids_that_were_completion_codes_are_replaced_and_the_results_stay(tmp_path):
    own = 'test = "linear"\nown_scores = { file = "coded.csv", outcomes = ["depth"] }'
    # These people all take every first option: they fail checks, and no covariate varies.
    own += "\nexclusions.max_failed_attention = 2"
    covariates = 'covariates = ["moves_score", "before.age"]'
    study = generated_media_study(tmp_path / "study", ('test = "linear"', own), (covariates, ""))
    run("freeze", study.folder)
    with serving(study) as site:
        codes = [Person(site).finish().page["end"]["code"] for _ in range(12)]
    rows = "".join(f"{code},{n * n % 7},what they wrote\n" for n, code in enumerate(codes))
    (study.folder / "coded.csv").write_text(f"participant,depth,text\n{rows}")
    listed = f'{codes[0]} = "The twin of {codes[1]}", a-recruiters-id = "Wrote to us"'
    edit(study.folder, own, f"{own}\nexclusions.ids = {{ {listed} }}")
    root = archived(study.folder)
    text = all_text(root)
    assert [each for each in (*codes, "a-recruiters-id", "what they wrote") if each in text] == []
    run("analyse", study.folder)
    ours, theirs = results_in(study.folder / "report"), results_in(root / "report")
    # The id that matches nobody is not in the archive's plan.
    assert (len(ours.pop("deviations")), len(theirs.pop("deviations"))) == (2, 1)
    assert ours | {"unknown_ids": []} | WITHOUT_DURATIONS == theirs | WITHOUT_DURATIONS
    assert sum(arm["excluded"]["listed"] for arm in theirs["flow"]["arms"]) == 1
    [depth] = [each for each in theirs["outcomes"] if each["outcome"]["name"] == "depth"]
    assert depth["planned"]["pairs"][0]["p"] is not None
    assert load_study(root).read_pages()["legend"].files


@pytest.mark.long
def test_codes_tokens_ids_and_typed_text_are_nowhere_in_it(tmp_path, url):
    sona = """
[session.recruiter]
kind = "sona"
exit_url = "https://school.example.org/credit?experiment_id=1&credit_token=tok3nvalue"
codes = { completed = "completed", declined = "EARLIER9" } # It was COMMENT7
[session.text]
consent.details = "The lab."
declined.body = "Enter EARLIER9."
"""
    study = write_study(tmp_path / "study", sona)
    run("freeze", study.folder, "--database", url)
    study = rewrite(study.folder, sona.replace("EARLIER9", "CURRENT8"))
    with serving(study, url) as site:
        person = Person(site, "?id=12345678").go_to("choice/1")
        person.answer(values=[*answer_to(person.page)["values"][:2], "My own words"])
        secrets = [site.secret, site.preview_key, person.page["withdrawal_code"], person.token]
        person.finish()
    root = archived(study.folder, "--database", url)
    secrets += ["tok3nvalue", "EARLIER9", "CURRENT8", "COMMENT7", "12345678", "own words"]
    text = all_text(root)
    assert [each for each in secrets if each in text] == []
    assert read_table(root / "export", "participants.csv")[0]["status"] == "completed"


@pytest.mark.long
def test_simulated_data_says_so_and_a_changed_study_is_refused(tmp_path):
    folder = write_study(tmp_path / "study", READY).folder
    run("simulate", folder, "--participants", 4)
    with pytest.raises(UserError, match="--simulated"):
        archived(folder)
    assert "**SIMULATED DATA.**" in (archived(folder, "--simulated") / "README.md").read_text(
        "utf-8"
    )
    assert not (folder / "export").exists()
    earlier = (tmp_path / "archive.zip").read_bytes()
    rewrite(folder, f"[session]\nconfidence = false\n{READY}")
    with pytest.raises(UserError, match="no longer those of the simulated participants"):
        archived(folder, "--simulated")
    assert (tmp_path / "archive.zip").read_bytes() == earlier


def test_every_key_is_either_public_or_known_to_be_private():
    def keys(model, prefix=""):
        return {prefix + name for name in model.model_fields}

    in_the_file = keys(StudyFile) - {"stimuli", "session", "analysis"}
    in_the_file |= keys(StimuliSettings, "stimuli.") | keys(Session, "session.")
    in_the_file |= keys(Recruiter, "session.recruiter.")
    in_the_plan = keys(Plan) | keys(Exclusions, "exclusions.") | keys(OwnScores, "own_scores.")
    assert in_the_file ^ set(PUBLIC["study_file"]) == {
        *("session.recruiter", "session.recruiter.codes", "session.recruiter.exit_url")
    }
    assert in_the_plan ^ set(PUBLIC["plan"]) == {
        *("exclusions", "exclusions.ids", "own_scores", "own_scores.file")
    }
    assert keys(DesignRecord) ^ set(PUBLIC["design"]) == {
        *("plan", "frozen_plan", "unclaimed", "withheld", "row_counts")
    }
    assert keys(Manifest) ^ set(PUBLIC["manifest"]) == {"sha256"}
    private = {file: set(COLUMNS[file]) ^ set(public) for file, public in PUBLIC["columns"].items()}
    assert private == {
        "participants.csv": {"pseudonym", "started_at", "assigned_at", "finished_at"},
        "responses.csv": {"answered_at"},
    }


def with_tags(path):
    exif = Image.Exif()
    exif[ExifTags.Base.Artist] = "MARK-artist"
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSMapDatum: "MARK-place"}
    picture = Image.linear_gradient("L").convert("RGB")
    picture.save(path, "JPEG", exif=exif, comment="MARK-comment", xmp=b"MARK-xmp")
    path.write_bytes(path.read_bytes() + b"MARK-trailer")


def marks_in(zipped):
    """Also those in pictures that a page embeds, and in names."""
    found = {}
    with zipfile.ZipFile(zipped) as archive:
        for name in archive.namelist():
            content = name.encode() + archive.read(name)
            embedded = re.findall(rb"base64,([\w+/=]+)", content)
            parts = [re.sub(rb"base64,[\w+/=]+", b"", content), *map(base64.b64decode, embedded)]
            if marks := re.findall(rb"(?i)mark-\w+", b" ".join(parts)):
                found[name] = set(marks)
    return found


@pytest.mark.long
def test_a_marker_in_every_private_field_and_in_every_files_metadata_is_nowhere_in_it(tmp_path):
    (home := tmp_path / "MARK-home").mkdir()
    folder = home / "MARK-study"
    recruiter = """text.consent.details = "The lab. Enter mark-code1, or MARK-CODE2." # MARK-toml
text.declined.body = "See https://MARK-school.example/?credit_token=MARK-token"
recruiter.kind = "sona"
recruiter.exit_url = "https://MARK-school.example/?credit_token=MARK-token"
recruiter.codes = { completed = "MARK-code1", declined = "MARK-code2" }"""
    plan = f"""test = "linear"
own_scores = {{ file = "{home}/scores.csv", outcomes = ["depth"] }}
exclusions.max_failed_attention = 2
exclusions.ids = {{ MARK-stranger = "MARK-reason1" }}"""
    comment = '{ name = "say", kind = "text", text = "More?" }, { name = "age"'
    write_media_study(
        folder,
        ('text.consent.details = "The lab."', recruiter),
        ('test = "linear"', plan),
        ('"load.toml"', f'"{home}/load.toml"'),
        ('{ name = "age"', comment),
        ('"secret-c.avi"', f'"{folder}/film.mp4"'),
    )
    (home / "load.toml").write_text(f"# MARK-included\n{(folder / 'load.toml').read_text()}")
    with (folder / "legend.md").open("a") as page:
        page.write("\n[//]: # (MARK-note)\n\n[Ours][used]\n\n[used]: https://example.org\n")
    for name in ("secret-a.png", "secret-b.png"):
        with_tags(folder / name)
    with av.open(str(folder / "film.mp4"), "w") as film:
        film.metadata["title"] = "MARK-title"
        stream = film.add_stream("libx264", rate=10, width=64, height=48)
        stream.metadata["handler_name"] = "MARK-camera"
        for shade in range(0, 200, 40):
            film.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((48, 64, 3), shade, "u1"))))
        film.mux(stream.encode())
    (folder / "notes.txt").write_text("MARK-notes")
    run("generate", folder, "--jobs", 1)
    run("freeze", folder)
    with serving(load_study(folder)) as site:
        ids = []
        for number in range(8):
            person = Person(site, f"?id=MARK-id{number}&STUDY_ID=MARK-s&SESSION_ID=MARK-t{number}")
            while "end" not in person.page:
                values = answer_to(person.page)["values"]
                person.answer(values=["MARK-typed" if v == "words" else v for v in values])
            ids.append(person.row.id)
    rows = "".join(f"{id_},{n},MARK-coded\n" for n, id_ in enumerate([*ids, "MARK-nobody"]))
    (home / "scores.csv").write_text(f"participant,depth,MARK-column\n{rows}")
    edit(folder, '"MARK-reason1"', f'"MARK-reason2", {ids[0].lower()} = "MARK-reason3"')

    root = archived(folder)
    assert marks_in(root.with_suffix(".zip")) == {}
    assert [id_ for id_ in ids if id_[1:].lower() in all_text(root).lower()] == []
    assert (
        sum(arm["excluded"]["listed"] for arm in results_in(root / "report")["flow"]["arms"]) == 1
    )
    assert 'href="https://example.org"' in load_study(root).read_pages()["legend"].html
    run("materials", folder, "--out", tmp_path / "materials.html")
    for document in (tmp_path / "materials.html", folder / "preregistration.md"):
        assert not re.search(r"(?i)mark-\w", all_text_of(document))
    shutil.rmtree(home / folder.name)
    assert "is valid" in run("check", root).stdout
    with serving(load_study(root)) as site:
        assert Person(site, "?id=1").finish().row.status == "completed"


@pytest.mark.long
def test_an_earlier_bundles_paths_and_plug_ins_are_cleaned_and_it_needs_no_agent(tmp_path):
    folder = shutil.copytree(STORED.with_name("2"), tmp_path / "study")
    # As the release before named an agent that was given by its whole path.
    agent = "/home/MARK-user/weak.safetensors"
    edit(folder, '"weak"', f'"{agent}"')
    with (folder / "surprises.py").open("a") as code:
        code.write("# MARK-comment\n")
    manifest = json.loads(
        re.sub('"weak"', f'"{agent}"', (folder / "bundle/manifest.json").read_text())
    )
    del manifest["sha256"]
    manifest["sha256"] = Manifest.model_validate(manifest).sha256
    (folder / "bundle/manifest.json").write_text(json.dumps(manifest))
    (folder / "responses.db").unlink()
    (folder / "coded.csv").unlink()
    run("freeze", folder)
    with serving(load_study(folder)) as site:
        for number in range(4):
            Person(site, f"?PROLIFIC_PID={number}").finish()
    root = archived(folder)
    assert marks_in(root.with_suffix(".zip")) == {}
    assert "weak.safetensors" in (root / "export/responses.csv").read_text()
    assert "class Surprises" in (root / "surprises.py").read_text()
    assert manifest["sha256"] in (root / "README.md").read_text()
    assert "is valid" in run("check", root).stdout
    run("analyse", root / "export", "--out", tmp_path / "again")
    with serving(load_study(root)) as site:
        assert Person(site, "?PROLIFIC_PID=1").finish().row.status == "completed"


@pytest.mark.long
def test_no_order_time_or_demographic_links_a_row_to_a_person(tmp_path):
    folder = write_study(tmp_path / "study", "[analysis]\nexclusions.min_minutes = 1.7").folder
    run("simulate", folder, "--participants", 40)
    with closing(sqlite3.connect(folder / "responses.db")) as database, database:
        database.execute("UPDATE participants SET finished_at = started_at + 7.123456 * rowid")
        database.execute("UPDATE participants SET finished_at = NULL WHERE status = 'in_progress'")
    run("analyse", folder, "--simulated")
    root = archived(folder, "--simulated")

    def trials_by_person(export):
        times = defaultdict(list)
        for row in read_table(export, "responses.csv"):
            if row["block"] == "prediction":
                times[row["participant"]].append(row["response_seconds"])
        return {tuple(own): person for person, own in times.items()}

    ours, published = trials_by_person(folder / "export"), trials_by_person(root / "export")
    assert ours.keys() == published.keys()
    for order in (list(ours), sorted(ours, key=ours.get)):  # By arrival, and by completion code.
        assert abs(spearmanr(range(len(order)), [published[key] for key in order])[0]) < 0.5
    people = read_table(root / "export", "participants.csv")
    durations = {float(row["duration_seconds"]) for row in people if row["duration_seconds"]}
    assert durations <= {0, 60, 102, 120, 180, 240}
    assert "demographics" not in (root / "export/responses.csv").read_text()
    assert "background.age" not in (root / "report/scores.csv").read_text()
    run("analyse", root / "export", "--out", tmp_path / "again")
    reports = [
        results_in(each) for each in (folder / "report", root / "report", tmp_path / "again")
    ]
    assert reports[0]["other_answers"] == reports[1]["other_answers"] != []
    assert (
        reports[0]["flow"] == reports[2]["flow"]
        and reports[0]["flow"]["arms"][0]["excluded"]["speed"]
    )
    assert reports[0]["outcomes"] == reports[1]["outcomes"] == reports[2]["outcomes"]

    kept = archived(folder, "--simulated", "--keep", "background.games") / "export/responses.csv"
    assert set(re.findall(r"background\.\w+", kept.read_text())) == {"background.games"}
    with pytest.raises(UserError, match=r"Did you mean 'background\.age'"):
        archived(folder, "--simulated", "--keep", "background.aeg")


def test_a_coarse_duration_is_shared_and_stays_on_its_side_of_every_limit():
    for seed in range(200):
        draw = Random(seed)
        exact = [draw.lognormvariate(6.5, 0.5) for _ in range(draw.randrange(1, 60))]
        shared = Counter(coarse_durations(exact, [0]))
        assert min(shared.values()) >= min(FEWEST_ALIKE, len(exact))
        limit = draw.uniform(0, 900)
        for before, after in zip(exact, coarse_durations(exact, [limit]), strict=True):
            assert min(exact) - 60 < after <= max(exact) and (after < limit) == (before < limit)
            assert after % 60 == 0 or after == limit
        in_order = coarse_durations(sorted(exact), [limit])
        assert in_order == sorted(in_order)


def test_one_hurried_person_does_not_set_the_published_durations():
    assert coarse_durations([70, 610, 620, 630, 640, 650], [0]) == [600] * 6


@pytest.mark.long
def test_files_that_are_gone_are_named_and_a_broken_plug_in_is_refused(tmp_path):
    folder = shutil.copytree(STORED.with_name("2"), tmp_path / "study")
    (folder / "surprises.py").write_text("\ndef broken(:\n")
    with pytest.raises(UserError, match=r"surprises\.py, line 2"):
        archived(folder)
    for name in ("surprises.py", "media/rally.gif", "coded.csv"):
        (folder / name).unlink()
    said = run("archive", folder, "--out", tmp_path / "a.zip").stdout
    for text in (said, zipfile.Path(tmp_path / "a.zip", "README.md").read_text("utf-8")):
        assert "coded.csv, rally.gif, surprises.py, which" in text


@pytest.mark.long
def test_the_preregistration_of_another_freeze_is_not_published(tmp_path):
    folder = shutil.copytree(STORED, tmp_path / "study")
    path = folder / "preregistration.md"
    path.write_text(TIME.sub("2020-01-01T00:00:00", path.read_text("utf-8"), 1), "utf-8")
    with pytest.raises(UserError, match="is of the freeze at 2020"):
        archived(folder)
    assert not (tmp_path / "archive.zip").exists()
