"""In real Chromium: an acknowledged answer is stored once, and no other looks saved."""

import sqlite3
from contextlib import closing

import psutil
import pytest
from playwright.sync_api import expect

from tests.study_app.servers import Server
from tests.study_app.studies import write_study
from tests.study_app.tabs import FAST_CLIPS, last_answer, stored_steps


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    study = write_study(
        tmp_path_factory.mktemp("study"), "[session]\nattention_checks = 1", trials=1, tolerance=1
    )
    with Server(study.folder) as running:
        yield running


@pytest.fixture
def tab(new_tab):
    tab = new_tab()
    tab.page.context.add_init_script(FAST_CLIPS)
    return tab


def expect_waiting(tab, step):
    expect(tab.notice).to_contain_text("not saved yet")
    assert tab.step == step


def expect_saved_once(tab, server):
    tab.expect_step("device")
    expect(tab.notice).to_be_empty()
    tab.answer()
    assert stored_steps(server)[-1] == ["consent", "device"]


def test_a_reload_resumes_on_every_kind_of_page(server, tab):
    tab.open(server.url)
    answered = []
    while True:
        step = tab.step
        if not step.endswith(("/2", "/intro")):
            tab.page.reload()
            tab.expect_step(step)
            expect(tab.page.locator(":checked")).to_have_count(0)
        if step == "end/completed":
            break
        tab.answer()
        answered.append(step)
    assert stored_steps(server)[-1] == answered
    code = tab.page.locator(".code").inner_text()
    expect(type(tab)(tab.page.context).open(server.url).page.locator(".code")).to_have_text(code)


def test_a_second_tab_shares_the_session_and_cannot_answer_twice(server, tab):
    tab.open(server.url).answer_until("instructions")
    second = type(tab)(tab.page.context).open(server.url)
    second.expect_step("instructions")
    second.answer()
    tab.answer()
    expect(tab.notice).to_contain_text("another tab")
    assert tab.step == "quiz/1"
    assert stored_steps(server)[-1] == ["consent", "device", "instructions"]


def test_a_double_click_answers_one_page_and_the_back_button_undoes_nothing(server, tab):
    tab.open(server.url).answer_until("device").fill()
    # The second click comes just as the next page appears, however slow this machine is.
    tab.main.evaluate(
        "main => new MutationObserver(() => main.querySelector('[type=submit]').click())"
        ".observe(main, { childList: true })"
    )
    tab.next.dblclick()
    tab.expect_step("instructions")
    expect(tab.next).to_be_enabled()
    tab.page.go_back()
    tab.page.go_forward()
    tab.expect_step("instructions")
    assert stored_steps(server)[-1] == ["consent", "device"]


@pytest.mark.parametrize("lost", ["answer", "reply"])
def test_a_connection_that_drops_during_an_answer_loses_nothing(server, tab, lost):
    losing, sockets = set(), []

    def relay(page_side):
        server_side = page_side.connect_to_server()
        page_side.on_message(lambda message: "answer" in losing or server_side.send(message))
        server_side.on_message(lambda message: "reply" in losing or page_side.send(message))
        sockets.append(page_side)

    tab.page.route_web_socket("**/_stcore/stream", relay)
    tab.open(server.url).fill()
    before = len(stored_steps(server))
    losing.add(lost)
    tab.next.click()
    expect_waiting(tab, "consent")
    if lost == "answer":
        assert len(stored_steps(server)) == before
    sockets[0].close()
    losing.clear()
    expect_saved_once(tab, server)
    assert len(stored_steps(server)) == before + 1


def test_an_answer_outlasts_a_killed_server(server, tab):
    tab.open(server.url).answer_until("instructions").fill()
    server.kill()
    tab.next.click()
    expect_waiting(tab, "instructions")
    server.start()
    tab.expect_step("quiz/1")
    tab.answer()
    assert stored_steps(server)[-1] == ["consent", "device", "instructions", "quiz/1"]


def test_an_answer_waits_for_a_database_that_is_briefly_unavailable(server, tab):
    tab.open(server.url).fill()
    with closing(sqlite3.connect(server.folder / "responses.db")) as blocker:
        blocker.execute("BEGIN EXCLUSIVE")
        tab.next.click()
        while not server.has_printed("database is locked"):
            expect_waiting(tab, "consent")
    expect_saved_once(tab, server)


@pytest.mark.skipif(not psutil.LINUX, reason="Limits another process's file size.")
def test_an_answer_waits_for_room_on_a_full_disk(server, tab):
    tab.open(server.url).fill()
    before = stored_steps(server)
    process = psutil.Process(server.process.pid)
    limits = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (0, limits[1]))
    try:
        tab.next.click()
        while not server.has_printed("disk I/O error"):
            expect_waiting(tab, "consent")
        assert stored_steps(server) == before
    finally:
        process.rlimit(psutil.RLIMIT_FSIZE, limits)
    expect_saved_once(tab, server)


def stall_the_first_clip(tab, server, seconds_left):
    """The clip has been played up to there, and stands still without pausing or ending."""
    tab.open(server.url).answer_until("prediction/intro")
    tab.page.evaluate(
        """(left) => document.addEventListener('play', ({target: video}) => {
            video.playbackRate = 0;
            video.loop = true; // On a busy machine it could otherwise reach its real end.
            const time = video.duration - left;
            Object.defineProperties(video, {
                played: {value: {length: 1, start: () => 0, end: () => time}},
                currentTime: {
                    configurable: true,
                    get: () => time,
                    set: () => { video.loop = false; delete video.currentTime; },
                },
            });
        }, {capture: true, once: true})""",
        seconds_left,
    )
    tab.answer()


def test_a_clip_that_stalls_on_its_last_frame_is_watched_and_plays_again(server, tab):
    stall_the_first_clip(tab, server, seconds_left=1 / 30)
    expect(tab.next).to_be_enabled()
    tab.press("Play")
    tab.answer()
    assert last_answer(server)["replays"] == 1


def test_a_clip_that_stalls_earlier_is_not_watched(server, tab):
    stall_the_first_clip(tab, server, seconds_left=0.3)
    tab.page.wait_for_timeout(1500)
    expect(tab.page.get_by_role("button", name="Pause")).to_be_visible()
    expect(tab.next).to_be_disabled()


def test_the_consent_page_is_read_and_answered_before_streamlits_script_comes(tmp_path, new_tab):
    with Server(write_study(tmp_path).folder) as server:
        tab, held = new_tab(), []
        tab.page.route("**/static/js/index.*", lambda route: held.append(route))
        tab.page.goto(server.url, wait_until="commit")
        expect(tab.page.locator("#study main")).to_have_attribute("data-step", "consent")
        tab.fill()
        tab.page.locator("button[type=submit]").click()
        [script] = held
        script.continue_()
        expect(tab.page.locator("#study main")).not_to_have_attribute("data-step", "consent")
