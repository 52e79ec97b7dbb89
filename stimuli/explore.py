"""One episode of a study's agent, with the semifactual at any of its steps for any δ."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from osf.method.abilities import require_values
from osf.method.episode import Episode, record_episode
from osf.method.explanation import Semifactual, explain
from osf.method.timeline import Curves, gap_curves, hold_lengths
from osf.simulators.factory import borrowed_simulators
from osf.workers import use_one_thread, workers
from stimuli.bundle import Manifest
from stimuli.bundle.wording import Wording, variant_text
from stimuli.explainers import Explanation, Query
from stimuli.explainers.osf import Semifactuals
from stimuli.record.appearances import seen_actions
from stimuli.record.pace import LONG_HOLD_SECONDS
from stimuli.record.pools import Player, Pool, Purpose, episode_seed
from stimuli.record.setup import Setup
from stimuli.record.thresholds import ROUNDING
from stimuli.render.clips import Drawn, explanation_clip

ROUND_NUMBERS = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)
LEAST_REACH = 10
"""The factor by which the δs on offer go below and above the study's own, at least."""


@dataclass(frozen=True, eq=False)
class ExploredEpisode:
    """An episode with the gaps of a hold from every step, as far as a clip has room for."""

    setup: Setup
    player: Player
    episode: Episode
    """Its recording goes on past the last of `steps`, so that its end cuts no hold short."""
    curves: Curves
    seen_actions: NDArray[np.int64]

    @property
    def steps(self) -> range:
        """The steps that can be explored: as many as the study records of an episode."""
        return range(len(self.curves))

    def answer(self, step: int) -> str:
        return self.player.answers[int(self.seen_actions[step])]

    def has_clip(self, step: int) -> bool:
        """Whether a whole lead-in comes before it, and its own action ends nothing."""
        start = step - self.setup.pace.lead_in
        return start >= 0 and not self.episode.ends[start : step + 1].any()

    def telling_step(self, delta: float) -> int:
        """A good step to show first: it has a clip, with the limit near the middle."""
        lengths, is_limited = hold_lengths(self.curves, delta)
        off_centre = np.abs(lengths - self.setup.pace.follow / 2)
        return min(
            self.steps, key=lambda at: (not self.has_clip(at), ~is_limited[at], off_centre[at])
        )

    def study_delta(self, manifest: Manifest | None) -> float | None:
        """The study's δ for this agent, from the settings or from a bundle made of them."""
        settings, written = self.setup.settings, self.setup.as_written
        if settings.delta or manifest is None:
            return settings.delta
        changed = set(written.changed_since(manifest.settings, manifest.stated)) - {
            "veto",
            "replacements",
        }
        # By its weights, as an earlier release's bundle may name it by its whole path.
        names = [agent.name for agent in manifest.agents if agent.sha256 == self.player.sha256]
        if changed or not names:
            return None
        for stated, arm in zip(settings.conditions, manifest.conditions, strict=True):
            if stated.or_else(settings) is settings:
                return arm.deltas.get(self.player.name) or arm.deltas.get(names[0])
        return None

    def estimated_delta(self) -> float:
        """An estimate of δ: the study's quantile of this episode's gaps alone."""
        gaps = self._opened_gaps(self._early_curves())
        return float(f"{np.quantile(gaps, self.setup.settings.quantile):.3g}")

    def deltas_worth_trying(self, own: float) -> list[float]:
        """Round numbers, from one that ends nearly every hold early to one that ends none.

        They reach well to either side of `own`, the study's δ, whatever this episode's gaps are.
        """
        nearly_all = np.quantile(self._opened_gaps(self._early_curves()), 0.05) / 2
        none = 1.5 * self._opened_gaps(self.curves).max()
        low, high = min(nearly_all, own / LEAST_REACH), max(none, own * LEAST_REACH)
        powers = range(int(np.floor(np.log10(low))), int(np.ceil(np.log10(high))))
        numbers = (float(f"{number}e{power}") for power in powers for number in ROUND_NUMBERS)
        return [number for number in numbers if low <= number <= high]

    def clip(self, step: int, delta: float) -> tuple[Explanation, Drawn]:
        """The explanation and the clip that the `osf` arm would get."""
        setup, player = self.setup, self.player
        query = Query(
            player.agent,
            self.episode,
            step,
            delta,
            player.answers,
            setup.game,
            setup.pace,
            rollouts=setup.rollouts,
            reward_aware=setup.settings.reward_aware,
            seen_action=int(self.seen_actions[step]),
        )
        explanation = Semifactuals().explain(query)
        return explanation, explanation_clip(query, explanation)

    def wording(self, text: Mapping[str, str]) -> Wording:
        """The wording of its clips, with the study's own text on top."""
        defaults = variant_text("moves") if self.setup.game.turn_based else {}
        return Wording(self.setup.game, {**defaults, **text})

    def semifactual(self, step: int, delta: float) -> Semifactual:
        """The semifactual that `osf-study explain` would find."""
        return explain(
            self.player.agent,
            delta,
            step=step,
            seed=self.episode.seed,
            cap=self.setup.pace.follow,
            reward_aware=self.setup.settings.reward_aware,
            rollouts=self.setup.rollouts,
        )

    def _early_curves(self) -> Curves:
        return self.curves[:, : self.setup.pace.steps(LONG_HOLD_SECONDS)]

    def _opened_gaps(self, curves: Curves) -> NDArray[np.float64]:
        peaks = np.nan_to_num(curves).max(axis=1)
        opened = peaks[peaks > ROUNDING * np.abs(self.episode.q).max()]
        return opened if len(opened) else np.ones(1)


def explore_episode(setup: Setup, agent: str, number: int) -> ExploredEpisode:
    """Play the episode with this number, from 1, among those that teach the agent's first set."""
    settings, player = setup.settings, setup.players[agent]
    require_values(player.agent, "Exploring holds")
    first_set = settings.agents.index(agent) if agent in settings.agents else 0
    seed = episode_seed(settings.seed, Pool(first_set, Purpose.TEACH, player), number - 1)
    use_one_thread()
    episode = record_episode(player.agent, seed, settings.episode_steps + setup.pace.follow)
    with workers():
        curves = gap_curves(player.agent, episode, setup.pace.follow, settings.reward_aware)
    with borrowed_simulators(player.agent.spec, 1) as [world]:
        seen = seen_actions(world, episode, player.answers, setup.game)
    return ExploredEpisode(setup, player, episode, curves[: settings.episode_steps], seen)
