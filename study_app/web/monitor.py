"""The researcher's view of a running study, behind a secret link. It shows no outcomes."""

import statistics
import time
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import parse_qsl

from sqlalchemy import Connection, func, select
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from analysis.export.within import arm_label
from osf.errors import UserError
from study_app.export.folder import choose_cohort, exported
from study_app.export.tables import zipped
from study_app.store import participants, phases, places, tables
from study_app.store.backups import Backups
from study_app.store.erasure import rows as erasure
from study_app.store.flags import flags_by_participant
from study_app.store.participants import ALWAYS_COUNTED, WITHDRAWN, Participant
from study_app.study import Study
from study_app.web.exchange import Site
from study_app.web.routes import has_key, not_found, render

_NOTICES = {
    "deleted": "That participant's answers are deleted. Delete any copies that you downloaded.",
    "unknown": "No participant has that id, so nothing was deleted.",
}

Form = Mapping[str, str]


@dataclass(frozen=True)
class Tally:
    counts: Counter[tuple[str | None, str]]
    """The participants, counted by condition and status."""
    stopped_after: Counter[str | None]
    minutes: list[float]
    latest: list[Participant]

    @property
    def statuses(self) -> list[str]:
        return [*ALWAYS_COUNTED, *sorted({s for _, s in self.counts} - set(ALWAYS_COUNTED))]

    @property
    def median_minutes(self) -> float:
        return statistics.median(self.minutes)


def progress_of(people: list[Participant], now: float, timeout_minutes: float) -> Tally:
    statuses = [(person, person.status_at(now, timeout_minutes)) for person in people]
    return Tally(
        counts=Counter((person.condition, status) for person, status in statuses),
        stopped_after=Counter(p.last_step for p, status in statuses if status == "timed_out"),
        minutes=[(p.last_seen - p.started_at) / 60 for p in people if p.status == "completed"],
        latest=[person for person in people if person.status != "withdrawn"][:-21:-1],
    )


def _export_sizes(connection: Connection) -> dict[phases.Cohort, int]:
    """How many participants each cohort's export lists. It leaves out those who were erased."""
    people = tables.participants.c
    listed = select(people.phase, people.steps_hash, func.count())
    listed = listed.where(people.status != WITHDRAWN).group_by(people.phase, people.steps_hash)
    sizes = {phases.Cohort(phase, steps): size for phase, steps, size in connection.execute(listed)}
    cohorts = [cohort for cohort in phases.cohorts(connection) if cohort.phase != "preview"]
    return {cohort: sizes.get(cohort, 0) for cohort in cohorts}


def monitor_routes(site: Site, study: Study, backups: Backups | None = None) -> list[Route]:
    database = site.database

    def overview(form: Form) -> Response:
        now, faults = time.time(), site.health.faults()
        with database.read() as connection:
            state = phases.read_state(connection)
            # As the export does, count by the settings last served, which may be another replica's.
            served = phases.served_design(connection) or site.design
            cohort = phases.Cohort(state.phase, served.steps_hash)
            people = participants.members(connection, cohort)
            flags = flags_by_participant(connection, cohort)
            places_taken = places.taken(connection, cohort, served.session, now)
            sizes, events = _export_sizes(connection), phases.read_log(connection)
        return render(
            "monitor.html",
            design=served,
            arm_label=arm_label,
            is_stale=served.id != site.design.id,
            faults=faults.values(),
            erasure_faults=site.eraser.faults,
            state=state,
            now=now,
            clock=lambda at: datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%d %H:%M UTC"),
            notice=_NOTICES.get(form.get("notice", "")),
            cap=served.session.max_participants,
            most_places=places.most_places(served.session),
            places_taken=places_taken,
            progress=progress_of(people, now, served.session.timeout_minutes),
            flagged=[(p, flags[p.id]) for p in reversed(people) if any(flags.get(p.id, ()))],
            backups=backups,
            exports=sizes,
            events=events[:-51:-1],
            preview_key=site.preview_key,
        )

    def set_paused(paused: bool) -> Response:
        with database.write() as connection:
            phases.set_paused(connection, paused)
        return RedirectResponse("./", 303)

    def delete(form: Form) -> Response:
        who = form.get("who", "").replace("\0", "").strip()
        with database.write() as connection:
            if person := participants.find(connection, True, id=who.upper(), recruiter_id=who):
                erasure.erase(connection, person, by="researcher")
        if person:
            site.eraser.erase_everywhere()
        return RedirectResponse(f"./?notice={'deleted' if person else 'unknown'}", 303)

    def download(form: Form) -> Response:
        with database.read() as connection:
            cohort = choose_cohort(connection, form.get("phase"), form.get("design"))
            content = zipped(*exported(connection, study, cohort))
        with database.write() as connection:
            phases.log(connection, "downloaded", phase=cohort.phase, design=cohort.steps_hash[:8])
        headers = {"Content-Disposition": f'attachment; filename="export-{cohort.phase}.zip"'}
        return Response(content, headers=headers, media_type="application/zip")

    def download_database(_: Form) -> Response:
        content = database.snapshot()
        with database.write() as connection:
            phases.log(connection, "downloaded", what="the database")
        headers = {"Content-Disposition": 'attachment; filename="responses.db"'}
        return Response(content, headers=headers, media_type="application/vnd.sqlite3")

    def guarded(name: str, method: str, handle: Callable[[Form], Response]) -> Route:
        async def endpoint(request: Request) -> Response:
            if not has_key(request, await run_in_threadpool(lambda: site.secret)):
                return not_found()
            fields = dict(parse_qsl(request.url.query or (await request.body()).decode("latin-1")))
            try:
                return await run_in_threadpool(handle, fields)
            except UserError as error:
                return PlainTextResponse(str(error), 503)

        return Route(f"/monitor/{{key}}/{name}", endpoint, methods=[method])

    def add_slash(request: Request) -> Response:
        return RedirectResponse(f"{site.secret}/") if has_key(request, site.secret) else not_found()

    return [
        Route("/monitor/{key}", add_slash),
        guarded("", "GET", overview),
        guarded("pause", "POST", lambda _: set_paused(True)),
        guarded("resume", "POST", lambda _: set_paused(False)),
        guarded("delete", "POST", delete),
        guarded("export", "POST", download),
        guarded("database", "POST", download_database),
    ]
