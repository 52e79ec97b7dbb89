"""The contact sheet in Chromium."""

from playwright.sync_api import expect

from stimuli.bundle import read_manifest

LOADED = "[...document.images].filter((each) => each.naturalWidth > 0).length"


def test_every_clip_has_a_picture_to_print_and_always_plays_from_its_start(small_study, new_tab):
    page = new_tab().page
    page.goto((small_study / "bundle/index.html").as_uri())
    assert page.evaluate(LOADED) == len(read_manifest(small_study / "bundle").sets[0].items())
    expect(page.locator("figcaption", has_text="temporal distance").first).to_contain_text("steps")
    video = page.locator("video")
    for number in (0, -1, 0):
        page.locator("[data-clip]").nth(number).click()
        page.wait_for_function("document.querySelector('video').ended")
        assert video.evaluate("(video) => video.played.start(0)") == 0
    assert page.locator("[data-clip]:visible").count() == page.evaluate(LOADED) - 1
