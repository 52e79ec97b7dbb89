"""`generate` on the pong template: beside the last release, unchanged, and at ten times the items.

python -m benchmarks.generation [--large]
"""

import re
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks.commands import RELEASE, TODAY, compare, released
from osf import AgentSpec
from osf.simulators.factory import borrowed_simulators
from stimuli.bundle import clip_path, read_manifest


def emulator_milliseconds():
    """A yardstick, since shared machines differ in speed, and from one minute to the next."""
    with borrowed_simulators(AgentSpec("Pong", "ram"), 1) as [world]:
        world.reset(0)
        start = time.perf_counter()
        for _ in range(500):
            world.step(0)
    return (time.perf_counter() - start) / 500 * 1000


def template(version, folder, scale=1):
    """With `scale` times the items of every task, in each set."""
    version.run("init", folder)
    path = folder / "study.toml"
    text = path.read_text(encoding="utf-8")
    scaled = re.sub(r"(?m)^(items|clips) = (\d+)", lambda n: f"{n[1]} = {scale * int(n[2])}", text)
    path.write_text(scaled, encoding="utf-8")
    return folder


def main():
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary)
        release = released(root / "release")

        def generate(label, version, number):
            study = template(version, root / f"{label}{number}")
            return version.timed(label, "generate", study, "--jobs", 2)

        now = compare(partial(generate, RELEASE, release), partial(generate, "today", TODAY), 2)
        demo, large = root / "today0", template(TODAY, root / "large", 10)
        print(f"An emulator step takes {emulator_milliseconds():.2f} ms.")
        compare(
            lambda _: release.timed(f"{RELEASE}, unchanged", "generate", root / f"{RELEASE}0"),
            lambda _: TODAY.timed("today, unchanged", "generate", demo),
            5,
        )
        TODAY.timed("--help", "--help")
        if "--large" not in sys.argv:
            return
        ten = TODAY.timed("ten times the items in each set", "generate", large, "--jobs", 2)
        small, big = (read_manifest(each / "bundle") for each in (demo, large))
        print(f"{len(big.clip_ids())} clips take {ten / now:.1f} times as long as", end=" ")
        print(f"{len(small.clip_ids())}.", *big.notes, sep="\n")
        rates = [
            clip_path(demo / "bundle", item.clip.id).stat().st_size / item.clip.seconds
            for each in small.sets
            for item in each.items()
        ]
        print(f"The densest clip takes {5 * max(rates) / 1000:.0f} kB for 5 s.")


if __name__ == "__main__":
    main()
