"""The registry of checkpoint formats. Each is a module with the functions of `CheckpointFormat`."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Protocol

from osf.agents.loaded import LoadedAgent

FORMATS = {
    ".safetensors": "osf.agents.formats.native",
    ".npy": "osf.agents.formats.q_table",
    ".zip": "osf.agents.formats.stable_baselines",
    ".cleanrl_model": "osf.agents.formats.cleanrl",
}
"""The formats by usual suffix, in the order tried. The first two need no torch."""


class CheckpointFormat(Protocol):
    def recognises(self, path: Path) -> bool: ...

    def read_agent(self, path: Path, env: str, device: str) -> LoadedAgent:
        """The agent, or a `UserError`. A file that names its environment ignores `env`."""


def format_of(path: Path) -> CheckpointFormat:
    formats: map[CheckpointFormat] = map(resolve_name, FORMATS.values())
    return next(reader for reader in formats if reader.recognises(path))
