"""The one error type for a user's mistake. It needs no library, so anything may import it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from osf.shell import quoted

MOST_OFFERED = 30
HOST_FILE = "host.json"
"""The file by which a deployed study's folder is recognised."""
Key = tuple[str | int, ...]


class UserError(Exception):
    """A mistake that the user can mend. The message names the cause and the fix."""


class Fault(NamedTuple):
    """A mistake at a key of study.toml. Checks yield these, so that all are reported at once."""

    key: Key
    problem: str
    """The cause and the fix."""
    rests_on: Sequence[Key | str] = ()
    """Keys, such as `"session.pages.*.name"`, whose own faults could have caused this one."""
    name: str = ""
    """The name that was not found or not placed, if that is the problem."""


def nearest(typed: str, known: Iterable[str]) -> str | None:
    """The known name that was probably meant."""
    by_lower = {name.lower(): name for name in known}
    return next((by_lower[name] for name in get_close_matches(typed.lower(), by_lower, n=1)), None)


def suggest(typed: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or a list when none is near."""
    names = list(dict.fromkeys(known))
    if meant := nearest(typed, names):
        return f"Did you mean '{meant}'?"
    more = f" and {len(names) - MOST_OFFERED} more" if len(names) > MOST_OFFERED else ""
    return f"Choose from: {', '.join(names[:MOST_OFFERED])}{more}."


def without_values(needing: str, instead: str = "") -> str:
    """Why an agent with a policy alone is refused. `needing` is the sentence's subject."""
    return (
        f"{needing} rests on what the agent expects, and this one has a policy alone. Give it a "
        f"critic, as a method values(observations){instead and ', or '}{instead}."
    )


def command_for(folder: Path, name: str, flags: str = "") -> str:
    """A command to advise for a study. A host's install has few, and its folder is only a copy."""
    if not (folder / HOST_FILE).exists():
        return f"`osf-study {name} {quoted(folder)}{flags and ' '}{flags}`"
    mended = ", and deploy again" if name == "generate" else ""
    return f"`osf-study {name} STUDY{flags and ' '}{flags}` on your own computer{mended}"


@contextmanager
def writing_to(path: Path | str) -> Iterator[None]:
    """Name the path when a write fails, since the error of a full disk names none."""
    try:
        yield
    except OSError as error:
        raise UserError(
            f"Cannot write {error.filename or path}: {error.strerror or error}. Check that its "
            "disk has room, that it may be written to, and that no other program has it open."
        ) from error
