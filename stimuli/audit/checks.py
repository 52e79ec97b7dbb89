"""Checks the finished items, apart from the code that picked them, and reports what they are."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean, median

from stimuli.bundle import Finding
from stimuli.render.rendered import RenderedClips
from stimuli.settings import StimuliSettings
from stimuli.tasks.recordings import Recordings

Measures = dict[str, float]
DESIDERATA = ("valid", "distance", "sparsity", "robustness", "boundary_slack", "fidelity")


def audit(
    recordings: Recordings,
    clips: RenderedClips,
    of_tasks: list[Finding],
) -> list[Finding]:
    conditions = [condition.name for condition in recordings.setup.settings.conditions]
    findings = [check_overlap(clips), *of_tasks]
    for name, estimate in recordings.returns.items():
        figures = estimate._asdict()
        if name in recordings.deltas and recordings.setup.players[name].has_values:
            figures["delta"] = recordings.deltas[name].study
        findings.append(Finding(check=f"return: {name}", figures=figures))
    for name in conditions:
        shown = {place: clip.measures for place, clip in clips.items() if place.condition == name}
        # In a trial, a hold without a limit tells as much as one with.
        picked_for = [measures for place, measures in shown.items() if not place.leads_up]
        findings += [*_showing(name, list(shown.values())), *_holds(name, picked_for)]
    if recordings.setup.game.fit_defaults:
        findings.append(_fitted(recordings.setup.settings))
    return findings


def check_overlap(clips: RenderedClips) -> Finding:
    """Compares each trial's state with every state that was really filmed for another clip."""
    trials = {(s.pool.set_number, s.state.fingerprint): s for s, arm, _ in clips if arm is None}
    taught: set[int] = set()
    seen: dict[str, str] = {}
    for (slot, arm, _), rendered in clips.items():
        taught.update(rendered.filmed if arm else ())
        for filmed in rendered.filmed:
            if (trial := trials.get((slot.pool.set_number, filmed), slot)) is not slot:
                seen.setdefault(trial.state.id, slot.state.id)
    figures = {"test_states": len(trials), "taught_states": len(taught), "seen": len(seen)}
    note = ""
    for trial_id, clip_id in list(seen.items())[:1]:
        note = (
            f"Another clip shows the state of {len(seen)} of the {len(trials)} trials, so memory "
            f"can answer them. The clip of {clip_id} shows the state of the trial {trial_id}. Ask "
            "for fewer items, or give the game more ways to start. A veto helps only if no "
            "states were short."
        )
    return Finding(check="overlap", figures=figures, note=note)


def _fitted(settings: StimuliSettings) -> Finding:
    figures = settings.clips.model_dump(exclude={"pause"}) | {"spacing": settings.teaching.spacing}
    figures |= settings.prediction.model_dump(include={"margin_quantile", "lookback"})
    figures |= settings.model_dump(
        include={"episodes", "episode_steps", "max_episodes", "rollouts"}
    )
    return Finding(check="settings as fitted", figures=figures)


def _showing(condition: str, clips: Sequence[Measures]) -> list[Finding]:
    if not clips:
        return []
    share = fmean(measures["shows"] for measures in clips)
    return [Finding(check=f"explanation: {condition}", figures={"shows": share})]


def _holds(condition: str, clips: Sequence[Measures]) -> list[Finding]:
    values = defaultdict(list)
    for measures in clips:
        for name, value in measures.items():
            values[name].append(value)
    if not (steps := values["temporal_distance"]):
        return []
    lengths = {"shortest": min(steps), "median": median(steps), "longest": max(steps)}
    lengths["reach_a_limit"] = len(values["boundary_slack"]) / len(steps)
    if visible := values["visible_at_limit"]:
        lengths["visible_at_limit"] = fmean(visible)
    means = {name: fmean(values[name]) for name in DESIDERATA if values[name]}
    returns = list(zip(values["original_return"], values["handback_return"], strict=True))
    means["handback_no_worse"] = fmean(handback >= original for original, handback in returns)
    return [
        Finding(check=f"hold steps: {condition}", figures=lengths),
        Finding(check=f"desiderata: {condition}", figures=means),
    ]
