"""Comparing what a release stored with what today's code makes of it."""

import hashlib
import json

import pytest

from study_app.study import load_study
from tests.commands import run
from tests.stimuli.studies import files_of
from tests.study_app.people import Person
from tests.study_app.studies import read_table


def link_of(name, listing="main"):
    return f"?PROLIFIC_PID={name}&STUDY_ID={listing}&SESSION_ID=s-{name}"


def token_of(name):
    return hashlib.sha256(name.encode()).hexdigest()[:32]


def arrive(site, name, listing="main"):
    return Person(site, link_of(name, listing), token_of(name))


def holds(found, stored):
    """Later formats may add keys, and must keep every stored one."""
    if isinstance(stored, dict):
        return all(key in found and holds(found[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(found) == len(stored) and all(map(holds, found, stored))
    return found == stored


def as_read(pages):
    """A release's pages, without the keys that it sent with every question and never read."""
    used = {"min": ("number", "slider"), "max": ("number", "slider", "text")}
    used["numbers"] = ("choice", "likert")
    for question in (question for page in pages for question in page.get("questions", ())):
        for key in (key for key, kinds in used.items() if question["kind"] not in kinds):
            question.pop(key, None)
    return pages


def assert_keeps_table(found, stored):
    """Later formats may add columns at the end, and a codebook may add their rows."""
    found_rows, stored_rows = (read_table(path.parent, path.name) for path in (found, stored))
    if stored.name == "codebook.csv":
        for row in stored_rows:  # Formats 1 and 2 list a status that nobody ever had.
            row["description"] = row["description"].replace(", study_full", "")
        found_rows = [row for row in found_rows if row in stored_rows]
    assert holds(found_rows, stored_rows), stored.name
    header = stored.read_text(encoding="utf-8").partition("\n")[0]
    assert found.read_text(encoding="utf-8").startswith(header)


def assert_keeps_frozen_bundle(study, stored, manifest):
    """`study` is a copy of the folder `stored`, and `manifest` is read from it."""
    assert holds(load_study(study).stimuli.without_wording(), manifest.settings)
    assert manifest.sha256 in (study / "preregistration.md").read_text(encoding="utf-8")
    assert "the main phase uses this bundle" in run("generate", study).stdout
    assert files_of(study / "bundle") == files_of(stored / "bundle")


def assert_keeps_scores_and_estimates(study, stored):
    run("analyse", study / "export", "--out", study / "report")
    assert_keeps_table(study / "report/scores.csv", stored / "scores.csv")
    results = json.loads((study / "report/results.json").read_bytes())
    assert results["deviations"] == []
    found, expected = (
        [term["estimate"] for outcome in each["outcomes"] for term in outcome["terms"] or ()]
        for each in (results, json.loads((stored / "results.json").read_bytes()))
    )
    assert len(expected) > 20
    assert found == pytest.approx(expected)
