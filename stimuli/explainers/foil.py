import numpy as np

from osf.errors import UserError
from osf.protocols import Simulator
from osf.simulators.factory import borrowed_simulators
from stimuli.explainers import Explanation, Panel, Phrase, Query
from stimuli.record.appearances import seen_action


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

    def explain(self, query: Query) -> Explanation:
        with borrowed_simulators(query.agent.spec, 1) as [world]:
            foil, answer = _second_choice(query, world)
            forced = min(self.steps, query.follow)
            actions = _policy_after([foil] * forced, query, world)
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


def _second_choice(query: Query, world: Simulator) -> tuple[int, str]:
    """The best action that counts as another answer, with that answer."""
    for action in np.argsort(-query.episode.q[query.step], kind="stable").tolist():
        seen = seen_action(world, query.episode, query.step, action, query.answers, query.game)
        if query.answers[seen] != query.action:
            return action, query.answers[seen]
    raise UserError("All of the agent's actions look alike in one state, so it has no foil.")


def _policy_after(forced: list[int], query: Query, world: Simulator) -> list[int]:
    """These actions, and then the agent's own for as long as the clip lasts."""
    observation, actions = query.episode.seek(world, query.step), list(forced)
    for number in range(query.follow):
        if number == len(actions):
            actions.append(int(query.agent.q_values(observation[None]).argmax()))
        step = world.step(actions[number])
        if step.episode_end:
            break
        observation = step.observation
    return actions
