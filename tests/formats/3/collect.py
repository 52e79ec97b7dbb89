"""Made this folder and 3-deployed from its study.toml, with scripted participants.

    PYTHONPATH=. python tests/formats/3/collect.py

It is the record of how, and is never run again.
"""

import json
import shutil
import tempfile
import time
from pathlib import Path
from random import Random
from unittest.mock import patch

from study_app.study import load_study
from tests.stored import arrive
from tests.study_app.hosts import Hosted
from tests.study_app.people import answer_to, serving

FOLDER = Path(__file__).parent
OPEN_AT = {"early": "instructions", "between": "start-2/1", "late": "link-2/1"}


def take_part(person, until="end/completed"):
    draw = Random(person.token)
    while person.step != until:
        values = answer_to(person.page)["values"]
        for place, question in enumerate(person.page["questions"]):
            options = question.get("options")
            if "/attention/" in person.step:
                values[place] = [option in question["text"] for option in options].index(True)
            elif person.page["script"] == "ranking":
                draw.shuffle(values)
            elif question["kind"] in ("choice", "likert") and person.row and person.row.cell:
                values[place] = draw.randrange(len(options))
        timing = {"response_seconds": round(draw.uniform(1, 6), 3), "watch_seconds": 1.5}
        assert "page" in person.answer(values=values, timing=timing)
    return person


def keep(source, names, target):
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        copy = shutil.copytree if (source / name).is_dir() else shutil.copy
        copy(source / name, target / name)


with tempfile.TemporaryDirectory() as scratch:
    hosted, now = Hosted(shutil.copytree(FOLDER, Path(scratch, "pong"))), time.time
    hosted.run("generate")
    # Two days ago, so that an export gives open sessions the same status at any later time.
    with patch("time.time", lambda: now() - 2 * 86_400):
        hosted.deploy()
        hosted.run("freeze")
        for number in range(24):
            take_part(arrive(hosted.site, f"done{number}"))
        take_part(arrive(hosted.site, "withdraws"), "start-2/1").withdraw()
        for name, step in OPEN_AT.items():
            take_part(arrive(hosted.site, name), step)
    statuses = ["Participant id,Status", "done0,RETURNED"]
    statuses += [f"done{number},APPROVED" for number in range(1, 24)]
    Path(scratch, "prolific.csv").write_text("\n".join(statuses))
    hosted.deploy()
    hosted.run("reconcile", Path(scratch, "prolific.csv"))
    hosted.run("analyse")
    hosted.stop()
    shutil.copy(hosted.root / "host.db", FOLDER / "responses.db")
    keep(hosted.folder, ["bundle", "export", "preregistration.md"], FOLDER)
    keep(hosted.folder / "report", ["results.json", "scores.csv"], FOLDER)
    deployed = FOLDER.with_name("3-deployed")
    keep(hosted.folder, ["deployment.json"], deployed)
    keep(hosted.out, ["deployed-files.txt", "study.sh", "study/host.json"], deployed / "server")
    with serving(load_study(hosted.copy / "study"), hosted.database) as site:
        pages = {name: arrive(site, name).finish().pages for name in OPEN_AT}
        shown = {"pages": pages, "secret": site.secret}
    (FOLDER / "shown.json").write_text(json.dumps(shown, ensure_ascii=False), encoding="utf-8")
