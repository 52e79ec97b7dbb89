"""A participant's browser tab, driven through what they can see and press."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from playwright.sync_api import expect

from study_app.study.settings import Session

RIGHT_IN_QUIZ = [question.right for question in Session().quiz]
FAST_CLIPS = Path(__file__).with_name("fast_clips.js").read_text("utf-8")


class Tab:
    def __init__(self, context):
        self.page = context.new_page()
        self.main = self.page.locator("#study > main")
        self.next = self.page.get_by_role("button", name="Continue")
        self.notice = self.page.locator(".notice")
        self.errors = []
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))

    def open(self, url):
        self.page.goto(url)
        return self

    @property
    def step(self):
        return self.page.locator("main[data-step]").get_attribute("data-step")

    def expect_step(self, step):
        expect(self.main).to_have_attribute("data-step", step)

    def fill(self):
        """Watch the clip, and pick the first option of all that must be answered."""
        expect(self.next).to_be_enabled()
        if self.step.startswith("quiz"):
            for answer in RIGHT_IN_QUIZ:
                for option in self.page.get_by_label(answer).all():  # A study may lack a question.
                    option.check()
            return
        for question in self.page.locator("fieldset:not(:has(.optional))").all():
            question.get_by_role("radio").first.check()

    def go_on(self):
        step = self.step
        self.next.click()
        expect(self.main).not_to_have_attribute("data-step", step)

    def answer(self):
        self.fill()
        self.go_on()

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).first.click()

    def choose(self, label):
        self.page.get_by_label(label).check()
        self.go_on()

    def leave_at_the_device_check(self):
        self.page.get_by_label("No, I cannot").check()
        self.next.click()
        self.press("Leave the study")
        self.expect_step("end/incompatible_device")

    def preview(self, server, condition=None):
        self.open(server.preview).page.get_by_role("link", name=condition).first.click()
        return self

    def skip_to(self, step):
        """In a preview."""
        while (now := self.step) != step:
            self.press("Skip page" if now.split("/")[0] == step.split("/")[0] else "Skip part")
            expect(self.main).not_to_have_attribute("data-step", now)
        return self

    def fail_quiz(self):
        self.answer_until("quiz/1")
        for _ in range(2):
            self.fill()
            self.choose("Another participant")
        return self

    def withdraw(self):
        self.press("Withdraw")
        self.press("Delete my answers")
        self.expect_step("end/withdrawn")

    def answer_until(self, step):
        while self.step != step:
            self.answer()
        return self


def stored_steps(server):
    """For each participant in the server's SQLite file, the steps stored, in order."""
    steps = {}
    with closing(sqlite3.connect(server.folder / "responses.db")) as database:
        query = "SELECT participant, step FROM answers ORDER BY answered_at"
        for participant, step in database.execute(query):
            steps.setdefault(participant, []).append(step)
    return list(steps.values())


def last_values(server):
    return list(json.loads(last_answer(server)["given"]).values())


def last_answer(server):
    with closing(sqlite3.connect(server.folder / "responses.db")) as database:
        database.row_factory = sqlite3.Row
        return dict(database.execute("SELECT * FROM answers ORDER BY answered_at DESC").fetchone())
