from functools import partial
from typing import NamedTuple

import numpy as np

from osf.errors import UserError
from osf.method.abilities import require_ranking
from osf.method.episode import Episode, record_from
from osf.method.lockstep import Rollout, lockstep
from osf.protocols import Action, Agent, Simulator
from stimuli.explainers import Explanation, Facts, Panel, Phrase, Play, Query
from stimuli.record.appearances import seen_action


class _Detour(NamedTuple):
    action: int
    answer: str
    played: Episode | None
    """The agent's own play after it, unless it ended the episode."""


class Foil:
    """The agent's play beside what follows its second choice (Amitai, Septon and Amir, 2024)."""

    description = (
        "counterfactual outcomes: the agent's play beside what followed its second-best action"
    )
    uses_delta = False

    def __init__(self, steps: int = 1) -> None:
        if type(steps) is not int or steps < 1:
            raise UserError(f"steps must be a whole number from 1 on, not {steps!r}.")
        self.steps = steps

    def check(self, agent: Agent) -> None:
        require_ranking(agent, "`foil`")

    def facts(self, query: Query) -> Facts:
        played = self._detour(query).played
        return Facts(other_play=[Play(played, 0, len(played))] if played else [])

    def _detour(self, query: Query) -> _Detour:
        job = partial(_after_second_choice, query, min(self.steps, query.follow))
        return lockstep(query.agent, [job])[0]

    def explain(self, query: Query) -> Explanation:
        foil, answer, played = self._detour(query)
        forced = min(self.steps, query.follow)
        actions: list[Action] = [foil] * forced
        actions += played.actions(0, len(played)) if played else []
        values: dict[str, str | int | float] = {"action": answer}
        cues = {
            query.frame_index(0): Phrase(key="foil.cue_other", values=values),
            query.frame_index(forced): Phrase(key="foil.cue_own_play"),
        }
        label, q = Phrase(key="foil.panel_other", values=values), query.episode.q[query.step]
        caption = Phrase(key="foil.caption", values={"action": query.action})
        if forced > 1:
            length = query.pace.duration(query.seconds(forced))
            caption = Phrase(key="foil.caption_held", values=caption.values | length)
        return Explanation(
            [
                Panel(Phrase(key="foil.panel_original"), query.original()),
                Panel(label, query.film(actions), cues, action=answer),
            ],
            caption,
            {"second_choice_behind": float(q.max() - q[foil])},
            legend=["foil.legend_held"] * (forced > 1),
            shows=None if query.episode.allowed[query.step, foil] else False,
        )


def _second_choice(query: Query, world: Simulator) -> tuple[int, str]:
    """The best action that counts as another answer, with that answer."""
    for action in np.argsort(-query.episode.q[query.step], kind="stable").tolist():
        seen = seen_action(world, query.episode, query.step, action, query.answers, query.game)
        if query.answers[seen] != query.action:
            return action, query.answers[seen]
    raise UserError("All of the agent's actions look alike in one state, so it has no foil.")


def _after_second_choice(query: Query, steps: int, world: Simulator) -> Rollout[_Detour]:
    foil, answer = _second_choice(query, world)
    episode = query.episode
    game = yield from episode.resume(world, query.step)
    for _ in range(steps):
        if (yield from game.step(foil)).episode_end:
            return _Detour(foil, answer, None)
    played = yield from record_from(game, episode.spec, episode.seed, query.follow - steps)
    return _Detour(foil, answer, played)
