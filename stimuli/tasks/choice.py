"""Which agent would you let play for you? The truth is the measured return."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from statistics import fmean
from typing import Literal

from osf.digits import significant
from osf.play import random_return
from stimuli.bundle import MOST_BY_GUESSING, AgentComparison, TaskPages
from stimuli.record.recorder import Pool, Purpose
from stimuli.record.returns import GAMES_PER_UNIT
from stimuli.render.renderer import RenderedClips
from stimuli.select.picking import Slot
from stimuli.select.selection import Request
from stimuli.settings import SettingError, StimuliSettings
from stimuli.tasks.task import Needs, Recordings, Task

CLEAR_LEAD = 0.5
"""A pair is clear if the lead is this share of the way from random play to the better agent."""
Rule = Callable[[Iterable[float]], float]
GUESSES: dict[str, tuple[str, Rule]] = {
    "longer_hold": ("temporal_distance", max),
    "shorter_hold": ("temporal_distance", min),
    "fewer_visible_losses": ("visible_losses", min),
}


class AgentChoice(Task):
    label, noun = "Agent-choice", "agent-choice item"

    def __init__(self, name: str, recordings: Recordings) -> None:
        super().__init__(name, recordings)
        self._truths = [self._truth(part) for part in range(len(self.settings.choices))]

    @staticmethod
    def needs(settings: StimuliSettings) -> Needs:
        episodes = [(Purpose.CHOICE, name) for each in settings.choices for name in each.agents]
        return Needs(episodes, sum(not each.preference for each in settings.choices))

    def slots(self, set_number: int, patient: bool) -> list[Slot]:
        slots = []
        for part, choice in enumerate(self.settings.choices):
            for turn, name in enumerate(choice.agents, set_number + part):
                pool = Pool(set_number, Purpose.CHOICE, self.setup.players[name])
                setting = ("choices", part, "clips")
                request = Request(pool, self.recordings.deltas[name], setting, turn, patient)
                for selection in self.recordings.selections:
                    slots += selection.slots(request, choice.clips, part)
        return slots

    def pages(self, slots: list[Slot], clips: RenderedClips) -> TaskPages:
        comparisons = []
        for part, (best, difficulty) in enumerate(self._truths):
            agents = self.settings.choices[part].agents
            explained = self.explained([slot for slot in slots if slot.part == part], clips)
            shown = {
                arm: {agent: [item for item in items if item.agent == agent] for agent in agents}
                for arm, items in explained.items()
            }
            name = f"set{slots[0].pool.set_number + 1}-{self.name}{part + 1}"
            comparisons.append(
                AgentComparison(
                    id=name, agents=agents, best=best, difficulty=difficulty, shown=shown
                )
            )
        return TaskPages(comparisons=comparisons)

    def gives_answers_away(self, slots_by_set: list[list[Slot]]) -> bool:
        evened = [each.name for each in self.recordings.selections if each.evens_out_holds]
        questions = []
        for slots in slots_by_set:
            for part, (best, _) in enumerate(self._truths):
                holds: Counter[str] = Counter()
                for slot in slots:
                    if slot.is_filled and slot.part == part and slot.selection in evened:
                        name = slot.pool.player.name
                        holds[name] += slot.state.limits(self.recordings.deltas[name].study)[0] or 0
                questions.append((holds, best))
        return holds_give_away(questions)

    def guessing(self, sets: list[TaskPages]) -> dict[str, float]:
        if not (scored := [each for pages in sets for each in pages.comparisons if each.best]):
            return {}
        baselines = {"chance": fmean(1 / len(each.agents) for each in scored)}
        for strategy, (measure, rule) in GUESSES.items():
            if scores := [s for each in scored for s in _scores_by_arm(each, measure, rule)]:
                baselines[strategy] = fmean(scores)
        return baselines

    def _truth(self, part: int) -> tuple[str | None, Literal["clear", "close", "preference"]]:
        """The best agent, and how hard that is to tell."""
        choice, returns = self.settings.choices[part], self.recordings.returns
        if choice.preference:
            return None, "preference"
        best, *others = sorted(choice.agents, key=lambda name: -returns[name].mean)
        for other in others:
            if returns[other].high >= returns[best].low:
                intervals = " and ".join(
                    f"'{name}' ({significant(returns[name].low)} to "
                    f"{significant(returns[name].high)})"
                    for name in (best, other)
                )
                raise SettingError(
                    ("choices", part, "agents"),
                    f"The 95% intervals of the returns of {intervals} overlap, so neither is known "
                    "to be better. Use other agents, more return_episodes, or preference = true.",
                )
        card, spec = self.setup.explained.card, self.setup.explained.agent.spec
        floor = card.random_return if card else random_return(spec, range(GAMES_PER_UNIT))
        lead = returns[best].mean - returns[others[0]].mean
        return best, "clear" if lead >= CLEAR_LEAD * (returns[best].mean - floor) else "close"


def holds_give_away(questions: Iterable[tuple[Mapping[str, float], str | None]]) -> bool:
    """Whether the longer, or the shorter, of the agents' total holds mostly names the best."""
    scored = [(holds, best) for holds, best in questions if holds and best]
    return len(scored) > 1 and any(
        fmean(_guess(holds, rule, best) for holds, best in scored) > MOST_BY_GUESSING
        for rule in (max, min)
    )


def _guess(totals: Mapping[str, float], rule: Rule, best: str | None) -> float:
    """The chance of being right by picking the agent with, say, the `max`. A tie is a coin toss."""
    picked = [name for name, total in totals.items() if total == rule(totals.values())]
    return (best in picked) / len(picked)


def _scores_by_arm(comparison: AgentComparison, measure: str, rule: Rule) -> list[float]:
    """The rule's score in each condition that shows the measure."""
    scores = []
    for by_agent in comparison.shown.values():
        if all(measure in item.measures for items in by_agent.values() for item in items):
            totals = {a: sum(item.measures[measure] for item in by_agent[a]) for a in by_agent}
            scores.append(_guess(totals, rule, comparison.best))
    return scores
