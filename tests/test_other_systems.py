"""What differs on Windows and macOS, with the difference simulated."""

import ntpath
import os
import shutil
import signal
import subprocess
import sys
import tomllib
from contextlib import closing
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace
from urllib.parse import unquote, urlsplit

import pytest
from ale_py import roms

from analysis.stats.mixed import load_gpboost
from osf import shell, whole_files
from osf.errors import UserError, command_for
from osf.simulators import making
from study_app.authoring import scaffold
from study_app.store.address import database_url
from study_app.store.database import Database
from study_app.store.erasure.places import folders_with_copies, remember_copy
from study_app.store.sqlite import stamps
from study_app.study import portable
from study_app.web import stopping
from tests.commands import run
from tests.study_app.servers import COMMAND
from tests.study_app.studies import write_study
from tests.study_app.tools import needed

ODD_FOLDER = "Étude #2 (50%25 done) & more"


@pytest.fixture
def on_system(monkeypatch):
    """Makes one module take this for another system. The libraries still see the real one."""

    def pretend(module, platform):
        monkeypatch.setattr(module, "sys", SimpleNamespace(**vars(sys) | {"platform": platform}))

    return pretend


@pytest.mark.parametrize(
    ("platform", "driver"), [("win32", None), ("darwin", "offscreen"), ("linux", "offscreen")]
)
def test_sdl_is_given_only_a_driver_that_it_has(on_system, monkeypatch, platform, driver):
    monkeypatch.setattr(os, "environ", {})
    on_system(making, platform)
    making.make_env("MountainCar-v0", {}, "", "rgb_array")
    assert os.environ.get("SDL_VIDEODRIVER") == driver


def test_an_agent_on_another_drive_is_named_by_its_whole_path(tmp_path, monkeypatch):
    def relpath_across_drives(path, start):
        return ntpath.relpath(f"D:{path}", f"C:{start}")

    (agent := tmp_path / "agent.zip").touch()
    assert scaffold._seen_from(tmp_path / "study", f"{agent}#sb3") == "../agent.zip#sb3"
    monkeypatch.setattr(os.path, "relpath", relpath_across_drives)
    assert scaffold._seen_from(tmp_path / "study", f"{agent}#sb3") == f"{agent.as_posix()}#sb3"


