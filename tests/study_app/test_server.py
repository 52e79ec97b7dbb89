"""The server as a process: what it serves, what it loads, and several on one database."""

import asyncio
import gzip
import json
import signal
import subprocess
from collections import Counter
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import psutil
import pytest

from stimuli.bundle import read_manifest
from study_app.export.folder import export_study
from study_app.store import participants
from study_app.store.address import database_url
from study_app.store.database import Database
from study_app.web.routes import streamlit_script
from tests.study_app.people import answer_to
from tests.study_app.servers import COMMAND, PATIENCE_SECONDS, Server, fetch, two_replicas
from tests.study_app.sockets import connected
from tests.study_app.studies import read_table, write_study


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = write_study(tmp_path_factory.mktemp("study")).folder
    (folder / "preregistration.md").write_text("Frozen on another machine")
    with Server(folder) as running:
        yield running


async def take_part(urls):
    """Every answer goes to all the servers at once."""
    async with connected(urls[0]) as first, connected(urls[-1]) as second:
        second.token = first.token
        page, answered = await first.request("open"), []
        while "end" not in page:
            answer = answer_to(page)
            page, same = await asyncio.gather(
                *(each.request("answer", answer=answer) for each in (first, second))
            )
            assert page == same
            answered.append(answer["step"])
        return page["end"]["code"], answered


def test_only_clips_and_the_player_can_be_fetched(server):
    clip = min(read_manifest(server.folder / "bundle").clip_ids())
    part = fetch(server, f"/clips/{clip}.mp4", Range="bytes=0-9")
    assert (part.status, len(part.body)) == (206, 10)
    assert "immutable" in part.getheader("Cache-Control")
    (server.folder / "bundle/index.html").write_text("secret-contact-sheet")
    assert b"secret-" not in fetch(server, "/").body
    for path in (
        "/manifest.json",
        "/bundle/manifest.json",
        "/bundle/index.html",
        "/clips/../manifest.json",
        "/clips/..%2Fmanifest.json",
        "/player/..%2Fpages.py",
        "/app/static/manifest.json",
        "/study.toml",
        "/responses.db",
        "/index.html",
        "/mistyped",
        "/mistyped/",
        "/static/js/none.js",
        "/_stcore/metrics",
        "/_stcore/script-health-check",
        f"/clips/{'0' * 32}.mp4",
    ):
        response = fetch(server, path)
        assert (response.status, response.body) == (404, b"Not found"), path


def test_the_first_page_comes_without_the_socket_and_nothing_is_stored_that_way(server):
    def post(**fields):
        return fetch(server, "/open", "POST", urlencode({"token": "a" * 32} | fields))

    assert json.loads(post().body)["page"]["step"] == "consent"
    assert json.loads(post(action="withdraw", code="x").body)["page"]["step"] == "consent"
    assert "page" not in json.loads(post(token="short").body)
    assert post(query="x" * 40_000).status == 413


def test_streamlits_script_is_compressed_for_whoever_can_take_that(server):
    path = streamlit_script().removeprefix(".")
    small, plain = fetch(server, path, **{"Accept-Encoding": "gzip"}), fetch(server, path)
    assert gzip.decompress(small.body) == plain.body
    assert len(small.body) < 800_000


def test_the_monitor_and_previews_need_their_own_keys(server):
    monitor, preview = urlsplit(server.monitor).path, urlsplit(server.preview).path
    assert fetch(server, monitor).status == fetch(server, preview).status == 200
    preview_key = preview.rpartition("/")[2]
    for method, path in (
        ("GET", f"/monitor/{preview_key}/"),
        ("GET", "/preview/%C3%A9"),
        *(
            ("POST", f"/monitor/wrong/{action}")
            for action in ("pause", "resume", "delete", "export")
        ),
    ):
        assert fetch(server, path, method).status == 404


@pytest.mark.skipif(not psutil.LINUX, reason="Reads the process's mapped libraries.")
def test_serving_loads_neither_torch_nor_the_emulator(server):
    asyncio.run(take_part([server.url]))
    mapped = Path(f"/proc/{server.process.pid}/maps").read_text()
    assert "pydantic_core" in mapped
    heavy = "/torch/", "/ale_py/", "/cv2/", "/av/", "/scipy/", "/pandas/"
    assert [name for name in heavy if name in mapped] == []


def test_serving_warns_of_a_placeholder_and_of_a_freeze_in_another_database(server):
    assert "responses.db is in its pilot phase" in server.output
    assert "participants would read [[your name" in server.output


def test_a_port_in_use_is_one_message(server):
    command = [*COMMAND, "serve", str(server.folder), "--port", str(server.port)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    assert result.returncode == 1
    assert result.stderr.startswith("Error: Cannot listen on 127.0.0.1")


@pytest.mark.long
def test_two_servers_on_one_postgresql_lose_nothing_and_stay_balanced(tmp_path, postgres_url):
    study = write_study(tmp_path)
    with two_replicas(tmp_path, postgres_url) as (one, two):

        async def crowd():
            return await asyncio.gather(*(take_part([one.url, two.url]) for _ in range(8)))

        answered = dict(asyncio.run(crowd()))
        assert urlsplit(one.monitor).path == urlsplit(two.monitor).path
        one.process.send_signal(signal.SIGINT)
        assert one.process.wait(PATIENCE_SECONDS) == 0
    with Database(database_url(study, postgres_url)) as database, database.read() as connection:
        for participant, steps in answered.items():
            stored = participants.answers_of(
                connection, participants.find(connection, id=participant)
            )
            assert [answer.step for answer in stored] == steps
    people = read_table(export_study(study, postgres_url), "participants.csv")
    assert (
        list(Counter((row["condition"], row["stimulus_set"]) for row in people).values()) == [2] * 4
    )
