"""A real `osf-study serve` process on loopback."""

import queue
import re
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from urllib.request import urlopen

PATIENCE_SECONDS = 30
COMMAND = [sys.executable, "-c", "from study_app.cli import main; main()"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
    return result


def wait_for_port(process, port):
    def listens():
        assert process.poll() is None
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    wait_until(listens)


class Server:
    def __init__(self, folder, database=None, arguments=None, command=COMMAND):
        """`arguments` is a whole command line, in place of the usual one."""
        self._command = command
        self.folder, self.database, self.port, self._arguments = folder, database, 0, arguments
        self.start()

    def start(self):
        """A second start takes the same port."""
        usual = ["serve", str(self.folder), "--port", str(self.port)]
        usual += ["--database", self.database] if self.database else []
        self.process = subprocess.Popen(
            [*self._command, *(self._arguments or usual)],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self._lines = queue.SimpleQueue()
        self.output = ""
        threading.Thread(target=self._read_output, args=[self.process.stdout], daemon=True).start()
        try:
            wait_until(lambda: self.has_printed("Monitor:"))
            links = dict(re.findall(r"(\w+): +(http\S+)", self.output))
            self.entry_link = links["Participants"]
            self.url = self.entry_link.partition("?")[0]
            self.preview, self.monitor = links["Preview"], links["Monitor"]
            self.port = int(re.search(r"(?:, port |://127.0.0.1:)(\d+)", self.output)[1])
            wait_until(self._is_healthy)
        except BaseException:
            self.kill()
            raise

    def has_printed(self, text):
        while not self._lines.empty():
            self.output += self._lines.get()
        assert self.process.poll() is None, self.output
        return text in self.output

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def _read_output(self, pipe):
        with pipe:
            for line in pipe:
                self._lines.put(line)

    def _is_healthy(self):
        with suppress(OSError), urlopen(f"http://127.0.0.1:{self.port}/healthz") as response:
            return response.read() == b"ok"


@contextmanager
def two_replicas(folder, database):
    """They start at once, so that both find the database empty."""
    with ThreadPoolExecutor(2) as pool:
        starting = [pool.submit(Server, folder, database) for _ in range(2)]
    with starting[0].result() as one, starting[1].result() as two:
        yield one, two


def fetch(server, path, method="GET", body=None, **headers):
    connection = HTTPConnection("127.0.0.1", server.port, timeout=PATIENCE_SECONDS)
    connection.request(method, path, body, headers)
    response = connection.getresponse()
    response.body = response.read()
    connection.close()
    return response
