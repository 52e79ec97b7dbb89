"""Each agent's δ, for the study and for each of its conditions."""

from dataclasses import dataclass

import numpy as np

from stimuli.cast import Player
from stimuli.design import SettingError, Threshold
from stimuli.episodes import Episodes
from stimuli.pace import LONG_HOLD_SECONDS

DEFAULT_QUANTILE = 0.75
"""Most gaps are the Q-function's noise, and a δ among them would mark limits where none is."""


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
    curves = [survey.gaps[survey.row(step), 0] for survey in surveys for step in survey.sampled]
    # About this quantile of holds then lasts long enough to be seen as one.
    window = episodes.cast.pace.steps(LONG_HOLD_SECONDS)
    largest = [np.nanmax(curve[:window]) for curve in curves if not np.isnan(curve[0])]
    if not largest:
        raise SettingError(
            ("clips", "lead_in"),
            f"The episodes of '{player.name}' end before one lead-in is over. Shorten lead_in, or "
            "lower the speed.",
        )

    def resolve(threshold: Threshold) -> float:
        if threshold.delta:
            return threshold.delta
        # A hold that is the agent's own play opens no gap, and would drag δ to 0.
        if not (opened := [gap for gap in largest if gap > 0]):
            raise SettingError(
                ("delta_quantile",),
                f"No hold of '{player.name}' opens a gap within {LONG_HOLD_SECONDS} s. Set delta, "
                "or raise clips.speed.",
            )
        return float(f"{np.quantile(opened, threshold.delta_quantile or DEFAULT_QUANTILE):.3g}")

    own = {c.name: c if c.delta or c.delta_quantile else design for c in design.conditions}
    return Deltas(resolve(design), {name: resolve(threshold) for name, threshold in own.items()})
