"""Prefers states in which the agent's answer can be seen: no paddle pushing against a wall."""

from collections.abc import Iterable, Iterator

from osf.games import Game
from osf.simulators.factory import borrowed_simulators
from stimuli.record.pace import SMOOTH_STEPS_A_SECOND
from stimuli.record.probing import fingerprint
from stimuli.record.setup import Setup
from stimuli.select.states import State

STEPS_TO_SHOW = 3


def visible_first(states: Iterable[State], setup: Setup) -> Iterator[State]:
    """Lazily, since each state tried costs some steps of the simulator."""
    if setup.game.fit_defaults and setup.pace.steps_per_second >= SMOOTH_STEPS_A_SECOND:
        yield from states  # No few steps can be seen there, whatever the state.
        return
    steps = min(STEPS_TO_SHOW, setup.pace.steps(0.5)) if setup.game.fit_defaults else STEPS_TO_SHOW
    hidden = []
    for state in states:
        known = state.recording.answer_shows
        if state.step not in known:
            known[state.step] = _answer_shows(state, setup.game, steps)
        if known[state.step]:
            yield state
        else:
            hidden.append(state)
    yield from hidden


def _answer_shows(state: State, game: Game, steps: int) -> bool:
    """Whether a moment of the agent's action looks different from every other answer."""
    answers, results = state.player.answers, []
    with borrowed_simulators(state.player.agent.spec, 1) as [world]:
        state.episode.seek(world, state.step)
        start = world.snapshot()
        for action in range(len(answers)):
            world.restore(start)
            for _ in range(steps):
                if world.step(action).episode_end:
                    break
            results.append(fingerprint(world, game))
    own = results[state.episode.action(state.step)]
    return len({answer for answer, seen in zip(answers, results, strict=True) if seen == own}) == 1
