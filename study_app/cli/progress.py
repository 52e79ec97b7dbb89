"""Progress on stderr: a bar on a terminal, and an occasional line in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

LOG_INTERVAL_SECONDS = 10


@contextmanager
def progress_display() -> Iterator[Callable[[str, int, int], None]]:
    """Gives a function to call with a label, the work done and the total."""
    from rich.console import Console
    from rich.progress import Progress

    last_label, last_time = "", 0.0

    def log(label: str, done: int, total: int) -> None:
        nonlocal last_label, last_time
        if label != last_label or time.monotonic() - last_time > LOG_INTERVAL_SECONDS:
            print(f"{label}: {done}/{total}", file=sys.stderr, flush=True)
            last_label, last_time = label, time.monotonic()

    if not sys.stderr.isatty():
        yield log
        return
    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda label, done, total: bar.update(
            task, description=label, completed=done, total=total
        )
