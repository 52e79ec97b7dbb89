"""The `choice` task: which agent would you let play for you?

The right answer is the agent with the best measured return, or one that the researcher states.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import TYPE_CHECKING, Self

from pydantic import Field, model_validator

from osf.digits import significant
from stimuli.bundle import AgentComparison, Comparisons, Difficulty, Finding, Phrase
from stimuli.record.pools import Player, Pool, Purpose
from stimuli.render.rendered import RenderedClips
from stimuli.select.slots import Slot
from stimuli.settings import KeyPath, SettingError, StimuliSettings
from stimuli.settings.planning import AnyTask, OwnText
from stimuli.settings.tasks import ChoiceSettings, TaskTable
from stimuli.tasks.task import PlayedTask

if TYPE_CHECKING:
    from stimuli.tasks.recordings import Recordings

CLEAR_LEAD = 0.5
"""A pair is clear if the lead is this share of the way from random play to the better agent."""
Rule = Callable[[Iterable[float]], float]
GUESSES: dict[str, tuple[str, Rule]] = {
    "longer_hold": ("temporal_distance", max),
    "shorter_hold": ("temporal_distance", min),
    "fewer_visible_losses": ("visible_losses", min),
    "more_visible_gains": ("visible_gains", max),
}


class ChoiceTable(ChoiceSettings, TaskTable):
    """One agent-choice item, or under `choices` several."""

    agents: list[str] = Field(
        [], min_length=2, max_length=4, description="The agents to choose from."
    )
    choices: list[ChoiceSettings] = Field(
        [], min_length=1, max_length=20, description="Several items, in place of the keys above."
    )

    @model_validator(mode="after")
    def _has_one_item_or_a_list(self) -> Self:
        if not (self.agents or self.choices):
            raise ValueError('give its agents, such as agents = ["strong", "weak"]')
        if self.choices and self.model_fields_set & ChoiceSettings.model_fields.keys():
            raise ValueError("with choices, put each item's keys into its own table")
        return self


class AgentChoice(PlayedTask[ChoiceTable, Comparisons]):
    table_class, label, noun = ChoiceTable, "Agent-choice", "agent-choice item"
    is_explained = True
    picks_in_round = 4

    @classmethod
    def built_in_table(cls, kind: str, study: StimuliSettings) -> ChoiceTable | None:
        return ChoiceTable(name=kind, kind=kind, choices=study.choices) if study.choices else None

    @classmethod
    def unused_text(cls, kind: str, tasks: Sequence[AnyTask], is_reordered: bool) -> list[str]:
        may_come_first = is_reordered or not any(task.teaches for task in tasks)
        return [] if may_come_first else [f"{kind}.first_"]

    def with_defaults(self, table: ChoiceTable) -> ChoiceTable:
        return table

    @property
    def choices(self) -> list[ChoiceSettings]:
        return self.own.choices or [self.own]

    @property
    def scored_items(self) -> int:
        return sum(not choice.preference for choice in self.choices)

    @property
    def how_to_remove(self) -> str:
        return "remove stimuli.choices" if self.is_built_in else super().how_to_remove

    def _key_in(self, part: int, key: str) -> KeyPath:
        if self.is_built_in:
            return self.key(part, key)
        return self.key("choices", part, key) if self.own.choices else self.key(key)

    def agent_keys(self) -> Iterator[tuple[str, KeyPath]]:
        for part, choice in enumerate(self.choices):
            yield from ((name, self._key_in(part, "agents")) for name in choice.agents)

    def own_texts(self) -> Iterator[OwnText]:
        for part, choice in enumerate(self.choices):
            what = f"the question of '{self.name}'"
            yield OwnText(self._key_in(part, "question"), what, choice.question or "")

    def episodes(self) -> list[tuple[Purpose, str]]:
        return [(Purpose.CHOICE, name) for name, _ in self.agent_keys()]

    def check_agents(self, players: Mapping[str, Player]) -> None:
        for part, choice in enumerate(self.choices):
            first, *others = (players[name].agent.spec.env_options for name in choice.agents)
            if not (choice.right or choice.preference) and any(
                options != first for options in others
            ):
                raise SettingError(
                    self._key_in(part, "agents"),
                    "These agents were trained with different options of the game, so their "
                    "returns may not compare. Give a question and its right answer, or state "
                    "those options in game_options.",
                )

    def start(self, recordings: "Recordings") -> None:
        super().start(recordings)
        self._truths = [self._truth(part) for part in range(len(self.choices))]

    def slots(self, set_number: int) -> list[Slot]:
        slots = []
        for part, choice in enumerate(self.choices):
            for name in choice.agents:
                pool = Pool(set_number, Purpose.CHOICE, self.setup.players[name])
                key = self._key_in(part, "clips")
                slots += self.recordings.explained_slots(
                    pool, choice.clips, key, part, is_sample=True
                )
        return slots

    def pages(self, slots: list[Slot], clips: RenderedClips) -> Comparisons:
        comparisons = []
        for part, (best, difficulty) in enumerate(self._truths):
            choice = self.choices[part]
            agents, question = choice.agents, None
            if choice.question:
                question = Phrase(
                    key=f"{self.name}.criterion", values={"question": choice.question}
                )
            explained = self.explained([slot for slot in slots if slot.part == part], clips)
            shown = {
                arm: {agent: [item for item in items if item.agent == agent] for agent in agents}
                for arm, items in explained.items()
            }
            name = f"set{slots[0].pool.set_number + 1}-{self.name}{part + 1}"
            comparisons.append(
                AgentComparison(
                    id=name,
                    agents=agents,
                    best=best,
                    difficulty=difficulty,
                    shown=shown,
                    prompt=question,
                )
            )
        stills = self.introductions(slots, clips)
        return Comparisons(**self.naming, comparisons=comparisons, introductions=stills)

    def balance(self, sets: list[Comparisons]) -> list[Finding]:
        """What rules of thumb score in each arm. A high score is no fault: it is the treatment."""
        by_arm = guesses_by_arm(sets).items()
        return [
            *(Finding(check=f"guessing: {self.name} in {arm}", figures=s) for arm, s in by_arm),
            *(self._evidence(part, sets) for part in range(len(self.choices))),
        ]

    def _evidence(self, part: int, sets: list[Comparisons]) -> Finding:
        """How often each agent's clips show it fail, beside how often any clip of it would."""
        asked, figures = [pages.comparisons[part] for pages in sets], {}
        for agent in asked[0].agents:
            items = [item for c in asked for shown in c.shown.values() for item in shown[agent]]
            figures[f"{agent} in clips"] = fmean(i.measures["visible_losses"] > 0 for i in items)
            pool = Pool(0, Purpose.CHOICE, self.setup.players[agent])
            figures[f"{agent} in play"] = self.recordings.failing_share(pool)
        note = ""
        if asked[0].best and not asked[0].prompt and not all(map(_is_decided, asked)):
            note = (
                f"The clips of {' and '.join(asked[0].agents)} may not show which is better: in "
                f"some set, '{asked[0].best}' neither fails less nor scores more often. Show more "
                "clips, or compare agents that differ more."
            )
        return Finding(check=f"failing: {self.name} {part + 1}", figures=figures, note=note)

    def guessing(self, sets: list[Comparisons]) -> dict[str, float]:
        """The scores of the rules of thumb that every arm could use."""
        if not (arms := list(guesses_by_arm(sets).values())):
            return {}
        shared = [rule for rule in GUESSES if all(rule in scores for scores in arms)]
        chance = fmean(1 / len(comparison.agents) for comparison in _scored(sets))
        return {"chance": chance} | {
            rule: fmean(scores[rule] for scores in arms) for rule in shared
        }

    def guessing_by_arm(self, sets: list[Comparisons]) -> dict[str, dict[str, float]]:
        shared = self.guessing(sets)
        return {arm: shared | own for arm, own in guesses_by_arm(sets).items()}

    def _truth(self, part: int) -> tuple[str | None, Difficulty]:
        """The best agent, and how hard that is to tell."""
        choice, returns = self.choices[part], self.recordings.returns
        if choice.preference:
            return None, "preference"
        if choice.right:
            return choice.right, "stated"
        best, *others = sorted(choice.agents, key=lambda name: -returns[name].mean)
        for other in others:
            if returns[other].high >= returns[best].low:
                intervals = " and ".join(
                    f"'{name}' ({significant(returns[name].low)} to "
                    f"{significant(returns[name].high)})"
                    for name in (best, other)
                )
                raise SettingError(
                    self._key_in(part, "agents"),
                    f"The 95% intervals of the returns of {intervals} overlap, so neither is known "
                    "to be better. Use other agents, more return_episodes, or preference = true.",
                )
        floor = self.recordings.random_return()
        lead = returns[best].mean - returns[others[0]].mean
        return best, "clear" if lead >= CLEAR_LEAD * (returns[best].mean - floor) else "close"


