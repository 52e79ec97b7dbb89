"""One server process under a crowd of simulated participants, through its WebSocket protocol.

python -m benchmarks.session_load STUDY [--database URL]

STUDY is a generated study, and is copied. Each participant fetches the page as a cold browser
does, fetches each clip and poster, and answers every 5 s; one who finishes is replaced. After the
budgeted crowd, more are added in stages until the server no longer keeps up.
"""

import argparse
import asyncio
import re
import sys
import tempfile
import time
from collections import Counter
from itertools import count
from pathlib import Path
from random import Random
from urllib.parse import urlsplit

import numpy as np
import psutil

from benchmarks.session_study import open_copy
from study_app.design import current_design
from study_app.session.visit import Visit
from study_app.store import participants
from study_app.store.address import database_url
from study_app.store.database import Database
from study_app.web.server import allow_many_connections
from tests.study_app.people import answer_to
from tests.study_app.servers import Server
from tests.study_app.sockets import connected

ANSWER_EVERY_SECONDS = 5
ARRIVALS_A_SECOND = 5
"""With those who replace a finisher, this stays under the server's limit on newcomers."""
BUDGET_MILLISECONDS, BUDGET_MEGABYTES = 250, 400


async def fetch(url):
    """Lighter than an HTTP client, so that the crowd does not slow itself down."""
    parts = urlsplit(url)
    reader, writer = await asyncio.open_connection(parts.hostname, parts.port)
    writer.write(f"GET {parts.path} HTTP/1.0\r\nHost: {parts.netloc}\r\n\r\n".encode())
    response = await reader.read()
    writer.close()
    if response[9:12] != b"200":
        raise ConnectionError(f"{url}: {response[:40]}")
    return response


def files_of(page):
    clips = [each["url"] for each in page["clips"]]
    posters = [re.sub(r"^clips(.*)\.mp4$", r"posters\1.jpg", clip) for clip in clips]
    return {*clips, *posters, *page["preload"]}


class SimulatedPopulation:
    def __init__(self, url, study):
        self.url = url
        self.waits = []
        """Milliseconds from each answer to the next page."""
        self.acknowledged = {}
        """By token, the steps that the server called saved."""
        self.leaving = False
        self._quiz = [question.right for question in study.session.quiz]
        self._draw = Random(0)
        self._files = []

    async def list_files(self):
        """What a browser with an empty cache fetches first."""
        page = (await fetch(self.url)).decode()
        named = re.findall(r'(?:src|href)="(?:\./)?((?:static|player)/[^"]+)"', page)
        self._files = ["", *named]

    async def seat(self, arrival_seconds):
        await asyncio.sleep(self._draw.uniform(0, arrival_seconds))
        while not self.leaving:
            await self._take_part()

    async def _take_part(self):
        for name in self._files:
            await fetch(self.url + name)
        async with connected(self.url) as client:
            steps = self.acknowledged[client.token] = []
            page, fetched, wait = await client.request("open"), set(), 0
            while "end" not in page:
                for file in files_of(page) - fetched:
                    fetched.add(file)
                    await fetch(self.url + file)
                await asyncio.sleep(ANSWER_EVERY_SECONDS - wait)
                if self.leaving:
                    return
                answer, sent = answer_to(page, self._quiz), time.perf_counter()
                page = await client.request("answer", answer=answer)
                wait = time.perf_counter() - sent
                self.waits.append(1000 * wait)
                steps.append(answer["step"])
            if page["step"] != "end/completed":
                raise RuntimeError(f"a session ended at {page['step']}")


