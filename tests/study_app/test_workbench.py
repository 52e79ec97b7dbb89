"""The workbench's parts that need no browser."""

import ast
import inspect
from pathlib import Path

import pytest
import streamlit as st

from stimuli.bundle import read_manifest
from study_app import workbench
from tests.commands import run
from tests.stimuli.studies import edit


def test_every_widget_keeps_its_value_while_another_page_is_open():
    def holds_a_value(call):
        element = getattr(st, getattr(call.func, "attr", ""), None)
        return (
            inspect.ismethod(element) and "persist_state" in inspect.signature(element).parameters
        )

    files = Path(workbench.__file__).parent.glob("*.py")
    nodes = [node for file in files for node in ast.walk(ast.parse(file.read_bytes()))]
    widgets = [ast.unparse(n) for n in nodes if isinstance(n, ast.Call) and holds_a_value(n)]
    assert len(widgets) > 10
    assert [widget for widget in widgets if "**kept(" not in widget] == []


@pytest.mark.long
def test_generating_says_how_many_clips_are_new(small_copy):
    before = read_manifest(small_copy / "bundle")
    vetoed = before.sets[0].tasks["teaching"].explained()[0].id
    edit(small_copy, "[stimuli]", f'[stimuli]\nveto = ["{vetoed}"]')
    said = run("generate", small_copy, "--jobs", 1).stdout
    after = read_manifest(small_copy / "bundle").clip_ids()
    new, kept = len(after - before.clip_ids()), len(after & before.clip_ids())
    assert 1 < new < kept
    assert f"Made {new} new clips, and kept {kept}." in said
    (small_copy / "bundle/manifest.json").unlink()
    assert f"Made {len(after)} clips." in run("generate", small_copy, "--jobs", 1).stdout
