"""Finished units of work, by a hash of what went into them, so that no work is done twice."""

import hashlib
import json
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from osf.whole_files import write_whole

GENERATOR_VERSION = 5
"""Raise this with any change that alters episodes, fingerprints, picks or pictures."""
LIBRARIES = (
    *("osf-study", "ale-py", "gymnasium", "torch", "numpy"),
    *("av", "opencv-python-headless", "scikit-learn"),
)


@cache
def versions() -> dict[str, str]:
    found = {"generator": str(GENERATOR_VERSION)}
    for name in LIBRARIES:
        with suppress(PackageNotFoundError):  # The demo's install has no torch.
            found[name] = version(name)
    return found


def key_of(*inputs: Any) -> str:
    text = json.dumps([versions(), inputs], sort_keys=True, default=repr)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


class Cache:
    """A folder of results by key. Each has a checksum, so a damaged one is made again."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def get(self, key: str) -> bytes | None:
        path = self.folder / key
        stored = path.read_bytes() if path.is_file() else b""
        checksum, content = stored[:32], stored[32:]
        return content if hashlib.sha256(content).digest() == checksum else None

    def put(self, key: str, content: bytes) -> None:
        write_whole(self.folder / key, hashlib.sha256(content).digest() + content)
