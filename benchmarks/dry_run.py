"""Each template's dry run, and its share of the time that `generate` takes with two workers.

python -m benchmarks.dry_run FOLDER [TEMPLATE...]
"""

import sys
import time
import tomllib
from pathlib import Path

from osf.workers import no_progress
from stimuli import build
from stimuli.audit.text import audit_lines
from stimuli.dry_run.verdicts import dry_run_findings
from study_app.authoring.generating import generate_study
from study_app.authoring.scaffold import TEMPLATES, start_study
from study_app.study import load_study


def measure(folder, template):
    dry_run, spent = build.dry_run, []

    def timed(*arguments):
        start = time.perf_counter()
        runs = dry_run(*arguments)
        spent.append(time.perf_counter() - start)
        return runs

    study, build.dry_run = load_study(start_study(folder, template)), timed
    start = time.perf_counter()
    manifest = generate_study(study, None, no_progress, jobs=2).manifest
    whole, build.dry_run = time.perf_counter() - start, dry_run
    print(f"{template}: {whole:.0f} s, of which {sum(spent) / whole:.1%} for the dry run")
    print(*audit_lines(list(dry_run_findings(manifest.dry_run))), sep="\n")
    counts = {name: task.trial_count for name, task in manifest.sets[0].tasks.items()}
    noise = {name: run.noise for name, run in manifest.dry_run.items()}
    print(f"Trials in a set: {counts}. Noise: {noise}.", flush=True)


if __name__ == "__main__":
    out, *names = sys.argv[1:]
    for name in names or tomllib.loads((TEMPLATES / "presets.toml").read_text(encoding="utf-8")):
        measure(Path(out, name), name)
