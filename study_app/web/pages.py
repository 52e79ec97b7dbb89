"""What the browser is told of a step. It gets wording and clips: no key, name or right answer."""

from typing import Any

from stimuli.bundle import Clip
from study_app.design import Design
from study_app.session.flow import Position
from study_app.session.intake import Standing
from study_app.session.steps import Ask, Shown
from study_app.session.visit import Visit

Page = dict[str, Any]

_UNFINISHED = ("declined", "failed_comprehension", "incompatible_device", "full", "repeat")
_WITHDRAWAL_NOTES = {"consent": "consent.code", "end/completed": "completed.withdrawal"}


def page_for(design: Design, visit: Visit, standing: Standing) -> Page:
    person = standing.participant
    at = standing.at
    page = _step_page(design, at) if isinstance(at, Position) else _end_page(design, standing, at)
    is_owner = person.token_hash == visit.token_hash if person else isinstance(at, Position)
    if is_owner and at not in ("withdrawn", "declined"):
        page["withdrawal_code"] = visit.withdrawal_code
        if note := _WITHDRAWAL_NOTES.get(page["step"]):
            page["note"] = design.say(note, code=visit.withdrawal_code)
    return page | {"preview": visit.preview is not None}


def _step_page(design: Design, at: Position) -> Page:
    step = at.step
    page: Page = {
        "step": at.id,
        "title": step.title,
        "body": "\n\n".join(step.body),
        "progress": round(at.progress, 3),
        "clips": [_clip(design, shown) for shown in step.clips],
        "must_watch": step.must_watch,
        "questions": [_question(ask) for ask in step.asks],
        "help": step.help,
        "rules": design.game.rules if step.clips and step.item else "",
        "preload": [_url(each.clip) for each in at.build_next().clips[:1]] if at.build_next else [],
    }
    if step.block == "device":
        page["device"] = {
            "min_width": design.session.min_width,
            "leave": step.asks[0].place_of("no"),
        }
    if step.hold_seconds:
        label = design.say("tolerance.show_length", seconds=step.hold_seconds)
        page["hold"] = {"seconds": step.hold_seconds, "label": label}
    return page


def _end_page(design: Design, standing: Standing, end: str) -> Page:
    recruiter, person = design.session.recruiter, standing.participant
    code, body = recruiter.code(end), [design.say(f"{end}.body")]
    if end == "completed" and recruiter.kind == "link" and person:
        code = code or person.id
    if end in _UNFINISHED and recruiter.kind == "prolific":
        body.append(design.say("exit.please_return"))
    url = recruiter.exit_link(end, person.recruiter_id if person else None)
    return {
        "step": f"end/{end}",
        "title": design.say(f"{end}.title"),
        "body": "\n\n".join(body),
        "progress": 1 if end == "completed" else None,
        "end": {
            "code": code,
            "link": url and {"url": url, "text": design.say(f"exit.{recruiter.kind}")},
            "forget": end in ("declined", "withdrawn"),
        },
    }


def _question(ask: Ask) -> dict[str, Any]:
    return {
        "kind": ask.kind,
        "text": ask.text,
        "options": list(ask.options.values()),
        "numbers": list(ask.options) if ask.kind == "likert" else [],
        "optional": ask.optional,
        "min": ask.min,
        "max": ask.max,
    }


def _clip(design: Design, shown: Shown) -> dict[str, Any]:
    say, clip = design.wording.say, shown.clip
    return {
        "url": _url(clip),
        "seconds": clip.seconds,
        "aspect": clip.width / clip.height,
        "widest": design.widest_aspect if shown.caption else clip.width / clip.height,
        "panels": [say(panel) for panel in clip.panels],
        "markers": [{"text": say(m.label), "start": m.start, "end": m.end} for m in clip.markers],
        "cues": [cue.model_dump() | {"text": say(cue.text)} for cue in clip.cues],
        "caption": say(shown.caption) if shown.caption else "",
        "tab": shown.tab,
    }


def _url(clip: Clip) -> str:
    return f"clips/{clip.id}.mp4"
