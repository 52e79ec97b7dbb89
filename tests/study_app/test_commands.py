"""The commands around a study's answers, as a user runs them."""

import re
import subprocess
import sys

import pytest

from tests.study_app.servers import COMMAND
from tests.study_app.studies import read_table, write_study


def run_and_list_imports(*arguments):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = set(re.findall(r"^import time:.*\| +(\w+)", result.stderr, re.MULTILINE))
    assert "study_app" in imported
    return imported


@pytest.mark.long
def test_simulate_leads_straight_to_a_report_and_no_step_loads_torch_or_the_emulator(tmp_path):
    write_study(tmp_path)
    heavy = {"torch", "ale_py", "stable_baselines3", "cv2"}
    assert not run_and_list_imports("--help") & {*heavy, "streamlit", "pandas", "sqlalchemy"}
    assert not run_and_list_imports("simulate", tmp_path, "--participants", 12) & heavy
    assert not run_and_list_imports("analyse", tmp_path, "--simulated") & heavy
    assert "simulated" in (tmp_path / "report/index.html").read_text(encoding="utf-8").lower()
    out = tmp_path / "elsewhere"
    assert not run_and_list_imports("export", tmp_path, "--simulated", "--out", out) & heavy
    assert [row["simulated"] for row in read_table(out, "participants.csv")] == ["1"] * 12
