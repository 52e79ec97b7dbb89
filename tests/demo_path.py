"""Takes the README's path in the current folder: the demo, and then the commands that it prints.

    python tests/demo_path.py FOLDER [--spawn]

It needs no more than the demo's install, and nothing that Windows lacks.
"""

import argparse
import locale
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.error import URLError
from urllib.request import ProxyHandler, build_opener

from streamlit.proto.Alert_pb2 import Alert
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

PATIENCE_SECONDS = 900  # CI runs this in the time that the tests leave idle.
STOPPING_SECONDS = 240  # A worker that is left behind keeps the pipe open for longer.
IS_WINDOWS = sys.platform == "win32"
PROGRAM = [Path(sys.executable).with_name("osf-study")]
# Workers then start as on Windows: as a new Python that inherits nothing.
SPAWNING = """
import multiprocessing
from joblib.externals.loky.backend import context
from study_app.cli import main
multiprocessing.set_start_method("spawn")
context.set_start_method("spawn")
main()
"""
SMALLER = {
    r"sets = 2": "sets = 1\nepisode_steps = 600\nreturn_episodes = 5",
    r"episodes = 2 ": "episodes = 1\nmax_episodes = 2 ",
    r"items = \d+": "items = 4",
    r"clips = \d+": "clips = 1",
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--spawn", action="store_true", help="Start workers by `spawn`.")
    options = parser.parse_args()
    folder = options.folder
    program = [sys.executable, "-c", SPAWNING] if options.spawn else PROGRAM

    subprocess.run([*program, "init", folder], check=True)
    make_smaller(folder / "study.toml")
    subprocess.run([*program, "generate", folder, "--jobs", "2"], check=True)
    with running([*program, "demo", "--folder", folder, "--port", "0"]) as (address, printed):
        assert fetch(f"{address}healthz") == b"ok"
        assert b"<title>" in fetch(address)
        assert "bidi_component" in elements_of(address, page="")
    assert [path.name for path in folder.glob("responses.db*")] == ["responses.db"]

    workbench, simulate, analyse = re.findall(r"(?m)^  (.*osf-study.*)$", printed)
    with running(f"{workbench} --port 0") as (address, _):
        assert "video" in elements_of(address, page="")
        assert "video" in elements_of(address, page="review")
        assert "heading" in elements_of(address, page="plan")
    for command in (simulate, analyse):
        subprocess.run(command, shell=True, check=True)
    assert "simulated" in (folder / "report/index.html").read_text(encoding="utf-8").lower()
    print(f"The demo's path works on Python {sys.version.split()[0]}, in {locale.getencoding()}.")


def make_smaller(study):
    text = study.read_text(encoding="utf-8")
    for usual, smaller in SMALLER.items():
        text, count = re.subn(f"(?m)^{usual}", smaller, text)
        assert count, usual
    study.write_text(text, encoding="utf-8")


@contextmanager
def running(command):
    """Starts a server, gives its address and what it printed before that, and stops it in order.

    A command that is text goes through the system's shell, as a pasted one does.
    """
    is_text = isinstance(command, str)
    process = subprocess.Popen(
        f"exec {command}" if is_text and not IS_WINDOWS else command,
        shell=is_text,
        stdout=subprocess.PIPE,
        encoding="locale",
        errors="surrogateescape",
        creationflags=subprocess.CREATE_NEW_PROCESS_GROUP if IS_WINDOWS else 0,
    )
    try:
        printed = ""
        while not (address := re.search(r"http://127\.0\.0\.1:\d+/", printed)):
            line = process.stdout.readline()
            assert line, f"It ended without an address:\n{printed}"
            printed += line
        fetch(address[0])
        yield address[0], printed
    finally:
        os.kill(process.pid, signal.CTRL_BREAK_EVENT if IS_WINDOWS else signal.SIGTERM)
        process.communicate(timeout=STOPPING_SECONDS)


def fetch(url):
    """The page, once its server listens."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            with build_opener(ProxyHandler({})).open(url, timeout=PATIENCE_SECONDS) as response:
                return response.read()
        except URLError as error:
            if not isinstance(error.reason, ConnectionRefusedError) or time.monotonic() > deadline:
                raise
            time.sleep(0.2)


def elements_of(address, page):
    """The kinds of element that Streamlit sends a browser for a page. None may be an error."""
    stream = f"ws{address.removeprefix('http')}_stcore/stream"
    request, kinds = BackMsg(), set()
    request.rerun_script.page_name = page
    options = {"proxy": None, "max_size": None, "ping_interval": None}
    with connect(stream, subprotocols=["streamlit"], open_timeout=None, **options) as socket:
        socket.send(request.SerializeToString())
        while True:
            message = ForwardMsg.FromString(socket.recv(PATIENCE_SECONDS))
            if message.HasField("script_finished"):
                return kinds
            element = message.delta.new_element
            is_error = element.HasField("exception") or element.alert.format == Alert.ERROR
            assert not is_error, f"The page '{page}' shows an error: {element}"
            kinds.add(element.WhichOneof("type"))


if __name__ == "__main__":
    main()
