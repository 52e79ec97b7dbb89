"""What the audit prints, and that under `strict` it refuses a bundle that was made wrongly."""

import pytest

from osf import UserError
from stimuli.audit.text import cautions, q_values_text, row_text
from stimuli.bundle import read_manifest
from stimuli.render import renderer
from stimuli.select.repeats import Repeats
from tests.commands import run
from tests.stimuli.studies import arm, edit, generated, write_tiny


def assert_refused(study, message):
    with pytest.raises(UserError, match=f"(?s){message}"):
        generated(study)
    assert not (study / "bundle").exists()


@pytest.fixture
def study(tmp_path):
    return write_tiny(
        tmp_path, arm("none", extra='selection = "random"'), 'game = "Pong"\nstrict = true'
    )


@pytest.mark.long
def test_the_terminal_gives_what_decides_something_and_the_sheet_gives_every_row(tmp_path):
    write_tiny(tmp_path, arm("none") + arm("osf"))
    printed = run("generate", tmp_path, "--jobs", 1).stdout
    manifest = read_manifest(tmp_path / "bundle")
    sheet = (tmp_path / "bundle/index.html").read_text(encoding="utf-8")
    assert "the rest is on the contact sheet" in printed
    for kept in ("balance:", "guessing:", "dry run:", "explanation:", "exposure:", "reach a limit"):
        assert kept in printed
    assert "expected session" in printed and all(note in printed for note in cautions(manifest))
    for left_out in ("test states", "return:", "desiderata:", "distance", "least lead"):
        assert left_out in sheet and left_out not in printed
    assert all(row_text(row) in sheet for row in manifest.audit)


@pytest.mark.long
def test_a_trial_whose_state_another_clip_shows_is_refused(study, monkeypatch):
    monkeypatch.setattr(Repeats, "allows", lambda *_: True)
    edit(study, "items = 6", "items = 18")
    assert_refused(study, r"The clip of set1-.* shows the state of the trial set1-test")


@pytest.mark.long
def test_arms_whose_clips_differ_in_length_are_refused(study, monkeypatch):
    def longer_with_two_panels(query, explanation, ending, whole=renderer.explanation_clip):
        drawn = whole(query, explanation, ending)
        seconds = drawn.clip.seconds + len(drawn.clip.panels)
        return drawn._replace(clip=drawn.clip.model_copy(update={"seconds": seconds}))

    monkeypatch.setattr(renderer, "explanation_clip", longer_with_two_panels)
    edit(study, "[[stimuli", arm("osf", extra='selection = "random"') + "[[stimuli")
    assert_refused(study, "The arms differ in the number or length of clips")


@pytest.mark.long
def test_too_few_trials_for_every_answer_are_refused(study):
    edit(study, "items = 6", 'items = 2, answers = ["up", "stay", "down"]')
    assert_refused(study, "2 prediction trials are not balanced over the 3 answers")


def test_close_q_values_can_be_told_apart():
    assert q_values_text({"left": -49.91, "right": -49.88}) == "right -49.9, left 0.03 less"
