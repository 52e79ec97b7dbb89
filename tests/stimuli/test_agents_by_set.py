"""With `stimuli.agents`, the stimulus sets show several agents in turn."""

import shutil

import pytest

from osf.agents.sources import agent_file
from osf.errors import UserError
from osf.workers import no_progress
from stimuli import build
from stimuli.bundle import DryRun, read_manifest
from stimuli.cache import Cache
from stimuli.dry_run.means import mean_of
from stimuli.explore import explore_episode
from stimuli.generate import changed_inputs
from stimuli.record.setup import load_setup
from stimuli.replacements import offers_for
from stimuli.settings import StimuliSettings
from study_app.study import load_study
from tests.commands import run
from tests.stimuli.studies import edit, files_of, generated

SMALL_CAR = """[stimuli]
game = "MountainCar"
KEYS
episodes = 2
max_episodes = 2
episode_steps = 200
return_episodes = 5
clips = { speed = 1.0, lead_in = 0.5, follow = 1.0, pause = 0.2 }
teaching = { items = 1, spacing = 1 }
prediction = { items = 4, margin_quantile = 0.3, least_cost = 0 }
tolerance = { items = 0, lengths = [0.8] }
conditions = [{ name = "none", explainer = "none", selection = "random" }]
"""
FOUR_SETS = """agents = ["strong", "OUTSIDE"]
sets = 4
veto = []
tasks = [{ name = "fixed", kind = "teaching", agent = "weak" }]"""
SECOND = "second.safetensors"
ONE_WAY_AGENT = """
import numpy as np

class Agent:
    def q_values(self, observations):
        return np.tile([0.0, 0.0, 1.0], (len(observations), 1))
"""


def written(folder, keys):
    folder.mkdir(exist_ok=True)
    (folder / "study.toml").write_text(SMALL_CAR.replace("KEYS", keys), encoding="utf-8")
    return folder


def shipped(grade, folder):
    return agent_file(grade, "MountainCar-v0", folder)


def settings_with(**keys):
    return StimuliSettings(game="MountainCar", conditions=[{"name": "a"}], **keys)


@pytest.fixture(scope="module")
def four_sets(tmp_path_factory):
    """A generated study whose second agent is the middling one, in a file outside its folder."""
    outside = tmp_path_factory.mktemp("secret") / SECOND
    shutil.copy(shipped("middling", outside.parent), outside)
    keys = FOUR_SETS.replace("OUTSIDE", outside.as_posix())
    generated(study := written(tmp_path_factory.mktemp("study"), keys))
    return study


@pytest.fixture
def study(four_sets, tmp_path):
    return shutil.copytree(four_sets, tmp_path / "study")


def test_agents_give_the_defaults_of_agent_and_sets():
    settings = settings_with(agents=["weak", "strong", "middling"])
    assert (settings.agent, settings.sets) == ("weak", 3)
    assert settings_with(agents=["weak", "strong"], agent="weak", sets=6).sets == 6


@pytest.mark.parametrize(
    ("keys", "line", "problem"),
    [
        ('agents = ["strong"]', 3, "two agents or more"),
        ('agents = ["weak", "weak"]', 3, "each agent once"),
        (f"agents = {[f'a{n}' for n in range(60)]}", 3, "12"),
        ('agents = [1, "weak", "strong"]', 3, "agents"),
        ('agents = "weak"\nsets = 3', 3, "agents"),
        ('agents = ["weak", "middling"]\nagent = "strong"', 4, "in place of this key"),
        ('agents = ["weak", "middling"]\nsets = 3', 4, "a multiple of 2"),
        ('agents = ["weak", "midling"]', 3, "Did you mean 'middling'"),
    ],
)
def test_a_mistake_gives_one_message_at_its_line(tmp_path, keys, line, problem):
    with pytest.raises(UserError) as raised:
        run("check", written(tmp_path, keys))
    message = str(raised.value)
    assert f"line {line}" in message and problem in message and "mistakes" not in message


def test_two_names_of_one_agent_are_refused(tmp_path):
    with pytest.raises(UserError, match="are the same agent"):
        generated(written(tmp_path, 'agents = ["strong", "mountain-car-strong"]'))


def test_a_bundle_without_the_key_is_unchanged_until_the_file_has_it():
    one, two = settings_with(), settings_with(agents=["strong", "weak"])
    assert "agents" not in one.without_wording()
    assert one.changed_since(one.without_wording(), {}) == []
    assert two.changed_since(two.without_wording(), two.stated()) == []
    assert two.changed_since(one.without_wording(), {}) == ["agents"]
    assert one.changed_since(two.without_wording(), {}) == ["agents"]


def test_a_dry_run_is_the_mean_over_agents_and_unknown_where_one_is():
    shared = {"matters": 1.0, "chance": 0.5, "states": 30}
    one = DryRun(simple_rule=0.6, ceiling=0.9, taught={"a": 0.5}, noise=0.06, **shared)
    other = DryRun(simple_rule=0.8, ceiling="unknown", taught={"a": 0.7}, noise=0.08, **shared)
    mean = mean_of([one, other])
    assert (mean.simple_rule, mean.ceiling, mean.taught) == (0.7, "unknown", {"a": 0.6})
    assert (mean.states, mean.noise) == (60, 0.05)
    assert mean_of([one]) == one


