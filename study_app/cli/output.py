"""Standard output where it is not UTF-8, as a pipe or a file on Windows is not."""

import sys
from collections.abc import Iterable
from io import TextIOWrapper


def escape_unknown_characters() -> None:
    """Print δ or α as an escape where the encoding lacks it, instead of failing."""
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def print_as_utf8(lines: Iterable[str]) -> None:
    """Print TOML or JSON, which a file holds as UTF-8 on every system."""
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
    print(*lines, sep="\n")
