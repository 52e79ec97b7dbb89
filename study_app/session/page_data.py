"""What the browser is told of a step. It gets wording and clips: no key, name or right answer."""

from typing import Any

from stimuli.bundle import Clip, Cue, StoredFigure, clip_name
from study_app.design import Design
from study_app.pages.step import Shown
from study_app.session.flow import Position
from study_app.session.intake import Standing
from study_app.session.visit import Visit
from study_app.store.participants import WITHDRAWN, Participant
from study_app.study.recruiters import Recruiter

Page = dict[str, Any]

_BODY_SAYS_WHAT_TO_DO = ("bad_link", "changed", "paused")
_CUES_THAT_SAY_PLAYING = ("clip.cue_lead_in", "clip.cue_play", "clip.cue_slow", "foil.cue_own_play")
WITHDRAWAL_NOTES = {"consent": "consent.code", "end/completed": "completed.withdrawal"}


def page_for(design: Design, recruiter: Recruiter, visit: Visit, standing: Standing) -> Page:
    person, at = standing.participant, standing.at
    if isinstance(at, Position):
        page = step_page(design, at, person.pseudonym if person else "")
    else:
        page = end_page(design, recruiter, at, person)
    label = _withdraw_button(visit, standing)
    page["withdraw"] = label and design.say(label)
    is_owner = person.token_hash == visit.token_hash if person else isinstance(at, Position)
    if is_owner and label:
        page["withdrawal_code"] = visit.withdrawal_code
        if note := WITHDRAWAL_NOTES.get(page["step"]):
            page["note"] = design.say(note, code=visit.withdrawal_code)
    return page | {"preview": visit.preview is not None}


def _withdraw_button(visit: Visit, standing: Standing) -> str | None:
    """The key of its label, or None where we know that nothing of theirs is stored."""
    person, at = standing.participant, standing.at
    if person:
        return None if person.status in (WITHDRAWN, "declined") else "withdraw.open"
    # Someone who took part in another browser needs a place to give their private code.
    if isinstance(at, Position) or at == "bad_link":
        return "withdraw.open"
    is_known = visit.arrival is not None and visit.arrival.id is not None
    return "withdraw.open_earlier" if at in ("full", "paused") and not is_known else None


def step_page(design: Design, at: Position, pseudonym: str = "") -> Page:
    step = at.step
    ahead = at.build_next() if at.build_next else None
    preloaded = ahead.clips[:1] if ahead and ahead.may_be_preloaded else ()
    shows_the_game = bool(step.clips and step.clips[0].clip.panels)
    page: Page = {
        "step": at.id,
        "title": step.title,
        "body": "\n\n".join(step.body),
        "progress": round(at.progress, 3),
        "clips": [_clip(design, shown) for shown in step.clips],
        "must_watch": step.must_watch,
        "questions": [ask.for_browser() for ask in step.asks],
        "help": step.help,
        "rules": design.game.rules if shows_the_game and (step.item or step.clips[0].tab) else "",
        "preload": [_url(shown.clip) for shown in preloaded],
        "script": step.script,
    }
    if shows_the_game and design.game.player:
        page["agent"] = design.say("instructions.agent", player=design.game.player)
    return page | step.for_script(pseudonym)


def end_page(design: Design, recruiter: Recruiter, end: str, person: Participant | None) -> Page:
    code, recruiter_id = recruiter.code(end), None
    if person:
        recruiter_id = "PREVIEW" if person.phase == "preview" else person.recruiter_id
        if end == "completed" and recruiter.shows_ids:
            code = person.id
    url = recruiter.exit_link(end, recruiter_id)
    texts = [f"{end}.body"] if code or url else _texts_with_instruction(recruiter, end)
    return {
        "step": f"end/{end}",
        "title": design.say(f"{end}.title"),
        "body": "\n\n".join(filter(None, map(design.say, texts))),
        "progress": 1 if end == "completed" else None,
        "end": {
            "code": code,
            "link": url and {"url": url, "text": design.say(f"exit.{recruiter.kind}")},
        },
    }


def _texts_with_instruction(recruiter: Recruiter, end: str) -> list[str]:
    """The text keys of an exit that has no code or link: its body, and one thing to do."""
    on_prolific = recruiter.kind == "prolific"
    if end == "paused" and on_prolific:
        return ["paused.body_prolific", "exit.please_return"]
    if end in _BODY_SAYS_WHAT_TO_DO:
        return [f"{end}.body"]
    return [f"{end}.body", "exit.please_return" if on_prolific else "exit.close"]


def _clip(design: Design, shown: Shown) -> dict[str, Any]:
    say, clip = design.wording.say, shown.clip
    unnamed = "clip.still_alt" if clip.panels else "picture.alt"
    picture = {"alt": clip.alt or design.say(unnamed)} if clip.is_picture else {}
    shared = {
        "url": _url(clip),
        "seconds": clip.seconds,
        "aspect": clip.width / clip.height,
        "widest": design.widest_aspect
        if shown.caption and clip.panels
        else clip.width / clip.height,
        "panels": [say(panel) for panel in clip.panels],
        "markers": [{"text": say(m.label), "start": m.start, "end": m.end} for m in clip.markers],
        "cues": [_cue(design, cue) for cue in clip.cues],
        "caption": say(shown.caption) if shown.caption else "",
        "tab": shown.tab,
        "heading": shown.heading,
    }
    return picture | _beside(design, shown) | shared


def _beside(design: Design, shown: Shown) -> dict[str, Any]:
    """An explainer's text and figures, and the room that every arm leaves for them."""
    clip = shown.clip
    beside: dict[str, Any] = {"text": clip.text} if clip.text else {}
    if clip.figures:
        beside["figures"] = [_figure(design, figure) for figure in clip.figures]
    if design.widest_figure and (shown.caption or clip.figures):
        beside["widest_figure"] = design.widest_figure
    return beside


def _figure(design: Design, figure: StoredFigure) -> dict[str, Any]:
    alt = design.wording.alt(figure)
    words = {"url": _url(figure), "alt": alt, "label": alt if figure.label else ""}
    return words | {"width": figure.width, "height": figure.height}


def _cue(design: Design, cue: Cue) -> dict[str, Any]:
    text = design.wording.say(cue.text)
    paused = design.say("clip.cue_paused") if cue.text.key in _CUES_THAT_SAY_PLAYING else text
    return cue.model_dump() | {"text": text, "text_at_rest": paused}


def _url(clip: Clip | StoredFigure) -> str:
    return f"clips/{clip_name(clip.id)}"
