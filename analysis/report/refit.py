"""An R script that refits the primary test from an export, for a reader's own models."""

from collections.abc import Iterable, Iterator

from jinja2 import Environment, PackageLoader, StrictUndefined

from analysis.export.questions import QuestionRecord
from analysis.export.schema import OWN_SCORES_FILE, DesignRecord
from analysis.models import model_named
from analysis.outcomes.scores import outcomes

SCRIPT_FILE = "refit.R"
_SCORE_OF_TASK = {
    "accuracy": "mean(r$correct, na.rm = TRUE)",
    "credit": "mean(r$credit)",
    "hits": "mean((r$answer == {signal})[(r$answer == {signal}) == r$correct])",
    "false_alarms": "mean((r$answer == {signal})[(r$answer == {signal}) != r$correct])",
    "dprime": "{{ said <- r$answer == {signal}; due <- said == r$correct\n"
    "  z <- function(x) qnorm((sum(x) + 0.5) / (length(x) + 1)); z(said[due]) - z(said[!due]) }}",
}


def r_script(design: DesignRecord) -> str:
    plan, model = design.plan, model_named(design.plan.test)
    primary = outcomes(design)[0]
    fits_trials = primary.block and model.fits_trials(len(design.scored_trials(primary.block)))
    if model.needs_trials and not fits_trials:
        model = model_named(model.fallback)
    templates = Environment(
        loader=PackageLoader("analysis.report"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {"r": _string, "vector": _vector}
    return templates.get_template("refit.R.j2").render(
        design=design,
        plan=plan,
        primary=primary,
        model=model,
        score=lambda name: _score(design, name),
        kept=" &\n  ".join(_inclusion_rules(design)),
        covariates=[] if primary.is_ranking else plan.covariates,
        contrasts=design.outline().contrasts_in(primary, plan),
        factors=len(design.conditions[0].factors) > 1,
        levels=lambda factor: [arm.factors[factor] for arm in design.conditions],
    )


def _inclusion_rules(design: DesignRecord) -> Iterator[str]:
    rules = design.plan.exclusions
    yield f'phase == {_string(design.phase)} & condition != ""'
    if rules.unfinished:
        yield 'status == "completed"'
    limits = {"attention_failed": rules.max_failed_attention, **rules.flag_limits()}
    for column, limit in limits.items():
        yield f"!yes({column} > {limit})"
    if rules.min_minutes:
        yield f'!yes(status == "completed" & duration_seconds < {60 * rules.min_minutes!r})'
    if rules.min_response_seconds:
        hasty = f"subset({_score(design, 'response_time')}, score < {rules.min_response_seconds!r})"
        yield f"!participant %in% {hasty}$participant"
    if listed := [*rules.ids, *design.unclaimed]:
        yield f"!participant %in% {_vector(listed)}"


def _score(design: DesignRecord, outcome: str) -> str:
    """The R that gives an outcome's table of `participant`, `condition` and `score`."""
    for task in design.tasks:
        for ending, formula in _SCORE_OF_TASK.items():
            if outcome == f"{task.name}_{ending}" and (task.signal or "signal" not in formula):
                return _scored(
                    "block", [task.name], formula.format(signal=_string(task.signal or ""))
                )
    if outcome == "confidence":
        blocks = design.outline().scored_blocks(design.trial_blocks)
        return _scored("block", blocks, "mean(r$confidence)")
    if outcome == "response_time":
        return _scored("block", [str(design.timed_task)], "median(r$response_seconds)")
    if items := design.keyed_scores().get(outcome):
        total = f"if (nrow(r) == {len(items)}) sum(r$value) else NA"
        return _scored("item", (item.id for item in items), total)
    if outcome in design.plan.own_outcomes:
        return f"own_scores({_string(OWN_SCORES_FILE)}, {_string(outcome)})"
    return _mean_of(
        design.scales().get(outcome) or [q for q in design.questions if q.id == outcome]
    )


def _mean_of(items: list[QuestionRecord]) -> str:
    values = "r$value"
    if turned := [item.id for item in items if item.reversed]:
        values = f"ifelse(r$item %in% {_vector(turned)}, {sum(items[0].ends)!r} - r$value, r$value)"
    return _scored("item", (item.id for item in items), f"mean({values}, na.rm = TRUE)")


def _scored(column: str, names: Iterable[str], formula: str) -> str:
    return f"scored(responses${column} %in% {_vector(names)},\n  function(r) {formula})"


def _vector(texts: Iterable[str]) -> str:
    return f"c({', '.join(map(_string, texts))})"


def _string(text: str) -> str:
    """An R literal in ASCII, so that no name can become code, whatever the reader's locale."""
    plain = (
        c if c.isascii() and c.isprintable() and c not in '"\\' else f"\\U{{{ord(c):x}}}"
        for c in text
    )
    return f'"{"".join(plain)}"'
