from dataclasses import asdict
from functools import partial

from osf.method.abilities import require_values
from osf.method.desiderata import measure
from osf.method.explanation import hold_in_rollout
from osf.method.lockstep import lockstep
from osf.method.search import Hold, StoppingRule, holds_from
from osf.pictures.footage import as_shown
from osf.pictures.likeness import visibly_differ
from osf.protocols import Agent
from stimuli.explainers import Explanation, Facts, Panel, Phrase, Query
from stimuli.record.pace import LONG_HOLD_SECONDS

HANDBACK_STEPS = 100


class Semifactuals:
    """The agent's own play beside the held action: once, or for each outcome under chance."""

    description = "outcome-based semifactuals (δ = {delta})"
    shows_where_holds_do = True

    def check(self, agent: Agent) -> None:
        require_values(agent, "`osf`", "take an explainer that needs none, such as `foil`")

    def facts(self, query: Query) -> Facts:
        holds = _holds(query)
        steps = min(hold.steps for hold in holds)
        has_limit = all(hold.stopped_by == "gap" for hold in holds)
        readings = {"steps": float(steps), "has_limit": float(has_limit)}
        return Facts(steps, has_limit, readings=readings)

    def explain(self, query: Query) -> Explanation:
        agent, holds = query.agent, _holds(query)
        at = (query.episode, query.step, _rule(query))
        [desiderata] = lockstep(agent, [partial(measure, *at, holds[0], HANDBACK_STEPS)])
        measures = {
            key: float(value) for key, value in asdict(desiderata).items() if value is not None
        }
        panels = [Panel(Phrase(key="osf.panel_original"), query.original())]
        panels += [_held_panel(query, hold, rollout) for rollout, hold in enumerate(holds)]
        if (limit := panels[1].limit) is not None and limit < len(panels[0].frames):
            own, held = (as_shown(panel.frames[limit], query.game) for panel in panels[:2])
            measures["visible_at_limit"] = float(visibly_differ(own, held))
        legend = ["osf.legend_outcomes"] * (len(holds) > 1)
        legend += ["osf.legend_open"] * any(hold.stopped_by != "gap" for hold in holds)
        shows = True if measures.get("visible_at_limit") else None
        return Explanation(panels, _caption(query, holds), measures, legend, shows=shows)


def _rule(query: Query) -> StoppingRule:
    return StoppingRule(query.delta, cap=query.follow, reward_aware=query.reward_aware)


def _holds(query: Query) -> list[Hold]:
    agent, rule = query.agent, _rule(query)
    at = (query.episode, query.step, rule)
    others = [partial(hold_in_rollout, *at, rollout) for rollout in range(1, query.rollouts)]
    return holds_from(agent, query.episode, [query.step], rule) + lockstep(agent, others)


def _held_panel(query: Query, hold: Hold, rollout: int) -> Panel:
    values: dict[str, str | int | float] = {"action": query.action}
    label = Phrase(key="osf.panel_held", values=values)
    if query.rollouts > 1:
        label = Phrase(key="osf.panel_outcome", values={**values, "number": rollout + 1})
    cues = {query.frame_index(0): Phrase(key="osf.cue_held", values=values)}
    end = query.frame_index(hold.steps)
    if hold.stopped_by != "gap":
        # A cap or an episode's end is no boundary, so nothing is marked or shown beyond it.
        return Panel(label, query.film([hold.action] * hold.steps, rollout), cues)
    cues[end] = Phrase(key="osf.cue_past")
    held = [hold.action] * query.follow
    cues |= {max(end, frame): cue for frame, cue in query.failure_cue(held, rollout).items()}
    return Panel(label, query.film(held, rollout), cues, limit=end)


def _caption(query: Query, holds: list[Hold]) -> Phrase:
    in_moves = query.pace.turn_based
    lengths = [hold.steps if in_moves else query.seconds(hold.steps) for hold in holds]
    bounded = all(hold.stopped_by == "gap" for hold in holds)
    values: dict[str, str | int | float] = {"action": query.action}
    if len(holds) > 1:
        values |= {"count": len(holds), "shortest": min(lengths), "longest": max(lengths)}
    elif not in_moves:
        values["seconds"] = lengths[0]
    if in_moves:
        values["moves"] = min(lengths)
    if not bounded:
        kind = "outcomes_open" if len(holds) > 1 else "open"
    elif not any(hold.steps for hold in holds):
        kind = "at_once"
    elif len(holds) > 1:
        kind = "outcomes" if min(lengths) < max(lengths) else "outcomes_alike"
    else:
        brief = query.pace.is_switch(holds[0].steps) or lengths[0] < LONG_HOLD_SECONDS
        kind = "switch" if brief else "hold"
    return Phrase(key=f"osf.caption_{kind}", values=values)
