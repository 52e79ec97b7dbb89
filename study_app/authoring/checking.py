"""The `check` command: study.toml, its pages, plan, agents and bundle, with nothing generated."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from analysis.models import model_named
from osf.errors import Fault, UserError
from osf.games import Game
from osf.shell import quoted
from stimuli.build import load
from stimuli.bundle import Manifest, read_manifest
from stimuli.generate import keeps_piloted_trials
from stimuli.media.clips import check_media
from stimuli.record.setup import Setup
from stimuli.settings import SettingError
from stimuli.settings.inputs import Inputs, read_inputs
from study_app.authoring.reading import read_with_pages, warn_without_mask
from study_app.authoring.translation import own_texts_reminder, translation_gaps
from study_app.design import placeholder_error
from study_app.design.cautions import design_cautions
from study_app.design.description import check_plan
from study_app.design.length import expected_minutes
from study_app.design.outline import plan_faults, planned_outline
from study_app.design.planned_power import power_statement
from study_app.files.mistakes import Mistakes
from study_app.files.unpacked import is_unpacked_archive
from study_app.hosting.home import refresh
from study_app.store.phases import seen_bundles, study_design
from study_app.study import Study


def check_study(path: Path, database: str | None) -> None:
    """Raise one error with all the mistakes, or else print warnings and the bundle's state."""
    study, mistakes = read_with_pages(path)
    mistakes.add(plan_faults(study, planned_outline(study)))
    if mistakes.touch("stimuli") or is_unpacked_archive(study.folder):
        mistakes.raise_all()
    if is_unpacked_archive(study.folder):
        check_plan(study, study_design(study, database, to_serve=True))
        print(f"{study.file.path} is valid, and its bundle can be served.")
        print("An archive holds no agents, so how the bundle was made is not checked.")
        return
    setup, notes = None, list[str]()
    try:
        refresh(study, database, needs_answers=False)
        seen = seen_bundles(study, database)
        with _noting(mistakes):  # A frozen study keeps its clips.
            notes += [] if "main" in seen else check_media(study.stimuli, study.folder)
        with _noting(mistakes):
            setup = load(study.stimuli, study.folder)[0] if study.stimuli.game else None
            inputs = setup.inputs if setup else read_inputs(study.stimuli, study.folder)
    finally:
        mistakes.raise_all()  # They come before any other failure, which they may have caused.
    warn_without_mask(study, inputs.env)
    for warning in (*notes, *_warnings(study, setup)):
        print(f"Warning: {warning}")
    if reminder := own_texts_reminder(study):
        print(reminder)
    names = ", ".join(condition.name for condition in study.stimuli.conditions)
    print(f"{study.file.path} is valid: {inputs.env or 'media'}, with the conditions {names}.")
    print(power_statement(study, _check_bundle(study, database, inputs, seen)))


def _warnings(study: Study, setup: Setup | None) -> Iterator[str]:
    try:
        model_named(study.analysis.test).require_libraries()
    except UserError as error:
        yield str(error)
    yield from design_cautions(study)
    players = setup.players.values() if setup else ()
    answers = dict.fromkeys(answer for player in players for answer in player.answers)
    yield from translation_gaps(study, setup.game if setup else Game(), answers)


def _check_bundle(
    study: Study, database: str | None, inputs: Inputs, seen: dict[str, str]
) -> Manifest | None:
    """Print the bundle's state, and return its manifest if it can be served."""
    bundle, advice = study.folder / "bundle", f"Run `osf-study generate {quoted(study.folder)}`."
    if "main" not in seen:
        if not (bundle / "manifest.json").exists():
            print(f"It has no bundle yet. {advice}")
            return None
        made = read_manifest(bundle)
        if made.inputs != inputs.key and not keeps_piloted_trials(
            made, study.stimuli, inputs, seen
        ):
            print(f"Its bundle is out of date. {advice}")
            return None
    check_plan(study, design := study_design(study, database, to_serve=True))
    print(f"Its bundle is up to date{', and frozen for the main phase' if 'main' in seen else ''}.")
    minutes = expected_minutes(study, design.manifest)
    print(f"A session is expected to take {minutes:g} minutes.")
    if unfinished := placeholder_error(study, design):
        print(f"Before anyone takes part: {unfinished}")
    return design.manifest


@contextmanager
def _noting(mistakes: Mistakes) -> Iterator[None]:
    try:
        yield
    except SettingError as error:
        mistakes.add([Fault(error.key, error.problem, rests_on=[error.key])])
