"""Figures, charts and free text, from the explainer to the participant's page."""

import shutil
import zipfile

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from osf import UserError
from osf.pictures.video import BORDER
from stimuli.audit.text import cautions
from stimuli.audit.words import count_words
from stimuli.bundle import clip_path, read_manifest
from stimuli.explainers import Figure
from tests.commands import run
from tests.documents import blocks_of
from tests.stimuli import drawing_explainers
from tests.stimuli.drawing_explainers import TEXT, chart
from tests.stimuli.studies import arm, edit, frames_of, generated, write_tiny
from tests.study_app.servers import Server
from tests.study_app.tabs import FAST_CLIPS, Tab

pytestmark = pytest.mark.long
WORDS = """
[session.text]
Figures.instructions = "Look at the figures."
Panels.instructions = "Look at the panels."
Panels.chart = "A chart"
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("figures"), 'selection = "random"'
    shutil.copy(drawing_explainers.__file__, folder / "mine.py")
    own = (arm(name.lower(), f"mine.py:{name}", random) for name in ("Figures", "Panels"))
    generated(write_tiny(folder, arm("none", extra=random) + "".join(own) + WORDS))
    return folder


def lesson(study, condition):
    return read_manifest(study / "bundle").sets[0].tasks["teaching"].lessons[condition][0].clip


def pixels_of(study, figure):
    return np.asarray(Image.open(clip_path(study / "bundle", figure.id)))


def test_figures_keep_their_size_and_pixels_and_change_no_clip(study):
    clip = lesson(study, "figures")
    drawn, array = clip.figures
    assert (drawn.width, drawn.height, pixels_of(study, drawn).shape) == (700, 400, (800, 1400, 3))
    assert np.array_equal(pixels_of(study, array), chart(300, 100))
    assert (clip.id, clip.text) == (lesson(study, "none").id, TEXT.strip())


def test_a_chart_in_a_panel_is_shown_as_made_and_an_overlay_is_still_masked(study):
    clip = lesson(study, "panels")
    [figure] = clip.figures
    assert np.array_equal(pixels_of(study, figure), chart(700, 400))
    at_the_decision = frames_of(study, clip)[round(30 * clip.markers[0].start) + 1]
    panels = np.split(at_the_decision, 4, axis=1)
    _, still, moving, overlay = (panel[BORDER:-BORDER, BORDER:-BORDER] for panel in panels)
    assert np.abs(still[1::2, 1::2] - chart(160, 210)).mean() < 2
    assert np.abs(moving[108:120, 4:150] - (200, 0, 0)).mean() < 8
    assert np.ptp(overlay[4:40, 4:-4], axis=(0, 1)).max() < 20


def test_the_audit_counts_words_and_figures_and_follows_the_wording(study, tmp_path):
    def exposure(manifest):
        rows = (row for row in manifest.audit if row.check.startswith("exposure: "))
        return {
            row.check.split()[1]: (row.figures["words"], row.figures["figures"]) for row in rows
        }

    manifest = read_manifest(study / "bundle")
    (words, _), more = exposure(manifest)["none"], 2 * len(TEXT.split())
    assert exposure(manifest) == {
        "none": (words, 0),
        "figures": (words + more, 4),
        "panels": (words, 2),
    }
    notes = " ".join(cautions(manifest))
    assert "'figures' reads 155 words with each clip" in notes and "700 pixels wide" in notes
    copy = shutil.copytree(study, tmp_path / "study")
    edit(copy, "[session.text]", '[session.text]\nnone.caption = "Three short words."')
    assert "words 6, panels 1, figures 0" in run("generate", copy).stdout
    assert count_words("機械は 5 seconds") == 5


def test_the_sheet_the_materials_and_the_archive_have_figures_and_keep_text_as_text(
    study, tmp_path
):
    copy = shutil.copytree(study, tmp_path / "study")
    run("simulate", copy, "--participants", 12)
    run("archive", copy, "--simulated", "--out", tmp_path / "a.zip")
    with zipfile.ZipFile(tmp_path / "a.zip") as archive:
        files = {name.rpartition("/")[2]: archive.read(name) for name in archive.namelist()}
    assert {figure.id for figure in lesson(study, "figures").figures} <= files.keys()
    for page in (
        files["materials.html"].decode(),
        (study / "bundle/index.html").read_text("utf-8"),
    ):
        assert "&lt;img src=x onerror=alert(1)&gt; **{action}**" in page
        assert 'alt="Q &lt;b&gt;values&lt;/b&gt;"' in page


def test_the_documented_explainer_with_a_figure_runs(tmp_path):
    (tmp_path / "bars.py").write_text(blocks_of("api.md", "python")[2])
    words = '[session.text]\nBars.instructions = "See the bars."'
    generated(write_tiny(tmp_path, arm("bars", "bars.py:Bars") + words))
    clip = lesson(tmp_path, "bars")
    assert clip.text.startswith("It likes") and [f.width for f in clip.figures] == [350]


@pytest.mark.parametrize(
    ("picture", "alt", "cause"),
    [
        (chart(9, 9), " ", "alt must say"),
        (chart(2001, 9), "Wide", "2001 × 9 pixels"),
        (np.zeros((9, 9)), "Grey", "RGB array"),
        ("bars.png", "A path", "RGB array"),
    ],
)
def test_a_figure_that_cannot_be_shown_is_refused(picture, alt, cause):
    with pytest.raises(UserError, match=cause):
        Figure(picture, alt)


def test_on_the_page_a_figure_has_its_own_size_or_fits_the_phone_and_must_arrive(
    study, tmp_path, browser
):
    def open_at(width, condition):
        tab = Tab(browser.new_context(viewport={"width": width, "height": 900}))
        tab.page.add_init_script(FAST_CLIPS)
        return tab.preview(server, condition).skip_to("teaching/intro")

    def width_of(locator):
        return locator.bounding_box()["width"]

    with Server(shutil.copytree(study, tmp_path / "study")) as server:
        laptop, control = (
            open_at(1500, name).skip_to("teaching/1") for name in ("figures", "none")
        )
        expect(laptop.next).to_be_enabled()
        assert width_of(laptop.page.get_by_alt_text("Q <b>values</b>")) == 700
        assert len({width_of(tab.page.locator(".picture")) for tab in (laptop, control)}) == 1
        expect(laptop.page.locator(".beside .caption")).to_have_text(TEXT)

        phone = open_at(390, "figures").skip_to("teaching/1")
        wide, narrow = phone.page.locator(".beside img").all()
        expect(phone.next).to_be_enabled()
        assert (width_of(wide), width_of(narrow)) == (358, 300)
        wide.click()
        assert width_of(wide) == 700
        assert phone.page.evaluate("document.documentElement.scrollWidth") == 390

        phone.page.route("**/*.png", lambda route: route.abort())
        phone.page.reload()
        retry = phone.page.locator(".beside").get_by_role("button", name="Try again")
        expect(retry).to_be_visible()
        expect(phone.next).to_be_disabled()
        phone.page.unroute("**/*.png")
        retry.click()
        phone.answer()
    for tab in (laptop, control, phone):
        tab.page.context.close()
        assert not tab.errors
