"""The contact sheet in Chromium."""

import re
import subprocess

import pytest
from playwright.sync_api import expect

from stimuli.bundle import read_manifest
from tests.study_app.tools import program

LOADED = "[...document.images].filter((each) => each.naturalWidth > 0).length"


def test_every_clip_has_a_picture_to_print_and_always_plays_from_its_start(small_study, new_tab):
    page = new_tab().page
    page.goto((small_study / "bundle/index.html").as_uri())
    [stimuli] = read_manifest(small_study / "bundle").sets
    stills = sum(len(task.introductions) for task in stimuli.tasks.values())
    assert stills == 4 and page.evaluate(LOADED) == len(stimuli.items()) + stills
    expect(page.locator("figcaption", has_text="temporal distance").first).to_contain_text("steps")
    video = page.locator("video")
    for number in (0, -1, 0):
        page.locator("[data-clip]").nth(number).click()
        page.wait_for_function("document.querySelector('video').ended")
        assert video.evaluate("(video) => video.played.start(0)") == 0
    assert page.locator("[data-clip]:visible").count() == len(stimuli.items()) - 1


@pytest.mark.parametrize("paper", ["A4", "Letter", "A5"])
def test_no_printed_page_ends_in_a_heading(small_study, new_tab, tmp_path, paper):
    page = new_tab().page
    page.goto((small_study / "bundle/index.html").as_uri())
    headings = {re.sub(r"\s", "", text) for text in page.locator("h2, h3, h4").all_inner_texts()}
    page.pdf(path=tmp_path / "sheet.pdf", format=paper)
    command = [program("pdftotext"), "-layout", tmp_path / "sheet.pdf", "-"]
    pages = re.sub(r"[^\S\f]", "", subprocess.check_output(command, text=True)).split("\f")
    assert len(pages) > 3
    assert [heading for heading in headings for text in pages if text.endswith(heading)] == []
