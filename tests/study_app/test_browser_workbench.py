"""The workbench in Chromium, on a real study."""

import json
import re
import shutil
import socket
import subprocess
import sys
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

import osf
from stimuli.bundle import clip_id_of, read_manifest
from stimuli.generate import wording_of
from study_app.study import load_study
from tests.commands import run
from tests.documents import DOCS, blocks_of
from tests.stimuli.studies import edit, generated
from tests.study_app.hosts import Hosted
from tests.study_app.people import Person
from tests.study_app.servers import fetch, wait_until
from tests.study_app.workbenches import workbench

LONG = {"timeout": 180_000}
PLAYS = "document.querySelector('video')?.currentTime > 0"
MARKUP = "*a* <b>b</b> :red[c] [d](http://localhost/) $e$ -> :streamlit:"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workbench")
    (folder / "study.toml").touch()
    with workbench(folder) as url:
        yield SimpleNamespace(folder=folder, url=url, port=urlsplit(url).port)


@pytest.fixture
def open_page(served, small_study, new_tab):
    """The one server is given a fresh study for each test, as an editor might give it."""
    page, asked = new_tab(1400, 900).page, set()
    page.on("request", lambda request: asked.add(urlsplit(request.url).netloc))

    def open_(name, study=small_study, change=None):
        shutil.rmtree(served.folder)
        shutil.copytree(study, served.folder)
        if change:
            edit(served.folder, *change)
        page.goto(served.url + name)
        return page

    yield open_
    assert asked - {""} == {urlsplit(served.url).netloc}


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def type_in(page, label, value):
    page.get_by_label(label, exact=True).fill(str(value))
    page.get_by_label(label, exact=True).press("Enter")


def choose(page, label, option):
    page.get_by_label(label, exact=True).click()
    page.get_by_role("option", name=option, exact=True).click()


def open_link(page, name):
    page.get_by_role("link", name=name).click()
    expect(page.get_by_role("heading", name=name)).to_be_visible()
    expect(page.locator("[data-test-script-state=notRunning]")).to_be_visible(**LONG)


def test_the_limit_and_the_clip_follow_the_step_and_delta(open_page, served):
    page = open_page("")
    sentence, video = page.get_by_text(re.compile(r"^Step \d+, δ")), page.locator("video")
    expect(video).to_be_visible(**LONG)
    manifest = read_manifest(served.folder / "bundle")
    [item, _] = manifest.sets[0].tasks["teaching"].lessons["osf"]
    own, steps = manifest.conditions[1].delta, item.measures["temporal_distance"]
    number = int(item.id.split("-")[2])
    type_in(page, "Episode", number)
    expect(page.get_by_test_id("stSpinner")).to_have_count(0, **LONG)
    type_in(page, "Step", item.step)
    expect(sentence).to_have_text(re.compile(rf"Step {item.step}, δ = {own}: .* for {steps:g} "))

    def shown_clip():
        return clip_id_of(page.request.get(video.evaluate("video => video.src")).body())

    wait_until(lambda: shown_clip() == item.clip.id)

    page.get_by_role("slider").press("Home")
    expect(sentence).not_to_contain_text(f"δ = {own}:")
    delta, shown = re.search(r"δ = (\S+): .* for (\d+)", sentence.inner_text()).groups()
    agent = osf.load_agent("pong-strong")
    episode = osf.record_episode(agent, item.episode, item.step + 40)
    [hold] = osf.find_holds(agent, episode, [item.step], osf.StoppingRule(float(delta), 30))
    assert int(shown) == hold.steps < steps
    wait_until(lambda: shown_clip() != item.clip.id)
    page.wait_for_function(PLAYS)

    press(page, "Save the paper's figure")
    expect(page.get_by_text("Saved ")).to_be_visible(**LONG)
    [figure] = (served.folder / "figures").iterdir()
    assert figure.read_bytes().startswith(b"%PDF")
    press(page, "Write this δ")
    expect(page.get_by_text("Wrote delta")).to_be_visible()
    assert load_study(served.folder).stimuli.delta == float(delta)

    timeline = page.get_by_test_id("stVegaLiteChart").first
    timeline.hover(position={"x": 62, "y": 100})
    timeline.click(position={"x": 63, "y": 100})
    expect(sentence).to_have_text(re.compile(r"Step \d,"))
    expect(page.get_by_text("steps of unbroken play")).to_be_visible()


