"""The time and peak memory of `osf-study analyse` on a large export of simulated participants.

python -m benchmarks.analysis_scale [--participants 10000]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

CONDITIONS = {"none": 0.0, "osf": 0.3, "counterfactual": 0.1, "saliency": 0.0}
BUDGET_SECONDS, BUDGET_MEGABYTES = 30, 1000


def write_export(participants, folder):
    from tests.analysis.synthetic import World, save

    save(World(effects=CONDITIONS, per_arm=participants // len(CONDITIONS)).export(), folder)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--participants", type=int, default=10_000)
    participants = parser.parse_args().participants
    with tempfile.TemporaryDirectory() as scratch:
        export = Path(scratch, "export")
        # In a process of its own: a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write_export, participants, export).result()
        command = [Path(sys.executable).with_name("osf-study"), "analyse", export]
        started = time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
        seconds, megabytes = time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e6
    if status:
        sys.exit("analyse failed")
    print(
        f"{participants:,} participants in {len(CONDITIONS)} arms: {seconds:.1f} s "
        f"({usage.ru_utime + usage.ru_stime:.1f} s of CPU), {megabytes:.0f} MB; "
        f"budget {BUDGET_SECONDS} s, {BUDGET_MEGABYTES} MB"
    )
    sys.exit(seconds > BUDGET_SECONDS or megabytes > BUDGET_MEGABYTES)


if __name__ == "__main__":
    main()
