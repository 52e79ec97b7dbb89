"""What `power` needs to know of a study, and what its cap can detect."""

from analysis.power.sensitivity import sensitivity
from stimuli.bundle import Manifest
from study_app.study import Study


def primary_trials(study: Study, manifest: Manifest | None = None) -> int | None:
    """How many trials the primary outcome counts, or None if it is not an accuracy.

    A bundle may have fewer than the file asks for.
    """
    name, _, kind = study.analysis.primary.rpartition("_")
    if kind != "accuracy":
        return None
    if manifest:
        task = manifest.sets[0].tasks.get(name)
        if task is None:
            return None
        return len(task.trials) + sum(bool(each.best) for each in task.comparisons)
    from stimuli.build import task_needs  # It loads the emulator.

    needs = task_needs(study.stimuli).get(name)
    return needs.scored_items if needs else None


def power_statement(study: Study, manifest: Manifest | None) -> str:
    conditions = [condition.name for condition in study.stimuli.conditions]
    if unknown := {name for pair in study.analysis.pairs(conditions) for name in pair} - {
        *conditions
    }:
        return f"Power: not known, as analysis.contrasts names no condition '{min(unknown)}'."
    trials = primary_trials(study, manifest)
    return sensitivity(study.analysis, conditions, trials, study.session.max_participants)
