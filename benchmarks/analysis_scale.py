"""`osf-study analyse` on a large export of simulated participants, beside the last release.

python -m benchmarks.analysis_scale [--participants 10000]
"""

import argparse
import json
import math
import sys
import tempfile
from pathlib import Path

from benchmarks.commands import RELEASE, TODAY, compare, released

CONDITIONS = {"none": 0.0, "osf": 0.3, "counterfactual": 0.1, "saliency": 0.0}
WRITE_EXPORT = """
import pathlib
from tests.analysis.synthetic import World, save
save(World(effects={effects}, per_arm={per_arm}).export(), pathlib.Path({folder!r}))
"""


def numbers(content, place=""):
    if isinstance(content, dict | list):
        for key, inner in content.items() if isinstance(content, dict) else enumerate(content):
            yield from numbers(inner, f"{place}/{key}")
    elif isinstance(content, int | float):
        yield place, content


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--participants", type=int, default=10_000)
    per_arm = parser.parse_args().participants // len(CONDITIONS)
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary)
        release, export = released(root / "release"), root / "export"
        # The release writes it, so that both can read it.
        release.python(WRITE_EXPORT.format(effects=CONDITIONS, per_arm=per_arm, folder=str(export)))
        compare(
            lambda _: release.timed(RELEASE, "analyse", export, "--out", root / "then"),
            lambda _: TODAY.timed("today", "analyse", export, "--out", root / "now"),
            rounds=3,
        )
        old, new = (
            dict(numbers(json.loads((root / name / "results.json").read_bytes())["outcomes"]))
            for name in ("then", "now")
        )
    differing = [at for at in old if not math.isclose(old[at], new.get(at, math.nan), rel_tol=1e-6)]
    print(f"Of {len(old)} numbers on the outcomes, {len(differing)} differ.", *differing, sep="\n")
    sys.exit(bool(differing))


if __name__ == "__main__":
    main()
