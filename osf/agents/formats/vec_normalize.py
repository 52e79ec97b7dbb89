"""The statistics of Stable-Baselines3's VecNormalize, which lie beside a checkpoint."""

import re
from pathlib import Path
from typing import Any

from osf.agents.formats.inert_pickle import read_inert
from osf.agents.stable_baselines.training import normalisation
from osf.errors import UserError

NAMES = ("vecnormalize.pkl", "vec_normalize.pkl")


def statistics_file(checkpoint: Path) -> Path | None:
    """The statistics' file, by the names that CheckpointCallback, the zoo and the docs give it."""
    folder = checkpoint.parent
    numbered = re.sub(r"(_\d+_steps)?$", r"_vecnormalize\g<0>", checkpoint.stem, count=1)
    places = [folder / f"{numbered}.pkl"]
    places += [home / name for home in (folder / checkpoint.stem, folder) for name in NAMES]
    if checkpoint.stem == "best_model":
        places += sorted(folder.glob(f"*/{NAMES[0]}"))
    return next(filter(Path.is_file, places), None) if checkpoint.suffix == ".zip" else None


def read_statistics(path: Path, of_rewards: bool) -> dict[str, Any]:
    """The fields of `Training` that the file gives."""
    try:
        return normalisation(read_inert(path.read_bytes()), of_rewards)
    except Exception as error:  # A damaged pickle can fail in any way.
        raise UserError(
            f"{path} is damaged, or holds no VecNormalize ({type(error).__name__}). Copy it again."
        ) from error
