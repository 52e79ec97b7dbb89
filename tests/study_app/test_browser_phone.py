"""In real Chromium, on a phone: a clip and its question are in view together, at one size."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from tests.study_app.designs import generated_media_study
from tests.study_app.servers import Server
from tests.study_app.tabs import FAST_CLIPS

UPRIGHT, SIDEWAYS = (390, 664), (664, 390)
IS_IN_PLAIN_VIEW = """(node) => {
    const { left, right, top, bottom } = node.getBoundingClientRect();
    const isOnTop = (y) => node.contains(document.elementFromPoint((left + right) / 2, y));
    return left >= 0 && right <= innerWidth && isOnTop(top + 2) && isOnTop(bottom - 2);
}"""
ABOUT_THE_LESSONS = """
[[session.questionnaires]]
name = "lessons"
title = "The clips"
about = "teaching"
labels = ["No", "Perhaps", "Yes"]
questions = [{ name = "clear", text = "Were they clear?" }, { name = "true", text = "And true?" }]
"""


@pytest.fixture(scope="module")
def pong(small_study, tmp_path_factory):
    folder = shutil.copytree(small_study, tmp_path_factory.mktemp("phone") / "study")
    with (folder / "study.toml").open("a") as file:
        file.write(ABOUT_THE_LESSONS)
    with Server(folder) as running:
        yield running


def phone(new_tab, size):
    tab = new_tab(*size, has_touch=True, is_mobile=True)
    tab.page.add_init_script(FAST_CLIPS)
    return tab


def check_each_kind_of_page(tab):
    """Gives the kinds that had a clip. The preview's own buttons are left out of the layout."""
    kinds = set()
    while (step := tab.step) != "end/completed":
        kind = re.sub(r"/\d+", "", step)
        if tab.page.locator(".picture").count() and kind not in kinds:
            kinds.add(kind)
            style = tab.page.add_style_tag(content="#study .preview { display: none }")
            check_page(tab, step)
            style.evaluate("(style) => style.remove()")
        tab.press("Skip page")
        expect(tab.main).not_to_have_attribute("data-step", step)
    return kinds


def check_page(tab, step):
    expect(tab.next).to_be_enabled()
    picture = tab.page.locator(".picture:visible")
    first_words = tab.page.locator("legend, form .caption:not(:empty)").all()[:1]
    for node in (picture, *first_words, *tab.page.locator(".tabs button").all()):
        assert node.evaluate(IS_IN_PLAIN_VIEW), (step, node)
    for control in tab.page.locator("form :is(input, textarea, button)").all()[::-1]:
        control.focus()
        assert control.evaluate(IS_IN_PLAIN_VIEW), (step, control)
        assert picture.evaluate(IS_IN_PLAIN_VIEW), (step, control)


@pytest.mark.parametrize("size", [UPRIGHT, SIDEWAYS])
def test_a_games_clip_is_in_view_with_every_question(pong, new_tab, size):
    assert check_each_kind_of_page(phone(new_tab, size).preview(pong, "osf")) == {
        *("device", "instructions", "teaching", "prediction/practice", "prediction"),
        *("teaching/intro", "tolerance/practice"),
        *("tolerance", "choice/clip", "choice", "questionnaire"),
    }


def test_a_researchers_picture_is_in_view_with_every_question(tmp_path, new_tab):
    with Server(generated_media_study(tmp_path).folder) as server:
        tab = phone(new_tab, UPRIGHT).preview(server, "secret-rich")
        assert check_each_kind_of_page(tab) == {"device", "task1", "task2", "questionnaire"}


def test_every_arm_sees_the_game_at_one_size(pong, new_tab):
    tabs = [new_tab().preview(pong, arm).skip_to("teaching/1") for arm in ("none", "osf")]
    assert [tab.page.locator(".labels div").count() for tab in tabs] == [1, 2]
    for width, height in (UPRIGHT, SIDEWAYS, (320, 800), (768, 1024), (1366, 641)):
        for tab in tabs:
            tab.page.set_viewport_size({"width": width, "height": height})
        one, two = (tab.page.locator("video").bounding_box() for tab in tabs)
        assert one["height"] == two["height"] > 180
        assert two["width"] > 2 * two["height"] * 160 / 210 - 1  # So both panels fill the height.


def test_a_paused_clip_does_not_say_that_it_is_playing(pong, new_tab):
    tab = new_tab().open(pong.url).answer_until("instructions")
    tab.page.wait_for_function("document.querySelector('video').duration")
    tab.page.get_by_role("slider").fill("10")
    expect(tab.page.locator(".cues")).to_have_text("Paused")
