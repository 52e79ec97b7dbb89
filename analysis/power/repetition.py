"""What `power` assumes of a within-subjects study: how scores correlate, and what practice adds."""

from dataclasses import replace

import numpy as np

from analysis.export.within import USUAL_STABILITY
from analysis.models.scenario import Repetition, Scenario
from analysis.sample import Sample

USUAL_CORRELATION, MOST_CORRELATION = 0.5, 0.95


def repeated(
    scenario: Scenario,
    groups: list[list[str]],
    correlation: float | None,
    practice: float | None,
    reliability: float | None = None,
    pilot: Sample | None = None,
) -> Scenario:
    """The scenario with each person in several conditions. `reliability` is an accuracy's."""
    source = "as stated"
    if correlation is None and pilot and pilot.export.design.within:
        correlation, source = _correlation_between_periods(pilot), "as in the pilot"
    elif correlation is None:
        correlation = USUAL_CORRELATION if reliability is None else USUAL_STABILITY * reliability
        source = "until --correlation or a pilot says"
    gain = f"a gain of {practice:g} with each period" if practice else "no gain from practice"
    assumption = f"a correlation of {correlation:.2f} between a person's scores, {source}; {gain}"
    return replace(
        scenario,
        repetition=Repetition(groups, correlation, practice or 0),
        assumption=f"{scenario.assumption}; {assumption}",
    )


def _correlation_between_periods(pilot: Sample) -> float:
    """The intraclass correlation of the primary scores, each less its condition's mean.

    What practice and the stimulus sets add to a person's differences lowers it, as it should.
    """
    scores = pilot.scores_of(pilot.analysed, pilot.periods["period"] > 0)[pilot.plan.primary]
    centred = scores - scores.groupby("condition").transform("mean")
    share_within = centred.groupby("participant").var().mean() / centred.var()
    return float(np.clip(np.nan_to_num(1 - share_within), 0, MOST_CORRELATION))
