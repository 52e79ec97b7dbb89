"""The archive's R script gives the report's primary test."""

import io
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from analysis.export.reading import read_export
from analysis.plan import Exclusions, Plan
from analysis.report.refit import SCRIPT_FILE, r_script
from analysis.sample import Sample
from tests.analysis.repeated import RepeatedWorld, mixed_world
from tests.analysis.synthetic import World, save, two_by_two
from tests.study_app.tools import program

ODD = {"none": 0, 'o"sf") + stop("\\ 図': 0.5, "NA": 0.2}
STRICT = Exclusions(
    unfinished=False, min_minutes=9, min_response_seconds=2.2, ids={"p00003": "ill"}
)
WORLDS = {
    "ranks, odd names": World(ODD, per_arm=20),
    "ratings": World(plan=Plan(test="welch", primary="usefulness")),
    "every exclusion": World(plan=Plan(primary="confidence", exclusions=STRICT)),
    "factors and a covariate": two_by_two((0, 0.4, 0.2, 0.9), per_arm=15),
    "signed ranks": RepeatedWorld(dict(zip("abc", (0, 0.3, 0.6), strict=True))),
    "signed ranks of few sizes": RepeatedWorld(trials=2),
    "paired times": RepeatedWorld(plan=Plan(test="paired-t", primary="response_time")),
    "ranks in a mixed design": mixed_world((0, 0.4, 0.2, 0.9), "wilcoxon", people=64),
    "a mixed design": mixed_world((0, 0.4, 0.2, 0.9), people=64),
    "leavers kept": RepeatedWorld(
        plan=Plan(test="linear", exclusions=Exclusions(unfinished=False))
    ),
    "ratings under the mixed model": RepeatedWorld(plan=Plan(test="mixed", primary="usefulness")),
}


def refitted(folder):
    """The tables that the script in this folder prints: contrasts, and then any effects."""
    # Numbers alone, since a condition's name may hold anything.
    numbers = "print <- function(x, ...) { write.csv(Filter(is.numeric, x)); base::cat('#\\n') }"
    code = f"{numbers}; cat <- function(...) NULL; source('{SCRIPT_FILE}')"
    done = subprocess.run(
        [program("Rscript"), "-e", code], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return [pd.read_csv(io.StringIO(table)) for table in done.stdout.split("#\n")[:-1]]


def both(world, folder):
    export = read_export(save(world.export(), folder / "export"))
    (folder / SCRIPT_FILE).write_text(r_script(export.design), encoding="ascii")
    sample = Sample(export, world.plan)
    return sample.compare(world.plan.primary, sample.analysed), refitted(folder)


@pytest.mark.parametrize("name", WORLDS)
def test_r_gives_the_same_p_values(name, tmp_path):
    ours, (contrasts, *effects) = both(WORLDS[name], tmp_path)
    assert list(contrasts["p_holm"]) == approx([pair.p_adjusted for pair in ours.pairs])
    if ours.test == "linear" and len(ours.factor_tests) > 1:
        assert list(effects[0]["p_holm"]) == approx([own.p_adjusted for own in ours.factor_tests])


@pytest.mark.long
@pytest.mark.parametrize("world", [two_by_two(test="mixed", per_arm=15), mixed_world(test="mixed")])
def test_lme4_gives_the_mixed_models_result(world, tmp_path):
    world = replace(world, effects=dict(zip(world.effects, (0, 0.4, 0.2, 0.9), strict=True)))
    ours, (contrasts, effects) = both(world, tmp_path)
    odds = [pair.odds_ratio for pair in ours.pairs]
    assert list(np.exp(contrasts["estimate"])) == approx(odds, rel=0.01)
    assert list(effects["p"]) == approx([own.p for own in ours.factor_tests], rel=0.1, abs=0.002)
