"""Made this folder from its study.toml, with scripted participants, in a checkout of 4072b46.

    PYTHONPATH=. python FOLDER/collect.py EMPTY_POSTGRESQL_URL

It is the record of how, and runs on no later commit.
"""

import hashlib
import json
import shutil
import subprocess
import sys
import time
from itertools import count
from pathlib import Path
from random import Random
from unittest.mock import patch

from study_app.store import participants
from study_app.study import load_study
from tests.commands import run
from tests.study_app.people import Person, answer_to, serving

FOLDER = Path(__file__).parent
FINAL = (FOLDER / "study.toml").read_text()
START = int(time.time()) - 2 * 86_400
OPEN_AT = {"early": "instructions", "halfway": "prediction/3", "late": "questionnaire/1"}


def arrive(site, name, listing="main"):
    query = f"?PROLIFIC_PID={name}&STUDY_ID={listing}&SESSION_ID=s-{name}"
    return Person(site, query, hashlib.sha256(name.encode()).hexdigest()[:32])


def take_part(person, until="end/completed"):
    draw = Random(person.token)
    while person.step != until:
        values = answer_to(person.page)["values"]
        for place, question in enumerate(person.page["questions"]):
            if "/attention/" in person.step and draw.random() < 0.75:
                values[place] = [o in question["text"] for o in question["options"]].index(True)
            elif question["options"] and not person.step.startswith(("consent", "device", "quiz")):
                values[place] = draw.randrange(len(question["options"]))
        timing = {"response_seconds": round(draw.uniform(1, 6), 3), "watch_seconds": 1.5}
        person.answer(values=values, timing=timing)
    return person


def study_with(text):
    (FOLDER / "study.toml").write_text(text)
    return load_study(FOLDER)


def collect(url):
    before_rewording = FINAL.replace('page.next = "Next"\n', "")
    with serving(study_with(before_rewording.replace("MAIN1", "PILOT1")), url) as site:
        for name in ("pilot1", "pilot2", "pilot3"):
            take_part(arrive(site, name, "pilot"))
        take_part(arrive(site, "pilot-open", "pilot"), "tolerance/1")
    study_with(before_rewording)
    run("freeze", FOLDER, "--database", url)
    with serving(study_with(before_rewording), url) as site:
        for number in range(8):
            take_part(arrive(site, f"done{number}"))
    with serving(study_with(FINAL), url) as site:
        for number in range(8, 16):
            take_part(arrive(site, f"done{number}"))
        take_part(arrive(site, "MixedCase"))
        take_part(arrive(site, "Withdraws"), "prediction/2").withdraw()
        arrive(site, "declines").answer(values=[1])
        fails = take_part(arrive(site, "fails"), "quiz/1")
        while fails.step.startswith("quiz"):
            wrong = [(value + 1) % 3 for value in answer_to(fails.page)["values"]]
            fails.answer(values=wrong, timing={"response_seconds": 2})
        deleted = take_part(arrive(site, "deleted"), "device").row
        with site.database.write() as connection:
            participants.erase(connection, deleted, by="researcher")
        for name, step in OPEN_AT.items():
            take_part(arrive(site, name), step)


def record_pages():
    """What the open sessions would have seen from here on, had nobody upgraded."""
    shutil.copy(FOLDER / "responses.db", copy := FOLDER / "copy.db")
    with serving(load_study(FOLDER), f"sqlite:///{copy}") as site:
        pages = {name: arrive(site, name).finish().pages for name in OPEN_AT}
        pages["newcomer"] = [arrive(site, "newcomer").page]
        text = site.design.text
    copy.unlink()
    content = json.dumps({"pages": pages, "text": text}, ensure_ascii=False)
    (FOLDER / "shown.json").write_text(content, encoding="utf-8")


run("generate", FOLDER)
for url in (sys.argv[1], f"sqlite:///{FOLDER}/responses.db"):
    # Both databases get the same participants at the same times.
    clock, seeds = count(START, 5), Random(0)
    with (
        patch("study_app.web.exchange.time") as exchange_time,
        patch("study_app.store.phases.time") as phases_time,
        patch("secrets.randbits", seeds.getrandbits),
    ):
        exchange_time.time = phases_time.time = clock.__next__
        collect(url)
dump = ["pg_dump", "--no-owner", "--no-privileges", "--rows-per-insert=1000", sys.argv[1]]
(FOLDER / "responses.sql").write_bytes(subprocess.check_output(dump))
run("analyse", FOLDER)
run("export", FOLDER, "--phase", "pilot", "--out", FOLDER / "pilot-export")
for name in ("results.json", "scores.csv"):
    shutil.copy(FOLDER / "report" / name, FOLDER)
for folder in ("report", ".cache"):
    shutil.rmtree(FOLDER / folder)
record_pages()
