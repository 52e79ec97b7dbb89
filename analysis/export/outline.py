"""What a study measures, where and in whom: its outcomes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from analysis.export.questions import QuestionRecord, by_outcome
from analysis.export.within import WithinRecord, groups_in
from analysis.formats import decimal, percent, points
from analysis.plan import Plan

_CREDIT = "the mean Q-value of their predictions, from 0 for the worst answer to 1 for the best"
_D_PRIME = "z(hit rate) − z(false-alarm rate), with each rate as (count + 0.5) / (trials + 1)"
_RATES = {"hits": ("hit rate", "right"), "false_alarms": ("false-alarm rate", "wrong")}


@dataclass(frozen=True)
class Outcome:
    name: str
    label: str
    meaning: str
    """What a participant's score is, in words."""
    bounds: tuple[float, float] | None = None
    block: str | None = None
    """The task whose right answers it counts, if it is an accuracy."""
    conditions: list[str] = field(default_factory=list)
    """The conditions in which it is measured, or the groups if it `is_outside_periods`."""
    is_baseline: bool = False
    """Whether it is measured before the arms differ, so that only chance can set them apart."""
    spans_baseline: bool = False
    """Whether it is asked both before and after that. Its meaning says which answers count."""
    is_outside_periods: bool = False
    """Whether a within-subjects study measures it just once, and so in no condition."""
    is_ranking: bool = False
    """Whether everyone's scores have one sum, so that they cannot set people or groups apart."""

    @property
    def difference_unit(self) -> str:
        if self.block:
            return " percentage points"
        return " seconds" if self.name == "response_time" else ""

    def show_score(self, score: float) -> str:
        if self.block:
            return percent(score)
        return f"{decimal(score)} s" if self.name == "response_time" else decimal(score)

    def show_difference(self, difference: float) -> str:
        return points(difference) if self.block else decimal(difference)


@dataclass(frozen=True)
class AnsweredTask:
    """A task in which participants answer: one of trials, or of comparisons."""

    name: str
    label: str
    has_trials: bool
    is_scored: bool
    gives_credit: bool
    signal: str | None = None


