"""`osf-study generate` on the demo study: by workers, unchanged, and with ten times the items.

python benchmarks/generation.py
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from osf import AgentSpec
from osf.simulators.factory import borrowed_simulators
from stimuli.bundle import clip_path, read_manifest
from study_app.study.scaffold import start_study

COMMAND = Path(sys.executable).with_name("osf-study")


def emulator_milliseconds() -> float:
    """A yardstick, since shared machines differ in speed, and from one minute to the next."""
    with borrowed_simulators(AgentSpec("Pong", "ram"), 1) as [world]:
        world.reset(0)
        start = time.perf_counter()
        for _ in range(500):
            world.step(0)
    return (time.perf_counter() - start) / 500 * 1000


def timed(label: str, *arguments: object) -> float:
    start = time.perf_counter()
    quiet = subprocess.DEVNULL
    process = subprocess.Popen([COMMAND, *map(str, arguments)], stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"{label} failed. Run it by hand to see why: osf-study {arguments}")
    print(
        f"{label:32}{seconds:7.2f} s, largest process {usage.ru_maxrss / 1024:5.0f} MB; "
        f"an emulator step then took {emulator_milliseconds():.2f} ms"
    )
    return seconds


def demo_study(folder: Path, scale: int = 1) -> Path:
    """More items come as more stimulus sets, since one participant can only see so many."""
    path = start_study(folder, "pong")
    text = path.read_text(encoding="utf-8")
    scaled = re.sub(r"(?m)^sets = (\d+)", lambda found: f"sets = {scale * int(found[1])}", text)
    path.write_text(scaled, encoding="utf-8")
    return folder


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary)
        timed("--help", "--help")
        demo = demo_study(root / "two")
        two = timed("demo, two workers", "generate", demo, "--jobs", 2)
        timed("demo, unchanged", "generate", demo)
        one = timed("demo, one worker", "generate", demo_study(root / "one"), "--jobs", 1)
        large = demo_study(root / "large", 10)
        ten = timed("ten times the items, two workers", "generate", large, "--jobs", 2)
        print(f"Two workers are {one / two:.2f} times as fast as one.")
        counts = [len(read_manifest(each / "bundle").clip_ids()) for each in (demo, large)]
        print(f"{counts[1]} clips take {ten / two:.1f} times as long as {counts[0]}.")
        rates = [
            clip_path(demo / "bundle", item.clip.id).stat().st_size / item.clip.seconds
            for each in read_manifest(demo / "bundle").sets
            for item in each.items()
        ]
        print(f"The densest clip takes {5 * max(rates) / 1000:.0f} kB for 5 s.")


if __name__ == "__main__":
    main()
