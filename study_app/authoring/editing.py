"""Changes single keys of study.toml, and leaves every other line and comment as it is."""

import codecs
import os
import re
import shutil
import threading
import tomllib
from collections.abc import Callable, Mapping, MutableMapping
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from osf.errors import UserError, writing_to
from osf.whole_files import replacing
from study_app.authoring.translation import as_toml
from study_app.files.toml_errors import TomlFile, read_toml
from study_app.files.toml_tables import split_at_table
from study_app.store.phases import seen_bundles
from study_app.study import Study, parse_study

FROZEN = (
    "The study is frozen for its main phase, so the workbench does not edit it. If nobody "
    "has taken part in that phase, `osf-study freeze --undo` goes back to the pilot."
)
Tables = MutableMapping[str, Any]
_STAND_IN = "osf-study: the place of delta"
_one_at_a_time = threading.Lock()


def is_frozen(study: Study, database: str | None = None) -> bool:
    return "main" in seen_bundles(study, database)


def set_delta(study: Study, delta: float, database: str | None = None) -> None:
    """Set the study's δ, in place of any `delta_quantile`. An arm's own δ stays."""

    def change(tables: Tables) -> None:
        tables["stimuli"].pop("delta_quantile", None)
        tables["stimuli"]["delta"] = delta

    def mark(tables: Tables) -> None:
        tables["stimuli"]["delta_quantile"] = _STAND_IN

    if study.stimuli.delta_quantile is None:
        text = _edited(study.file, "stimuli", change)
    else:  # tomlkit cannot rename a key, and a new one would lose its place and its comment.
        marked = rf"""delta_quantile(["']?\s*=\s*)"{_STAND_IN}\""""
        text = re.sub(marked, rf"delta\g<1>{delta!r}", _edited(study.file, "stimuli", mark))
    _save(study, text, change, database)


def set_veto(study: Study, item: str, is_vetoed: bool, database: str | None = None) -> None:
    def change(tables: Tables) -> None:
        _veto(tables, item, is_vetoed)

    _save(study, _edited(study.file, "stimuli", change), change, database)


def set_replacement(study: Study, item: str, chosen: str, database: str | None = None) -> None:
    """Veto an item, and name the one that is to take its place."""

    def change(tables: Tables) -> None:
        _veto(tables, item, is_vetoed=True)
        if "replacements" not in tables["stimuli"]:
            tables["stimuli"]["replacements"] = tomlkit.inline_table()
        tables["stimuli"]["replacements"][item] = chosen

    _save(study, _edited(study.file, "stimuli", change), change, database)


def _veto(tables: Tables, item: str, is_vetoed: bool) -> None:
    # Where keys are dotted, tomlkit's view of the table goes stale, so each line takes a new one.
    if "veto" not in tables["stimuli"]:
        tables["stimuli"]["veto"] = []
    vetoes = tables["stimuli"]["veto"]
    if is_vetoed and item not in vetoes:
        vetoes.append(item)
    while not is_vetoed and item in vetoes:
        vetoes.remove(item)
    if not is_vetoed and item in tables["stimuli"].get("replacements", {}):
        del tables["stimuli"]["replacements"][item]


def set_cap(study: Study, participants: int, database: str | None = None) -> None:
    def change(tables: Tables) -> None:
        tables.setdefault("session", {})["max_participants"] = participants

    _save(study, _edited(study.file, "session", change), change, database)


def set_prolific_codes(file: TomlFile, codes: Mapping[str, str]) -> None:
    """Recruit on Prolific, with these codes by outcome. A frozen study allows this too."""

    def set_kind(tables: Tables) -> None:
        _table_at(tables, "session", "recruiter")["kind"] = "prolific"

    def set_codes(tables: Tables) -> None:
        recruiter = _table_at(tables, "session", "recruiter")
        if "codes" not in recruiter:
            recruiter["codes"] = tomlkit.value(as_toml(dict(codes)))
        for outcome, code in codes.items():
            if recruiter["codes"].get(outcome) != code:
                recruiter["codes"][outcome] = code

    with_kind = TomlFile(file.path, _edited(file, "session.recruiter", set_kind))
    _write(file, _edited(with_kind, "session.recruiter.codes", set_codes), set_kind, set_codes)


def _table_at(tables: Tables, *keys: str) -> Tables:
    """The nested table, which is made if it is missing."""
    for key in keys:
        if key not in tables:
            tables[key] = {}
        tables = tables[key]
    return tables


def _edited(file: TomlFile, table: str, change: Callable[[Tables], None]) -> str:
    """The text with one table changed. Given the whole file, tomlkit would reorder tables."""
    try:
        before, own, after = split_at_table(file.text, table)
        change(document := tomlkit.parse(own))
    except (TOMLKitError, tomllib.TOMLDecodeError) as error:
        raise _unusual_layout(file) from error
    return before + tomlkit.dumps(document) + after


def _save(study: Study, text: str, change: Callable[[Tables], None], database: str | None) -> None:
    if is_frozen(study, database):
        raise UserError(FROZEN)
    _write(study.file, text, change)


def _write(file: TomlFile, text: str, *changes: Callable[[Tables], None]) -> None:
    """Save the text, if it is a valid study that differs by just these changes."""
    expected = file.parse()
    for change in changes:
        change(expected)
    try:
        if tomllib.loads(text) != expected:
            raise _unusual_layout(file)
    except tomllib.TOMLDecodeError as error:
        raise _unusual_layout(file) from error
    parse_study(TomlFile(file.path, text))
    with _one_at_a_time, writing_to(file.path):
        _replace(file.path.resolve(), file.text, text)


def _replace(path: Path, old_text: str, text: str) -> None:
    if not os.access(path, os.W_OK):
        raise UserError(f"{path} is read-only, so nothing was written.")
    stored = path.read_bytes()
    encoding = "utf-8-sig" if stored.startswith(codecs.BOM_UTF8) else "utf-8"
    with replacing(path) as draft:
        draft.write_text(text, encoding, newline="\r\n" if b"\r\n" in stored else "\n")
        shutil.copymode(path, draft)
        if read_toml(path).text != old_text:
            raise UserError(
                f"{path.name} was changed meanwhile, so nothing was written. Try again."
            )


def _unusual_layout(file: TomlFile) -> UserError:
    return UserError(
        f"The layout of {file.path} would not survive this change, so nothing was written. "
        "Make it in your editor."
    )
