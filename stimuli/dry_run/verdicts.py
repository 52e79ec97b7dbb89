"""What a dry run's figures say, in the audit's rows and notes and in the power statement."""

from collections.abc import Iterator
from itertools import combinations

from stimuli.bundle import DryRun, Finding, Manifest

FEWEST_THAT_MATTER = 0.8
NEEDS_NO_TEACHING = 0.9
LEAST_DIFFERENCE, NEAR_CHANCE = 0.05, 0.15
CAVEAT = "It is a model of what the clips hold, and no forecast of people."


def dry_run_findings(runs: dict[str, DryRun]) -> Iterator[Finding]:
    for task, run in runs.items():
        scores = run.model_dump(include={"matters", "simple_rule", "ceiling", "chance"})
        scores |= {f"taught in {arm}": score for arm, score in run.taught.items()}
        known = {name: score for name, score in scores.items() if isinstance(score, float)}
        unknown = [name for name in scores if name not in known]
        yield Finding(check=f"dry run: {task}", figures=known, unknown=unknown)


def dry_run_notes(manifest: Manifest) -> Iterator[str]:
    runs = manifest.dry_run.values()
    is_known = all(len(_known(run)) == len(manifest.conditions) > 1 for run in runs)
    if runs and is_known and not _telling_tasks(manifest):
        yield (
            "In the dry run, a model learner does about as well in every arm, in each task with "
            "trials. These may not touch what the arms differ in, so rest the study on another "
            "outcome, or find out with a pilot."
        )
    for task, run in manifest.dry_run.items():
        start = f"In the dry run of '{task}',"
        if isinstance(run.matters, float) and run.matters < FEWEST_THAT_MATTER:
            yield (
                f"{start} another answer is clearly wrong in only {run.matters:.0%} of the trials. "
                "The rest are near-ties or cannot be seen, and no explanation helps with those. "
                "Raise max_episodes, or rest the study on another task."
            )
        if isinstance(run.ceiling, str) or isinstance(run.simple_rule, str):
            continue
        best = max(run.ceiling, run.simple_rule, *_known(run).values())
        if best < run.chance + min(noise(run), NEAR_CHANCE):
            yield (
                f"{start} a model learner scores {run.ceiling:.0%} even after many episodes, and "
                f"chance is {run.chance:.0%}. Perhaps nobody could learn these keys from what can "
                "be seen, so do not rest the study on them."
            )
        if run.simple_rule >= NEEDS_NO_TEACHING:
            yield (
                f"{start} a rule on one or two visible quantities scores {run.simple_rule:.0%}. "
                "These keys need no teaching, so the arms can hardly differ on them."
            )
        alone = max(run.ceiling, run.simple_rule)
        for arm, score in _known(run).items():
            if score >= max(NEEDS_NO_TEACHING, alone + noise(run)):
                yield (
                    f"{start} the clips of '{arm}' give the keys away: with them a model learner "
                    f"scores {score:.0%}, and from the game alone at most {alone:.0%}."
                )


def primary_verdict(manifest: Manifest, task: str, pairs: list[tuple[str, str]]) -> str:
    """Whether the learner found the compared arms to differ in the primary outcome's task."""
    if not manifest.dry_run:
        return ""
    if (run := manifest.dry_run.get(task)) is None:
        return f"The dry run does not model the primary outcome.{_elsewhere(manifest)}"
    scores = _known(run)
    compared = [pair for pair in pairs if scores.keys() >= set(pair)]
    unknown = [f"'{arm}'" for arm in run.taught if arm not in scores]
    if not compared:
        return (
            "The dry run cannot say whether the arms differ on the primary outcome, as it has no "
            f"score for {' and '.join(unknown)}."
        )
    listed = ", ".join(f"{score:.0%} in '{arm}'" for arm, score in scores.items())
    listed += f", and unknown in {' and '.join(unknown)}" if unknown else ""
    if any(_differ(run, *pair) for pair in compared):
        found = f"found the arms to differ on the primary outcome ({listed})."
    else:
        found = (
            f"did not find the arms to differ on the primary outcome ({listed}), so there may be "
            f"no effect to find.{_elsewhere(manifest)}"
        )
    if any(trial.explained for trial in manifest.sets[0].tasks[task].all_trials()):
        found += " It had many examples of what a trial's explanation means, and people have not."
    return f"The dry run's learner {found} {CAVEAT}"


def noise(run: DryRun) -> float:
    """The least difference in scores that counts."""
    return max(LEAST_DIFFERENCE, run.noise)


def _known(run: DryRun) -> dict[str, float]:
    return {arm: score for arm, score in run.taught.items() if not isinstance(score, str)}


def _differ(run: DryRun, one: str, other: str) -> bool:
    first, second = (max(run.chance, _known(run)[arm]) for arm in (one, other))
    return abs(first - second) >= noise(run)


def _telling_tasks(manifest: Manifest) -> list[str]:
    """The tasks in which the learner finds some arms to differ."""
    return [
        task
        for task, run in manifest.dry_run.items()
        if any(_differ(run, *pair) for pair in combinations(_known(run), 2))
    ]


def _elsewhere(manifest: Manifest) -> str:
    tasks = " and ".join(f"'{task}'" for task in _telling_tasks(manifest))
    return f" Its learner finds the arms to differ in {tasks}." if tasks else ""
