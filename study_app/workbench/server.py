"""Starts the workbench, for this machine's browser alone."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import streamlit as st
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from study_app.study import load_study
from study_app.web.listening import STREAMLIT_SETTINGS, free_port
from study_app.web.stopping import stopping_in_order
from study_app.workbench import explore, plan, review
from study_app.workbench.bench import Bench, Page
from study_app.workbench.faults import message_of
from study_app.workbench.generation import Generation

HOST = "127.0.0.1"
PAGES: dict[str, Page] = {"Explore": explore.page, "Review": review.page, "Plan": plan.page}
_SETTINGS = {"server.address": HOST, "theme.primaryColor": "#0072b2"}


class LocalOnly:
    """Refuses requests from other sites' pages, since this app shows keys and edits files."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] != "lifespan" and not _is_local(Headers(scope=scope)):
            refusal = PlainTextResponse("The workbench answers on localhost only.", 403)
            app = refusal if scope["type"] == "http" else WebSocketClose()
        await app(scope, receive, send)


def _is_local(headers: Headers) -> bool:
    host = headers.get("host", "")
    is_own_page = headers.get("origin") in (None, f"http://{host}")
    return is_own_page and host.partition(":")[0] in (HOST, "localhost")


def serve_workbench(path: Path, port: int, database: str | None) -> None:
    """Serve until interrupted. Each page reads study.toml afresh, so an editor can be open too."""
    port, generation = free_port(HOST, port, "--port"), Generation()

    def page(title: str) -> st.Page:
        def run() -> None:
            try:
                PAGES[title](Bench(load_study(path), database, generation))
            except Exception as error:
                st.error("This page cannot go on:")
                st.code(message_of(error), language=None, wrap_lines=True)
                st.button("Try again")

        return st.Page(run, title=title, url_path=title.lower(), default=title == "Explore")

    def script() -> None:
        st.set_page_config("osf-study workbench", layout="wide")
        st.navigation([page(title) for title in PAGES]).run()

    @asynccontextmanager
    async def announce(_: st.App) -> AsyncIterator[None]:
        print(f"Workbench: http://{HOST}:{port}/\nCtrl+C stops.", flush=True)
        yield

    with stopping_in_order():  # So that its workers end too.
        app = st.App(script, middleware=[Middleware(LocalOnly)], lifespan=announce)
        app.run(config=STREAMLIT_SETTINGS | _SETTINGS | {"server.port": port})
