"""What became of the participants, in words."""

from collections.abc import Iterator

from analysis.export.within import arm_label
from analysis.formats import counted, decimal, listed, p_equals
from analysis.outcomes.exclusions import Attrition, Leavers
from analysis.results import Results


def _attrition_sentence(subject: str, attrition: Attrition, alpha: float, arms: str) -> str:
    if not (result := attrition.result):
        return f"{subject} was not compared between {arms}: {attrition.problem}."
    shares = ", ".join(
        f"{attrition.lost[name]} of {n} in “{arm_label(name)}”" for name, n in attrition.of.items()
    )
    test = {
        "fisher": "Fisher's exact test",
        "fisher-monte-carlo": "Fisher's test by Monte Carlo",
        "chi-squared": f"χ²({result.df}) = {decimal(result.chi_squared or 0)}",
    }[result.test]
    verdict = "differed" if result.p < alpha else "did not differ significantly"
    return f"{subject} {verdict} between {arms} ({shares}), {test}, {p_equals(result.p, alpha)}."


def flow_sentences(results: Results) -> list[str]:
    flow, alpha = results.flow, results.design.plan.alpha
    erased = "withdrawn, returned" if flow.excluded("returned") else "withdrawn"
    if any(arm.deleted for arm in flow.arms):
        erased += ", deleted"
    arms = "orders" if results.design.within else "conditions"
    return [
        *_leaver_sentences(results),
        _attrition_sentence(f"Drop-out ({erased} or unfinished)", flow.dropout, alpha, arms),
        _attrition_sentence(f"Total loss ({erased} or excluded)", flow.loss, alpha, arms),
    ]


def _leaver_sentences(results: Results) -> Iterator[str]:
    if not (within := results.design.within):
        return
    leavers = results.flow.leavers
    if leavers:
        yield f"Of those who did not finish, {'; '.join(map(_where_they_left, leavers))}."
    between = [own for own in leavers if 0 < own.periods_completed < within.periods]
    if not between:
        yield "Nobody left between the end of the first period and the end of the last."
    elif analysed := sum(own.analysed for own in between):
        yield (
            f"The plan keeps unfinished sessions, so {analysed} who left between periods are "
            "analysed. A test that pairs scores has them only where they have both."
        )
    else:
        yield "Those who left between periods are excluded, and are in no planned test."


def _where_they_left(leavers: Leavers) -> str:
    done = leavers.periods_completed
    when = f"after {counted(done, 'whole period')}" if done else "before the first period's end"
    stopped = listed(
        [f"{count} with “{name}” unfinished" for name, count in leavers.stopped_in.items()]
    )
    return f"{leavers.count} left {when}" + (f" ({stopped})" if stopped else "")
