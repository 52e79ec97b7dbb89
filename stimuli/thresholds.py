"""Each agent's δ, for the study and for each of its conditions."""

from dataclasses import dataclass

import numpy as np

from stimuli.cast import Player
from stimuli.design import SettingError, Threshold
from stimuli.episodes import Episodes
from stimuli.pace import LONG_HOLD_SECONDS

ROUNDING = 1e-5
"""The share by which one state's values may differ between two batches of a network."""


@dataclass(frozen=True)
class Deltas:
    study: float
    """Selects the states, so that arms with different δ still explain the same ones."""
    by_condition: dict[str, float]

    def every(self) -> set[float]:
        return {self.study, *self.by_condition.values()}


def deltas_of(player: Player, episodes: Episodes) -> Deltas:
    design = episodes.cast.design
    surveys = [episodes[source] for source in episodes.calibrating(player)]
    largest = [peak for survey in surveys for peak in survey.early_peaks.tolist()]
    if not largest:
        raise SettingError(
            ("clips", "lead_in"),
            f"The episodes of '{player.name}' end before one lead-in is over. Shorten lead_in, or "
            "lower the speed.",
        )

    rounding = ROUNDING * max(np.abs(survey.episode.q).max() for survey in surveys)

    def resolve(threshold: Threshold) -> float:
        if threshold.quantile is None:
            return threshold.delta or 0.0
        # A hold that is the agent's own play opens no gap, and would drag δ to 0.
        if not (opened := [gap for gap in largest if gap > rounding]):
            raise SettingError(
                ("delta_quantile",),
                f"No hold of '{player.name}' opens a gap within {LONG_HOLD_SECONDS} s. Set delta, "
                "or raise clips.speed.",
            )
        return float(f"{np.quantile(opened, threshold.quantile):.3g}")

    return Deltas(resolve(design), {c.name: resolve(c.or_else(design)) for c in design.conditions})
