"""What is known of how a model was trained, from its zip or from the live object."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Moments(NamedTuple):
    """VecNormalize's statistics of one part of the observation."""

    mean: NDArray[Any]
    scale: NDArray[Any]
    clip: float

    def normalised(self, observations: NDArray[Any]) -> NDArray[np.float32]:
        standard = (observations - self.mean) / self.scale
        return np.asarray(standard.clip(-self.clip, self.clip), np.float32)


@dataclass(frozen=True)
class Training:
    gamma: float
    moments: Mapping[str | None, Moments] = field(default_factory=dict)
    """By key of a Dict observation, or under None for any other."""
    reward_scale: float = 1.0
    frames: int | None = None
    """How many observations VecFrameStack joined, if that is recorded."""
    wrappers: Sequence[str] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    """The wrappers' names and the options that its environment had, as far as recorded."""
    last_step: tuple[Any, Any] = (None, None)
    """An off-policy model's last observation, and the one before or else its raw form."""
    states_all_bounds: bool = True
    """Whether it is of Gymnasium's time. Under Gym, many environments stated no bounds."""
    returns: Sequence[float] = ()
    """The returns of its last training games."""


def normalisation(vec_normalize: Mapping[str, Any], of_rewards: bool = False) -> dict[str, Any]:
    """The fields of `Training` that a VecNormalize gives, from its attributes.

    With `of_rewards`, rewards were normalised in training whatever it says now.
    """

    def attributes(running: Any) -> Mapping[str, Any]:
        return running if isinstance(running, Mapping) else vars(running)

    def scale(running: Any) -> Any:
        return np.sqrt(attributes(running)["var"] + vec_normalize["epsilon"])

    by_key = attributes(vec_normalize["obs_rms"]) if vec_normalize["norm_obs"] else {}
    is_whole = isinstance(by_key.get("mean"), np.ndarray)
    moments = {
        key: Moments(attributes(running)["mean"], scale(running), vec_normalize["clip_obs"])
        for key, running in ({None: by_key} if is_whole else by_key).items()
    }
    scales_rewards = of_rewards or vec_normalize["norm_reward"]
    reward_scale = 1 / float(scale(vec_normalize["ret_rms"])) if scales_rewards else 1.0
    return {"moments": moments, "reward_scale": reward_scale}


def was_normalised(space: Any, last: Any, last_raw: Any, is_on_policy: bool) -> bool:
    """Whether a model's last observation shows that it was trained under VecNormalize."""
    if is_on_policy:  # PPO and A2C keep a raw observation only then.
        return last_raw is not None
    if not (isinstance(last, np.ndarray) and isinstance(last_raw, np.ndarray)):
        return False

    def is_inside(observations: NDArray[Any]) -> bool:
        leeway = (space.high.astype(float) - space.low) / 1000
        return bool(
            (observations >= space.low - leeway).all()
            and (observations <= space.high + leeway).all()
        )

    is_comparable = hasattr(space, "low") and last.shape[1:] == last_raw.shape[1:] == space.shape
    return is_comparable and is_inside(last_raw) and not is_inside(last)
