"""Times osf-study as it is now, and as it was at the last release, which git's history holds."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

RELEASE = "cd247dd"
CHECKOUT = Path(__file__).parents[1]


@dataclass(frozen=True)
class Version:
    code: Path

    def python(self, program, *arguments):
        """The seconds that it took, and its largest process in MB."""
        command = [sys.executable, "-c", program, *map(str, arguments)]
        environment = os.environ | {"PYTHONPATH": str(self.code)}
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=self.code, env=environment, **quiet)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"This failed in {self.code}. Run it by hand to see why: {command}")
        return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6

    def run(self, *arguments):
        return self.python("from study_app.cli import main; main()", *arguments)

    def timed(self, label, *arguments):
        seconds, megabytes = self.run(*arguments)
        print(f"{label:36}{seconds:7.1f} s, largest process {megabytes:4.0f} MB", flush=True)
        return seconds


TODAY = Version(CHECKOUT)


def compare(then, now, rounds):
    """Each is called with a round's number, in turn, as a shared machine's speed drifts."""
    times = [(then(number), now(number)) for number in range(rounds)]
    ratios = [today / before for before, today in times]
    print(f"Today takes {median(ratios):.2f} times as long", end=" ")
    print(f"({min(ratios):.2f} to {max(ratios):.2f} in {rounds} rounds).")
    return median(today for _, today in times)


def released(folder):
    folder.mkdir()
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=CHECKOUT)
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    subprocess.run([sys.executable, "-m", "compileall", "-q", folder], check=True)
    return Version(folder)
