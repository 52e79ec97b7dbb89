"""How a study is going, for `status`. Like the monitor, it has no outcomes."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel
from sqlalchemy import Connection

from analysis.export.within import arm_label
from study_app.export.tables import timestamp
from study_app.store import participants, phases, places


class Status(BaseModel):
    as_of: str
    phase: str
    frozen_at: str | None
    recruitment: str
    """`open`, `paused`, `full`, or `stopped` by a fault."""
    cap: int | None
    counts: dict[str, int]
    """The participants of the current phase and design, counted by status."""
    by_condition: dict[str, dict[str, int]]
    health: str = "unknown"
    """`ok`, `faulty` or `out of reach`. Only a running host can tell."""
    faults: list[str] = []
    last_backup: str | None = None
    address: str | None = None
    deploy: str | None = None
    """Which run of `deploy` wrote the folder that is being served."""

    def lines(self) -> Iterator[str]:
        frozen = f", frozen at {self.frozen_at}" if self.frozen_at else ""
        cap = f", up to {self.cap}" if self.cap else ""
        yield f"{self.address or 'Not deployed'}, as of {self.as_of}"
        yield f"Phase:        {self.phase}{frozen}"
        yield f"Recruitment:  {self.recruitment}{cap}"
        yield f"Participants: {_listed(self.counts)}"
        for condition, counts in self.by_condition.items():
            yield f"  {arm_label(condition)}: {_listed(counts)}"
        yield f"Health:       {self.health}"
        yield from (f"  {fault}" for fault in self.faults)
        yield f"Last backup:  {self.last_backup or 'none known'}"


def stored_status(connection: Connection) -> Status:
    """What the database alone can tell."""
    state, design = phases.read_state(connection), phases.served_design(connection)
    now, recruitment = state.known_until, "paused" if state.paused else "open"
    by_arm: dict[str | None, Counter[str]] = {None: Counter()}
    if design:
        cohort, session = phases.Cohort(state.phase, design.steps_hash), design.session
        by_arm |= {arm: Counter() for arm in design.arms}
        for person in participants.members(connection, cohort):
            by_arm[person.condition][person.status_at(now, session.timeout_minutes)] += 1
        most = places.most_places(session)
        if not state.paused and most and places.taken(connection, cohort, session, now) >= most:
            recruitment = "full"
    zeros = dict.fromkeys(participants.ALWAYS_COUNTED, 0)
    return Status(
        as_of=timestamp(now),
        phase=state.phase,
        frozen_at=timestamp(state.frozen_at) if state.frozen_at else None,
        recruitment=recruitment,
        cap=design.session.max_participants if design else None,
        counts=zeros | sum(by_arm.values(), Counter[str]()),
        by_condition={arm: zeros | counts for arm, counts in by_arm.items() if arm},
    )


def last_backup_in(folder: Path) -> str | None:
    times = [path.stat().st_mtime for path in folder.glob("responses-*.db")]
    return timestamp(max(times)) if times else None


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{count} {status.replace('_', ' ')}" for status, count in counts.items())
