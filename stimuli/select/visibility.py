"""Tests of what a participant could see in a state. They are slow, so results are kept."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

from osf.pictures.footage import masked
from osf.pictures.likeness import Scene, visibly_differ
from osf.pictures.sprites import MOVED, centre, distance, sighting
from osf.protocols import Action, Frame
from osf.simulators.factory import borrowed_simulators
from stimuli.record.appearances import fingerprint, is_whole, movement_of
from stimuli.record.pools import Purpose
from stimuli.record.setup import Setup
from stimuli.select.states import State

SHARE_IN_VIEW = 0.9
TWIN_DISTANCE = 0.1
"""The distance within which two states look alike, as a share of the picture's longer side."""
Look = TypeVar("Look", bound=Callable[..., Any])


def _remembered(look: Look) -> Look:
    @wraps(look)
    def remembered(setup: Setup, state: State, *more: object) -> Any:
        known, key = state.recording.looked_at, (look, state.step, *more)
        if key not in known:
            known[key] = look(setup, state, *more)
        return known[key]

    return cast(Look, remembered)


@_remembered
def answer_shows(setup: Setup, state: State, answer: str) -> bool:
    """Whether the agent's next moment looks different from a moment of each other answer."""
    game, moment = setup.game, setup.pace.moment
    allowed = np.flatnonzero(state.episode.allowed[state.step]).tolist()
    rivals = {state.player.answers[action]: action for action in allowed}
    rivals.pop(answer, None)
    if game.follows_player:  # Its path tells the others apart.
        own = movement_of(answer, game)
        rivals = {key: rivals[key] for key in rivals if movement_of(key, game) == own}
    is_smooth = game.fit_defaults and moment > 1  # There, any other action gives another state.
    if not rivals or is_smooth or game.idle:  # An action without effect counts as `idle` already.
        return True
    with borrowed_simulators(state.player.agent.spec, 1) as [world]:
        for action in rivals.values():
            state.episode.seek(world, state.step)
            for _ in range(moment):
                if world.step(action).episode_end:
                    break
            if fingerprint(world, game) == state.probe.fingerprints[state.step + moment]:
                return False
    return True


@_remembered
def hold_shows(setup: Setup, state: State, steps: int) -> bool:
    """Whether a hold that departs from the agent's play ends visibly apart, and stays in view."""
    game, held = setup.game, [state.episode.action(state.step)] * steps
    if game.follows_player:
        pictures = _pictures(setup, state, held, every_step=True)
        path = np.array([sighting(picture, game.player_sprite) for picture in pictures])
        is_apart = distance(path[-1], state.probe.player[state.step + steps]) >= MOVED
        return is_apart and bool(is_whole(path, state.probe.player).mean() >= SHARE_IN_VIEW)
    if setup.pace.moment == 1:  # Steps are so long that any other state looks different.
        return True
    [played] = _pictures(setup, state, state.episode.actions(state.step, state.step + steps))
    return visibly_differ(played, _pictures(setup, state, held)[0])


def consequence_shows(setup: Setup, state: State) -> bool:
    """Whether a hold's clip runs until it has failed, or ends visibly apart and has scored less."""
    if state.hold_is_seen_to_fail(setup.pace):
        return True
    steps = min(setup.pace.shown(state.slowed), int(np.isfinite(state.gaps()[0]).sum()))
    return state.departs(steps) and _scores_less(state, steps) and hold_shows(setup, state, steps)


def _scores_less(state: State, steps: int) -> bool:
    """Outside Atari, as much will do: many such games pay the same for every step."""
    episode, spec = state.episode, state.player.agent.spec
    with borrowed_simulators(spec, 1) as [world]:
        episode.seek(world, state.step)
        held = sum(world.step(episode.action(state.step)).reward for _ in range(steps))
    own = episode.rewards[state.step : state.step + steps].sum()
    return bool(held < own if spec.family.has_lives else held <= own)


def near_twins(setup: Setup, one: State, other: State) -> bool:
    """Whether two clips would pause on much the same picture."""
    if setup.pace.turn_based:
        return False
    if setup.game.follows_player and setup.game.ball_sprite:
        (places, heading), (others, other_heading) = _rally(setup, one), _rally(setup, other)
        shift = max(abs(first - second) for first, second in zip(places, others, strict=True))
        is_strict = heading == other_heading or _are_one_persons_trials(one, other)
        return shift < (TWIN_DISTANCE if is_strict else TWIN_DISTANCE / 2)
    return _scene(setup, one).is_twin_of(_scene(setup, other))


@_remembered
def _rally(setup: Setup, state: State) -> tuple[list[float], list[float]]:
    """Where player and ball are, and which way the ball goes. As lists, which compare quickly."""
    player, ball = state.probe.player[state.step], state.probe.ball[state.step]
    places = np.nan_to_num([*centre(player), *centre(ball)], nan=-1)
    heading = np.sign(np.nan_to_num(centre(ball) - centre(state.probe.ball[state.step - 1])))
    return places.tolist(), heading.tolist()


def _are_one_persons_trials(one: State, other: State) -> bool:
    pools = one.recording.pool, other.recording.pool
    are_trials = all(pool.purpose not in (Purpose.TEACH, Purpose.CHOICE) for pool in pools)
    return are_trials and pools[0].set_number == pools[1].set_number


@_remembered
def _scene(setup: Setup, state: State) -> Scene:
    # Long steps are few and costly, so an episode without lives is drawn in one go.
    if setup.pace.moment == 1 and not state.player.agent.spec.family.has_lives:
        return _all_scenes(setup, replace(state, step=0))[state.step]
    # A moment earlier too, as the trails show which way things move.
    earlier = replace(state, step=state.step - min(setup.pace.moment, setup.pace.lead_in))
    return Scene.of(*(_pictures(setup, shown, [])[0] for shown in (earlier, state)))


@_remembered
def _all_scenes(setup: Setup, start: State) -> list[Scene]:
    actions = start.episode.actions(start.step, len(start.episode))
    return list(map(Scene.of, _pictures(setup, start, actions, every_step=True)))


def _pictures(
    setup: Setup, state: State, actions: Iterable[Action], every_step: bool = False
) -> list[Frame]:
    """The picture after the actions, and if wanted, the one before each."""
    pictures = []
    with borrowed_simulators(state.player.agent.spec, 1) as [world]:
        state.episode.seek(world, state.step)
        for action in actions:
            if every_step:
                pictures.append(world.frame())
            if world.step(action).episode_end:
                break
        pictures.append(world.frame())
    return [masked(picture, setup.game) for picture in pictures]
