"""Gives an environment another future, by seeding each random generator that it holds."""

import random
import zlib
from collections.abc import Iterator
from types import ModuleType
from typing import Any

import numpy as np

from osf.simulators.making import Env, layers_of

DEEPEST = 3
"""How many attributes below a wrapper or the environment a generator is looked for."""
Generator = np.random.Generator | np.random.RandomState | random.Random


def reseed(env: Env, seed: int) -> None:
    """Seeds in place, since several parts of an environment may hold one generator."""
    for path, generator in _own_generators(env):
        own_seed = [seed, zlib.crc32(path.encode())]
        if isinstance(generator, np.random.Generator):
            _seed_in_place(generator, own_seed)
        elif isinstance(generator, np.random.RandomState):
            generator.seed(own_seed)
        else:
            generator.seed(str(own_seed))
    _seed_in_place(env.unwrapped.np_random, [seed, 0])


def _seed_in_place(generator: np.random.Generator, seed: list[int]) -> None:
    generator.bit_generator.state = type(generator.bit_generator)(seed).state


def _own_generators(env: Env) -> Iterator[tuple[str, Generator]]:
    """Each generator, under its shortest path. The twin that draws has it at the same one."""
    layers = layers_of(env)
    level: list[tuple[str, Any]] = [(type(layer).__name__, layer) for layer in reversed(layers)]
    seen = set(map(id, layers))
    for _ in range(DEEPEST):
        members = [(f"{path}.{name}", part) for path, at in level for name, part in _parts(at)]
        level = []
        for path, part in members:
            if id(part) not in seen:
                seen.add(id(part))
                level.append((path, part))
        yield from ((path, part) for path, part in level if isinstance(part, Generator))


def _parts(holder: Any) -> list[tuple[str, Any]]:
    if isinstance(holder, list | tuple | dict):
        items = holder.items() if isinstance(holder, dict) else enumerate(holder)
        return [(key, part) for key, part in items if isinstance(key, str | int)]  # type: ignore[misc]
    if isinstance(holder, type | ModuleType):
        return []
    return sorted(getattr(holder, "__dict__", {}).items())
