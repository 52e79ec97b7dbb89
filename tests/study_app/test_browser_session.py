"""A whole session of the real Pong study in Chromium, from consent to the export."""

import re

from playwright.sync_api import expect

from osf.games import describe_game
from stimuli.bundle import read_manifest
from study_app.study import load_study
from tests.commands import run
from tests.study_app.people import Person, serving
from tests.study_app.servers import Server
from tests.study_app.studies import read_table
from tests.study_app.tabs import FAST_CLIPS

# Keeps each different picture that the video presents while it plays.
RECORD_PICTURES = """document.addEventListener("play", ({ target: video }) => {
    const canvas = Object.assign(document.createElement("canvas"), { width: 320, height: 210 });
    video.pictures ??= new Set();
    video.requestVideoFrameCallback(function keep() {
        canvas.getContext("2d").drawImage(video, 0, 0, canvas.width, canvas.height);
        video.pictures.add(canvas.toDataURL());
        if (video.pictures.size < 3) video.requestVideoFrameCallback(keep);
    });
}, true)"""
OVERFLOW = """() => {
    const { scrollWidth, scrollHeight } = document.documentElement;
    return Math.max(scrollWidth - innerWidth, scrollHeight - innerHeight);
}"""
REASON = "=It returned the ball <b>every</b> time"


def leave_only_osf_open(folder):
    with serving(load_study(folder)) as site:
        while (person := Person(site).join()).row.condition == "osf":
            person.withdraw()


def test_a_participant_sees_the_clips_play_and_their_answers_reach_the_export(small_copy, new_tab):
    manifest = read_manifest(small_copy / "bundle")
    game = describe_game(manifest.env)
    trials = {trial.clip.id: trial for trial in manifest.sets[0].tasks["prediction"].trials}
    leave_only_osf_open(small_copy)
    tab, requested, predicted = new_tab(), [], {}
    page = tab.page
    page.add_init_script(RECORD_PICTURES)
    page.on("request", lambda request: requested.append(request.url))
    page.on("websocket", lambda socket: requested.append(socket.url))
    with Server(small_copy) as server:
        tab.open(server.url).answer_until("teaching/1")
        expect(page.locator(".labels div")).to_have_text(
            ["What it really did", re.compile("If it had kept")]
        )
        expect(page.locator(".marker")).to_have_text(["Decision", "Limit"])
        expect(tab.next).to_be_enabled()
        assert page.locator("video").evaluate("video => video.pictures.size") == 3
        page.evaluate(FAST_CLIPS)
        while (step := tab.step) != "end/completed":
            tab.fill()
            if page.locator("video").count():
                assert page.evaluate(OVERFLOW) <= 0, step
            if re.fullmatch(r"prediction/\d+", step):
                answer = manifest.answers[len(predicted) % len(manifest.answers)]
                page.get_by_label(game.label(answer).button).check()
                page.get_by_label("Certain").check()
                predicted[step] = answer
            if step == "choice/1":
                page.get_by_label("Why did you choose it?").fill(REASON)
            tab.go_on()
        code = page.locator(".code strong").inner_text()
        run("export", small_copy)

    def rows(name, **wanted):
        wanted["participant"] = code
        table = read_table(small_copy / "export", name)
        return [row for row in table if wanted.items() <= row.items()]

    [person] = rows("participants.csv")
    assert (person["status"], person["condition"]) == ("completed", "osf")
    stored = rows("responses.csv", block="prediction")
    assert [row["answer"] for row in stored] == list(predicted.values())
    # Each clip is fetched once, just before its page, which ties each row to what was shown.
    fetched = dict.fromkeys(re.findall(r"clips/(\w+)\.mp4", " ".join(requested)))
    shown = [trials[clip] for clip in fetched if clip in trials]
    assert [(row["item"], row["correct"], row["confidence"]) for row in stored] == [
        (trial.id, str(int(trial.answer == answer)), "5")
        for trial, answer in zip(shown, predicted.values(), strict=True)
    ]
    assert all(float(row["watch_seconds"]) > 0 for row in stored)
    assert [row["value"] for row in rows("responses.csv", block="rating")] == ["1"] * 7
    assert [row["text"] for row in rows("private/free_text.csv")] == [f"'{REASON}"]

    assert {re.search(r"//([^/]+)", url)[1] for url in requested} == {f"127.0.0.1:{server.port}"}
    assert not any(b"127.0.0.1" in file.read_bytes() for file in small_copy.glob("responses.db*"))
