"""The Gym and Gymnasium spaces in a Stable-Baselines3 zip, rebuilt from their numbers."""

import base64
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from gymnasium import spaces

from osf.agents.formats.inert_pickle import read_inert


def stored_value(entry: Any) -> Any:
    """What an entry of the zip's `data` holds, without its code. None if that cannot be read."""
    with suppress(Exception):  # A pickle can fail in any way.
        return read_inert(base64.b64decode(entry[":serialized:"]))
    return None


def stored_space(entry: Mapping[str, Any]) -> spaces.Space[Any]:
    """Its attributes are in the entry as text, and in full in its pickle."""
    return _space({**entry, **(stored_value(entry) or {})})


def _space(stored: Mapping[str, Any]) -> spaces.Space[Any]:
    if "spaces" in stored:
        # As pairs, since a dict would be sorted, and the order of keys is that of the features.
        return spaces.Dict([(key, _space(part)) for key, part in dict(stored["spaces"]).items()])
    if "nvec" in stored:
        return spaces.MultiDiscrete(stored["nvec"])
    shape = tuple(stored.get("_shape") or stored.get("shape") or ())
    if "n" in stored:
        return spaces.MultiBinary(stored["n"]) if shape else spaces.Discrete(int(stored["n"]))
    low, high = (_bound(stored[end], shape, stored["dtype"]) for end in ("low", "high"))
    return spaces.Box(low, high, shape, stored["dtype"])


def _bound(stored: Any, shape: tuple[int, ...], dtype: Any) -> Any:
    if isinstance(stored, str):  # As NumPy prints an array.
        stored = np.array(stored.replace("[", " ").replace("]", " ").split(), float)
    return np.reshape(stored, shape).astype(dtype)