@dataclass(frozen=True)
class Outline:
    """The facts that decide a study's outcomes. study.toml gives them, and so does an export."""

    conditions: Sequence[str]
    tasks: Sequence[AnsweredTask]
    confidence_points: tuple[int, int] | None
    questions: Sequence[QuestionRecord]
    before_arms: Sequence[str]
    """The blocks that every participant finishes before the arms begin to differ."""
    first_difference: str
    pools_baselines: bool = False
    within: WithinRecord | None = None

    def is_outside_periods(self, block: str) -> bool:
        return self.within is not None and not self.within.is_by_condition(block)

    def answering(self, block: str) -> list[str]:
        """The conditions that a block's answers belong to. Outside the periods, the groups."""
        if self.within and self.is_outside_periods(block):
            return list(self.within.groups)
        return list(self.conditions)

    def asked(self, question: QuestionRecord) -> list[str]:
        """Those of `answering` in which a question is asked."""
        members = self.within.groups if self.within else {}
        names = self.answering(question.asked_in)
        return [name for name in names if question.is_asked_in(members.get(name, [name])[0])]

    @property
    def never_differs(self) -> bool:
        """Whether all arms are known to get the same session."""
        return bool(self.before_arms) and not self.first_difference

    @property
    def timed_task(self) -> str | None:
        """The task whose trials give the response time: the first one that is no pretest."""
        names = (task.name for task in self.tasks if task.has_trials)
        return min(
            names, key=lambda n: (n in self.before_arms, self.is_outside_periods(n)), default=None
        )

    def contrasts_in(self, outcome: Outcome, plan: Plan) -> list[tuple[str, str]]:
        """The planned contrasts that an outcome can answer."""
        if outcome.is_outside_periods:
            return Plan().pairs(outcome.conditions)
        comparable = groups_in(self.within) if outcome.is_ranking else [outcome.conditions]
        planned = plan.pairs(self.conditions)
        return [pair for pair in planned if any(set(pair) <= set(arms) for arms in comparable)]

    def scored_blocks(self, blocks: list[str]) -> list[str]:
        """The blocks that count towards a score over them all. A pretest would dilute it."""
        later = [block for block in blocks if block not in self.before_arms]
        blocks = later if later and not self.pools_baselines else blocks
        return [block for block in blocks if not self.is_outside_periods(block)] or blocks

    def scored_questions(self, block: str) -> dict[str, list[QuestionRecord]]:
        """The `rating` or `keyed` questions that count towards each outcome."""
        scored = {}
        for name, items in by_outcome(self.questions, block).items():
            blocks = self.scored_blocks([item.asked_in for item in items])
            scored[name] = [item for item in items if item.asked_in in blocks]
        return scored

    def outcomes(self, own: Iterable[str] = ()) -> Iterator[Outcome]:
        """Every outcome, in a report's order. `own` names the researcher's own scores."""
        yield from self.task_outcomes()
        for task in (task for task in self.tasks if task.signal):
            words = f"{task.label} d′", _D_PRIME
            yield self._taken_in([task.name], Outcome(f"{task.name}_dprime", *words))
        yield from self._question_outcomes("keyed", _keyed_score)
        for name in own:
            outcome = Outcome(name, name[0].upper() + name[1:], "the researchers' own score")
            yield replace(outcome, conditions=list(self.conditions))
        if (ends := self.confidence_points) and self.tasks:
            meaning = f"the mean over trials, from {ends[0]} to {ends[1]}"
            outcome = Outcome("confidence", "Confidence", meaning, ends)
            yield self._taken_in([task.name for task in self.tasks], outcome)
        if timed := self.timed_task:
            meaning = f"the median seconds to answer a {timed} trial"
            yield self._taken_in([timed], Outcome("response_time", "Response time", meaning))
        yield from self._question_outcomes("rating", self._rating_or_ranking)

    def task_outcomes(self) -> Iterator[Outcome]:
        """Accuracies, partial credits, and rates of hits and false alarms: shares from 0 to 1."""
        for task in self.tasks:
            name = task.name
            if task.is_scored:
                words = f"{task.label} accuracy", "the share of right answers"
                yield self._taken_in([name], Outcome(f"{name}_accuracy", *words, (0, 1), name))
            if task.gives_credit:
                words = f"{task.label} partial credit", _CREDIT
                yield self._taken_in([name], Outcome(f"{name}_credit", *words, (0, 1)))
            for ending, (label, kind) in _RATES.items() if task.signal else ():
                meaning = f"the share of “{task.signal}” among trials in which that is {kind}"
                rate = Outcome(f"{name}_{ending}", f"{task.label} {label}", meaning, (0, 1))
                yield self._taken_in([name], rate)

    def numbers(self) -> Iterator[Outcome]:
        """The number questions, such as an age. They can be covariates, and are never tested."""
        for question in self.questions:
            if question.is_plain_number:
                yield self._asked_by([question], Outcome(question.id, question.id, question.text))

    def _question_outcomes(
        self, block: str, describe: Callable[[str, list[QuestionRecord]], Outcome]
    ) -> Iterator[Outcome]:
        scored = self.scored_questions(block)
        for name, items in by_outcome(self.questions, block).items():
            yield self._asked_by(items, describe(name, scored[name]))

    def _rating_or_ranking(self, name: str, items: list[QuestionRecord]) -> Outcome:
        if self.within and name in self.within.rankings:
            top = self.within.periods
            meaning = f"the place that they gave, counted from the bottom, so {top} is the highest"
            return Outcome(name, f"Ranked {name}", meaning, (1, top), is_ranking=True)
        return _rating_scale(name, items)

    def _asked_by(self, items: list[QuestionRecord], outcome: Outcome) -> Outcome:
        outcome = self._taken_in([item.asked_in for item in items], outcome)
        asked = {name for item in items for name in self.asked(item)}
        return replace(outcome, conditions=[name for name in outcome.conditions if name in asked])

    def _taken_in(self, blocks: list[str], outcome: Outcome) -> Outcome:
        """The outcome with its conditions, and with whether it comes before the arms differ."""
        is_before = [block in self.before_arms for block in blocks]
        if any(is_before) and not all(is_before):
            which = "with" if self.pools_baselines else "without"
            meaning = f"{outcome.meaning}, {which} the answers from before the arms differed"
            outcome = replace(outcome, meaning=meaning, spans_baseline=True)
        scored = self.scored_blocks(blocks)
        if set(blocks) - {*scored, *self.before_arms}:
            meaning = f"{outcome.meaning}, without the answers from after the last period"
            outcome = replace(outcome, meaning=meaning, spans_baseline=True)
        return replace(
            outcome,
            conditions=self.answering(scored[0]),
            is_baseline=all(is_before) and bool(self.first_difference),
            is_outside_periods=self.is_outside_periods(scored[0]),
        )


def _keyed_score(name: str, items: list[QuestionRecord]) -> Outcome:
    low, high = (sum(ends) for ends in zip(*(item.ends for item in items), strict=True))
    questions = f"{len(items)} keyed questions" if len(items) > 1 else "one keyed question"
    meaning = f"the points over {questions}, from {low:g} to {high:g}".replace(" -", " −")
    label = name.removesuffix("_score").replace("_", " ").capitalize()
    return Outcome(name, f"{label} score", meaning, (low, high) if low < high else None)


def _rating_scale(name: str, items: list[QuestionRecord]) -> Outcome:
    low, high = min(item.ends[0] for item in items), max(item.ends[1] for item in items)
    meaning = f"the mean over the scale's items, from {low:g} to {high:g}"
    return Outcome(name, f"Rated {name}", meaning, (low, high))
