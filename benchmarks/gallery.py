"""Generates and simulates each environment of the gallery from `init` alone, and times it.

python -m benchmarks.gallery FOLDER [NAME...], with OSF_STUDY_REFERENCE_DATA set.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

from tests.gallery import gallery

PROGRAM = Path(sys.executable).with_name("osf-study")


def main():
    out, *names = sys.argv[1:]
    for name, prepare in gallery(Path(os.environ["OSF_STUDY_REFERENCE_DATA"])).items():
        if names and name not in names:
            continue
        folder = Path(out, name)
        folder.mkdir(parents=True)
        flags = prepare(folder)
        start = time.perf_counter()
        for command in (["init", *flags], ["generate"], ["simulate", "--participants", "16"]):
            with (folder / f"{command[0]}.log").open("w") as log:
                done = subprocess.run([PROGRAM, *command, folder], stdout=log, stderr=log)
            if done.returncode:
                sys.exit(f"{name}: {Path(log.name).read_text()[-2000:]}")
        notes = (folder / "generate.log").read_text().count("Note:")
        print(f"{name}: {time.perf_counter() - start:.0f} s, {notes} notes", flush=True)


if __name__ == "__main__":
    main()
