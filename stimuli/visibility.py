"""Prefers states in which the agent's answer can be seen: no paddle pushing against a wall."""

from collections.abc import Iterable, Iterator

from osf.simulators.factory import borrowed_simulators
from stimuli.picking import Moment
from stimuli.survey import look

STEPS_TO_SHOW = 3


def visible_first(moments: Iterable[Moment]) -> Iterator[Moment]:
    """Lazily, since each state tried costs some steps of the simulator."""
    hidden = []
    for moment in moments:
        known, state = moment.episodes.answer_shows, (moment.source, moment.step)
        if state not in known:
            known[state] = _answer_shows(moment)
        if known[state]:
            yield moment
        else:
            hidden.append(moment)
    yield from hidden


def _answer_shows(moment: Moment) -> bool:
    """Whether a moment of the agent's action looks different from every other answer."""
    player, episode = moment.source.pool.player, moment.episodes[moment.source].episode
    game, looks = moment.episodes.cast.game, []
    with borrowed_simulators(player.agent.spec, 1) as [world]:
        episode.seek(world, moment.step)
        start = world.snapshot()
        for action in range(len(player.answers)):
            world.restore(start)
            for _ in range(STEPS_TO_SHOW):
                if (step := world.step(action)).episode_end:
                    break
            looks.append(look(player.agent.spec, game, world, step.observation))
    own = episode.action(moment.step)
    alike = {
        answer for answer, seen in zip(player.answers, looks, strict=True) if seen == looks[own]
    }
    return len(alike) == 1