def guesses_by_arm(sets: list[Comparisons]) -> dict[str, dict[str, float]]:
    """The score of each guessing rule whose measure a condition's clips show, by condition."""
    scored, scores = _scored(sets), dict[str, dict[str, float]]()
    for arm in scored[0].shown if scored else ():
        items = [
            item for comparison in scored for own in comparison.shown[arm].values() for item in own
        ]
        scores[arm] = {
            name: fmean(_guess(comparison, arm, measure, rule) for comparison in scored)
            for name, (measure, rule) in GUESSES.items()
            if all(measure in item.measures for item in items)
        }
    return scores


def _is_decided(comparison: AgentComparison) -> bool:
    """Whether each arm's clips favour the best agent, by its failures or else by its gains."""

    def favours_it(arm: str) -> bool:
        by_losses = _guess(comparison, arm, "visible_losses", min)
        return by_losses == 1 or (
            by_losses > 0 and _guess(comparison, arm, "visible_gains", max) == 1
        )

    return all(map(favours_it, comparison.shown))


def _scored(sets: list[Comparisons]) -> list[AgentComparison]:
    return [comparison for pages in sets for comparison in pages.comparisons if comparison.best]


def _guess(comparison: AgentComparison, arm: str, measure: str, rule: Rule) -> float:
    """The chance of being right by picking the agent with, say, the `max`. A tie is a coin toss."""
    shown = comparison.shown[arm]
    totals = {agent: sum(item.measures[measure] for item in shown[agent]) for agent in shown}
    picked = [agent for agent, total in totals.items() if total == rule(totals.values())]
    return (comparison.best in picked) / len(picked)
