"""A researcher's own class, named as file.py:Name and loaded by path."""

import hashlib
import importlib.util
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cloudpickle

from osf.errors import UserError, suggest
from osf.installs import cause_of

FOLDERS: list[str] = []
"""The folders whose modules researchers' files may import. Workers need them too."""


def allow_imports_from(folder: str) -> None:
    """It comes last on the path, so that a researcher's analysis.py cannot shadow anything."""
    for folders in (FOLDERS, sys.path):
        if folder not in folders:
            folders.append(folder)


def is_plugin(reference: str) -> bool:
    return ".py:" in reference


def split_plugin(reference: str, folder: Path) -> tuple[Path, str]:
    """The file, relative to `folder`, and the name in it."""
    file, _, name = reference.rpartition(":")
    path = folder / Path(file).expanduser()
    if not path.is_file():
        raise UserError(f"There is no file {path}, which '{reference}' names. Correct the path.")
    return path, name


def load_plugin(reference: str, folder: Path, **options: Any) -> Any:
    """The named object. A class is called, with `options`."""
    found = plugin_member(reference, folder)
    with running_plugin(reference):
        return found(**options) if isinstance(found, type) else found


def plugin_member(reference: str, folder: Path) -> Any:
    path, name = split_plugin(reference, folder)
    allow_imports_from(str(path.resolve().parent))
    module_name = f"_osf_plugin_{hashlib.sha256(bytes(path.resolve())).hexdigest()[:12]}"
    spec = importlib.util.spec_from_loader(module_name, loader=None)
    assert spec is not None
    module = sys.modules[module_name] = importlib.util.module_from_spec(spec)
    module.__file__ = str(path.resolve())
    # Workers on other machines get the code itself, not a path to import.
    cloudpickle.register_pickle_by_value(module)
    with running_plugin(reference):
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    if not hasattr(module, name):
        public = [member for member in vars(module) if not member.startswith("_")]
        raise UserError(f"{path} defines no '{name}'. {suggest(name, public)}")
    return getattr(module, name)


@contextmanager
def running_plugin(reference: str) -> Iterator[None]:
    """Turn a fault in someone's own code, or its `sys.exit()`, into an error that names it."""
    try:
        yield
    except (Exception, SystemExit) as error:
        if not is_plugin(reference):
            raise
        if isinstance(error, UserError):
            raise UserError(f"{reference}: {error}") from error
        raise UserError(
            f"{reference} failed{_line_in(reference, error)}: {cause_of(error)}"
        ) from error


def _line_in(reference: str, error: BaseException) -> str:
    file = Path(reference.rpartition(":")[0]).name
    trace, place = error.__traceback__, ""
    while trace:
        # Code that travelled to a worker has lost its file name, but its module has not.
        if Path(trace.tb_frame.f_globals.get("__file__", "")).name == file:
            place = f" at line {trace.tb_lineno}"
        trace = trace.tb_next
    return place
