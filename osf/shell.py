"""Words for the commands that we print, as the user's own shell reads them."""

import re
import shlex
import sys
from pathlib import Path

_PLAIN_ON_WINDOWS = re.compile(r"[\w.:/\\-]+")


def quoted(word: str | Path) -> str:
    """One argument of a command. Windows' cmd knows only double quotes."""
    if sys.platform == "win32":
        return str(word) if _PLAIN_ON_WINDOWS.fullmatch(str(word)) else f'"{word}"'
    return shlex.quote(str(word))


def program_beside_python(name: str, typed_in: Path) -> str:
    """A program of this Python's environment, for a command that is typed in a folder.

    The path starts at that folder where it can, since PowerShell does not run a quoted path.
    """
    path = Path(sys.executable).with_name(name)
    is_below = typed_in in path.parent.parents
    return quoted(path.relative_to(typed_in) if is_below else path)
