"""The examples in the docs, for tests to run."""

import re
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"


def blocks_of(page, language):
    text = (DOCS / page).read_text(encoding="utf-8")
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", text)
