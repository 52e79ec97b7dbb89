"""A copy of a generated study for the session benchmarks to fill."""

import re
import shutil

from study_app.study import load_study


def open_copy(source, folder):
    """The same clips and steps, no answers, and a cap that is checked but never reached."""
    original = load_study(source)
    shutil.copytree(original.folder / "bundle", folder / "bundle")
    text = re.sub(r"(max_participants *= *)[\d_]+", r"\g<1>1_000_000", original.file.text)
    (folder / "study.toml").write_text(text, encoding="utf-8")
    return load_study(folder)
