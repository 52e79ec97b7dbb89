"""Reads a study to check or to generate it, without loading what plays the game."""

import sys
from pathlib import Path

from osf.games import describe_game
from osf.simulators.families import find_env
from study_app.design.outline import plan_faults, planned_outline
from study_app.files.mistakes import Mistakes
from study_app.files.toml_errors import read_toml
from study_app.study import Study, read_study, study_file_at


def read_with_pages(path: Path) -> tuple[Study, Mistakes]:
    study, mistakes = read_study(read_toml(study_file_at(path)))
    mistakes.add(study.page_faults())
    return study, mistakes


def study_to_generate(path: Path) -> Study:
    """A plan that is not yet written does not stop the clips, but is listed with what does."""
    study, mistakes = read_with_pages(path)
    if mistakes:
        mistakes.add(plan_faults(study, planned_outline(study)))
        mistakes.raise_all()
    return study


def warn_without_mask(study: Study, env: str) -> None:
    has_mask = not env or describe_game(env, study.stimuli.game_info).mask is not None
    if not has_mask and find_env(env)[0].shows_score:
        print(
            f"Warning: no score mask is known for {env}, so a score on the screen can give "
            "answers away. Set mask, and rules, groups and labels, under [stimuli.game_info].",
            file=sys.stderr,
        )