def test_a_veto_is_generated_and_its_replacement_named(open_page, served):
    caption = f"[session.text]\nnone.caption = '{MARKUP}'\nosf.panel_original = '{MARKUP}'\n"
    page = open_page("review", change=("[stimuli]", caption + "[stimuli]"))
    expect(page.locator("video")).to_have_count(4)
    expect(page.get_by_text(MARKUP)).to_have_count(4)
    expect(page.get_by_text(re.compile(r"temporal distance \d+ steps")).first).to_be_visible()
    page.get_by_label("Task").click()
    page.get_by_role("option", name="tolerance").click()
    expect(page.get_by_text("Key:")).to_have_count(3)
    expect(page.get_by_text("dry run: tolerance").first).to_be_visible()
    vetoed = read_manifest(served.folder / "bundle").sets[0].tasks["tolerance"].trials[0].id
    press(page, f"Veto {vetoed}")
    expect(page.get_by_text("Changed since this bundle was made: veto")).to_be_visible()
    press(page, "Generate")
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.get_by_text(f"replaces {vetoed}")).to_be_visible(**LONG)
    expect(page.get_by_text(re.compile(r"Made \d+ new clips?, and kept \d+"))).to_be_visible()
    replacement = read_manifest(served.folder / "bundle").replaced[vetoed]
    expect(page.get_by_role("button", name=f"Veto {replacement}").first).to_be_visible()
    assert "Nothing has changed" in run("generate", served.folder).stdout
    press(page, f"Take back {vetoed}")
    expect(page.get_by_text("Took back")).to_be_visible()
    assert load_study(served.folder).stimuli.veto == []


def test_each_veto_button_names_its_arms(open_page, small_copy):
    edit(small_copy, 'explainer = "osf"', 'explainer = "osf", selection = "random"')
    tasks = generated(small_copy).sets[0].tasks
    page, labels = open_page("review", small_copy), []
    for none, osf_ in zip(*tasks["teaching"].lessons.values(), strict=True):
        apart = [f"Veto {none.id} (none)", f"Veto {osf_.id} (osf)"]
        labels += [f"Veto {none.id} (every arm)"] if none.id == osf_.id else apart
    assert any("(osf)" in label for label in labels)
    expect(page.get_by_role("button", name="Veto")).to_have_text(labels)
    choose(page, "Task", "prediction")
    labels = [f"Veto {trial.id} (every arm)" for trial in tasks["prediction"].all_trials()]
    expect(page.get_by_role("button", name="Veto")).to_have_text(labels)


def test_a_clips_cues_follow_it_and_a_still_has_those_of_its_pause(open_page, served):
    page, study = open_page("review"), load_study(served.folder)
    manifest = read_manifest(served.folder / "bundle")
    say = wording_of(manifest, study.stimuli, study.session.text).say
    clip = manifest.sets[0].tasks["teaching"].lessons["osf"][0].clip
    lines = page.locator(".cues").nth(1).locator("div")

    def cues_at(time):
        return [say(cue.text) for cue in clip.cues if cue.start <= time < cue.end]

    for cue in clip.cues:
        time = (cue.start + cue.end) / 2
        page.locator("video").nth(1).evaluate("(video, time) => video.currentTime = time", time)
        expect(lines).to_have_text(cues_at(time))
    page.get_by_text("Stills").click()
    expect(page.locator("video")).to_have_count(0)
    expect(lines).to_have_text(cues_at(clip.markers[-1].start))


def test_cues_outlive_the_late_clean_up_of_an_earlier_call(new_tab):
    """Streamlit cleans up in this order when it draws a component again while its script loads."""
    page = new_tab().page
    page.set_content("<div><video></video><div id='host'></div></div>")
    page.evaluate(
        """async (script) => {
          const url = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
          const { default: draw } = await import(url);
          const parentElement = document.querySelector("#host").attachShadow({ mode: "open" });
          const data = { panels: [[{ start: 0, text: "Playing" }, { start: 1, text: "Paused" }]] };
          const cleanUp = draw({ data, parentElement });
          draw({ data, parentElement });
          cleanUp();
          document.querySelector("video").currentTime = 2;
        }""",
        (DOCS.parent / "study_app/workbench/clips.js").read_text(encoding="utf-8"),
    )
    expect(page.locator(".cues")).to_have_text("Paused")


def test_on_mountain_car_delta_is_typed_lowered_and_kept(open_page, served, tmp_path):
    run("init", tmp_path / "car", "--template", "mountain-car")
    page = open_page("", tmp_path / "car")
    box = page.get_by_label("δ", exact=True)
    page.wait_for_function(PLAYS, **LONG)
    expect(page.locator(".cues")).to_contain_text("Paused", **LONG)
    page.locator("video").evaluate("video => video.pause()")
    page.wait_for_timeout(300)
    assert page.locator("video").evaluate("video => video.paused")
    own = float(box.input_value())
    page.get_by_role("slider").press("ArrowLeft")
    wait_until(lambda: own / 2 < float(box.input_value()) < own)
    type_in(page, "δ", 0.000123)
    expect(page.get_by_text("δ = 0.000123:")).to_be_visible()
    type_in(page, "Step", 50)
    expect(page.get_by_text("Step 50, δ = 0.000123:")).to_be_visible()
    open_link(page, "Review")
    open_link(page, "Explore")
    expect(page.get_by_text("Step 50, δ = 0.000123:")).to_be_visible()
    press(page, "Write this δ")
    expect(page.get_by_text("Wrote delta")).to_be_visible()
    assert load_study(served.folder).stimuli.delta == 0.000123


