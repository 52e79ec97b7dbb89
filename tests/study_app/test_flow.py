"""The session as a pure function."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from study_app.design import current_design
from study_app.design.cells import Cell
from study_app.pages.answers import Answer
from study_app.questions.choice import Choice
from study_app.questions.number import Number
from study_app.questions.question import RefusedError
from study_app.questions.text import FreeText
from study_app.session.assignment import least_filled, permuted_block
from study_app.session.flow import Position, next_step
from study_app.study import load_study
from tests.study_app.studies import AGENTS, write_study

quick = settings(max_examples=30, derandomize=True, deadline=None)
seeds = st.integers(0, 2**31 - 1)
grids = st.builds(
    lambda arms, sets: [Cell(f"arm{a}", f"set{s}") for a in range(arms) for s in range(sets)],
    st.integers(1, 4),
    st.integers(1, 4),
)


@pytest.fixture(scope="module")
def design(tmp_path_factory):
    return current_design(write_study(tmp_path_factory.mktemp("study"), trials=6, choices=(2, 3)))


def walk(design, seed, cell):
    answered, positions = {}, []
    while isinstance(at := next_step(design, seed, cell, answered), Position):
        positions.append(at)
        answered[at.id] = at.step.read(at.step.any_answer(at.id))
    assert at == "completed"
    return positions


def items(positions, block):
    return [at.step.item for at in positions if at.step.block == block]


@quick
@given(seed=seeds, place=st.integers(0, 3))
def test_everyone_gets_each_item_of_their_own_cell_once(design, seed, place):
    cell = design.cells[place]
    stimuli = next(each for each in design.manifest.sets if each.id == cell.stimulus_set)
    positions = walk(design, seed, cell)
    for block, expected in {
        "prediction": stimuli.tasks["prediction"].trials,
        "tolerance": stimuli.tasks["tolerance"].trials,
        "choice": stimuli.tasks["choice"].comparisons,
        "teaching": stimuli.tasks["teaching"].lessons[cell.condition],
    }.items():
        assert sorted(items(positions, block)) == sorted(item.id for item in expected)
    watched = items(positions, "teaching") + items(positions, "choice_clip")
    assert sorted(watched) == sorted(item.id for item in stimuli.explained(cell.condition))
    assert len(items(positions, "attention")) == 2
    assert [at.progress for at in positions] == sorted({at.progress for at in positions})


@quick
@given(seed=seeds)
def test_conditions_differ_only_in_their_explanations(design, seed):
    def shared(cell):
        own = ("teaching", "choice_clip", "explanation_check")
        return [
            at.id
            if at.step.block in own or at.id == "teaching/intro"
            else (at.id, at.step.body, at.step.asks)
            for at in walk(design, seed, cell)
        ]

    assert shared(design.cells[0]) == shared(design.cells[2])


@quick
@given(seed=seeds)
def test_a_letter_stands_for_the_agent_whose_clips_it_was_shown_with(design, seed):
    letters = []
    positions = walk(design, seed, design.cells[0])
    for at in positions:
        if at.step.block == "choice":
            for agent, label in at.step.asks[0].options.items():
                (shown,) = [each.step for each in positions if each.step.title.startswith(label)]
                assert agent in shown.item
                assert shown.item.startswith(at.step.item)
                letters.append(label[-1])
    assert letters == list("ABCDE")


@pytest.mark.long
def test_order_sides_and_labels_vary_evenly_with_the_seed(design):
    walks = [walk(design, seed, design.cells[0]) for seed in range(120)]

    def first_options(step_id):
        return Counter(
            next(iter(at.step.asks[0].options)) for w in walks for at in w if at.id == step_id
        )

    assert len({items(each, "prediction")[0] for each in walks}) == 6
    assert 40 < first_options("tolerance/1")["same"] < 80
    assert 25 < first_options("quiz/1")["right"] < 55
    assert set(first_options("choice/1")) == set(AGENTS)


@pytest.mark.parametrize("checks", [0, 1, 10])
def test_blocks_can_be_switched_off(tmp_path, checks):
    toml = "[session]\nquiz = []\nquestionnaires = []\nconfidence = false\n"
    toml += f"attention_checks = {checks}"
    design = current_design(write_study(tmp_path, toml, tolerance=0, choices=()))
    positions = walk(design, 0, design.cells[0])
    parts = {at.id.partition("/")[0] for at in positions}
    assert parts == {"consent", "device", "instructions", "teaching", "prediction"}
    assert len(items(positions, "attention")) == checks
    assert max(len(at.step.asks) for at in positions) == 1


def test_a_likert_scale_may_have_any_points_and_labels_at_its_ends_only(tmp_path):
    toml = """[[session.questionnaires]]
        name = "trust"
        title = "Trust"
        points = [-3, 3]
        labels = ["None", "Full"]
        questions = [{ name = "a", text = "A" }]"""
    design = current_design(write_study(tmp_path, toml))
    step = walk(design, 0, design.cells[0])[-1].step
    assert list(step.asks[0].offered().values()) == ["None", "", "", "", "", "", "Full"]
    assert step.read(Answer(step="", values=[1])) == {"trust.a": -2}


@pytest.mark.parametrize(
    ("ask", "values"),
    [
        (Choice.of("a", "", {"x": "", "y": ""}, None), [2, -1, "x", None, 0.5]),
        (Number(name="a", text="A", kind="number", min=16, max=120), [15, 121, "20", None]),
        (FreeText.of("a", "", max_length=5), ["sixsix", " ", 3, None]),
    ],
)
def test_only_what_a_question_offers_is_an_answer(ask, values):
    for value in values:
        with pytest.raises(RefusedError):
            ask.read(value)


@quick
@given(cells=grids, arrivals=st.lists(seeds, max_size=40))
def test_least_filled_keeps_cells_and_conditions_within_one(cells, arrivals):
    filled = Counter(dict.fromkeys(cells, 0))
    for seed in arrivals:
        filled[least_filled(cells, filled, seed)] += 1
        arms = [
            sum(n for cell, n in filled.items() if cell.condition == each.condition)
            for each in cells
        ]
        assert max(filled.values()) - min(filled.values()) <= 1
        assert max(arms) - min(arms) <= 1


@quick
@given(cells=grids, block=st.integers(0, 1000), seed=seeds.map(str))
def test_a_permuted_block_has_every_cell_once(cells, block, seed):
    start = block * len(cells)
    assert sorted(permuted_block(cells, start + n, seed) for n in range(len(cells))) == cells


def test_the_default_age_starts_where_consent_says(design):
    age = walk(design, 0, design.cells[0])[-1].step.asks[0]
    assert "18 or older" in design.say("consent.yes")
    assert age.read(18) == 18
    with pytest.raises(RefusedError):
        age.read(17)


def test_each_mark_is_explained_once_before_the_first_trial_that_has_it(small_copy):
    with (small_copy / "study.toml").open("a") as file:
        file.write('[session]\norder = ["prediction", "tolerance", "teaching", "choice"]')
    design = current_design(load_study(small_copy))
    trail, box, sign = (design.say(f"clip.legend_{mark}") for mark in ("trail", "outline", "sign"))
    for cell in design.cells:
        bodies = {at.id: " ".join(at.step.body) for at in walk(design, 0, cell)}
        assert bodies["prediction/intro"].endswith(f"yellow frame. {trail} {box}")
        assert bodies["tolerance/intro"].endswith(f"yellow frame. {sign}")
        assert "For the rest of this part" in bodies["prediction/feedback"]


def test_an_arm_is_introduced_by_a_labelled_still_and_few_words(small_study):
    design = current_design(load_study(small_study))
    for cell in design.cells:
        steps = {at.id: at.step for at in walk(design, 0, cell)}
        [shown], words = steps["teaching/intro"].clips, " ".join(steps["teaching/intro"].body)
        assert shown.clip.is_picture and len(shown.clip.panels) == len(shown.clip.cues) > 1
        assert len(words.split()) <= 85 and "what it “expects”" in words
        assert "“expects”" in " ".join(steps["tolerance/intro"].body)
        assert "really expects here is" in " ".join(steps["tolerance/feedback"].body)
        assert steps["tolerance/practice"].block == steps["prediction/practice"].block == "practice"
