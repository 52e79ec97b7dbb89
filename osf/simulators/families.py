"""The registry of simulator families, and environment ids as people type them."""

from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from osf.errors import UserError, suggest

if TYPE_CHECKING:
    from osf.protocols import Simulator

FAMILIES = ("osf.simulators.atari:AtariSimulator", "osf.simulators.gymnasium:GymnasiumSimulator")
Family = type["Simulator"]


@cache
def family_with(preprocessing: str) -> Family:
    known: dict[str, Family] = {
        name: family for family in map(resolve_name, FAMILIES) for name in family.observations
    }
    if preprocessing not in known:
        hint = suggest(preprocessing, known)
        raise UserError(f"There is no preprocessing '{preprocessing}'. {hint}")
    return known[preprocessing]


def find_env(typed: str) -> tuple[Family, str]:
    """An environment's family and canonical id. An exact id wins over another's loose spelling."""
    families = {env: family for family in map(resolve_name, FAMILIES) for env in family.env_ids()}
    if typed in families:
        return families[typed], typed
    for family in map(resolve_name, FAMILIES):
        if env := family.match_env(typed):
            return family, env
    raise UserError(
        f"There is no environment '{typed}'. {suggest(typed, families)} Name one of another "
        "package as package:Id, and your own as file.py:make_env."
    )


def canonical_env(typed: str) -> str:
    return find_env(typed)[1]


def plain_name(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))
