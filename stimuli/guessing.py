"""What rules of thumb score on a study's items."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import fmean, median

from stimuli.bundle import ChoiceItem, StimulusSet

MOST_BY_GUESSING = 0.75
Pick = Callable[[Iterable[float]], float]


def guess_score(totals: Mapping[str, float], pick: Pick, best: str | None) -> float:
    """The chance of being right by picking the agent with, say, the `max`. A tie is a coin toss."""
    picked = [name for name, total in totals.items() if total == pick(totals.values())]
    return (best in picked) / len(picked)


def guessing_baselines(
    sets: Sequence[StimulusSet], answers: Sequence[str]
) -> dict[str, dict[str, float]]:
    """What someone would score by a simple rule, having understood nothing."""
    predictions = [trial for each in sets for trial in each.prediction]
    baselines = {
        "prediction": {
            "chance": 1 / len(answers),
            "majority": _commonest_share(trial.answer for trial in predictions),
            "repeat_last": fmean(trial.answer == trial.previous for trial in predictions),
        }
    }
    if tolerances := [trial for each in sets for trial in each.tolerance]:
        typical = median(trial.seconds for trial in tolerances)
        baselines["tolerance"] = {
            "chance": 0.5,
            "majority": _commonest_share(trial.answer for trial in tolerances),
            "longer_is_worse": fmean(
                (trial.seconds > typical) == (trial.answer == "worse") for trial in tolerances
            ),
        }
    if choices := [choice for each in sets for choice in each.choices if choice.best]:
        baselines["choice"] = {"chance": fmean(1 / len(choice.agents) for choice in choices)}
        for strategy, measure, pick in (
            ("longer_hold", "temporal_distance", max),
            ("shorter_hold", "temporal_distance", min),
            ("fewer_visible_losses", "visible_losses", min),
        ):
            if scores := [s for choice in choices for s in _choice_scores(choice, measure, pick)]:
                baselines["choice"][strategy] = fmean(scores)
    return baselines


def _commonest_share(answers: Iterable[str]) -> float:
    counts = Counter(answers)
    return max(counts.values()) / counts.total()


def _choice_scores(choice: ChoiceItem, measure: str, pick: Pick) -> list[float]:
    """The rule's score in each condition that shows the measure."""
    scores = []
    for by_agent in choice.shown.values():
        if all(measure in item.measures for items in by_agent.values() for item in items):
            totals = {a: sum(item.measures[measure] for item in by_agent[a]) for a in by_agent}
            scores.append(guess_score(totals, pick, choice.best))
    return scores
