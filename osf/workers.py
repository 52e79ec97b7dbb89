"""Runs units of work over cores or a Dask cluster. The results do not depend on how many."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

import cloudpickle

from osf.errors import UserError
from osf.plugins import FOLDERS, allow_imports_from

Result = TypeVar("Result")
Progress = Callable[[str, int, int], None]
"""Called with a label, the units done and their total."""
MAX_JOBS = 512


def no_progress(label: str, done: int, total: int) -> None:
    pass


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Where `run_units` runs: `jobs` processes (default: one a core), or a Dask scheduler."""
    import joblib  # Slow to import, and an unchanged study needs no workers.

    if jobs is not None and not 1 <= jobs <= MAX_JOBS:
        raise UserError(f"jobs must be from 1 to {MAX_JOBS}, not {jobs}.")
    with ExitStack() as stack:
        if scheduler is None:
            config = joblib.parallel_config("loky", n_jobs=jobs or -1, inner_max_num_threads=1)
        else:
            try:
                from distributed import Client

                client = stack.enter_context(Client(scheduler, timeout=15))  # type: ignore[no-untyped-call]
                client.wait_for_workers(1, timeout=60)
            except ImportError as error:
                raise UserError("--scheduler needs Dask: install osf-study[cluster].") from error
            except (OSError, ValueError) as error:
                raise UserError(f"No Dask cluster answers at {scheduler}: {error}") from error
            config = joblib.parallel_config("dask", n_jobs=-1)
        stack.enter_context(config)
        yield


def run_units(
    label: str, units: Sequence[Callable[[], Result]], progress: Progress
) -> Iterator[tuple[int, Result]]:
    """Each unit's index and result, as it finishes."""
    import joblib

    if not units:
        return
    progress(label, 0, len(units))
    parallel = joblib.Parallel(return_as="generator_unordered", batch_size=1, max_nbytes=None)
    # Packed here, so that every backend gets a plug-in's code and each unit its own copy.
    calls = (
        joblib.delayed(_run)(n, cloudpickle.dumps(unit), FOLDERS) for n, unit in enumerate(units)
    )
    for done, finished in enumerate(parallel(calls), 1):
        yield finished
        progress(label, done, len(units))


def use_one_thread() -> None:
    """Limit torch and OpenCV to one thread, as more can change a sum, and so a greedy action."""
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
    if cv2 := sys.modules.get("cv2"):
        cv2.setNumThreads(1)  # Its pool would only compete with the other workers.


def _run(index: int, packed: bytes, folders: list[str]) -> tuple[int, Any]:
    for folder in folders:
        allow_imports_from(folder)
    unit = cloudpickle.loads(packed)
    use_one_thread()
    return index, unit()
