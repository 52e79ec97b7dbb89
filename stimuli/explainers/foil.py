from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from osf.errors import UserError
from osf.method.abilities import require_ranking
from osf.method.episode import Episode, record_from
from osf.method.lockstep import Rollout, lockstep
from osf.protocols import Action, Agent, Simulator, allows
from stimuli.explainers import Explanation, Facts, Panel, Phrase, Play, Query
from stimuli.record.appearances import seen_action


class _Detour(NamedTuple):
    action: int
    answer: str
    steps: int
    """How often it was taken. A mask can forbid it sooner than asked."""
    played: Episode | None
    """The agent's own play after it, unless it ended the episode."""


class Foil:
    """The agent's play beside what follows its second choice (Amitai, Septon and Amir, 2024)."""

    description = (
        "counterfactual outcomes: the agent's play beside what followed its second-best action"
    )
    uses_delta = False

    def __init__(self, steps: int | None = None) -> None:
        if steps is not None and (type(steps) is not int or steps < 1):
            raise UserError(f"steps must be a whole number from 1 on, not {steps!r}.")
        self.steps = steps

    def check(self, agent: Agent) -> None:
        require_ranking(agent, "`foil`")

    def facts(self, query: Query) -> Facts:
        played = detour.played if (detour := self._detour(query)) else None
        return Facts(other_play=[Play(played, 0, len(played))] if played else [])

    def _detour(self, query: Query) -> _Detour | None:
        # One step of a continuous action changes nothing that could be seen.
        is_continuous = isinstance(query.episode.action(query.step), tuple)
        steps = self.steps or (query.pace.moment if is_continuous else 1)
        job = partial(_after_second_choice, query, min(steps, query.follow))
        return lockstep(query.agent, [job])[0]

    def explain(self, query: Query) -> Explanation:
        if not (detour := self._detour(query)):
            return replace(Explanation.beside_play(query), shows=False)
        foil, answer, forced, played = detour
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
        )


def _second_choice(query: Query, world: Simulator) -> tuple[int, str] | None:
    """The best action that counts as another answer, with that answer. A mask may allow none."""
    episode, allowed = query.episode, query.episode.allowed[query.step]
    for action in np.argsort(-episode.q[query.step], kind="stable").tolist():
        seen = seen_action(world, episode, query.step, action, query.answers, query.game)
        if allowed[action] and query.answers[seen] != query.action:
            return action, query.answers[seen]
    if allowed.all():
        raise UserError("All of the agent's actions look alike in one state, so it has no foil.")
    return None


def _after_second_choice(query: Query, steps: int, world: Simulator) -> Rollout[_Detour | None]:
    if not (second := _second_choice(query, world)):
        return None
    (foil, answer), episode, taken = second, query.episode, 0
    game = yield from episode.resume(world, query.step)
    while taken < steps and allows(world.allowed, foil):
        taken += 1
        if (yield from game.step(foil)).episode_end:
            return _Detour(foil, answer, steps, None)
    played = yield from record_from(game, episode.spec, episode.seed, query.follow - taken)
    return _Detour(foil, answer, taken, played)
