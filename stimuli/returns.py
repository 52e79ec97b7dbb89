"""The agents' measured returns, which are the truth of agent-choice items."""

import json
from dataclasses import dataclass
from functools import partial
from typing import Literal

from osf.intervals import Estimate
from osf.play import play, random_return
from osf.protocols import Agent
from osf.workers import Progress, run_units
from stimuli.cache import Cache, key_of
from stimuli.cast import Cast, Player
from stimuli.design import SettingError

GAMES_PER_UNIT = 5
CLEAR_LEAD = 0.5
"""A pair is clear if the lead is this share of the way from random play to the better agent."""
Truth = tuple[str | None, Literal["clear", "close", "preference"]]


@dataclass(frozen=True)
class Returns:
    by_agent: dict[str, Estimate]
    truths: list[Truth]
    """For each choice item: the best agent, and how hard it is to tell."""


def measure_returns(cast: Cast, cache: Cache, progress: Progress) -> Returns:
    seeds = range(cast.design.return_episodes)
    groups = [seeds[start : start + GAMES_PER_UNIT] for start in seeds[::GAMES_PER_UNIT]]
    unknown = [player for player in cast.players.values() if not _on_card(player, len(seeds))]
    jobs = {
        (player.name, group): (key_of("returns", player.key, group), player.agent)
        for player in unknown
        for group in groups
    }
    due = [(key, agent, group) for (_, group), (key, agent) in jobs.items() if not cache.get(key)]
    units = [partial(_scores, agent, group) for _, agent, group in due]
    for index, scores in run_units("Measuring returns", units, progress):
        cache.put(due[index][0], json.dumps(scores).encode())
    by_agent = {}
    for name, player in cast.players.items():
        scores = _on_card(player, len(seeds)) or [
            score for group in groups for score in json.loads(cache.get(jobs[name, group][0]) or "")
        ]
        by_agent[name] = Estimate.of(scores)
    if not cast.design.choices:
        return Returns(by_agent, [])
    card, spec = cast.explained.card, cast.explained.agent.spec
    floor = card.random_return if card else random_return(spec, groups[0])
    return Returns(
        by_agent, [_truth(cast, n, by_agent, floor) for n in range(len(cast.design.choices))]
    )


def _on_card(player: Player, games: int) -> list[float]:
    """Training played the same seeds, so its scores stand if the environment is the same."""
    card = player.card
    if card and card.spec == player.agent.spec and len(card.returns) >= games:
        return card.returns[:games]
    return []


def _scores(agent: Agent, seeds: range) -> list[float]:
    return [game.score for game in play(agent, seeds)]


def _truth(cast: Cast, number: int, returns: dict[str, Estimate], floor: float) -> Truth:
    choice = cast.design.choices[number]
    if choice.preference:
        return None, "preference"
    best, *others = sorted(choice.agents, key=lambda name: -returns[name].mean)
    for other in others:
        if returns[other].high >= returns[best].low:
            intervals = " and ".join(
                f"'{name}' ({returns[name].low:.1f} to {returns[name].high:.1f})"
                for name in (best, other)
            )
            raise SettingError(
                ("choices", number, "agents"),
                f"The 95% intervals of the returns of {intervals} overlap, so neither is known to "
                "be better. Use other agents, raise return_episodes, or set preference = true.",
            )
    lead = returns[best].mean - returns[others[0]].mean
    return best, "clear" if lead >= CLEAR_LEAD * (returns[best].mean - floor) else "close"
