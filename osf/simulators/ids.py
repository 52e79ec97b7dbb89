"""Environment ids as people type them."""

import re
from functools import cache

import gymnasium
from ale_py import roms

from osf.errors import UserError, suggest

_ATARI_ID = re.compile(r"(?:ALE/)?(.+?)(?:-ram)?(?:NoFrameskip|Deterministic)?(?:-v\d+)?", re.I)


@cache
def atari_roms() -> dict[str, str]:
    """Each game's name, such as MsPacman, with its ROM's id."""
    return {rom.title().replace("_", ""): rom for rom in roms.get_all_rom_ids()}


def canonical_env(typed: str) -> str:
    """An Atari game's bare name, or a full Gymnasium id. An Atari id names only the game."""
    games = {_plain(name): name for name in atari_roms()}
    atari = _ATARI_ID.fullmatch(typed.strip())
    others = {
        env_id: spec
        for env_id, spec in gymnasium.registry.items()
        if "ale_py" not in str(spec.entry_point)
    }
    # "module:Id" makes Gymnasium import the module that registers the id.
    if typed in others or ":" in typed:
        return typed
    if atari and _plain(atari[1]) in games:
        return games[_plain(atari[1])]
    versions = [
        spec for spec in others.values() if _plain(typed) in map(_plain, (spec.name, spec.id))
    ]
    if versions:
        return max(versions, key=lambda spec: spec.version or 0).id
    raise UserError(
        f"There is no environment '{typed}'. {suggest(typed, [*atari_roms(), *others])}"
    )


def _plain(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())
