"""The audit in words, for the terminal and the contact sheet."""

from stimuli.audit.words import word_notes
from stimuli.bundle import Finding, Manifest
from stimuli.dry_run.verdicts import dry_run_notes

SHARES = {
    "shows",
    "reach_a_limit",
    "visible_at_limit",
    "valid",
    "sparsity",
    "fidelity",
    "handback_no_worse",
}
FEWEST_AT_A_LIMIT, FEWEST_THAT_SHOW = 0.75, 0.5
MOST_BY_GUESSING = 0.75
"""A rule of thumb that scores more than this gives the answers away."""
SHEET_ONLY_ROWS = {"overlap", "failing", "return", "desiderata", "settings as fitted"}
SHEET_ONLY_FIGURES = {"least_lead", "steps_asked"}
"""The terminal leaves these out: they decide nothing, or a note says when they do."""


def listed(figures: dict[str, float], check: str = "") -> str:
    """Figures as one readable line."""

    def written(name: str, value: float) -> str:
        is_share = name in SHARES or check.startswith(("guessing", "failing", "dry run"))
        style = ".0%" if is_share else ".0f" if abs(value) >= 100 else ".3g"
        return f"{name.replace('_', ' ')} {value:{style}}"

    return ", ".join(written(*figure) for figure in figures.items())


def q_values_text(values: dict[str, float]) -> str:
    """The best value and the others' distance from it, which rounding the values would hide."""
    best = max(values, key=values.__getitem__)
    others = (f"{name} {values[best] - values[name]:.2g} less" for name in values if name != best)
    return ", ".join([listed({best: values[best]}), *others])


def row_text(finding: Finding) -> str:
    unknown = (f"{name.replace('_', ' ')} unknown" for name in finding.unknown)
    return ", ".join(filter(None, [listed(finding.figures, finding.check), *unknown]))


def audit_lines(findings: list[Finding]) -> list[str]:
    width = max(len(finding.check) for finding in findings)
    return [f"{row.check:{width}}  {row_text(row)}" for row in findings]


def for_the_terminal(findings: list[Finding]) -> list[Finding]:
    """The rows and figures on which a researcher would decide something."""

    def trimmed(row: Finding) -> Finding:
        kept = {name: row.figures[name] for name in row.figures if name not in SHEET_ONLY_FIGURES}
        return row.model_copy(update={"figures": kept})

    return [trimmed(row) for row in findings if row.check.partition(":")[0] not in SHEET_ONLY_ROWS]


def cautions(manifest: Manifest) -> list[str]:
    """The audit's notes: things that are allowed, but that the researcher should know of."""
    found = [*manifest.notes, *(finding.note for finding in manifest.audit if finding.note)]
    found += [*word_notes(manifest), *dry_run_notes(manifest)]
    taught = {
        str(item.caption.values["action"])
        for stimuli in manifest.sets
        for task in stimuli.tasks.values()
        if task.lesson_counts()
        for item in task.explained()
        if "action" in item.caption.values
    }
    predicts = any(trial.q_values for trial in manifest.sets[0].trials())
    if predicts and (untested := sorted(taught - set(manifest.answers))):
        found.append(
            f"Prediction trials do not offer {', '.join(untested)}, which teaching clips show. By "
            "default they offer the agent's frequent answers that are right in some trial. For "
            "more, set prediction.answers."
        )
    for finding in manifest.audit:
        if (share := finding.figures.get("shows", 1)) < FEWEST_THAT_SHOW:
            found.append(
                f"In '{finding.check.partition(': ')[2]}', the explanation has something to see in "
                f"only {share:.0%} of the clips, so the arm is much like plain play. Try "
                "another δ, selection or option of its explainer."
            )
        if (share := finding.figures.get("reach_a_limit", 1)) < FEWEST_AT_A_LIMIT:
            found.append(
                f"In '{finding.check.partition(': ')[2]}', only {share:.0%} of the holds reach a "
                "limit within their clip. Lower its δ, or raise clips.follow."
            )
    for task, scores in manifest.baselines.items():
        if manifest.sets[0].tasks[task].clips_should_give_the_key:
            continue
        for strategy, score in scores.items():
            if score > MOST_BY_GUESSING:
                found.append(
                    f"Guessing by '{strategy.replace('_', ' ')}' scores {score:.0%} in {task} "
                    "items. Veto the clips that give it away, or try another seed."
                )
    return found
