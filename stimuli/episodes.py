"""The episodes that items come from: one pool for each set and purpose, surveyed on demand."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from osf.workers import Progress, run_units
from stimuli.cache import Cache, key_of
from stimuli.cast import Cast, Player
from stimuli.pace import LONG_HOLD_SECONDS
from stimuli.survey import Survey, SurveyPlan, survey

Purpose = Literal["teach", "test", "choice"]
PURPOSES: tuple[Purpose, ...] = ("teach", "test", "choice")
SAMPLED_STATES = 40
CALIBRATING_STATES = 120
"""In all, for an agent's δ. Most holds open no gap, and a quantile of the few others is noise."""


@dataclass(frozen=True)
class Pool:
    set_number: int
    purpose: Purpose
    player: Player


@dataclass(frozen=True)
class Source:
    """One episode of a pool."""

    pool: Pool
    number: int


class NotSurveyedError(Exception):
    def __init__(self, sources: list[Source]) -> None:
        self.sources = sources


class Episodes:
    def __init__(self, cast: Cast, cache: Cache, progress: Progress) -> None:
        self.cast, self._cache, self._progress = cast, cache, progress
        self._surveys: dict[Source, Survey] = {}
        self.answer_shows: dict[tuple[Source, int], bool] = {}
        """Kept for `visible_first`, since picking starts again whenever episodes are added."""

    def __getitem__(self, source: Source) -> Survey:
        return self._surveys[source]

    def pools(self) -> list[Pool]:
        design, players = self.cast.design, self.cast.players
        chosen = dict.fromkeys(name for choice in design.choices for name in choice.agents)
        uses: list[tuple[Purpose, str]] = [("teach", design.agent), ("test", design.agent)]
        uses += [("choice", name) for name in chosen]
        return [
            Pool(n, purpose, players[name]) for n in range(design.sets) for purpose, name in uses
        ]

    def first(self, pool: Pool) -> list[Source]:
        """The episodes that a pool starts with. A choice item needs few clips, so half as many."""
        count = self.cast.design.episodes
        return [
            Source(pool, n) for n in range(-(-count // 2) if pool.purpose == "choice" else count)
        ]

    def calibrating(self, player: Player) -> list[Source]:
        """The episodes that δ's quantile comes from. More sets or items leave them alone."""
        return self.first(next(pool for pool in self.pools() if pool.player is player))

    def tiers(self, pool: Pool) -> Iterator[list[Source]]:
        """The first episodes, then half as many again each time, up to `max_episodes`.

        Items come from the earliest tier that has them, so more episodes change no earlier pick.
        """
        tier = self.first(pool)
        while tier:
            if missing := [source for source in tier if source not in self._surveys]:
                raise NotSurveyedError(missing)
            yield tier
            count = tier[-1].number + 1
            end = min(count + max(1, count // 2), self.cast.design.max_episodes)
            tier = [Source(pool, number) for number in range(count, end)]

    def seed(self, source: Source) -> int:
        pool = source.pool
        path = [self.cast.design.seed, pool.set_number, PURPOSES.index(pool.purpose), source.number]
        return int(np.random.SeedSequence(path).generate_state(1)[0])

    def item_id(self, source: Source, step: int) -> str:
        pool = source.pool
        whose = f"-{pool.player.sha256[:4]}" if pool.purpose == "choice" else ""
        return f"set{pool.set_number + 1}-{pool.purpose}{whose}-{source.number + 1}-{step}"

    def run(self, sources: Iterable[Source]) -> None:
        """Survey episodes, or read their surveys from the cache."""
        game, wanted, begun = self.cast.game, [], bool(self._surveys)
        for source in dict.fromkeys(sources):
            plan = self._plan(source)
            key = key_of("survey", source.pool.player.key, game.mask, game.life_intro, plan)
            if cached := self._cache.get(key):
                self._surveys[source] = Survey.from_bytes(cached)
            else:
                unit = partial(survey, source.pool.player.agent, game, plan)
                wanted.append((source, key, unit))
        wanted.sort(key=lambda each: each[0].pool.purpose == "test")  # Slow ones first.
        units = [unit for _, _, unit in wanted]
        label = "Playing more episodes, for missing items" if begun else "Playing episodes"
        for index, found in run_units(label, units, self._progress):
            source, key, _ = wanted[index]
            self._cache.put(key, found.to_bytes())
            self._surveys[source] = found

    def _plan(self, source: Source) -> SurveyPlan:
        design, pace = self.cast.design, self.cast.pace
        testing = source.pool.purpose == "test"
        selections = set() if testing else {each.selection for each in design.conditions}
        compares = any(each.explainer == "counterfactual" for each in design.conditions)
        calibrating = self.calibrating(source.pool.player)
        return SurveyPlan(
            seed=self.seed(source),
            steps=design.episode_steps,
            lead_in=pace.lead_in,
            horizon=max(map(pace.steps, design.tolerance.lengths)) if testing else pace.follow,
            rollouts=self.cast.rollouts,
            samples=0 if testing and not design.tolerance.items else SAMPLED_STATES,
            calibration_samples=(source in calibrating) * CALIBRATING_STATES // len(calibrating),
            # About δ's quantile of holds then lasts long enough to be seen as one.
            brief=pace.steps(LONG_HOLD_SECONDS),
            urgent="informative" in selections,
            important=bool(selections & {"highlights", "highlights-div"}),
            features="highlights-div" in selections or (compares and not testing),
        )
