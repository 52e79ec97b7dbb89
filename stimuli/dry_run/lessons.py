"""Reads off explained clips what a viewer could take from them. No clip is drawn for it."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from osf.simulators.factory import borrowed_simulators
from stimuli.cache import key_of
from stimuli.explainers import Play, Query
from stimuli.explainers.lessons import Lesson, Sight
from stimuli.explainers.loading import ArmExplainer
from stimuli.record.appearances import seen_action
from stimuli.record.probing import Steps
from stimuli.record.surveys import Arrays
from stimuli.record.viewer import Viewer
from stimuli.select.states import State
from stimuli.tasks.recordings import Recordings

LABEL = "Dry run"
NOT_SHOWN = -1


class _Row(NamedTuple):
    """A `Sight`, with raw actions."""

    glimpse: NDArray[np.float64]
    actions: list[int]
    fails_after: float


def lessons_of(
    recordings: Recordings, shown: Sequence[tuple[State, ArmExplainer]]
) -> dict[tuple[State, str], Lesson]:
    """What each arm's clip of each state teaches, by state and condition."""
    queries, viewer, units, keys = recordings.queries, recordings.recorder.viewer, {}, []
    for state, arm in shown:
        plain, query = queries.plain(state), queries.at(state, arm)
        own_play = key_of("own play", queries.key(state.player, plain, None), viewer)
        told = key_of("facts", queries.key(state.player, query, arm), viewer)
        units[own_play] = partial(_own_play, plain, state.probe.failures_seen, viewer)
        units[told] = partial(_facts, query, arm, viewer)
        keys.append((own_play, told))
    found, lessons = recordings.recorder.measure(LABEL, units), {}
    for (state, arm), (own_play, told) in zip(shown, keys, strict=True):
        at_query, *sights = _sights(found[own_play], state.player.answers)
        lessons[state, arm.condition.name] = Lesson(
            [at_query, *sights, *_sights(found[told], state.player.answers)],
            at_query,
            int(found[told]["as_good_for"]),
            bool(found[told]["is_worse_after"]),
            recordings.setup.pace.shown(state.slowed),
        )
    return lessons


def _own_play(query: Query, failures: Steps, viewer: Viewer) -> Arrays:
    """The sights of the clip's own play, that of the query first."""
    start, end = query.step - query.pace.lead_in, min(query.step + query.follow, len(query.episode))
    # Once it is seen to fail, the agent may only seem to be playing.
    end = min([end, *(step + 1 for step in failures if step >= query.step)])
    others = [step for step in _steps_seen(start, end, viewer) if step != query.step]
    play = Play(query.episode, start, end)
    return _stacked(list(_watch(play, [query.step, *others], failures, query, viewer)))


def _facts(query: Query, arm: ArmExplainer, viewer: Viewer) -> Arrays:
    facts, rows = arm.facts(query), list[_Row]()
    for play in facts.other_play:
        failures = np.flatnonzero(play.episode.failures)
        rows += _watch(play, _steps_seen(play.start, play.end, viewer), failures, query, viewer)
    told = {"as_good_for": facts.as_good_for, "is_worse_after": facts.is_worse_after}
    return _stacked(rows) | {name: np.array(value) for name, value in told.items()}


def _steps_seen(start: int, end: int, viewer: Viewer) -> list[int]:
    return list(range(start + viewer.lag, end, viewer.lag))


def _watch(
    play: Play, steps: list[int], failures: Steps, query: Query, viewer: Viewer
) -> Iterator[_Row]:
    episode, start, end = play
    with borrowed_simulators(query.agent.spec, 1) as [world]:
        glimpses = viewer.glimpses(world, episode, steps)
        actions = [
            seen_action(world, episode, step, int(episode.choices[step]), query.answers, query.game)
            for step in range(start, end)
        ]
    for step, glimpse in zip(steps, glimpses, strict=True):
        ahead = [failure - step + 1 for failure in failures if step <= failure < end]
        yield _Row(glimpse, actions[step - start :], min(ahead, default=np.inf))


def _stacked(rows: list[_Row]) -> Arrays:
    actions = np.full((len(rows), max((len(row.actions) for row in rows), default=0)), NOT_SHOWN)
    for padded, row in zip(actions, rows, strict=True):
        padded[: len(row.actions)] = row.actions
    return {
        "glimpses": np.array([row.glimpse for row in rows]),
        "actions": actions,
        "fails_after": np.array([row.fails_after for row in rows], float),
    }


def _sights(found: Arrays, answers: Sequence[str]) -> Iterator[Sight]:
    columns = found["glimpses"], found["actions"].tolist(), found["fails_after"].tolist()
    for glimpse, actions, fails_after in zip(*columns, strict=True):
        yield Sight(glimpse, [answers[a] for a in actions if a != NOT_SHOWN], fails_after)
