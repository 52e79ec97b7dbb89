"""What RL Baselines3 Zoo wrote down of a training run, beside its checkpoint."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from osf.errors import UserError

NAMES = ("config.yml", "args.yml")
HARMLESS = ("Monitor", "VecMonitor", "VecCheckNan", "RecordEpisodeStatistics")


class ZooRun(NamedTuple):
    normalises: bool = False
    normalises_rewards: bool = False
    """The zoo saves its statistics as if it had not, whatever it did."""
    frames: int | None = None
    wrappers: tuple[str, ...] = ()
    options: Mapping[str, Any] = {}


class _InertLoader(yaml.SafeLoader):  # type: ignore[misc]
    """Reads a value with a Python tag as the plain list, table or text that it is written as."""

    def as_written(self, _: str, node: Any) -> Any:
        if isinstance(node, yaml.SequenceNode):
            return self.construct_sequence(node, deep=True)
        is_table = isinstance(node, yaml.MappingNode)
        return self.construct_mapping(node, deep=True) if is_table else node.value


_InertLoader.add_multi_constructor("tag:yaml.org,2002:python/", _InertLoader.as_written)


def read_run(checkpoint: Path) -> ZooRun:
    """From the zoo's subfolder, or from beside the checkpoint as on the hub."""
    folder = checkpoint.parent
    homes = [folder / checkpoint.stem]
    if checkpoint.stem == "best_model" or checkpoint.stem.startswith("rl_model_"):
        homes += sorted(path.parent for path in folder.glob(f"*/{NAMES[0]}"))
    for home in [*homes, folder]:
        if config := _ordered_dict(home / NAMES[0]):
            return _run(config, _ordered_dict(home / NAMES[1]))
    return ZooRun()


def _run(config: dict[str, Any], arguments: dict[str, Any]) -> ZooRun:
    normalize, frames = (str(config.get(key)).lower() for key in ("normalize", "frame_stack"))
    normalises = normalize not in ("false", "none")
    stated = [config.get(key) for key in ("env_wrapper", "vec_env_wrapper")]
    wrappers = [_name(wrapper) for given in stated for wrapper in _listed(given)]
    tables = (table.get("env_kwargs") for table in (config, arguments))
    options = {k: v for table in tables if isinstance(table, dict) for k, v in table.items()}
    options.pop("render_mode", None)
    return ZooRun(
        normalises,
        normalises and not re.search(r"norm_reward\W+false", normalize),
        int(frames) if frames.isdecimal() else None,
        tuple(name for name in wrappers if name not in HARMLESS),
        options,
    )


def _listed(given: Any) -> list[Any]:
    return [] if given is None else given if isinstance(given, list) else [given]


def _name(wrapper: Any) -> str:
    """A wrapper's class name. Our Atari simulator stands only for the usual AtariWrapper."""
    path, options = next(iter(wrapper.items())) if isinstance(wrapper, dict) else (wrapper, None)
    name = str(path).rpartition(".")[2]
    return f"{name} with {options}" if options and name == "AtariWrapper" else name


def _ordered_dict(path: Path) -> dict[str, Any]:
    """The file's settings. None if it is missing, or is some other program's."""
    content = path.read_bytes() if path.is_file() else b""
    if b"python/object/apply:collections.OrderedDict" not in content[:100]:
        return {}
    try:
        [pairs] = yaml.load(content, _InertLoader)
        return dict(pairs)
    except (yaml.YAMLError, ValueError, TypeError) as error:
        raise UserError(f"{path} is damaged ({type(error).__name__}). Copy it again.") from error
