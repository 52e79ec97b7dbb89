import re
import shlex
import tomllib
import zipfile
from collections import Counter
from pathlib import Path

import pytest
from stable_baselines3 import PPO

import osf
from osf.games import Game
from osf.simulators.factory import make_simulator
from stimuli.bundle import read_manifest
from tests.commands import run
from tests.documents import DOCS, blocks_of
from tests.reference import reference
from tests.study_app.hosts import Hosted
from tests.study_app.people import Person
from tests.study_app.servers import Server

ROOT, PACKAGES = DOCS.parent, ("osf", "stimuli", "analysis", "study_app")
FEWER = {"sets = 2": "sets = 1", "clips = 2": "clips = 1", "items = 6": "items = 2"}


@pytest.mark.long
def test_the_tutorial_runs_from_an_empty_folder_to_an_archive(tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    request.addfinalizer((hosted := Hosted(tmp_path / "car")).stop)
    [third_arm], study = blocks_of("tutorial.md", "toml"), Path("car/study.toml")
    for line in "".join(blocks_of("tutorial.md", "sh")).splitlines():
        _, command, *arguments = shlex.split(line)
        if command == "check":
            text = re.sub(r"\[\[([a-z ]+)\]\]", r"\1", study.read_text(encoding="utf-8"))
            # A few items are enough to try the commands. CI generates each template whole.
            for full, few in FEWER.items():
                text = text.replace(full, few)
            study.write_text(text + third_arm, encoding="utf-8")
        if command == "status":
            Person(hosted.site).finish()
        if command == "deploy":  # test_going_live.py takes the way through ssh.
            hosted.deploy()
        elif command == "serve":
            with Server(*arguments) as server:
                assert server.preview != server.monitor
        else:
            run(command, *arguments, *(["--jobs", 1] if command in ("sweep", "generate") else []))
        if "--simulated" in arguments:
            assert "“contrast”" in Path("car/report/results.txt").read_text(encoding="utf-8")
    manifest = read_manifest(Path("car/bundle"))
    assert [arm.name for arm in manifest.conditions] == ["none", "osf", "contrast"]
    assert manifest.sha256 in Path("car/preregistration.md").read_text(encoding="utf-8")
    assert "preregistration.md" in zipfile.ZipFile("car.zip").namelist()
    assert Path("server/study/bundle/manifest.json").exists()
    for made in ("osf.png", "sweep/figure2-return.pdf", "export/codebook.csv", "report/index.html"):
        assert Path("car", made).stat().st_size


@pytest.mark.long
def test_the_api_example_runs_and_every_public_name_is_documented(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(blocks_of("api.md", "python")[0], names)
    assert len(names["holds"]) == len(names["episode"])
    assert Path("sweep/table2-seconds-per-step.csv").is_file()
    page = (DOCS / "api.md").read_text(encoding="utf-8")
    assert [name for name in osf.__all__ if not re.search(rf"`(osf\.)?{name}\b", page)] == []


def test_each_documented_agent_plays_and_those_with_values_can_be_explained(tmp_path):
    live, *classes = blocks_of("agents.md", "python")
    (tmp_path / "mine.py").write_text("\n".join([live, *classes]))
    PPO("MlpPolicy", "MountainCar-v0").save(tmp_path / "model.zip")
    assert osf.load_agent("mine.py:load", "MountainCar-v0", folder=tmp_path).spec.actor_critic
    names = re.findall(r"class (\w+)", "".join(classes))
    agents = {name: osf.load_agent(f"mine.py:{name}", folder=tmp_path) for name in names}
    assert osf.record_episode(agents["Unmasked"]).allowed.all()
    assert osf.record_episode(agents["Reflex"]).is_won
    for name in agents.keys() - {"Unmasked", "Reflex"}:
        hold = osf.explain(agents[name], 0.01, state=[-0.5, 0.01]).hold
        assert (hold.choice, hold.stopped_by) == (2, "gap")
    [ranges] = blocks_of("agents.md", "toml")
    game = Game(**tomllib.loads(ranges)["stimuli"]["game_info"])
    spec = osf.AgentSpec("MountainCarContinuous-v0", ranges=game.ranges)
    assert make_simulator(spec).action_names == tuple(game.labels)


def test_the_study_file_reference_is_current():
    stored = (DOCS / "study-file.md").read_text(encoding="utf-8")
    assert stored == reference(), "Run: python -m tests.reference"


@pytest.mark.parametrize(
    "page", sorted([*DOCS.parent.glob("*.md"), *DOCS.glob("*.md")]), ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / (target or page.name)
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_architecture_names_only_tests_and_files_that_exist():
    page = (DOCS / "architecture.md").read_text("utf-8")
    tests = "".join(path.read_text("utf-8") for path in ROOT.glob("tests/**/test_*.py"))
    named = re.findall(r"`(test_\w+)`", page)
    assert len(named) > 20
    assert [name for name in named if f"def {name}(" not in tests] == []
    paths = re.findall(r"`([\w/]+(?:/|\.py|\.toml))`", page.partition("## Working on it")[0])
    for path in paths:
        in_a_package = (any((ROOT / package).rglob(path)) for package in PACKAGES)
        assert (ROOT / path).exists() or any(in_a_package), path


def test_no_folder_has_more_than_about_a_dozen_modules():
    modules = (path for package in PACKAGES for path in (ROOT / package).rglob("[!_]*.py"))
    counts = Counter(path.parent for path in modules)
    assert {folder: count for folder, count in counts.items() if count > 13} == {}


def test_every_example_is_listed_and_run_in_ci():
    page, script = (
        path.read_text("utf-8") for path in (DOCS / "designs.md", DOCS.parent / ".ci/templates")
    )
    examples = [
        f"examples/{path.parent.name}" for path in DOCS.parent.glob("examples/*/study.toml")
    ]
    assert len(examples) == 12
    assert [name for name in examples if name not in page or name not in script] == []
