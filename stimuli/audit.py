"""Checks the finished items, apart from the code that picked them, and reports what they are."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean, median

from stimuli.bundle import ExplainedItem, Finding, StimulusSet
from stimuli.cast import Cast
from stimuli.design import SettingError
from stimuli.guessing import guessing_baselines
from stimuli.lineup import Lineup
from stimuli.rendering import Clips
from stimuli.returns import Returns

# Allowances for the expected session length, in seconds, beside the clips themselves.
READING_A_CAPTION, ANSWERING_A_TRIAL, CHOOSING_AN_AGENT, OTHER_PAGES = 6, 5, 15, 300
DESIDERATA = ("valid", "distance", "sparsity", "robustness", "boundary_slack", "fidelity")


def audit(
    cast: Cast, lineup: Lineup, sets: Sequence[StimulusSet], returns: Returns, clips: Clips
) -> list[Finding]:
    """The findings. A violation raises an error that names the setting to change."""
    conditions = [condition.name for condition in cast.design.conditions]
    findings = [_overlap(lineup, clips), *_balance(sets, lineup)]
    for block, scores in guessing_baselines(sets, lineup.question.answers).items():
        findings.append(Finding(check=f"guessing: {block}", figures=scores))
    findings += _exposure(sets, conditions)
    for name, estimate in returns.by_agent.items():
        figures = {**estimate._asdict(), "delta": lineup.deltas[name].study}
        findings.append(Finding(check=f"return: {name}", figures=figures))
    for name in conditions:
        findings += _holds(name, [item for each in sets for item in each.explained(name)])
    return [*findings, _session_length(sets[0], conditions[0])]


def _overlap(lineup: Lineup, clips: Clips) -> Finding:
    """Compares each trial's state with every state that was really filmed for another clip."""
    trials = [{place.moment.look: place for place in each.trials()} for each in lineup.sets]
    taught: set[int] = set()
    seen = []
    for (place, condition), rendered in clips.items():
        taught.update(rendered.filmed if condition else ())
        own_set = trials[place.pool.set_number]
        shown = [own_set[look] for look in rendered.filmed if look in own_set]
        seen += [(place.moment.id, trial.moment.id) for trial in shown if trial is not place]
    if seen:
        raise SettingError(
            ("veto",),
            "The clip of {} shows the state of the trial {}. Add either id to veto.".format(
                *seen[0]
            ),
        )
    figures = {
        "test_states": sum(map(len, trials)),
        "taught_states": len(taught),
        "seen": len(seen),
    }
    return Finding(check="overlap", figures=figures)


def _balance(sets: Sequence[StimulusSet], lineup: Lineup) -> list[Finding]:
    for each in sets:
        answers = Counter(trial.answer for trial in each.prediction)
        counts = [answers[answer] for answer in lineup.question.answers]
        if not min(counts) or max(counts) - min(counts) > 1:
            raise SettingError(
                ("prediction", "items"),
                f"{len(each.prediction)} trials cannot be balanced over {len(counts)} answers. "
                f"Ask for {2 * len(counts)}, or name fewer in prediction.answers.",
            )
    trials = [trial for each in sets for trial in each.prediction]
    keeps = sum(trial.answer == trial.previous for trial in trials)
    figures = {
        "keeps": keeps,
        "switches": len(trials) - keeps,
        "least_lead": lineup.question.margin,
    }
    findings = [
        Finding(check="balance: answers", figures=dict(Counter(t.answer for t in trials))),
        Finding(check="balance: prediction", figures=figures),
    ]
    cells = Counter(f"{t.answer} at {t.seconds:g} s" for each in sets for t in each.tolerance)
    return findings + ([Finding(check="balance: tolerance", figures=dict(cells))] if cells else [])


def _exposure(sets: Sequence[StimulusSet], conditions: Sequence[str]) -> list[Finding]:
    findings = []
    for name in conditions:
        items = [item for each in sets for item in each.explained(name)]
        figures = {
            "clips": len(items) / len(sets),
            "seconds": round(sum(item.clip.seconds for item in items) / len(sets), 2),
            "panels": fmean(len(item.clip.panels) for item in items),
        }
        findings.append(Finding(check=f"exposure: {name}", figures=figures))
    if len({(each.figures["clips"], each.figures["seconds"]) for each in findings}) > 1:
        raise SettingError(("conditions",), "The arms differ in the number or length of clips.")
    return findings


def _holds(condition: str, items: Sequence[ExplainedItem]) -> list[Finding]:
    values = defaultdict(list)
    for item in items:
        for name, value in item.measures.items():
            values[name].append(value)
    if not (steps := values["temporal_distance"]):
        return []
    lengths = {"shortest": min(steps), "median": median(steps), "longest": max(steps)}
    lengths["reach_a_limit"] = len(values["boundary_slack"]) / len(steps)
    means = {name: fmean(values[name]) for name in DESIDERATA if values[name]}
    returns = list(zip(values["original_return"], values["handback_return"], strict=True))
    means["handback_no_worse"] = fmean(handback >= original for original, handback in returns)
    return [
        Finding(check=f"hold steps: {condition}", figures=lengths),
        Finding(check=f"desiderata: {condition}", figures=means),
    ]


def _session_length(stimuli: StimulusSet, condition: str) -> Finding:
    trials = [stimuli.practice, *stimuli.prediction, *stimuli.tolerance]
    seconds = (
        sum(item.clip.seconds + READING_A_CAPTION for item in stimuli.explained(condition))
        + sum(trial.clip.seconds + ANSWERING_A_TRIAL for trial in trials)
        + CHOOSING_AN_AGENT * len(stimuli.choices)
        + OTHER_PAGES
    )
    return Finding(check="expected session", figures={"minutes": round(seconds / 60, 1)})