async def run_stages(crowd, process, options):
    """Prints a line for each size of crowd. Returns whether the first kept to the budget."""
    print("participants  answers/s  median ms  p95 ms  worst ms  server CPU  crowd CPU  peak MB")
    await crowd.list_files()
    seated, in_budget, this_process = 0, None, psutil.Process()
    async with asyncio.TaskGroup() as seats:
        for size in count(options.participants, options.step):
            # The budgeted crowd is timed as it arrives too; the later ones, once they all have.
            is_first = not seated
            arrival = options.seconds / 3 if is_first else options.step / ARRIVALS_A_SECOND
            for _ in range(size - seated):
                seats.create_task(crowd.seat(arrival))
            seated = size
            await asyncio.sleep(0 if is_first else arrival)
            seconds = options.seconds if is_first else 2 * ANSWER_EVERY_SECONDS
            crowd.waits.clear()
            process.cpu_percent(), this_process.cpu_percent()
            megabytes = await peak_megabytes(process, seconds)
            median, p95, worst = np.percentile(crowd.waits or [np.inf], [50, 95, 100])
            print(
                f"{size:12}  {len(crowd.waits) / seconds:9.1f}  {median:9.0f}  {p95:6.0f}  "
                f"{worst:8.0f}  {process.cpu_percent():9.0f}%  {this_process.cpu_percent():8.0f}%  "
                f"{megabytes:7.0f}",
                flush=True,
            )
            if is_first:
                in_budget = p95 < BUDGET_MILLISECONDS and megabytes < BUDGET_MEGABYTES
            if not p95 < BUDGET_MILLISECONDS:
                print(f"Saturated at {size}: p95 is over {BUDGET_MILLISECONDS} ms.")
                break
            if size + options.step > options.most:
                print(f"Not saturated at {size}.")
                break
        crowd.leaving = True
    return in_budget


async def peak_megabytes(process, seconds):
    peak, end = 0, time.monotonic() + seconds
    while time.monotonic() < end:
        await asyncio.sleep(0.25)
        peak = max(peak, process.memory_info().rss)
    return peak / 1e6


def audit(study, url, acknowledged):
    """Compares the database with what participants were told. Returns whether they agree."""
    lost = extra = 0
    cells = Counter(dict.fromkeys(current_design(study).cells, 0))
    with Database(database_url(study, url)) as database, database.read() as connection:
        for token, steps in acknowledged.items():
            person = participants.find(connection, token_hash=Visit(token).token_hash)
            answers = participants.answers_of(connection, person) if person else []
            stored = Counter(answer.step for answer in answers)
            lost += (Counter(steps) - stored).total()
            extra += (stored - Counter(steps)).total()
            if person and person.cell:
                cells[person.cell] += 1
    fewest, most = min(cells.values()), max(cells.values())
    print(
        f"{sum(map(len, acknowledged.values())):,} answers acknowledged: {lost} lost, {extra} "
        f"stored beyond them. Each of {len(cells)} cells has {fewest} to {most} participants."
    )
    return not lost and not extra and most - fewest <= 1


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path)
    parser.add_argument("--database", help="an empty PostgreSQL database; default: SQLite")
    parser.add_argument("--participants", type=int, default=200, help="the budgeted crowd")
    parser.add_argument("--seconds", type=float, default=75, help="how long it is timed")
    parser.add_argument("--step", type=int, default=100, help="how many each later stage adds")
    parser.add_argument("--most", type=int, default=1000, help="the largest crowd to try")
    options = parser.parse_args()
    allow_many_connections()
    with tempfile.TemporaryDirectory() as scratch:
        study = open_copy(options.study, Path(scratch))
        url = options.database or f"sqlite:///{scratch}/responses.db"
        with Server(study.folder, url) as server:
            crowd = SimulatedPopulation(server.url, study)
            in_budget = asyncio.run(run_stages(crowd, psutil.Process(server.process.pid), options))
        whole = audit(study, url, crowd.acknowledged)
    print(
        f"Budget for {options.participants}: p95 under {BUDGET_MILLISECONDS} ms, under "
        f"{BUDGET_MEGABYTES} MB, nothing lost, cells within one: "
        f"{'met' if in_budget and whole else 'MISSED'}."
    )
    sys.exit(0 if in_budget and whole else 1)


if __name__ == "__main__":
    main()
