"""Reads off explained clips what a viewer could take from them. No clip is drawn for it."""

import json
from collections.abc import Iterator, Sequence
from functools import partial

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


def readings_of(
    recordings: Recordings, trials: Sequence[State], arm: ArmExplainer
) -> NDArray[np.float64]:
    """A row for each trial, of the numbers that the arm's explanation in it would show."""
    queries, units, rows = recordings.queries, {}, {}
    for recording in dict.fromkeys(state.recording for state in trials):
        states = [state for state in trials if state.recording is recording]
        asked = [queries.leading_up_to(state, arm) for state in states]
        key = key_of("readings", [queries.key(states[0].player, query, arm) for query in asked])
        units[key], rows[key] = partial(_readings, asked, arm), states
    read: dict[State, dict[str, float]] = {}
    for key, found in recordings.recorder.measure(LABEL, units).items():
        read |= zip(rows[key], json.loads(str(found["readings"])), strict=True)
    names = sorted({name for readings in read.values() for name in readings})
    table = [[read[state].get(name, np.nan) for name in names] for state in trials]
    return np.reshape(table, (len(trials), len(names)))


def _readings(queries: Sequence[Query], arm: ArmExplainer) -> Arrays:
    readings = [arm.facts(query).readings for query in queries]
    return {"readings": np.array(json.dumps(readings, default=float))}


def _own_play(query: Query, failures: Steps, viewer: Viewer) -> Arrays:
    end = min(query.step + query.follow, len(query.episode))
    play = Play(query.episode, query.step - query.pace.lead_in, end)
    return _watched([(play, failures, [query.step])], query, viewer)


def _facts(query: Query, arm: ArmExplainer, viewer: Viewer) -> Arrays:
    facts = arm.facts(query)
    plays = [
        (play, np.flatnonzero(play.episode.failures), list[int]()) for play in facts.other_play
    ]
    told = {"as_good_for": facts.as_good_for, "is_worse_after": facts.is_worse_after}
    return _watched(plays, query, viewer) | {name: np.array(told[name]) for name in told}


def _watched(plays: list[tuple[Play, Steps, list[int]]], query: Query, viewer: Viewer) -> Arrays:
    """The sights of each play, given with its failures and any steps that are to come first."""
    glimpses, actions, fails_after = [], [], []
    longest = max((play.end - play.start for play, _, _ in plays), default=0)
    with borrowed_simulators(query.agent.spec, 1) as [world]:
        for (episode, start, end), failures, first in plays:
            # After a failure that ends a life, the agent only seems to be playing.
            end = min([end, *(step + 1 for step in failures if step >= max([start, *first]))])
            steps = [
                *first,
                *(s for s in range(start + viewer.lag, end, viewer.lag) if s not in first),
            ]
            glimpses += list(viewer.glimpses(world, episode, steps))
            seen = [
                seen_action(world, episode, step, episode.action(step), query.answers, query.game)
                for step in range(start, end)
            ]
            for step in steps:
                actions.append([*seen[step - start :], *[NOT_SHOWN] * longest][:longest])
                ahead = [failure - step + 1 for failure in failures if step <= failure < end]
                fails_after.append(min(ahead, default=np.inf))
    return {
        "glimpses": np.array(glimpses),
        "actions": np.array(actions, int),
        "fails_after": np.array(fails_after, float),
    }


def _sights(found: Arrays, answers: Sequence[str]) -> Iterator[Sight]:
    columns = found["glimpses"], found["actions"].tolist(), found["fails_after"].tolist()
    for glimpse, actions, fails_after in zip(*columns, strict=True):
        yield Sight(glimpse, [answers[a] for a in actions if a != NOT_SHOWN], fails_after)
