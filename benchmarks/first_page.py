"""From `demo` to its first link, and from that link to a page's words, beside the last release.

python -m benchmarks.first_page

Chromium has an empty cache, and a line of 1.6 Mbit/s with 150 ms of delay.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.commands import RELEASE, TODAY, released

SLOW_LINE = {"latency": 150, "downloadThroughput": 200_000, "uploadThroughput": 94_000}


@contextmanager
def demo(version, folder):
    """Gives the participants' link, once it is printed."""
    program = "from study_app.cli import main; main()"
    command = [sys.executable, "-c", program, "demo", "--port", "0", "--folder", folder]
    environment = os.environ | {"PYTHONPATH": str(version.code)}
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen(command, cwd=version.code, env=environment, **output) as process:
        try:
            links = (re.search(r"http://127\S+", line) for line in process.stdout)
            yield next(filter(None, links))[0]
        finally:
            process.terminate()


def visit(browser, link):
    """The seconds until the words show and until an answer can be sent, and the bytes fetched."""
    page, sizes = browser.new_page(), []
    network = page.context.new_cdp_session(page)
    network.send("Network.enable")
    network.send("Network.emulateNetworkConditions", SLOW_LINE | {"offline": False})
    network.on("Network.loadingFinished", lambda event: sizes.append(event["encodedDataLength"]))
    start = time.perf_counter()
    page.goto(link, wait_until="commit")
    page.wait_for_selector("main h1", timeout=60_000)
    words = time.perf_counter() - start
    page.wait_for_function("window.studyBridge", timeout=60_000)
    connected = time.perf_counter() - start
    page.wait_for_load_state("networkidle")
    page.close()
    return words, connected, sum(sizes)


def main():
    with tempfile.TemporaryDirectory() as temporary, sync_playwright() as playwright:
        root = Path(temporary)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for label, version in ((RELEASE, released(root / "release")), ("today", TODAY)):
            start = time.perf_counter()
            with demo(version, root / label) as link:
                print(f"{label}: the first link after {time.perf_counter() - start:.1f} s;", end="")
                words, connected, size = sorted(visit(browser, link) for _ in range(3))[1]
            print(f" words after {words:.1f} s, socket after {connected:.1f} s, {size:,.0f} bytes")


if __name__ == "__main__":
    main()
