"""How much each arm is shown, and how long that takes."""

from collections.abc import Sequence
from statistics import fmean

from stimuli.audit.words import count_words
from stimuli.bundle import ExplainedItem, Finding, Manifest, StimulusSet, TaskPages
from stimuli.settings import SettingError

# Allowances for the expected session length, in seconds, beside the clips themselves.
READING_A_CAPTION, VIEWING_A_PICTURE = 6, 10
VIEWING_A_FIGURE = 5
WORDS_A_SECOND = 200 / 60
UNEQUAL_LENGTH = 0.1
PHONE_COLUMN, WIDEST_FIGURE = 360, 480
SESSION_LENGTH = "expected session"


def exposure(sets: Sequence[StimulusSet], conditions: Sequence[str]) -> list[Finding]:
    """The audit's lines on what each arm sees. Only the researcher's own files may differ."""
    findings = []
    for name in conditions:
        tasks = [task for stimuli in sets for task in stimuli.tasks.values() if not task.is_media]
        if items := [item for task in tasks for item in task.explained(name)]:
            figures = _amount(items, len(sets))
            figures["panels"] = fmean(len(item.clip.panels) for item in items)
            figures["figures"] = sum(len(item.clip.figures or ()) for item in items) / len(sets)
            note = _wide_figures(name, items)
            findings.append(Finding(check=f"exposure: {name}", figures=figures, note=note))
    if len({(finding.figures["clips"], finding.figures["seconds"]) for finding in findings}) > 1:
        raise SettingError(("conditions",), "The arms differ in the number or length of clips.")
    for name, task in sets[0].tasks.items():
        if task.is_media:
            findings += _media_exposure(name, task)
    return findings


def _wide_figures(condition: str, items: Sequence[ExplainedItem]) -> str:
    widest = max((figure.width for item in items for figure in item.clip.figures or ()), default=0)
    if widest <= WIDEST_FIGURE:
        return ""
    return (
        f"A figure of '{condition}' is {widest} pixels wide, so a phone shows it at "
        f"{PHONE_COLUMN / widest:.0%} of its size until it is tapped. Draw it about {PHONE_COLUMN} "
        "wide, as with figsize=(3.6, 2.4), or check that its text can still be read."
    )


def _media_exposure(name: str, task: TaskPages) -> list[Finding]:
    amounts = {arm: _amount(task.explained(arm), 1) for arm in task.lesson_counts()}
    lengths = [amount["seconds"] for amount in amounts.values()]
    is_equal = len({amount["clips"] for amount in amounts.values()}) == 1
    note = ""
    if not is_equal or min(lengths) < (1 - UNEQUAL_LENGTH) * max(lengths):
        note = (
            f"In '{name}', the arms differ in the number or length of their files, so an effect "
            "could come from time spent and not from what is shown."
        )
    return [
        Finding(check=f"exposure: {name} in {arm}", figures=amount, note="" if place else note)
        for place, (arm, amount) in enumerate(amounts.items())
    ]


def _amount(items: Sequence[ExplainedItem], sets: int) -> dict[str, float]:
    seconds = sum(item.clip.seconds for item in items)
    # `with_word_counts` fills in the words, as those depend on the study's wording.
    return {"clips": len(items) / sets, "seconds": round(seconds / sets, 2), "words": 0}


def task_seconds(task: TaskPages, condition: str) -> float:
    def looking_at(item: ExplainedItem) -> float:
        clip = item.clip
        reading = READING_A_CAPTION + count_words(clip.text or "") / WORDS_A_SECOND
        figures = VIEWING_A_FIGURE * len(clip.figures or ())
        return reading + (clip.seconds or VIEWING_A_PICTURE) + figures

    return sum(map(looking_at, task.explained(condition))) + task.answering_seconds()


def with_session_length(manifest: Manifest, minutes: float) -> Manifest:
    """The manifest with a fresh estimate of a session, as pages can change without a new bundle."""
    length = Finding(check=SESSION_LENGTH, figures={"minutes": minutes})
    others = [finding for finding in manifest.audit if finding.check != length.check]
    return manifest.model_copy(update={"audit": [*others, length]})
