"""Makes systemd, Docker and a closed terminal stop the server as Ctrl+C does.

Left alone, their signals end the process at once, with the newest answers in SQLite's log.
"""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress


@contextmanager
def stopping_in_order() -> Iterator[None]:
    """SIGTERM, SIGHUP and Windows' Ctrl+Break end the block quietly, and what it opened is closed.

    While Uvicorn runs it takes SIGTERM itself, finishes its requests, and raises the signal again.
    """
    is_stopping = False

    def interrupt(*_: object) -> None:
        nonlocal is_stopping
        if not is_stopping:  # A second signal must not cut the closing short.
            is_stopping = True
            raise KeyboardInterrupt

    with ExitStack() as handlers:

        def handle(number: int, handler: Callable[..., None]) -> None:
            handlers.callback(signal.signal, number, signal.signal(number, handler))

        handle(signal.SIGTERM, interrupt)
        if sys.platform == "win32":
            handle(signal.SIGBREAK, interrupt)
        elif signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # Under nohup, it is ignored.
            handle(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
        with suppress(KeyboardInterrupt):
            yield
