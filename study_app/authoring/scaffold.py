"""Starts a study from a template."""

import os
import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

import jinja2

from osf.errors import UserError, suggest
from study_app.authoring.translation import as_toml
from study_app.files.private import keep_out_of_git

TEMPLATES = Path(__file__).parents[1] / "templates"
FROM_DRY_RUNS = ("primary", "why", "tolerance", "predictions")
"""A preset's keys that follow from how its own agent did in the dry run."""
POLICY_ALONE = {"selection": "random", "tolerance": 0, "primary": "prediction_accuracy"}
"""What differs for an agent without a critic, which has no semifactuals."""


def start_study(
    folder: Path,
    template: str,
    game: str | None = None,
    agent: str | None = None,
    options: dict[str, Any] | None = None,
) -> Path:
    """Write `folder/study.toml`, and give its path."""
    presets = tomllib.loads((TEMPLATES / "presets.toml").read_text(encoding="utf-8"))
    if template not in presets:
        raise UserError(f"There is no template '{template}'. {suggest(template, presets)}")
    path = folder / "study.toml"
    if path.exists():
        raise UserError(f"{path} exists already, and stays as it is. Name another folder.")
    values = presets[template] | {"options": options, "agent": agent and _seen_from(folder, agent)}
    if game or agent or options:
        values |= _for_own_game(folder, game or values["game"], values, presets)
    elif ":" in values["game"]:  # Another package's game: say now if that is not installed.
        _for_own_game(folder, values["game"], values, presets)
    values["explained"] = _explained(values)
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES), trim_blocks=True, keep_trailing_newline=True
    )
    environment.filters["toml"] = as_toml
    folder.mkdir(parents=True, exist_ok=True)
    text = environment.get_template("study.toml.j2").render(values)
    path.write_text(text, encoding="utf-8")
    keep_out_of_git(folder)
    return path


def _explained(values: dict[str, Any]) -> str:
    return str(values.get("explained") or f"{values.get('agents', '')}strong")


def _for_own_game(
    folder: Path, game: str, values: dict[str, Any], presets: dict[str, dict[str, Any]]
) -> dict[str, Any]:
    """The template's values for a game. It loads the agent, so a mistake shows at once."""
    from osf.agents.loading import load_agent
    from osf.games import fit_game
    from osf.method.abilities import decider_of
    from osf.simulators.factory import borrowed_simulators
    from osf.simulators.families import canonical_env

    if None in (values["options"] or {}).values():
        raise UserError("study.toml cannot hold None. Leave that option out.")
    game = _seen_from(folder, game)
    same = (
        preset
        for preset in presets.values()
        if canonical_env(preset["game"]) == canonical_env(game)
    )
    tuned = next(same, {})
    agent = values["agent"] or _explained(values | tuned)
    folder.mkdir(parents=True, exist_ok=True)  # Paths that go up from it need it to exist.
    loaded = load_agent(agent, game, folder=folder, env_options=values["options"])
    spec, decider = loaded.spec, decider_of(loaded)
    with borrowed_simulators(spec, 1) as [world]:
        known, actions = fit_game(world, spec.env), world.action_names
    is_named = known.ranges if world.ranges else known.groups
    own = {"game": game, "known": known, "unnamed": [] if is_named else actions}
    own["sees_pixels"] = spec.observation == "pixels" and decider.initial_memory is None
    if world.ranges:
        own["ranges"] = world.ranges.along_first_number()
    if values["agent"] or "primary" in values:
        tuned = {key: value for key, value in tuned.items() if key not in FROM_DRY_RUNS}
    is_as_tried = not values["agent"] and canonical_env(game) == canonical_env(values["game"])
    if not (is_as_tried or "why" in tuned):
        own["why"] = ""
    if not decider.has_values:
        own |= POLICY_ALONE | {
            "explainers": ["none", "foil" if decider.ranks_choices else "placebo"]
        }
    # Settings that suit the shipped agents of a fitted game would not suit another agent.
    return ({} if known.fit_defaults and values["agent"] else tuned) | own


def _seen_from(folder: Path, reference: str) -> str:
    """A reference to a file, with its path starting at the study's folder."""
    typed = re.split(r"(?<=\.py):|#(?=[\w-]+$)", reference)[0]
    if not Path(typed).is_file():
        return reference
    path = Path(typed).absolute()
    with suppress(ValueError):  # On Windows, no relative path leads to another drive.
        relative = Path(os.path.relpath(path, folder.resolve()))
        if relative.parts[:2] != ("..", ".."):
            path = relative
    return path.as_posix() + reference.removeprefix(typed)