def test_the_plan_keeps_what_was_typed_while_another_page_is_open(open_page, served):
    page = open_page("plan")
    typed = {
        "Smallest that matters, in points": "15.00",
        "Drop out or are excluded, %": "30",
        "Minutes a session": "30.00",
        "Pay for an hour": "2.00",
    }
    for label, value in typed.items():
        type_in(page, label, value)
    options = "--difference", 0.15, "--excluded", 0.3, "--json"
    needed = json.loads(run("power", served.folder, *options).stdout)["participants"]
    expect(page.get_by_test_id("stMetricValue")).to_have_text(f"{needed:,.2f}")
    open_link(page, "Review")
    open_link(page, "Plan")
    for label, value in typed.items():
        expect(page.get_by_label(label, exact=True)).to_have_value(value)
    expect(page.get_by_role("button", name=f"Write a cap of {needed:,} ")).to_be_visible()


def test_simulated_answers_are_labelled_beside_each_scored_item(open_page, served):
    page = open_page("review")
    run("simulate", served.folder, "--participants", 12, "--dropout", 0, "--inattentive", 0)
    tasks = read_manifest(served.folder / "bundle").sets[0].tasks
    figures = re.compile(r"Simulated: \d+ answers.*Right: \d+%.*Discrimination: ", re.DOTALL)
    choose(page, "Task", "prediction")
    expect(page.get_by_text("simulated participants who pass")).to_be_visible()
    expect(page.get_by_text(figures)).to_have_count(tasks["prediction"].scored_items)
    choose(page, "Task", "choice")
    expect(page.get_by_text(figures)).to_have_count(len(list(tasks["choice"].rows(str))))


def test_a_deployed_pilots_answers_come_from_its_host(open_page, small_copy):
    session = '[session]\nattention_checks = 0\n[session.text]\nconsent.details = "By the lab."'
    edit(small_copy, "[stimuli]", f"{session}\n[stimuli]")
    hosted = Hosted(small_copy)
    try:
        hosted.deploy()
        first, _ = Person(hosted.site).finish(), Person(hosted.site).finish()
        page = open_page("review", hosted.folder)
        choose(page, "Task", "prediction")
        expect(page.get_by_text("Pilot: 2 answers").first).to_contain_text("too few answers")
        shown = "\n".join(page.get_by_text("Pilot: ").all_inner_texts())
        assert re.findall(r"\b(?:none|osf)\b", shown) == []
        first.withdraw()
        press(page, "Fetch the host's answers")
        expect(page.get_by_text("Pilot: 1 answer ").first).to_be_visible()
    finally:
        hosted.stop()
    press(page, "Fetch the host's answers")
    expect(page.get_by_text("The host is out of reach")).to_be_visible()
    expect(page.get_by_text("Pilot: 1 answer ").first).to_be_visible()


def test_a_buttons_label_stays_text(open_page):
    page = open_page("review", change=("[stimuli]", f"[stimuli]\nveto = ['{MARKUP}']"))
    label = page.get_by_role("button", name="Take back").first.inner_text()
    assert label.replace("\N{WORD JOINER}", "") == f"Take back {MARKUP}"


def test_a_failed_generation_says_why_and_keeps_the_items(open_page, served):
    page = open_page("review")
    expect(page.locator("video")).to_have_count(4)
    edit(served.folder, "[stimuli]", '[stimuli]\nveto = ["nothing"]')  # After the page was drawn.
    press(page, "Generate")
    expect(page.get_by_text(re.compile(r"line \d+: stimuli.veto: .*no item"))).to_be_visible(**LONG)
    expect(page.locator("video")).to_have_count(4)


def test_the_plan_is_that_of_power_and_its_cap_spares_an_editors_change(open_page, served):
    page = open_page("plan")
    options = "--difference", 0.08, "--excluded", 0.1, "--json"
    needed = json.loads(run("power", served.folder, *options).stdout)["participants"]
    expect(page.get_by_text(f"({needed} in all)")).to_be_visible()
    type_in(page, "Minutes a session", 30)
    type_in(page, "Pay for an hour", 2)
    expect(page.get_by_test_id("stMetricValue")).to_have_text(f"{needed:,.2f}")
    edit(served.folder, "[stimuli]", "# A thought\n[stimuli]")
    press(page, "Write a cap")
    expect(page.get_by_text("changed meanwhile")).to_be_visible()
    assert load_study(served.folder).session.max_participants is None
    press(page, "Write a cap")
    expect(page.get_by_text(f"Its cap is {needed}.")).to_be_visible()
    assert "# A thought" in load_study(served.folder).file.text


