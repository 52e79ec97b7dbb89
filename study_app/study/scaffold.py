"""Starts a study from a template."""

import tomllib
from pathlib import Path

import jinja2

from osf.errors import UserError, suggest

TEMPLATES = Path(__file__).parents[1] / "templates"


def start_study(folder: Path, template: str) -> Path:
    """Write `folder/study.toml`, and give its path."""
    presets = tomllib.loads((TEMPLATES / "presets.toml").read_text(encoding="utf-8"))
    if template not in presets:
        raise UserError(f"There is no template '{template}'. {suggest(template, presets)}")
    path = folder / "study.toml"
    if path.exists():
        raise UserError(f"{path} exists already, and stays as it is. Name another folder.")
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES), trim_blocks=True, keep_trailing_newline=True
    )
    folder.mkdir(parents=True, exist_ok=True)
    text = environment.get_template("study.toml.j2").render(presets[template])
    path.write_text(text, encoding="utf-8")
    return path
