"""Participants without a browser. They send what the page would send, and see what it would see."""

import secrets
from itertools import count

from sqlalchemy import update
from starlette.applications import Starlette
from starlette.testclient import TestClient

from study_app.session.visit import Visit
from study_app.store import participants, tables
from study_app.store.erasure import rows as erasure
from study_app.study.settings import Session
from study_app.web.exchange import open_site
from study_app.web.monitor import monitor_routes

_DEFAULT_QUIZ = tuple(question.right for question in Session().quiz)
_TICKS = count(1)

serving = open_site


def monitor_of(site, study, backups=None):
    """A client whose paths start at the monitor's link."""
    app = Starlette(routes=monitor_routes(site, study, backups))
    return TestClient(app, f"http://testserver/monitor/{site.secret}/")


def let_an_hour_pass(site):
    with site.database.write() as connection:
        people = tables.participants
        connection.execute(update(people).values(last_seen=people.c.last_seen - 3600))


def answer_to(page, right_in_quiz=_DEFAULT_QUIZ):
    """The first option of everything, except where that would fail the quiz."""

    def value(question):
        if question["kind"] in ("text", "number", "slider"):
            return "words" if question["kind"] == "text" else question["min"]
        if question["kind"] == "multiple":
            return [1, 0]
        options = question["options"]
        return next((n for n, option in enumerate(options) if option in right_in_quiz), 0)

    values = [value(question) for question in page["questions"]]
    return {
        "step": page["step"],
        "values": list(range(len(values))) if page.get("script") == "ranking" else values,
        "watched": True,
        "timing": {"response_seconds": 1 + next(_TICKS) / 1e6},
    }


class Person:
    def __init__(self, site, query="", token=None):
        self.site, self.query, self.token = site, query, token or secrets.token_hex(16)
        self.pages = []
        self.send("open", new_tab=True)

    @property
    def page(self):
        return self.pages[-1]

    @property
    def step(self):
        return self.page["step"]

    def send(self, action, **fields):
        reply = self.site.reply(
            {"token": self.token, "query": self.query, "action": action, **fields}
        )
        if "page" in reply:
            self.pages.append(reply["page"])
        return reply

    def answer(self, **changes):
        return self.send("answer", answer=answer_to(self.page) | changes)

    def go_to(self, step):
        while self.step != step:
            assert "page" in self.answer()
        return self

    def finish(self):
        return self.go_to("end/completed")

    def join(self):
        """Go as far as being assigned."""
        return self.go_to("teaching/intro")

    def fail_quiz(self):
        """One try."""
        first, second = answer_to(self.page)["values"]
        self.answer(values=[first, (second + 1) % 3])
        return self

    def withdraw(self):
        return self.send("withdraw", code=self.page["withdrawal_code"])

    def be_deleted(self):
        row = self.row
        with self.site.database.write() as connection:
            erasure.erase(connection, row, by="researcher")
        self.site.eraser.erase_everywhere()

    @property
    def row(self):
        with self.site.database.read() as connection:
            return participants.find(connection, token_hash=Visit(self.token).token_hash)

    @property
    def stored(self):
        row = self.row
        with self.site.database.read() as connection:
            return (
                {each.step: each for each in participants.answers_of(connection, row)}
                if row
                else {}
            )
