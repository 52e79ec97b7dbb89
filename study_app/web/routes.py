"""All that is served beside Streamlit's own socket, apart from the monitor."""

import hmac
import re
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import (
    FileResponse,
    HTMLResponse,
    JSONResponse,
    PlainTextResponse,
    Response,
)
from starlette.routing import Route
from streamlit.file_util import get_static_dir

from stimuli.bundle import clip_name
from study_app.design import Design
from study_app.web.exchange import Site
from study_app.web.player_files import read_player_files

SMALL_FILE_BYTES = 1_000_000
LARGEST_OPENING_BYTES = 32_000

_TEMPLATES = Environment(
    loader=PackageLoader("study_app.web"), autoescape=True, undefined=StrictUndefined
)
_BROWSER_TEXT = (
    "page.",
    "player.",
    "withdraw.",
    "preview.",
    "exit.code",
    "declined.again",
    "clip.decimal_mark",
    "teaching.help",
    "instructions.reminder",
    "device.",
    "picture.",
)
_MEDIA_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".mp4": "video/mp4",
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".webp": "image/webp",
}
FOR_GOOD = {"Cache-Control": "max-age=31536000, immutable"}
PAGE_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    # The browser itself then refuses to contact anyone else. Streamlit needs the unsafe two.
    "Content-Security-Policy": "default-src 'self' blob: data: 'unsafe-inline' 'unsafe-eval'; "
    "connect-src 'self' blob: data: ws: wss:",
    "X-Robots-Tag": "noindex",
}


def render(template: str, status: int = 200, **values: Any) -> HTMLResponse:
    return HTMLResponse(_TEMPLATES.get_template(template).render(values), status, PAGE_HEADERS)


def not_found() -> Response:
    return PlainTextResponse("Not found", 404)


def has_key(request: Request, key: str) -> bool:
    return hmac.compare_digest(request.path_params["key"].encode(), key.encode())


def _file(request: Request, path: Path, headers: dict[str, str]) -> Response:
    """Streaming takes several turns of a thread, which a crowd cannot spare for a small file."""
    media_type = _MEDIA_TYPES[path.suffix]
    if "range" in request.headers or path.stat().st_size > SMALL_FILE_BYTES:
        return FileResponse(path, headers=headers, media_type=media_type)
    return Response(path.read_bytes(), 200, headers | {"Accept-Ranges": "bytes"}, media_type)


def streamlit_script() -> str:
    """The address of Streamlit's client, whose name changes with each release."""
    page = Path(get_static_dir(), "index.html").read_text(encoding="utf-8")
    [address] = re.findall(r'<script type="module"[^>]* src="([^"]+)"', page)
    return str(address)


def _first_page(design: Design) -> str:
    text = {key: text for key, text in design.text.items() if key.startswith(_BROWSER_TEXT)}
    text |= {key: design.text[key] for key in design.session.default_text()}
    return _TEMPLATES.get_template("participant.html").render(
        design=design,
        settings={"text": text, "id_parameter": design.session.recruiter.id_name},
        streamlit_script=streamlit_script(),
    )


def participant_routes(site: Site) -> list[Route]:
    """Every link in what they serve is relative, so a proxy may put it under any prefix."""
    pages: dict[str, str] = {}  # By design, which a freeze can change.
    player_files = {f"/player/{name}": content for name, content in read_player_files().items()}
    clip_ids = {clip_name(clip_id): clip_id for clip_id in site.clips.ids}
    own_pages = site.folders_design.pages.values()
    pictures = {name: file for own in own_pages for name, file in own.files.items()}

    async def index(_: Request) -> Response:
        if (current := site.design).id not in pages:
            pages[current.id] = _first_page(current)
        return HTMLResponse(pages[current.id], headers=PAGE_HEADERS)

    async def opening(request: Request) -> Response:
        """The page that someone stands at, so that they can read before Streamlit's script comes.

        It stores nothing. Answers go by Streamlit's socket, where their rate is limited.
        """
        body = b""
        async for chunk in request.stream():
            if len(body := body + chunk) > LARGEST_OPENING_BYTES:
                return PlainTextResponse("Too large", 413)
        message = dict(parse_qsl(body.decode("latin-1"))) | {"action": "open"}
        return JSONResponse(await run_in_threadpool(site.reply, message), headers=PAGE_HEADERS)

    async def player(request: Request) -> Response:
        path = request.scope["path"]
        media_type = _MEDIA_TYPES[Path(path).suffix]
        return Response(player_files[path], 200, {"Cache-Control": "no-cache"}, media_type)

    async def clip(request: Request) -> Response:
        if not (clip_id := clip_ids.get(request.path_params["name"])):
            return not_found()
        if path := site.clips.path(clip_id):
            return _file(request, path, FOR_GOOD)
        site.health.file_faults()  # This logs it.
        return PlainTextResponse("clip unavailable", 503, {"Clip-Missing": "1"})

    async def poster(request: Request) -> Response:
        if not (path := site.clips.poster(request.path_params["id"])):
            return not_found()
        return _file(request, path, FOR_GOOD)

    async def picture(request: Request) -> Response:
        if not (content := pictures.get(name := request.path_params["name"])):
            return not_found()
        return Response(content, headers=FOR_GOOD, media_type=_MEDIA_TYPES[Path(name).suffix])

    def health(_: Request) -> Response:
        """Anyone can ask, so the causes and their paths are left to the log and the monitor."""
        if faults := site.health.faults():
            return PlainTextResponse(f"{' and '.join(faults)} unavailable", 503)
        return PlainTextResponse("ok")

    def previews(request: Request) -> Response:
        if not has_key(request, site.preview_key):
            return not_found()
        return render("previews.html", design=site.design, key=site.preview_key)

    return [
        Route("/", index),
        Route("/open", opening, methods=["POST"]),
        *(Route(path, player) for path in player_files),
        Route("/clips/{name}", clip),
        Route("/posters/{id}.jpg", poster),
        Route("/pictures/{name}", picture),
        Route("/healthz", health),
        Route("/preview/{key}", previews),
    ]