def test_gpboost_without_openmp_says_what_to_install(tmp_path, monkeypatch):
    (tmp_path / "gpboost.py").write_text("raise OSError('Library not loaded: libomp.dylib')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "gpboost", raising=False)
    with pytest.raises(UserError, match=r"brew install libomp.*Library not loaded"):
        load_gpboost()


@pytest.mark.parametrize(
    ("platform", "folder", "typed"),
    [
        ("win32", r"C:\Users\Zoë\study", r"C:\Users\Zoë\study"),
        ("win32", r"C:\My studies\pong", r'"C:\My studies\pong"'),
        ("win32", "R&D(2)", '"R&D(2)"'),
        ("darwin", "My studies", "'My studies'"),
    ],
)
def test_an_advised_command_is_quoted_for_the_systems_shell(on_system, platform, folder, typed):
    on_system(shell, platform)
    assert command_for(Path(folder), "generate") == f"`osf-study generate {typed}`"


def test_a_program_below_the_current_folder_needs_no_quotes_in_powershell(on_system, monkeypatch):
    on_system(shell, "win32")
    monkeypatch.setattr(shell, "Path", PureWindowsPath)
    clone = PureWindowsPath(r"C:\My studies\osf-study")
    shell.sys.executable = str(clone / ".venv/Scripts/python.exe")
    assert shell.program_beside_python("osf-study", clone) == r".venv\Scripts\osf-study"


def test_the_command_that_init_prints_runs_in_a_shell(tmp_path):
    printed = run("init", tmp_path / "my étude (2) & more").output
    argument = printed.partition("osf-study generate ")[2].strip()
    echo = f'"{sys.executable}" -c "import os, sys; print(os.listdir(sys.argv[1]))" {argument}'
    assert b"study.toml" in subprocess.run(echo, shell=True, capture_output=True).stdout


@pytest.mark.parametrize("name", [ODD_FOLDER, *["why?"] * (os.name == "posix")])
def test_a_database_is_opened_at_the_very_path_that_was_given(tmp_path, name):
    study = write_study(tmp_path)
    (folder := tmp_path / name).mkdir()
    url = database_url(study, f"sqlite:///{folder / 'answers.db'}")
    with Database(url) as database, database.write():
        pass
    with closing(stamps.without_log(folder / "answers.db")) as file:
        assert file.execute("SELECT count(*) FROM study").fetchone() == (1,)


def test_sqlite_is_given_no_host_for_a_file_on_a_network_drive():
    path = PureWindowsPath(r"\\university\home\zoë\responses.db")
    uri = urlsplit(stamps.uri_of(path))
    assert (uri.netloc, unquote(uri.path)) == ("", str(path))


@pytest.mark.parametrize("name", [r"pages\intro.md", "C:/intro.md", "C:intro.md", "/intro.md"])
def test_a_path_that_a_linux_host_would_read_otherwise_does_not_travel(name):
    assert portable._stays_inside("pages/intro.md")
    assert not portable._stays_inside(name)


@pytest.mark.parametrize("refusals", [2, 99])
def test_a_file_that_is_open_elsewhere_is_replaced_once_it_is_closed(
    tmp_path, monkeypatch, refusals
):
    replace, left = Path.replace, iter(range(refusals))

    def replace_unless_open(draft, target):
        if next(left, None) is not None:
            raise PermissionError(13, "Access is denied")
        return replace(draft, target)

    (path := tmp_path / "scores.csv").write_bytes(b"old")
    monkeypatch.setattr(Path, "replace", replace_unless_open)
    if refusals == 2:
        whole_files.write_whole(path, b"new")
    else:
        with pytest.raises(UserError, match="no other program has it open"):
            whole_files.write_whole(path, b"new")
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == (b"new" if refusals == 2 else b"old")


def test_ctrl_break_stops_a_server_in_order_where_there_is_no_sighup(on_system, monkeypatch):
    on_system(stopping, "win32")
    monkeypatch.delattr(signal, "SIGHUP", raising=False)
    if not hasattr(signal, "SIGBREAK"):
        monkeypatch.setattr(signal, "SIGBREAK", signal.SIGUSR1, raising=False)
    done = []
    with stopping.stopping_in_order():
        signal.getsignal(signal.SIGBREAK)(signal.SIGBREAK, None)
        done.append("serving")
    assert done == []
    assert signal.getsignal(signal.SIGBREAK) == signal.SIG_DFL


def printed_in(encoding, *arguments):
    environment = os.environ | {"PYTHONIOENCODING": encoding}
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, env=environment, check=True).stdout


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_a_pipe_that_has_no_greek_still_gets_the_output(tmp_path, encoding):
    assert b"\\u03b4" in printed_in(encoding, "init", tmp_path / "δ")


def test_wording_that_is_sent_to_a_file_on_windows_is_utf8():
    printed = printed_in("cp1252", "wording").decode("utf-8")
    assert not printed.isascii()
    assert tomllib.loads(printed) == tomllib.loads(run("wording").output)


@pytest.mark.long
def test_the_emulator_finds_its_game_below_accents_where_names_are_not_utf8(tmp_path):
    (folder := tmp_path / "Zoë").mkdir()
    shutil.copy(roms.get_rom_path("pong"), folder)
    needed(Path("/usr/share/i18n/charmaps").is_dir(), "Debian's package locales")
    subprocess.run(["localedef", "-i", "en_US", "-f", "CP1252", tmp_path / "western"], check=True)
    not_utf8 = {"LOCPATH": str(tmp_path), "LC_ALL": "western", "PYTHONUTF8": "0"}
    environment = os.environ | not_utf8 | {"ALE_ROMS_DIR": str(folder)}
    command = [*COMMAND, "init", tmp_path / "study", "--game", "Pong"]
    done = subprocess.run(command, env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere, names are always Unicode.")
def test_erasure_finds_a_copy_in_a_folder_whose_name_is_not_utf8(tmp_path):
    (copy := tmp_path / os.fsdecode(b"\xe9tude")).mkdir()
    remember_copy(tmp_path, copy)
    assert copy in folders_with_copies(tmp_path)
