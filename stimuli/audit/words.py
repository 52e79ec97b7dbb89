"""The words that each arm reads beside its clips. They follow the wording, and not the bundle."""

import re
from collections.abc import Iterator

from stimuli.bundle import ExplainedItem, Manifest, TaskPages
from stimuli.bundle.wording import Wording

_WORD = re.compile(r"[\u3040-\u9fff]|[^\s\u3040-\u9fff]+")
"""Chinese and Japanese have no spaces, so there each character counts."""
TIMES_AS_MANY, MORE_FOR_A_CLIP = 2.5, 20
"""An arm must exceed another by both to get a note. Our own captions differ by up to twice."""


def count_words(text: str) -> int:
    return len(_WORD.findall(text))


def with_word_counts(manifest: Manifest, wording: Wording) -> Manifest:
    """The manifest, with the words of captions and texts in each of its rows on exposure."""
    rows = {row.check: row for row in manifest.audit}
    for prefix, by_arm in _compared_items(manifest):
        for arm, items in by_arm.items():
            row = rows.get(f"exposure: {prefix}{arm}")
            if row and "words" in row.figures:  # An earlier release's bundle keeps its audit.
                figures = row.figures | {"words": _words(items, wording) / len(manifest.sets)}
                rows[row.check] = row.model_copy(update={"figures": figures})
    return manifest.model_copy(update={"audit": list(rows.values())})


def word_notes(manifest: Manifest) -> Iterator[str]:
    """A note for each comparison in which one arm reads far more than another."""
    rows = {row.check: row.figures for row in manifest.audit}
    for prefix, by_arm in _compared_items(manifest):
        amounts = {arm: rows.get(f"exposure: {prefix}{arm}", {}) for arm in by_arm}
        a_clip = {
            arm: own["words"] / own["clips"]
            for arm, own in amounts.items()
            if "words" in own and own["clips"]
        }
        ranked = sorted(a_clip.items(), key=lambda pair: pair[1])
        for (brief, fewest), (wordy, most) in zip(ranked[:1], ranked[-1:], strict=True):
            if most > max(TIMES_AS_MANY * fewest, fewest + MORE_FOR_A_CLIP):
                yield (
                    f"'{wordy}' reads {most:.0f} words with each clip, and '{brief}' {fewest:.0f}, "
                    "so an effect could come from more text and not from what it says. Shorten "
                    "the one, or add an arm with as many words that explain nothing."
                )


def _words(items: list[ExplainedItem], wording: Wording) -> int:
    return sum(count_words(f"{wording.say(item.caption)} {item.clip.text or ''}") for item in items)


def _compared_items(manifest: Manifest) -> Iterator[tuple[str, dict[str, list[ExplainedItem]]]]:
    """The explained clips by arm, and then each media task's, with how their rows are named."""
    tasks = [pair for stimuli in manifest.sets for pair in stimuli.tasks.items()]
    groups: dict[str, list[TaskPages]] = {}
    for name, task in tasks:
        groups.setdefault(f"{name} in " if task.is_media else "", []).append(task)
    for prefix, own in groups.items():
        arms = (arm.name for arm in manifest.conditions)
        yield prefix, {arm: [item for task in own for item in task.explained(arm)] for arm in arms}
