"""What an export of format 1 leaves unsaid, since all its sessions had the same order."""

import re

from analysis.schema import Design

_PARTS = ("prediction", "tolerance", "choice", "questionnaire")


def trials_answered(last_step: str, design: Design, block: str) -> int:
    """How many of a block's trials lie at or before a step, such as `prediction/3`."""
    part = last_step.partition("/")[0]
    if block not in _PARTS or part not in _PARTS or _PARTS.index(part) < _PARTS.index(block):
        return 0
    blocks: list[str] = [trial.block for trial in design.sets[0].trials]
    if part != block:
        return blocks.count(block)
    if found := re.fullmatch(r"\w+/(\d+)(/.+)?", last_step):
        return min(int(found[1]) - bool(found[2]), blocks.count(block))
    if found := re.fullmatch(r"\w+/attention/(\d+)", last_step):
        among = blocks.count("prediction") + blocks.count("tolerance")
        done = max(1, int(found[1]) * among // (design.attention_checks + 1))
        return done - blocks.index(block)
    return 0
