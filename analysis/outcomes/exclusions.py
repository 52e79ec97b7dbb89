"""Who is analysed, and the flow of participants that leads there."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import pandas as pd

from analysis.export.reading import Export
from analysis.export.within import in_turn
from analysis.plan import Exclusions, id_key
from analysis.stats.basics import NotComputableError
from analysis.stats.counts import ShareTest, unequal_shares

NOT_IN_SAMPLE = {"returned": "Returned the study", "not_listed": "Not on the recruiter's list"}
"""The findings of `reconcile` that exclude someone whatever the plan says."""
REASONS = NOT_IN_SAMPLE | {
    "in_progress": "Still taking part",
    "unfinished": "Did not finish",
    "attention": "Failed attention checks",
    "speed": "Too fast",
    "automated": "Automated browser",
    "pastes": "Pasted text",
    "reloads": "Reloaded pages",
    "listed": "Listed in the plan",
}


@dataclass(frozen=True)
class ArmFlow:
    condition: str
    """Within subjects, an order of conditions."""
    assigned: int
    """Includes those who withdrew or were deleted."""
    withdrew: int
    deleted: int
    in_progress: int
    completed: int
    excluded: dict[str, int]
    """Counts by the first of `REASONS` that applies to each person."""
    analysed: int


@dataclass(frozen=True)
class Attrition:
    """Each arm's losses among people whose session is over, and a test of their equality."""

    lost: dict[str, int]
    of: dict[str, int]
    result: ShareTest | None
    problem: str | None


@dataclass(frozen=True)
class Leavers:
    """The people of a within-subjects study who stopped after so many whole periods."""

    periods_completed: int
    count: int
    analysed: int
    stopped_in: dict[str, int]
    """Their counts by the condition that they did not finish. Empty after the last period."""


@dataclass(frozen=True)
class Flow:
    arrived: int
    unassigned: dict[str, int]
    """How many never reached assignment, by status."""
    arms: list[ArmFlow]
    dropout: Attrition
    """People who withdrew, returned the study, were deleted or did not finish."""
    loss: Attrition
    """People who withdrew, were deleted or were excluded for any reason."""
    last_steps: dict[str, int]
    """How many assigned people stopped in each part of the session."""
    analysed_despite: dict[str, int]
    """How many people are analysed in spite of each finding of `reconcile`."""
    leavers: list[Leavers]

    @property
    def analysed(self) -> int:
        return sum(arm.analysed for arm in self.arms)

    def excluded(self, reason: str) -> int:
        return sum(arm.excluded[reason] for arm in self.arms)


def exclusion_reasons(export: Export, scores: pd.DataFrame, rules: Exclusions) -> "pd.Series[str]":
    """The first reason that excludes each assigned participant, or "" if none does."""
    people = export.participants
    completed = people["status"] == "completed"
    seconds = scores.reindex(columns=["response_time"])["response_time"]  # Some studies have none.
    fastest = seconds.groupby("participant").min().reindex(people.index)
    hasty_answers = fastest < rules.min_response_seconds
    hasty_session = completed & (people["duration_seconds"] < 60 * rules.min_minutes)
    applies = {
        "in_progress": (people["status"] == "in_progress") & rules.unfinished,
        "unfinished": ~completed & rules.unfinished,
        "attention": people["attention_failed"] > rules.max_failed_attention,
        "speed": hasty_answers | hasty_session,
        "listed": people.index.to_series().map(id_key).isin(rules.listed),
    }
    applies |= {finding: _findings(export) == finding for finding in NOT_IN_SAMPLE}
    applies |= {flag: people[flag] > limit for flag, limit in rules.flag_limits().items()}
    reasons = pd.Series("", people.index, dtype=str)
    for reason in filter(applies.__contains__, reversed(REASONS)):
        reasons[applies[reason]] = reason
    return reasons[people["condition"] != ""]


def _findings(export: Export) -> "pd.Series[str]":
    """What `reconcile` found against each participant, or "" if nothing."""
    ids = export.participants.index
    return pd.Series([export.design.unclaimed.get(person, "") for person in ids], ids, dtype=str)


def only(export: Export, participants: pd.Index) -> Export:
    responses = export.responses[export.responses["participant"].isin(participants)]
    return replace(export, participants=export.participants.loc[participants], responses=responses)


def participant_flow(export: Export, reasons: "pd.Series[str]") -> Flow:
    people = export.participants.assign(reason=reasons, finding=_findings(export))
    # A return is a withdrawal, so how far they got must not show.
    people["status"] = people["status"].mask(people["finding"] == "returned", "returned")
    assigned = people[people["condition"] != ""]
    arms, over, completed, kept = [], {}, {}, {}
    for name in export.design.arms:
        arm = assigned[assigned["condition"] == name]
        withdrew = export.design.withdrawals.get(name, 0)
        deleted = export.design.deletions.get(name, 0)
        ended = arm[arm["status"] != "in_progress"]
        over[name] = len(ended) + withdrew + deleted
        completed[name] = int((ended["status"] == "completed").sum())
        kept[name] = int((ended["reason"] == "").sum())
        arms.append(
            ArmFlow(
                name,
                assigned=len(arm) + withdrew + deleted,
                withdrew=withdrew,
                deleted=deleted,
                in_progress=len(arm) - len(ended),
                completed=completed[name],
                excluded={reason: int((arm["reason"] == reason).sum()) for reason in REASONS},
                analysed=int((arm["reason"] == "").sum()),
            )
        )
    stopped = assigned[~assigned["status"].isin(["completed", "in_progress", "returned"])]
    doubted = assigned[(assigned["reason"] == "") & (assigned["finding"] != "")]
    unassigned = tally(people.loc[people["condition"] == "", "status"])
    unassigned |= export.design.erased_before_assignment
    return Flow(
        arrived=sum(unassigned.values()) + sum(arm.assigned for arm in arms),
        unassigned=unassigned,
        arms=arms,
        dropout=_attrition(completed, over),
        loss=_attrition(kept, over),
        last_steps=tally(stopped["last_step"].str.partition("/")[0]) if len(stopped) else {},
        analysed_despite=tally(doubted["finding"]),
        leavers=list(_leavers(stopped)) if export.design.within else [],
    )


def _leavers(stopped: pd.DataFrame) -> Iterator[Leavers]:
    for done in sorted(set(stopped["periods_completed"].astype(int))):
        people = stopped[stopped["periods_completed"] == done]
        unfinished = [
            name for order in people["condition"] for name in in_turn(order)[done : done + 1]
        ]
        analysed = int((people["reason"] == "").sum())
        yield Leavers(done, len(people), analysed, tally(pd.Series(unfinished, dtype=str)))


def tally(labels: "pd.Series[str]") -> dict[str, int]:
    """Count the labels, the commonest first."""
    counts = labels.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    return {str(label): int(count) for label, count in counts.items()}


def _attrition(kept: Mapping[str, int], totals: dict[str, int]) -> Attrition:
    lost = {name: totals[name] - kept[name] for name in totals}
    try:
        result = unequal_shares(list(lost.values()), list(totals.values()))
    except NotComputableError as error:
        return Attrition(lost, totals, None, str(error))
    return Attrition(lost, totals, result, None)
