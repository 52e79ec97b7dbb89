"""The text that participants read, and the checks on a study's replacements for it."""

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import chain
from pathlib import Path

from osf.errors import Fault, nearest
from stimuli.bundle.wording import (
    BLANK,
    clip_text,
    read_text,
    stimuli_text,
    variant_text,
)
from stimuli.settings import StimuliSettings
from stimuli.settings.planning import planned_tasks
from study_app.study.settings import Session

_OWN_TABLES = ["stimuli.tasks.*.name", "stimuli.conditions.*.explainer"]
"""The keys by which a study gets tables of text besides ours."""
_NEEDED_BLANKS = {
    "attention.question": "{option}",
    "consent.code": "{code}",
    "clip_title": "{letter}",
    "player": "{letter}",
    "criterion": "{question}",
    "agents.heading": "{number}",
    "within.name": "{number}",
}
"""The blanks that a text must keep, by its key or by its name in any task's table."""


@cache
def default_text() -> dict[str, str]:
    """The wording that every study has, for pages and for clips, by dotted key."""
    return read_text(Path(__file__).with_suffix(".toml")) | stimuli_text()


@cache
def known_text() -> dict[str, str]:
    """All our wording, with that of every kind of page and question, used in a study or not."""
    files = (Path(__file__).parents[1].glob(f"{kinds}/*.toml") for kinds in ("pages", "questions"))
    return default_text() | read_text(*chain.from_iterable(files))


def defaults_for(
    stimuli: StimuliSettings, session: Session, has_test_card: bool = False
) -> dict[str, str]:
    """Our wording as it suits a study's tasks. Only its bundle tells if a practice is missing."""
    tasks, variants = planned_tasks(stimuli), []
    if not stimuli.game:
        variants.append("without_game")
    elif not any(task.asks_for_next_move for task in tasks):
        variants.append("without_prediction")
    elif session.order is not None or not (tasks[0].teaches and tasks[1].asks_for_next_move):
        variants.append("reordered")
    if has_test_card or not any(task.has_practice for task in tasks):
        variants.append("test_card")  # There is no practice trial to show in the device check.
    if session.within:
        variants.append("within")
    text = default_text() | session.default_text()
    text |= {} if stimuli.clips.pause else variant_text("unpaused")
    for variant in variants:
        text |= read_text(Path(__file__).with_suffix(".toml"), variant=variant)
    return text


def wording_faults(stimuli: StimuliSettings, own: Mapping[str, str]) -> Iterator[Fault]:
    """Mistakes under [session.text]. A plug-in's keys are its own affair."""
    kinds = {task.name: task.kind for task in planned_tasks(stimuli)}
    explainers = (arm.explainer for arm in stimuli.conditions)
    plug_ins = {name.rpartition(":")[2] for name in explainers if ":" in name}
    named = {name for name, kind in kinds.items() if name != kind}
    ours = {key.partition(".")[0] for key in known_text()} - named
    for key, text in own.items():
        table, dot, name = key.partition(".")
        our_key = kinds.get(table, table) + dot + name
        if table not in plug_ins and (problem := _problem(our_key, text)):
            yield Fault(("session", "text", key), problem, [] if table in ours else _OWN_TABLES)


def _problem(key: str, text: str) -> str | None:
    name = key.partition(".")[2]
    if key not in known_text() | variant_text("moves"):
        meant = nearest(key, known_text())
        advice = f"Did you mean '{meant}'?" if meant else "`osf-study wording` lists the keys."
        return f"there is no such text. {advice}"
    if name == "letters" and len(set(text)) < max(len(text), 4):
        return "give four or more letters, each once."
    if (needed := _NEEDED_BLANKS.get(key) or _NEEDED_BLANKS.get(name, "")) not in text:
        return f"keep the blank {needed}: participants cannot do without it."
    blanks = _blanks_of(key)
    for blank in BLANK.findall(text):
        if blank not in blanks:
            offered = ", ".join(f"{{{name}}}" for name in sorted(blanks)) or "none"
            return f"there is no blank {{{blank}}}. Its blanks are: {offered}."
    return None


def _blanks_of(key: str) -> set[str]:
    # A clip's phrase may carry more values than our sentence uses; the bundle has the last word.
    texts = [known_text().get(key, ""), variant_text("moves").get(key, "")]
    if key in clip_text():
        texts += clip_text().values()
    blanks = {blank for text in texts for blank in BLANK.findall(text)}
    return blanks | {"Action", "decision"} if "action" in blanks else blanks
