"""Holds the spaces that a model was trained on against the environment's."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces

from osf.agents.misfits import OWN_ENV, warn_of_misfit
from osf.agents.stable_baselines.inputs import Array, Inputs, Part
from osf.agents.stable_baselines.training import Training
from osf.errors import UserError

Space = spaces.Space[Any]
RESCALED = ((-1, 1), (0, 1), (0, 255))
"""The bounds that wrappers scale to. Others also differ between versions of one environment."""
NO_BOUND = 1e30


def check_actions(trained: Space, given: Space) -> None:
    if isinstance(trained, spaces.Box) and isinstance(given, spaces.Box):
        fits = trained.shape == given.shape and np.allclose(_bounds(trained), _bounds(given))
    else:
        fits = _are_alike(trained, given)
    if not fits:
        raise UserError(
            f"it was trained on the actions {trained}, and these are {given}. {OWN_ENV}"
        )


def inputs_for(trained: Space, given: Space, training: Training) -> Inputs:
    """How the environment's observations become the policy's. Refuses them if that is unknown."""
    size = spaces.flatdim(given)
    if not isinstance(trained, spaces.Dict):
        parts: dict[str | None, Part] = {
            None: _part(None, trained, Part(slice(None), given), training)
        }
    elif isinstance(given, spaces.Dict) and set(trained) <= set(given):
        ends = dict(zip(given, np.cumsum(list(map(spaces.flatdim, given.values()))), strict=True))
        parts = {}
        for key, space in trained.items():
            plain = Part(slice(ends[key] - spaces.flatdim(given[key]), ends[key]), given[key])
            parts[key] = _part(key, space, plain, training)
    else:
        raise _other_observations(trained, given)
    if len(frames := {part.frames for part in parts.values()}) > 1:
        raise _other_observations(trained, given)
    if not training.moments.keys() <= parts.keys():
        raise UserError("its VecNormalize statistics are of other observations than its own.")
    return Inputs(parts, size, frames.pop())


def _part(key: str | None, trained: Space, plain: Part, training: Training) -> Part:
    if not isinstance(trained, spaces.Box):
        if not _are_alike(trained, plain.space):
            raise _other_observations(trained, plain.space)
        return plain
    layouts = (part for part in _layouts(trained, plain) if training.frames in (None, part.frames))
    if (part := min(layouts, key=lambda part: part.frames, default=None)) is None:
        raise _other_observations(trained, plain.space)
    moments = training.moments.get(key)
    if moments and moments.mean.shape not in (part.space.shape, _shape(part), trained.shape):
        raise UserError(
            f"its VecNormalize statistics have the shape {moments.mean.shape}, and its "
            f"observations {trained.shape}. They must be another agent's."
        )
    # VecNormalize gives pictures bounds of its own.
    if not (moments and (trained.high == moments.clip).all()):
        _check_bounds(trained, part, training, plain.space)
    return replace(part, moments=moments, dtype=trained.dtype)


def _layouts(trained: spaces.Box, plain: Part) -> Iterator[Part]:
    """Each way of flattening, transposing and stacking that gives the trained shape."""
    views = [replace(plain, space=spaces.flatten_space(plain.space))]
    if isinstance(given := plain.space, spaces.Box):
        is_picture = len(given.shape) == 3 and given.dtype == np.uint8
        views = [plain, *[replace(plain, transposes=True)] * is_picture, *views]
    for view in views:
        frames = math.prod(trained.shape) // math.prod(shape := _shape(view))
        if trained.shape == shape:
            yield view
        elif trained.shape == (*shape[:-1], *(frames * side for side in shape[-1:])):
            yield replace(view, frames=frames, axis=-1)
        elif trained.shape == (*(frames * side for side in shape[:1]), *shape[1:]):
            yield replace(view, frames=frames, axis=1)


def _shape(part: Part) -> tuple[int, ...]:
    """The shape of one frame, as the policy gets it."""
    shape = tuple(part.space.shape or ())
    return (shape[2], shape[0], shape[1]) if part.transposes else shape


def _check_bounds(trained: spaces.Box, part: Part, training: Training, space: Space) -> None:
    single = replace(part, columns=slice(None)).single(_bounds(part.space).reshape(2, -1))
    given, own = single.repeat(part.frames, part.axis), _bounds(trained)
    is_given, is_own = np.abs(given) < NO_BOUND, np.abs(own) < NO_BOUND
    is_unbounded = training.states_all_bounds and is_given.any() and not is_own.any()
    is_stated = is_given & is_own
    if np.allclose(own[is_stated], given[is_stated], rtol=1e-3) and not is_unbounded:
        # VecFrameStack repeats each bound in place, where other stacks repeat the whole row.
        rows = np.concatenate([single] * part.frames, part.axis)
        shows_a_stack = is_own.any() and (is_own == is_given).all() and (rows != given).any()
        is_picture = len(trained.shape) == 3 and part.space.dtype == np.uint8
        if part.frames > 1 and not (training.frames or shows_a_stack or is_picture):
            raise UserError(
                f"it was trained on the observations {trained}, and these are {space}. If "
                f"VecFrameStack joined {part.frames} of them, name the agent as "
                f"AGENT#stack{part.frames}. Otherwise give the options that it was trained with. "
                f"{OWN_ENV}"
            )
        return
    is_rescaled = any((own[0] == low).all() and (own[1] == high).all() for low, high in RESCALED)
    is_guessed = (part.frames > 1 and not training.frames) or not isinstance(space, spaces.Box)
    if is_unbounded or is_rescaled or is_guessed:
        raise _other_observations(trained, space)
    warn_of_misfit(
        f"The agent was trained on observations with other bounds, {trained}, and these are "
        f"{space}. {OWN_ENV}"
    )


def _bounds(box: Any) -> Array:
    return np.array([box.low, box.high], float)


def _are_alike(one: Space, other: Space) -> bool:
    """Whether two discrete spaces are of one kind and size."""
    sizes = [np.ravel(getattr(space, "nvec", getattr(space, "n", ()))) for space in (one, other)]
    return type(one) is type(other) and np.array_equal(sizes[0], sizes[1])


def _other_observations(trained: Space, given: Space) -> UserError:
    return UserError(
        f"it was trained on the observations {trained}, and these are {given}. {OWN_ENV}"
    )
