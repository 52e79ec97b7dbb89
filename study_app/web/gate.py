"""Answers 404 to every path but ours and the few that Streamlit's client needs.

Streamlit would answer any path with an empty page of its own, and publish its session counts.
"""

import gzip
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.routing import Match, Route
from starlette.types import ASGIApp, Receive, Scope, Send
from streamlit.file_util import get_static_dir

from study_app.web.routes import FOR_GOOD, not_found, streamlit_script

_STREAMLIT_ENDPOINTS = {"/_stcore/health", "/_stcore/host-config"}


class Gate:
    def __init__(self, app: ASGIApp, routes: Sequence[Route]) -> None:
        self._app, self._routes = app, routes
        client = Path(get_static_dir())
        files = (path for path in client.glob("static/**/*") if path.is_file())
        self._files = {f"/{path.relative_to(client).as_posix()}": path for path in files}
        _content(client / streamlit_script(), True)  # So that nobody waits for it.

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http":
            file = self._files.get(scope["path"])
            if file and file.suffix == ".js":
                app = _script_response(file, scope)
            elif not file and not self._is_known(scope):
                app = not_found()
        await app(scope, receive, send)

    def _is_known(self, scope: Scope) -> bool:
        if scope["path"] in _STREAMLIT_ENDPOINTS:
            return True
        return any(route.matches(scope)[0] == Match.FULL for route in self._routes)


def _script_response(path: Path, scope: Scope) -> Response:
    is_compressed = "gzip" in Headers(scope=scope).get("accept-encoding", "")
    headers = FOR_GOOD | {"Vary": "Accept-Encoding"}
    if is_compressed:
        headers["Content-Encoding"] = "gzip"
    return Response(_content(path, is_compressed), 200, headers, "text/javascript")


@cache
def _content(script: Path, is_compressed: bool) -> bytes:
    """Every newcomer fetches these megabytes, which Streamlit would read piece by piece."""
    content = script.read_bytes()
    return gzip.compress(content, compresslevel=6) if is_compressed else content
