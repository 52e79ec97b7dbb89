"""The template of a listing that Prolific's own command line takes: `prolific study create`."""

import json
import math
import tomllib
from collections import defaultdict
from collections.abc import Collection, Iterator
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any

from osf.errors import UserError, suggest
from study_app.design import Design
from study_app.design.length import expected_minutes
from study_app.publish.redaction import Redaction
from study_app.study import Study

Draft = dict[str, Any]
_WORDING = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_UPRIGHT_WIDTHS = {"tablet": 768, "mobile": 360}
"""The width in pixels of a small device of each kind."""


def draft_of(
    study: Study,
    design: Design,
    address: str,
    hourly: Decimal,
    places: int | None = None,
    devices: Collection[str] = (),
) -> Draft:
    """The listing's fields. `devices` are those to admit beside desktops."""
    minutes = math.ceil(expected_minutes(study, design.manifest))
    paragraphs = ["description", "quiz"] if design.session.quiz else ["description"]
    return {
        "name": _title(study, design),
        "internal_name": study.folder.resolve().name,
        "description": " ".join(_WORDING[key] for key in paragraphs),
        "external_study_url": address + study.session.recruiter.entry_query(),
        "prolific_id_option": "url_parameters",
        "total_available_places": _places(study, places),
        "estimated_completion_time": minutes,
        "maximum_allowed_time": maximum_minutes(minutes),
        "reward": reward_in_cents(hourly, minutes),
        "device_compatibility": _devices(study, devices),
        "completion_codes": list(_completion_codes(study)),
    }


def maximum_minutes(estimate: int) -> int:
    """The least maximum time that Prolific takes for this estimate."""
    return math.ceil(2 + 2 * estimate + 2 * math.sqrt(estimate))


def reward_in_cents(hourly: Decimal, minutes: int) -> int:
    """The reward, rounded up so that it is never below the hourly pay."""
    return math.ceil(100 * Fraction(hourly) * minutes / 60)


def with_own_changes(draft: Draft, path: Path) -> Draft:
    """Keep the description and added fields, such as filters, of the draft that is at `path`."""
    if not path.exists():
        return draft
    try:
        earlier: Draft = json.loads(path.read_bytes())
        is_ours = earlier["external_study_url"] == draft["external_study_url"] or any(
            code in draft["completion_codes"] for code in earlier["completion_codes"]
        )
    except (ValueError, KeyError, TypeError, RecursionError):
        is_ours = False
    if not is_ours:
        raise UserError(
            f"{path} exists, and is no readable draft of this study. Give another --out, or "
            "delete it."
        )
    return earlier | draft | {"description": earlier.get("description", draft["description"])}


def _title(study: Study, design: Design) -> str:
    title = design.say("page.title")
    if "[[" in title or Redaction(study, [design]).text(title) != title:
        raise study.error_at(
            ["session", "text", "page.title"],
            "this is also the listing's name, so it must hold no [[placeholder]] and no code.",
        )
    return title


def _places(study: Study, asked: int | None) -> int:
    cap = study.session.max_participants
    if asked and cap and asked > cap:
        raise UserError(f"--places {asked} is over the study's cap: max_participants is {cap}.")
    if not (places := asked or cap):
        raise study.error_at(
            "session.max_participants",
            "Prolific needs a number of places, and there is no cap. Set one, or give --places.",
        )
    return places


def _devices(study: Study, asked: Collection[str]) -> list[str]:
    known = ["desktop", *_UPRIGHT_WIDTHS]
    for device in asked:
        if device not in known:
            raise UserError(f"--device: Prolific has no '{device}'. {suggest(device, known)}")
        if study.session.min_width > _UPRIGHT_WIDTHS.get(device, math.inf):
            raise study.error_at(
                "session.min_width",
                f"this would turn away a {device} device of {_UPRIGHT_WIDTHS[device]} pixels. "
                f"Lower it, or leave out --device {device}.",
            )
    return [device for device in known if device == "desktop" or device in asked]


def _completion_codes(study: Study) -> Iterator[dict[str, Any]]:
    """Each code once, with its action. Prolific pays for a submission that is not returned."""
    outcomes_by_code = defaultdict(list)
    for outcome, code in study.session.recruiter.codes.model_dump().items():
        outcomes_by_code[code].append(outcome)
    if len({code.casefold() for code in outcomes_by_code}) < len(outcomes_by_code):
        raise study.error_at(
            "session.recruiter.codes",
            "two of these differ only in letter case, and people who type one would mix them up. "
            "Delete one, and it is made anew.",
        )
    for code, outcomes in outcomes_by_code.items():
        if outcomes == ["completed"]:  # A code can be passed on, so `reconcile` comes first.
            code_type, action = "COMPLETED", {"action": "MANUALLY_REVIEW"}
        else:
            end = _WORDING["exits"][outcomes[0] if len(outcomes) == 1 else "several"]
            code_type = end["code_type"]
            action = {"action": "REQUEST_RETURN", "return_reason": end["reason"]}
        yield {"code": code, "code_type": code_type, "actions": [action]}