@pytest.mark.long
def test_sets_show_the_agents_in_turn_with_the_same_counts_and_answers(four_sets):
    manifest = read_manifest(four_sets / "bundle")
    for name, agents in {
        "teaching": ["strong", SECOND] * 2,
        "prediction": ["strong", SECOND] * 2,
        "fixed": ["weak"] * 4,
    }.items():
        tasks = [stimuli.tasks[name] for stimuli in manifest.sets]
        assert [task.agent for task in tasks] == agents
        assert len({len(task.items()) for task in tasks}) == 1
    trials = [trial for stimuli in manifest.sets for trial in stimuli.tasks["prediction"].trials]
    assert {tuple(trial.options) for trial in trials} == {("left", "right")}
    ids = [item.id for item in manifest.items()]
    assert len(set(ids)) == len(ids)
    assert manifest.audit[0].figures["seen"] == 0
    assert len(set(manifest.conditions[0].deltas.values())) == 3


@pytest.mark.long
def test_the_dry_run_and_the_baselines_cover_every_agent(four_sets):
    manifest = read_manifest(four_sets / "bundle")
    trials = [trial for stimuli in manifest.sets for trial in stimuli.tasks["prediction"].trials]
    repeats = sum(trial.answer == trial.previous for trial in trials)
    assert manifest.baselines["prediction"]["repeat_last"] == pytest.approx(repeats / len(trials))

    setup, arms = build.load(load_study(four_sets).stimuli, four_sets)
    _, slots = build.picked(setup, arms, Cache(four_sets / ".cache"), no_progress)
    [prediction] = (task for task in slots if task.name == "prediction")
    states = []
    for instance in prediction.instances:
        own = instance.own_sets(slots[prediction])
        states += instance.cases([slot for of_set in own for slot in of_set[:-1]]).states
    assert {state.player.name for state in states} == {"strong", SECOND}
    assert manifest.dry_run["prediction"].states == len(states)


@pytest.mark.long
def test_an_item_of_the_second_agent_can_be_replaced(study):
    before = read_manifest(study / "bundle")
    lesson = before.sets[1].tasks["teaching"].items()[0].id
    trial = before.sets[3].tasks["prediction"].trials[0].id
    edit(study, "veto = []", f'veto = ["{lesson}"]')
    chosen = offers_for(trial, load_study(study).stimuli, study)[-1]
    assert {card.agent for card in chosen.cards.values()} == {SECOND}
    choice = f'replacements = {{ "{trial}" = "{chosen.id}" }}'
    edit(study, f'veto = ["{lesson}"]', f'veto = ["{lesson}", "{trial}"]\n{choice}')
    after = generated(study)
    old, new = ({item.id: item.agent for item in bundle.items()} for bundle in (before, after))
    assert old.keys() - new.keys() == {lesson, trial}
    assert new[after.replaced[lesson]] == SECOND and after.replaced[trial] == chosen.id


@pytest.mark.long
def test_explore_plays_the_episodes_that_teach_an_agents_first_set(four_sets):
    [lesson] = read_manifest(four_sets / "bundle").sets[1].tasks["teaching"].items()
    setup = load_setup(load_study(four_sets).stimuli, four_sets)
    number = int(lesson.id.split("-")[-2])
    assert explore_episode(setup, SECOND, number).episode.seed == lesson.episode


@pytest.mark.long
def test_an_outside_agent_has_its_public_name_and_other_weights_are_noticed(study, tmp_path):
    manifest, outside = read_manifest(study / "bundle"), load_study(study).stimuli.agents[1]
    assert manifest.settings["agents"] == ["strong", SECOND]
    assert not any(b"secret" in content for content in files_of(study / "bundle").values())
    moved = shutil.copy(outside, tmp_path / SECOND)
    edit(study, outside, moved.as_posix())
    assert changed_inputs(manifest, load_study(study).stimuli, study) == []
    shutil.copy(shipped("weak", study), moved)
    assert changed_inputs(manifest, load_study(study).stimuli, study) == [SECOND]


@pytest.mark.long
def test_agents_that_share_no_two_answers_are_refused(tmp_path):
    (tmp_path / "one_way.py").write_text(ONE_WAY_AGENT, encoding="utf-8")
    study = written(tmp_path, 'agents = ["strong", "one_way.py:Agent"]')
    with pytest.raises(UserError, match=r"line 3.*do not share two.*one_way.py:Agent' gives right"):
        generated(study)


@pytest.mark.long
def test_matched_trials_are_made_for_each_agent(tmp_path):
    (tmp_path / "study.toml").write_text(
        """
        [stimuli]
        game = "Pong"
        agents = ["middling", "weak"]
        episodes = 1
        max_episodes = 2
        episode_steps = 500
        clips = { speed = 1.0, lead_in = 0.5, follow = 1.0, pause = 0.2 }
        teaching.items = 0
        prediction.items = 0
        tolerance = { items = 2, lengths = [0.8] }
        tasks = [{ name = "takeover", kind = "reliance", items = 2 }]
        conditions = [{ name = "a" }]
        """,
        encoding="utf-8",
    )
    manifest = generated(tmp_path)
    for name in ("tolerance", "takeover"):
        tasks = [stimuli.tasks[name] for stimuli in manifest.sets]
        assert [task.agent for task in tasks] == ["middling", "weak"]
        assert [len({trial.answer for trial in task.trials}) for task in tasks] == [2, 2]
    assert list(manifest.dry_run) == ["tolerance", "takeover"]
