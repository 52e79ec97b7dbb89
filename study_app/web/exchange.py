"""One request from a participant's page, and its reply. A request is always safe to repeat."""

import hmac
import logging
import time
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import parse_qsl

from pydantic import BaseModel, Field, ValidationError

from study_app.design import Design
from study_app.session.flow import Position
from study_app.session.intake import Intake, Standing
from study_app.session.steps import Answer, RefusedError, Value
from study_app.session.visit import Visit, code_hash
from study_app.store import participants
from study_app.store.database import Database, UnavailableError
from study_app.web.pages import page_for

_log = logging.getLogger(__name__)


class Request(BaseModel):
    token: str = Field(pattern=r"^[0-9a-f]{32}$")
    query: str = Field("", max_length=8000)
    action: Literal["open", "answer", "withdraw", "skip", "skip_part"]
    answer: Answer = Answer(step="")
    code: str = Field("", max_length=100)


@dataclass(frozen=True)
class Site:
    """What one server process serves."""

    design: Design
    database: Database
    secret: str

    @property
    def preview_key(self) -> str:
        """It opens previews and not the monitor, so it can go to a co-author."""
        return hmac.digest(self.secret.encode(), b"preview", "sha256").hex()[:20]

    def reply(self, message: Any) -> dict[str, Any]:
        """A `page` means that all it was sent is stored. With `retry`, the page sends again."""
        reply = {"id": message.get("id") if isinstance(message, dict) else None}
        try:
            return reply | self._act(Request.model_validate(message))
        except (ValidationError, RefusedError):
            return reply | {"notice": "page.refused"}
        except UnavailableError as error:
            _log.error("A participant is waiting. %s", error)
            return reply | {"retry": True}

    def _act(self, request: Request) -> dict[str, Any]:
        visit, notice = self._visit(request), None
        transaction = self.database.read if request.action == "open" else self.database.write
        with transaction() as connection:
            intake = Intake(connection, self.design, time.time())
            if request.action == "answer":
                standing = intake.submit(visit, request.answer)
                notice = "page.moved_on" if standing.out_of_turn else None
            elif request.action == "withdraw":
                person = participants.find(connection, lock=True, code_hash=code_hash(request.code))
                if person is None:
                    return {"notice": "withdraw.unknown"}
                participants.erase(connection, person, by="participant")
                standing = Standing(participants.WITHDRAWN)
            elif request.action != "open" and visit.preview:
                standing = _skip(intake, visit, request.answer.step, request.action == "skip_part")
            else:
                standing = intake.standing(visit)
        return {"page": page_for(self.design, visit, standing), "notice": notice}

    def _visit(self, request: Request) -> Visit:
        query = dict(parse_qsl(request.query.removeprefix("?")))
        if "preview" not in query:
            return Visit(request.token, self.design.session.recruiter.arrival(query))
        cells = {str(number): cell for number, cell in enumerate(self.design.cells)}
        cell = cells.get(query.get("cell", ""))
        if cell and hmac.compare_digest(query["preview"].encode(), self.preview_key.encode()):
            return Visit(request.token, preview=cell)
        return Visit(request.token, arrival=None)


def _skip(intake: Intake, visit: Visit, step_id: str, whole_part: bool) -> Standing:
    """Answer a preview's step correctly, or all that are left of its part."""
    standing = intake.standing(visit)
    if not isinstance(standing.at, Position) or standing.at.id != step_id:
        return standing
    assigned = standing.participant and standing.participant.cell
    part = step_id.partition("/")[0]
    while isinstance(at := standing.at, Position):
        if assigned and at.id.partition("/")[0] != part:
            break
        values: list[Value] = [
            "-"
            if ask.kind == "text"
            else ask.min
            if ask.kind == "number"
            else ask.place_of(ask.right)
            if ask.right
            else 0
            for ask in at.step.asks
        ]
        standing = intake.submit(visit, Answer(step=at.id, values=values, watched=True))
        if not whole_part or (not assigned and standing.participant and standing.participant.cell):
            break
    return standing
