"""Makes a Gymnasium environment from a registered id, `package:Id` or `file.py:make_env`."""

import hashlib
import os
import re
import sys
from pathlib import Path
from typing import Any

import gymnasium

from osf.errors import UserError
from osf.installs import how_to_install
from osf.plugins import allow_imports_from, is_plugin, plugin_member, running_plugin, split_plugin

Env = gymnasium.Env[Any, Any]
_INSTALL = {"box2d": "box2d", "highway_env": "highway"}
"""The extra of osf-study to install, by the missing module."""


def make_env(env: str, options: dict[str, Any], folder: str, render_mode: str | None) -> Env:
    # With no screen pygame complains, and under its `dummy` driver some environments draw nothing.
    # Windows always has a screen, and its SDL has no `offscreen` driver.
    if sys.platform != "win32" and os.environ.get("SDL_VIDEODRIVER", "dummy") == "dummy":
        os.environ["SDL_VIDEODRIVER"] = "offscreen"
    os.environ.setdefault("SDL_AUDIODRIVER", "dummy")
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    if "render_mode" in options:
        raise UserError("Leave render_mode out of the environment's options: osf-study sets it.")
    if ":" in env:
        allow_imports_from(str(_home(env, folder)))
    if is_plugin(env):
        make = plugin_member(env, Path(folder))
        with running_plugin(env):
            made = make(render_mode=render_mode, **options)
        if not isinstance(made, gymnasium.Env):
            raise UserError(f"{env} must return a gymnasium.Env, not {type(made).__name__}.")
        return made
    drawing: dict[str, Any] = {"render_mode": render_mode} if render_mode else {}
    try:
        return gymnasium.make(env, disable_env_checker=True, **options, **drawing)
    except Exception as error:  # Someone else's environment can fail in any way.
        for module, extra in _INSTALL.items():
            is_absent = isinstance(error, ImportError | gymnasium.error.DependencyNotInstalled)
            if is_absent and module in str(error).lower():
                advice = f'In osf-study\'s folder, run: pip install ".[{extra}]"'
                raise UserError(f"{env} needs a package that is not installed. {advice}") from error
        if left_out := how_to_install(error):
            raise UserError(f"Gymnasium cannot make {env}. {left_out}") from error
        if isinstance(error, ModuleNotFoundError):
            raise UserError(
                f"{env} needs a module that is neither installed nor in {_home(env, folder)}: "
                f"{str(error).partition('.')[0]}."
            ) from error
        cause = str(error).partition(" was raised from")[0]
        raise UserError(f"Gymnasium cannot make {env}: {type(error).__name__}: {cause}") from error


def layers_of(env: Env) -> list[Env]:
    """Its wrappers from the outside in, and last the environment itself."""
    return [env, *layers_of(env.env)] if isinstance(env, gymnasium.Wrapper) else [env]


def options_of(env: Env) -> dict[str, Any]:
    """The options that Gymnasium made it with, apart from how it is drawn."""
    made = env.unwrapped.spec
    return {k: v for k, v in made.kwargs.items() if k != "render_mode"} if made else {}


def source_hash(env: str, options: dict[str, Any], folder: str) -> str:
    """A hash of the code of the environment and its wrappers, apart from Gymnasium's own."""
    layers = layers_of(make_env(env, options, folder, "rgb_array"))
    names = {kind.__module__.partition(".")[0] for layer in layers for kind in type(layer).__mro__}
    modules = [sys.modules.get(name) for name in names - {"gymnasium", *sys.stdlib_module_names}]
    files = set(filter(Path.is_file, map(_file_of, modules)))
    if is_plugin(env):
        files.add(split_plugin(env, Path(folder))[0])
    waiting = list(files)
    while waiting:
        beside = _imported_beside(waiting.pop()) - files
        files |= beside
        waiting += beside
    for package in [file.parent for file in files if file.name == "__init__.py"]:
        files.update(package.rglob("*.py"))
    return hashlib.sha256(b"".join(sorted(map(Path.read_bytes, files)))).hexdigest()[:16]


def _imported_beside(file: Path) -> set[Path]:
    names = re.findall(rb"(?m)^\s*(?:from|import) (\w+)", file.read_bytes())
    places = (f"{name.decode()}{end}" for name in names for end in (".py", "/__init__.py"))
    return set(filter(Path.is_file, map(file.parent.joinpath, places)))


def _home(env: str, folder: str) -> Path:
    """The folder whose modules the environment's code may import."""
    file = Path(env.rpartition(":")[0]).expanduser()
    return (Path(folder, file).parent if is_plugin(env) else Path(folder)).resolve()


def _file_of(module: object) -> Path:
    return Path(getattr(module, "__file__", None) or "")