@pytest.mark.parametrize("listed", ["", 'contrasts = [["osf-random", "none-random"]]\n'])
def test_a_factorial_study_is_sized_for_its_confirmatory_test(open_page, served, listed):
    example = DOCS.parent / "examples/everything"
    page = open_page("plan", example, change=("[analysis]\n", f"[analysis]\n{listed}"))
    options = "--difference", 0.08, "--excluded", 0.1
    sentence = run("power", served.folder, *options).stdout.partition("\n")[0]
    expect(page.get_by_text(sentence)).to_be_visible(**LONG)


@pytest.mark.parametrize("name", ["", "review", "plan"])
def test_a_broken_study_shows_its_error_until_it_is_mended(open_page, served, name):
    page = open_page(name, change=("sets = 1", "sest = 1"))
    expect(page.get_by_text(re.compile("line 4: stimuli.sest: .*'sets'"))).to_be_visible()
    edit(served.folder, "sest = 1", "sets = 1")
    press(page, "Try again")
    expect(page.get_by_role("heading", name=name or "Explore")).to_be_visible()


def test_a_frozen_study_of_format_1_can_be_seen_and_not_edited(open_page):
    page = open_page("review", DOCS.parent / "tests/formats/1")
    expect(page.get_by_text("frozen for its main phase")).to_be_visible()
    expect(page.get_by_role("button", name="Veto set").first).to_be_disabled()
    page.get_by_role("link", name="Plan").click()
    expect(page.get_by_role("button", name="Write a cap")).to_be_disabled()


def test_a_study_of_media_is_generated_and_reviewed_without_an_agent(open_page):
    page = open_page("", DOCS.parent / "examples/own-pictures")
    expect(page.get_by_text("no agent to explore")).to_be_visible()
    page.get_by_role("link", name="Review").click()
    press(page, "Generate")
    expect(page.get_by_test_id("stImage").first).to_be_visible(**LONG)
    expect(page.get_by_role("button", name="Veto")).to_have_count(0)


def test_a_turn_based_world_with_chance_is_explored_before_it_has_a_bundle(open_page, tmp_path):
    (tmp_path / "corridor.py").write_text(blocks_of("own-environment.md", "python")[0])
    subprocess.run([sys.executable, "corridor.py"], cwd=tmp_path, check=True)
    (tmp_path / "study.toml").write_text(
        '[stimuli]\ngame = "corridor.py:make_env"\ngame_options.length = 16\nagent = "q.npy"\n'
        'rollouts = 2\nconditions = [{ name = "osf", explainer = "osf" }]'
    )
    page = open_page("", tmp_path)
    expect(page.get_by_text(re.compile(r"decided .* moves?\b"))).to_be_visible(**LONG)
    expect(page.get_by_text("try 2")).to_be_visible()
    type_in(page, "Step", 58)
    expect(page.get_by_text("and meets no limit")).to_be_visible()
    expect(page.locator("[data-test-script-state=notRunning] video")).to_be_visible()
    expect(page.get_by_test_id("stAlert")).to_have_count(0)


def test_only_this_machines_own_pages_get_an_answer(served):
    assert fetch(served, "/", Host=f"localhost:{served.port}").status == 200
    assert fetch(served, "/", Host="study.example.org").status == 403
    stream = f"ws://127.0.0.1:{served.port}/_stcore/stream"
    with pytest.raises(InvalidStatus, match="403"):
        connect(stream, origin="http://study.example.org", subprotocols=["streamlit"], proxy=None)
    with socket.create_server(("127.0.0.2", served.port)) as other:  # Not every address is taken.
        assert other.getsockname()[1] == served.port


def test_a_replacement_is_chosen_from_those_on_offer(open_page, served):
    page = open_page("review")
    before = read_manifest(served.folder / "bundle").sets[0].tasks["teaching"].lessons["osf"]
    press(page, "Replace…")
    offers = page.get_by_role("dialog").get_by_role("button", name="Take set1-teach")
    expect(offers.nth(1)).to_be_visible(**LONG)
    expect(page.get_by_role("dialog").locator("video")).to_have_count(2 * offers.count())
    chosen = offers.nth(1).inner_text().removeprefix("Take ").strip()
    offers.nth(1).click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert load_study(served.folder).stimuli.replacements == {before[0].id: chosen}
    after = generated(served.folder).sets[0].tasks["teaching"].lessons["osf"]
    assert [item.id for item in after] == [chosen, before[1].id]
    page.reload()
    press(page, f"Take back {before[0].id}")
    wait_until(lambda: not load_study(served.folder).stimuli.replacements)
