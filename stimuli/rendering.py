"""Turns picked states into clips, on the workers, unless the cache has them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from pydantic import BaseModel

from osf.plugins import is_plugin, running_plugin
from osf.workers import Progress, run_units
from stimuli.bundle import BUNDLE_FORMAT, Clip, Phrase
from stimuli.cache import Cache, key_of
from stimuli.clips import explanation_clip, trial_clip
from stimuli.design import Condition
from stimuli.episodes import Episodes, Source
from stimuli.explainers import Explainer, Query
from stimuli.explainers.checks import check_explanation
from stimuli.picking import Moment, Place
from stimuli.survey import Survey

CLIPS_PER_UNIT = 4


class Rendered(BaseModel):
    clip: Clip
    caption: Phrase | None = None
    measures: dict[str, float] = {}
    filmed: list[int]
    """The looks of the states in the clip."""


Clips = dict[tuple[Place, str | None], Rendered]
"""By place and condition. A trial has no condition."""


@dataclass(frozen=True)
class _Order:
    query: Query
    reference: str
    """The explainer as the study names it, or the kind of trial."""
    explainer: Explainer | None = None


class Renderer:
    """Order every clip, call `run`, and then read each by the key that its order gave."""

    def __init__(self, episodes: Episodes, cache: Cache) -> None:
        self._episodes, self._cache = episodes, cache
        self._orders: dict[str, tuple[Source, _Order]] = {}
        self._done: dict[str, Rendered] = {}

    def __getitem__(self, key: str) -> Rendered:
        return self._done[key]

    def order_trial(self, moment: Moment, kind: str) -> str:
        return self._order(moment, _Order(self._query(moment, 0.0, []), kind))

    def order_explanation(
        self, moment: Moment, condition: Condition, delta: float, tested: set[int]
    ) -> str:
        cast = self._episodes.cast
        visited = self._visited(moment, tested) if condition.explainer == "counterfactual" else []
        order = _Order(
            self._query(moment, delta, visited),
            condition.explainer,
            cast.explainers[condition.name],
        )
        return self._order(
            moment,
            order,
            # Only OSFs and plug-ins can depend on δ.
            delta if condition.explainer == "osf" or is_plugin(condition.explainer) else None,
            condition.options,
            cast.inputs.plugins.get(condition.explainer),
            [(survey.episode.seed, steps) for survey, steps in visited],
        )

    def run(self, progress: Progress) -> None:
        by_source = defaultdict(list)
        for key, (source, _) in self._orders.items():
            stored = self._cache.get(key)
            if stored and self._cache.get((found := Rendered.model_validate_json(stored)).clip.id):
                self._done[key] = found
            else:
                by_source[source].append(key)
        # Clips of one episode travel together, so that a worker replays it once at most.
        batches = [
            keys[start : start + CLIPS_PER_UNIT]
            for keys in by_source.values()
            for start in range(0, len(keys), CLIPS_PER_UNIT)
        ]
        batches.sort(
            key=lambda keys: self._orders[keys[0]][1].explainer is None
        )  # Slow ones first.
        units = [partial(_render_all, [self._orders[key][1] for key in keys]) for keys in batches]
        for index, results in run_units("Drawing clips", units, progress):
            for key, (rendered, video) in zip(batches[index], results, strict=True):
                self._cache.put(rendered.clip.id, video)
                self._cache.put(key, rendered.model_dump_json().encode())
                self._done[key] = rendered

    def _query(
        self, moment: Moment, delta: float, visited: list[tuple[Survey, list[int]]]
    ) -> Query:
        cast, player = self._episodes.cast, moment.source.pool.player
        return Query(
            player.agent,
            self._episodes[moment.source].episode,
            moment.step,
            delta,
            player.answers,
            cast.game,
            cast.pace,
            moment.slowed,
            cast.rollouts,
            visited,
        )

    def _order(self, moment: Moment, order: _Order, *more: object) -> str:
        query, game = order.query, order.query.game
        key = key_of(
            BUNDLE_FORMAT,
            moment.source.pool.player.key,
            (query.episode.seed, len(query.episode), query.step, query.slowed, query.rollouts),
            (query.answers, query.pace, game.mask, game.persistence, game.enlarge),
            order.reference,
            more,
        )
        self._orders.setdefault(key, (moment.source, order))
        return key

    def _visited(self, moment: Moment, tested: set[int]) -> list[tuple[Survey, list[int]]]:
        pace, visited = self._episodes.cast.pace, []
        for source in dict.fromkeys([moment.source, *self._episodes.first(moment.source.pool)]):
            survey = self._episodes[source]
            allowed = survey.usable.copy()
            for step in np.flatnonzero(np.isin(survey.looks, list(tested))):
                allowed[max(0, step - pace.follow) : step + pace.lead_in + 1] = False
            visited.append((survey, np.flatnonzero(allowed).tolist()))
        return visited


def _render_all(orders: Sequence[_Order]) -> list[tuple[Rendered, bytes]]:
    return [_render(order) for order in orders]


def _render(order: _Order) -> tuple[Rendered, bytes]:
    query = order.query
    if order.explainer is None:
        clip, video = trial_clip(query, name_action=order.reference == "tolerance")
        return Rendered(clip=clip, filmed=sorted(query.filmed)), video
    with running_plugin(order.reference):
        explanation = order.explainer.explain(query)
        check_explanation(explanation, query)
        clip, video = explanation_clip(query, explanation)
        rendered = Rendered(
            clip=clip,
            caption=explanation.caption,
            measures=explanation.measures,
            filmed=sorted(query.filmed),
        )
    return rendered, video
