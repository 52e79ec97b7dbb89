"""The example with every design key: its stimuli, a session in a real browser, and its report."""

import json
import re
import shutil

import pytest
from playwright.sync_api import expect

from stimuli.bundle import read_manifest
from study_app.study import load_study
from tests.commands import run
from tests.small import SMALL_PONG
from tests.study_app.people import Person, serving
from tests.study_app.servers import Server
from tests.study_app.studies import read_table
from tests.study_app.tabs import FAST_CLIPS, RIGHT_IN_QUIZ


@pytest.fixture
def folder(everything, tmp_path):
    return shutil.copytree(everything, tmp_path / "study", ignore=shutil.ignore_patterns(".cache"))


def test_each_task_has_its_own_agent_and_states_that_no_other_clip_shows(everything):
    manifest = read_manifest(everything / "bundle")
    [stimuli] = manifest.sets
    agents = {name: task.agent for name, task in stimuli.tasks.items()}
    assert agents == dict.fromkeys(["teaching", "prediction", "guided"], "strong") | {
        "pretest": "middling",
        "rally": "",
    }
    assert len({trial.id for trial in stimuli.trials()}) == len(stimuli.trials()) >= 12
    assert all(stimuli.tasks[name].practice for name in ("prediction", "pretest", "guided"))
    assert manifest.audit[0].figures["seen"] == 0
    for trial in stimuli.tasks["guided"].trials:
        assert {(item.episode, item.step) for item in trial.feedback.values()} == {
            (trial.episode, trial.step)
        }
        assert [len(item.clip.panels) for item in trial.feedback.values()] == [1, 2, 1, 2]
        assert trial.feedback["osf-random"].caption.values["action"] == trial.answer
    lessons = stimuli.tasks["teaching"].lessons
    ids = {arm: [item.id for item in lessons[arm]] for arm in lessons}
    assert ids["none-surprises"] == ids["osf-surprises"] != ids["osf-random"]


def test_the_outcome_follows_the_answer_and_is_not_sent_before_it(folder):
    with serving(load_study(folder)) as site:
        person = Person(site).go_to("task4/1")
        trial = person.page
        outcome = person.go_to("task4/1/outcome").page
        assert outcome["clips"][0]["url"] not in json.dumps(person.pages[:-1])
        assert f"You answered “{trial['questions'][0]['options'][0]}”" in outcome["body"]
        bodies = [page["body"] for page in person.finish().pages if page["step"].endswith("intro")]
        assert "about computer player 1" in bodies[0] and "computer player 2, which" in bodies[-1]
        assert not re.search(
            "middling|(?<![</])strong|pretest|guided|surprises", json.dumps(person.pages)
        )


class Keyboard:
    """Answers a page with keys alone."""

    def __init__(self, tab):
        self.tab, self.page = tab, tab.page

    def reach(self, target):
        for _ in range(60):
            if target.evaluate("(node) => node === document.activeElement"):
                return
            self.page.keyboard.press("Tab")
        raise AssertionError(f"Tab never reaches {target} on {self.tab.step}")

    def answer(self):
        for question in self.page.locator(".question").all():
            first = question.locator("input, textarea").first
            self.reach(first)
            match first.get_attribute("type"):
                case "range":
                    keys = ["ArrowRight"] * 3
                case "checkbox":
                    keys = ["Space", "Tab", "Space"]
                case "radio":
                    texts = [text.strip() for text in question.locator("label").all_inner_texts()]
                    place = next((n for n, text in enumerate(texts) if text in RIGHT_IN_QUIZ), 0)
                    keys = ["Space", *["ArrowDown"] * place]
                case _:
                    keys = list("Late")
            for key in keys:
                self.page.keyboard.press(key)
        step = self.tab.step
        self.reach(self.tab.next)
        self.page.keyboard.press("Enter")
        expect(self.tab.main).not_to_have_attribute("data-step", step)


def test_a_session_by_keyboard_at_320_pixels_passes_axe_and_reaches_the_export(
    folder, new_tab, axe
):
    with serving(load_study(folder)) as site:
        # Leave the next place free in an arm that has every block.
        people = [Person(site).go_to("page/1") for _ in range(4)]
        next(person for person in people if person.row.condition == "osf-random").withdraw()
    with Server(folder) as server:
        tab = new_tab(320, 640)
        tab.page.add_init_script(FAST_CLIPS)
        keyboard, checked = Keyboard(tab.open(server.url)), set()
        while (step := tab.step) != "end/completed":
            kind = re.sub(r"(?<!questionnaire)(?<!task5)/\d+", "", step)
            if kind not in checked and kind.startswith(("page", "task", "questionnaire")):
                checked.add(kind)
                heading = tab.page.locator("h1").inner_text()
                tab.page.reload()
                tab.expect_step(step)
                expect(tab.page.locator("h1")).to_have_text(heading)
                expect(tab.next).to_be_enabled()
                assert tab.page.evaluate("document.documentElement.scrollWidth") <= 320, step
                tab.page.evaluate(axe)
                assert tab.page.evaluate("axe.run('#study').then((r) => r.violations)") == [], step
                assert tab.page.evaluate("[...document.images].every((i) => i.naturalWidth)")
            expect(tab.next).to_be_enabled()
            keyboard.answer()
    run("analyse", folder)
    [person] = (
        r for r in read_table(folder / "export", "participants.csv") if r["status"] == "completed"
    )
    assert read_table(folder / "export", "private/free_text.csv")[0]["text"] == "Late"
    assert person["block_order"].startswith("legend|pretest|")
    rows = read_table(folder / "export", "responses.csv")
    own = [row for row in rows if row["participant"] == person["participant"]]
    given = {row["item"]: (row["answer"], row["value"]) for row in own}
    assert given["goal.aim"] == ("score", "1.0")
    assert given["goal.heeds"] == ("ball|paddle", "2.0")
    assert given["effort.load"] == ("", "53")
    assert given["clarity.ball.1"] == given["clarity.ball.2"] == ("", "1")
    blocks = [row["block"] for row in own]
    counts = {"page": 1, "pretest": 3, "rally": 2, "guided": 3, "guided_clip": 3, "prediction": 6}
    assert {block: blocks.count(block) for block in counts} == counts


