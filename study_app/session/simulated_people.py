"""How simulated participants answer.

Each has an ability: their chance of a right answer on the logit scale, and their opinion on a
rating scale. Conditions differ only by the effects that are planted.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

from analysis.export.within import USUAL_STABILITY
from analysis.plan import Plan
from osf.errors import UserError, suggest
from study_app.design import Design
from study_app.design.description import describe
from study_app.pages.answers import Answer, Timing
from study_app.session.flow import Position

_SHARE_KNOWN = 0.3
"""How far from chance towards perfect an average participant is."""
_ITEM_SPREAD = 0.5
_USUAL_OPINION, _RATING_NOISE = 0.3, 0.6


@dataclass(frozen=True)
class SimulatedPopulation:
    effects: Mapping[tuple[str, str], float] = field(default_factory=dict)
    """The planted change in accuracy, or in a rating's points, by condition and outcome.

    An empty outcome stands for the primary one, or the accuracy that it follows from.
    """
    spread: float = 0.6
    """The standard deviation of ability between people."""
    dropout: float = 0.05
    inattentive: float = 0.05
    correlation: float | None = None
    """Within subjects: how a person's ability, and their opinion, correlate between periods."""
    practice: float = 0
    """Within subjects: the accuracy that is gained with each period."""


class _Traits(NamedTuple):
    ability: float
    opinion: float


class AnswerModel:
    """What all simulated participants have in common."""

    def __init__(self, design: Design, population: SimulatedPopulation, seed: int) -> None:
        self.population, self._seed = population, seed
        described = describe(design)
        if not design.within and (population.correlation is not None or population.practice):
            raise UserError("--correlation and --practice need a study with session.within.")
        self.correlation = population.correlation
        """None between subjects, where a person has one ability."""
        if design.within and self.correlation is None:
            self.correlation = USUAL_STABILITY
        scored = filter(described.scored_trials, described.trial_blocks)
        accuracies = [f"{block}_accuracy" for block in scored]
        accuracies += described.keyed_scores()
        outcomes = [*accuracies, *described.scales()]
        primary = described.plan.primary
        likeliest = primary, f"{primary.rpartition('_')[0]}_accuracy", Plan().primary
        usual = next((name for name in likeliest if name in outcomes), primary)
        self.effects = {(arm, name or usual): n for (arm, name), n in population.effects.items()}
        for (condition, outcome), size in self.effects.items():
            for kind, name, known in (
                ("condition", condition, described.condition_names),
                ("outcome", outcome, outcomes),
            ):
                if name not in known:
                    raise UserError(
                        f"--effect: there is no {kind} '{name}'. {suggest(name, known)}"
                    )
            limit = 0.5
            for low, high in (item.ends for item in described.scales().get(outcome, [])):
                limit = max(10, high - low)
            if not abs(size) <= limit:
                raise UserError(
                    f"--effect: a change in {outcome} must be from -{limit:g} to {limit:g}. "
                    "Ten points of accuracy are 0.1, and one point of a rating is 1."
                )

    def chance_right(self, item: str | None, guess: float, effect: float, ability: float) -> float:
        mean = min(max(guess + _SHARE_KNOWN * (1 - guess) + effect, 0.01), 0.99)
        easiness = Random(f"{self._seed}/{item}").gauss(0, _ITEM_SPREAD)
        # Spread pulls a logistic mean towards a half. Stretching by this keeps it near `mean`.
        stretch = math.sqrt(1 + 0.346 * (self.population.spread**2 + _ITEM_SPREAD**2))
        return 1 / (1 + math.exp(-stretch * math.log(mean / (1 - mean)) - ability - easiness))


class SimulatedPerson:
    """One simulated participant. Each kind of step and question draws its own answer for them."""

    def __init__(self, model: AnswerModel, draw: Random) -> None:
        self._model, self.draw, self._condition = model, draw, ""
        self._met: list[str] = []
        population = model.population
        self.seed = draw.getrandbits(31)
        self.patience = draw.uniform(0.01, 0.9) if draw.random() < population.dropout else math.inf
        self.is_careless = draw.random() < population.inattentive
        self._usual = _Traits(draw.gauss(0, population.spread), draw.gauss(0, population.spread))
        self._traits = {"": self._usual}
        self._pace = draw.lognormvariate(0, population.spread / 2) * (
            0.15 if self.is_careless else 1
        )

    def answer(self, at: Position) -> Answer:
        step, draw, self._condition = at.step, self.draw, at.condition or ""
        if self._condition not in self._traits:
            self._met.append(self._condition)
            self._traits[self._condition] = _Traits(*map(self._drifted, self._usual))
        replays = int(step.must_watch and not self.is_careless and draw.random() < 0.2)
        seconds = step.clips[0].clip.seconds if step.must_watch else 0
        reading = 3 if step.must_watch else 10 + 4 * len(step.asks)
        timing = Timing(
            response_seconds=round(reading * self._pace * draw.lognormvariate(0, 0.3), 3),
            watch_seconds=seconds * (1 + replays),
            replays=replays,
            reloads=0,
        )
        return Answer(step=at.id, values=step.simulated(self), watched=True, timing=timing)

    def rating(self, outcome: str | None, top: int, step: float = 1) -> int:
        level = top / 2 + self._effect(outcome, self._condition) / step
        level += top / 4 * self._opinion_of(self._condition)
        return min(max(round(level), 0), top)

    def liking(self, outcome: str, condition: str) -> float:
        if self.is_careless:
            return self.draw.random()
        return self._effect(outcome, condition) + self._opinion_of(condition)

    def chance_right(self, item: str | None, outcome: str | None, guess: float) -> float:
        practice = self._model.population.practice * max(len(self._met) - 1, 0)
        gain = self._effect(outcome, self._condition) + practice
        return self._model.chance_right(item, guess, gain, self._traits[self._condition].ability)

    def _opinion_of(self, condition: str) -> float:
        return self.draw.gauss(_USUAL_OPINION + self._traits[condition].opinion, _RATING_NOISE)

    def _effect(self, outcome: str | None, condition: str) -> float:
        return self._model.effects.get((condition, outcome or ""), 0)

    def _drifted(self, usual: float) -> float:
        """A trait in a new period. It has the same spread, and the stated correlation."""
        if (correlation := self._model.correlation) is None:
            return usual
        fresh = self.draw.gauss(0, self._model.population.spread)
        return math.sqrt(correlation) * usual + math.sqrt(1 - correlation) * fresh
