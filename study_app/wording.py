"""The text that participants read, and the checks on a study's replacements for it."""

import re
import tomllib
from collections.abc import Collection
from functools import cache
from pathlib import Path

from osf.errors import suggest
from stimuli import wording as clip_wording

_BLANK = re.compile(r"\{(\w+)\}")
_NEEDED_BLANKS = {
    "attention.question": "{option}",
    "choice.clip_title": "{letter}",
    "choice.player": "{letter}",
    "consent.code": "{code}",
}


@cache
def default_text() -> dict[str, str]:
    """All our wording, for pages and for clips, by dotted key."""
    tables = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    pages = {f"{name}.{key}": text for name in tables for key, text in tables[name].items()}
    return pages | clip_wording.default_text()


def fault_in(key: str, text: str, plug_ins: Collection[str]) -> str | None:
    """What is wrong with a replacement, if anything. A plug-in's keys are its own affair."""
    if key.partition(".")[0] in plug_ins:
        return None
    if key not in default_text():
        advice = suggest(key, default_text())
        if advice.startswith("Choose"):
            advice = "`osf-study wording` lists the keys."
        return f"there is no such text. {advice}"
    if key == "choice.letters" and len(set(text)) < max(len(text), 4):
        return "give four or more letters, each once."
    if (needed := _NEEDED_BLANKS.get(key, "")) not in text:
        return f"keep the blank {needed}: participants cannot do without it."
    blanks = _blanks_of(key)
    for blank in _BLANK.findall(text):
        if blank not in blanks:
            offered = ", ".join(f"{{{name}}}" for name in sorted(blanks)) or "none"
            return f"there is no blank {{{blank}}}. Its blanks are: {offered}."
    return None


def _blanks_of(key: str) -> set[str]:
    # A clip's phrase may carry more values than our sentence uses; the bundle has the last word.
    clip_text = clip_wording.default_text()
    texts = clip_text.values() if key in clip_text else [default_text()[key]]
    blanks = {blank for text in texts for blank in _BLANK.findall(text)}
    return blanks | {"Action"} if "action" in blanks else blanks