def test_a_slider_has_no_default_and_a_tasks_clips_stay_in_reach(folder, new_tab):
    with Server(folder) as server:
        tab = new_tab().open(server.preview)
        tab.open(tab.page.get_by_role("link").first.evaluate("(link) => link.href"))
        page = tab.page

        def skip_to(step):
            while (now := tab.step) != step:
                tab.press("Skip page" if now.startswith("questionnaire") else "Skip part")
                expect(tab.main).not_to_have_attribute("data-step", now)

        skip_to("questionnaire/1")
        tab.press("2")
        page.wait_for_function("document.querySelector('video').currentTime > 0")
        skip_to("questionnaire/4")
        slider = page.get_by_role("slider")
        expect(tab.next).to_be_enabled()
        page.get_by_text("How hard did you").click()
        tab.next.click()
        expect(page.get_by_text("Please answer this question")).to_be_visible()
        expect(slider).to_have_attribute("aria-valuetext", "No answer yet")
        slider.click()  # The middle, where the hidden thumb already rests.
        expect(slider).to_have_attribute("aria-valuetext", "50")
        tab.go_on()


@pytest.mark.long
def test_the_report_describes_the_design_and_the_models(folder):
    effects = [f"--effect=osf-{summary}=0.25" for summary in ("random", "surprises")]
    run("simulate", folder, "--participants", 100, *effects)
    assert "differed by explanation" in run("analyse", folder, "--simulated").stdout
    outcomes = json.loads((folder / "report/results.json").read_bytes())["outcomes"]
    tests = {each["outcome"]["name"]: each["planned"]["test"] for each in outcomes}
    assert (tests["prediction_accuracy"], tests["goal_score"]) == ("mixed", "linear")
    assert all(
        term.keys() >= {"name", "estimate", "interval", "p"} for term in outcomes[0]["terms"]
    )
    assert (folder / "report/figures/1_prediction_accuracy_interaction.pdf").is_file()
    text = "".join(path.read_text("utf-8") for path in folder.glob("report/**/results.txt"))
    for part in (
        "2 × 2 cells of explanation (none, osf) and summary (random, surprises)",
        "3 action-prediction trials on unseen states of “middling” (“pretest”)",
        "in a random order of their own: (1) watched 2 teaching clips",
        "each followed by the real action",
        "by logistic mixed models",
        "the covariate pretest_accuracy",
        "(in “osf-random” and “osf-surprises” only)",
        "Pretest accuracy (baseline)",
        "For rated limits, which only some arms had, it was the condition",
        "over each outcome's contrasts",
    ):
        assert part in text
    assert "Mann-Whitney" not in text and "Kruskal" not in text


@pytest.mark.long
def test_a_session_of_choices_alone_explains_its_clips_first(tmp_path):
    own = '{ name = "flawed", kind = "choice", agents = ["strong", "weak"], clips = 1 }'
    text = SMALL_PONG.replace("items = 2", "items = 0").replace("items = 6", "items = 0")
    text = re.sub("choices = .*", f"tasks = [{own}]\nreturn_episodes = 5", text)
    text = text.replace("pause = 0.2", "pause = 0").replace(
        'explainer = "osf"', 'explainer = "none"'
    )
    (tmp_path / "study.toml").write_text(f'{text}[analysis]\nprimary = "flawed_accuracy"')
    run("generate", tmp_path, "--jobs", 1)
    with serving(load_study(tmp_path)) as site:
        pages = Person(site).finish().pages
    steps = [page["step"] for page in pages]
    assert steps[4:10] == [
        f"task1/1{end}" for end in ("/intro", "/reading", "/clip/1", "/clip/2", "")
    ] + ["task1/check"]
    assert sum(step.startswith("attention") for step in steps) == 2
    assert not re.search("pause|at the start|predict", json.dumps(pages[:10]))
    assert (pages[6]["clips"][0]["seconds"], pages[6]["clips"][0]["markers"]) == (2.5, [])
