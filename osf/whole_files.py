"""Writes a file so that readers see the old one or the new one, wherever the writer is stopped."""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from osf.errors import writing_to

_PAUSES_SECONDS = (0.01, 0.05, 0.2, 0.5)


@contextmanager
def replacing(path: Path, prefix: str = ".", mode: int = 0o666) -> Iterator[Path]:
    """An empty draft beside the file, which takes its place if the block succeeds."""
    draft = path.with_name(f"{prefix}{path.name}.{secrets.token_hex(4)}.partial")
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.touch(mode, exist_ok=False)
    try:
        yield draft
        with writing_to(path):
            _replace_when_closed(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes, prefix: str = ".", mode: int = 0o666) -> None:
    with replacing(path, prefix, mode) as draft, writing_to(path):
        draft.write_bytes(content)


def _replace_when_closed(draft: Path, path: Path) -> None:
    """Windows refuses while either file is open, as for a moment in a server or a virus scanner."""
    for pause in _PAUSES_SECONDS:
        with suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(pause)
    draft.replace(path)
