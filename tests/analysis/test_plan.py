import tomllib

import pytest
from pydantic import ValidationError

from analysis.export.plan_faults import check_plan
from analysis.plan import Plan
from osf.errors import UserError
from study_app.authoring.scaffold import start_study
from tests.analysis.synthetic import World

STUDY = World(trials={"prediction": 12, "choice": 3}).design().outline()


def test_the_template_states_the_defaults_but_for_its_primary_outcome(tmp_path):
    text = start_study(tmp_path, "pong").read_text("utf-8")
    assert Plan(**tomllib.loads(text)["analysis"]) == Plan(primary="tolerance_accuracy")


def test_by_default_later_conditions_are_compared_with_earlier_ones():
    assert Plan().pairs("abc") == [("b", "a"), ("c", "a"), ("c", "b")]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"contrasts": [("OSF", "none")]}, "no condition 'OSF'. Did you mean 'osf'"),
        ({"primary": "usefullness"}, "Did you mean 'usefulness'"),
        ({"primary": "tolerance_accuracy"}, "does not measure 'tolerance_accuracy'. Choose from"),
        ({"equivalence_margin": 5}, "write 0.05"),
    ],
)
def test_a_plan_that_does_not_fit_the_study_is_refused(settings, message):
    with pytest.raises(UserError, match=message):
        check_plan(Plan(**settings), STUDY)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"contrasts": [("a", "a")]}, "names 'a' twice"),
        ({"contrasts": [("a", "b"), ("b", "a")]}, "compared twice"),
    ],
)
def test_a_plan_that_makes_no_sense_is_refused(settings, message):
    with pytest.raises(ValidationError, match=message):
        Plan(**settings)
