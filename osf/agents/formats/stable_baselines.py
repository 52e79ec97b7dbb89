"""The zip of Stable-Baselines3 and sb3-contrib. It is read without running any of its code."""

import json
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from osf.agents.formats import tensors
from osf.agents.formats.stored_spaces import stored_value
from osf.agents.formats.vec_normalize import NAMES, read_statistics, statistics_file
from osf.agents.formats.zoo import ZooRun, read_run
from osf.agents.loaded import LoadedAgent
from osf.agents.misfits import warn_of_misfit
from osf.agents.stable_baselines.agents import agent_around
from osf.agents.stable_baselines.training import Training, was_normalised
from osf.errors import UserError

LAST_OBSERVATIONS = ("_last_obs", "_last_original_obs")
LIVE_MODEL = (
    "Write a function that loads it and returns the model, such as `def load(): return "
    "PPO.load(...)`, and name that as file.py:load."
)


def recognises(path: Path) -> bool:
    """Whether the zip has Stable-Baselines3's members, since `torch.save` writes zips too."""
    with tensors.refusing_damage(path):
        return zipfile.is_zipfile(path) and zipfile.Path(path, "policy.pth").exists()


def read_agent(path: Path, env: str, device: str) -> LoadedAgent:
    # Stable-Baselines3 is slow to import, and CleanRL's files come this way too.
    from osf.agents.formats.stored_policies import CustomNetworkError, stored_policy

    with tensors.refusing_damage(path), zipfile.ZipFile(path) as archive:
        data = json.loads(archive.read("data"))
        try:
            policy = stored_policy(data, tensors.read_tensors(archive.read("policy.pth")))
        except CustomNetworkError as error:
            raise UserError(
                f"{path} has a custom network ({error}), and no code in a zip is run. {LIVE_MODEL}"
            ) from error
        run = read_run(path)
        training = Training(
            float(data["gamma"]),
            frames=run.frames,
            wrappers=run.wrappers,
            options=run.options,
            states_all_bounds="gymnasium." in data["observation_space"][":type:"],
            returns=_last_returns(data),
            last_step=_last_step(data),
            **_normalisation(path, data, policy, run),
        )
    return agent_around(policy, training, env, device)


def _normalisation(path: Path, data: dict[str, Any], policy: Any, run: ZooRun) -> dict[str, Any]:
    file, is_on_policy = statistics_file(path), hasattr(policy, "value_net")
    last, last_raw = map(data.get, LAST_OBSERVATIONS) if is_on_policy else _last_step(data)
    needs_file = run.normalises or was_normalised(
        policy.observation_space, last, last_raw, is_on_policy
    )
    if needs_file and not file:
        raise UserError(
            f"{path} was trained with VecNormalize, and plays otherwise without its "
            "statistics. Put them beside it, as vecnormalize.pkl."
        )
    is_anothers = is_on_policy and last is not None and not needs_file
    if not file or is_anothers:
        return {}
    if file.name in NAMES and len(list(file.parent.glob("*.zip"))) > 1 and not needs_file:
        warn_of_misfit(
            f"{path} is played with the statistics in {file}. If those are another "
            "agent's, move one of the two to a folder of its own."
        )
    return read_statistics(file, run.normalises_rewards)


def _last_step(data: dict[str, Any]) -> tuple[Any, Any]:
    last, other = (stored_value(data.get(key)) for key in LAST_OBSERVATIONS)
    return last, other


def _last_returns(data: dict[str, Any]) -> list[float]:
    with suppress(TypeError, LookupError):  # They only serve a warning.
        return [float(game["r"]) for game in stored_value(data["ep_info_buffer"])]
    return []
