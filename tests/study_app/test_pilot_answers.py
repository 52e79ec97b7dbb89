"""A pilot's figures for Review: whose answers count, and to which items."""

from dataclasses import asdict

import pandas as pd
import pytest

from analysis.export.reading import read_export
from stimuli.bundle import Manifest, read_manifest
from study_app.export.folder import export_study, reading
from study_app.export.in_memory import export_in_memory
from study_app.session.simulate import SimulatedPopulation, simulate
from study_app.store import phases
from study_app.workbench.pilot_answers import reading_pilot
from study_app.workbench.scored_items import scored_items
from tests.commands import run
from tests.stimuli.studies import files_of
from tests.study_app.people import Person, serving
from tests.study_app.studies import CONDITIONS, rewrite, write_study

SESSION = '[session]\nattention_checks = 0\n[session.text]\nconsent.details = "Run by the lab."\n'
TRIAL, OTHER_TRIAL, CHOICE = (f"secret-set0-{name}" for name in ("predict0", "predict1", "choice0"))
DILIGENT = SimulatedPopulation(dropout=0, inattentive=0)


@pytest.fixture
def study(tmp_path):
    return write_study(tmp_path, SESSION, sets=1, trials=2, tolerance=0)


def take_part(study, count):
    with serving(study, None) as site:
        return [Person(site).finish().row for _ in range(count)]


def figures_of(study):
    with reading_pilot(study, None) as pilot:
        return pilot and pilot.figures(read_manifest(study.folder / "bundle"))


def answers_by_item(study):
    tasks = figures_of(study).items.values()
    return {name: item.answers for items in tasks for name, item in items.items()}


def change_bundle(study, change):
    manifest = read_manifest(study.folder / "bundle")
    change(manifest.sets[0].tasks)
    rehashed = Manifest.model_validate(manifest.model_dump(exclude={"sha256"}, exclude_none=True))
    (study.folder / "bundle/manifest.json").write_bytes(rehashed.stored())


def test_the_simulated_count_only_until_there_is_a_real_pilot(study):
    assert figures_of(study) is None
    assert not (study.folder / "responses.db").exists()
    simulate(study, 4, population=DILIGENT)
    with serving(study, None) as site:
        Person(site).join().withdraw()
    assert (figures_of(study).is_simulated, answers_by_item(study)[TRIAL]) == (True, 4)
    take_part(study, 1)
    assert (figures_of(study).is_simulated, answers_by_item(study)[TRIAL]) == (False, 1)


def test_only_pilots_who_pass_the_plans_exclusions_count(study):
    listed, *_ = take_part(study, 3)
    with serving(study, None) as site:
        Person(site).go_to("prediction/2")
        preview = Person(site, f"?preview={site.preview_key}&cell=0").finish()
        assert preview.row.phase == "preview"
    run("freeze", study.folder)
    assert [person.phase for person in take_part(study, 1)] == ["main"]
    assert answers_by_item(study) == {TRIAL: 3, OTHER_TRIAL: 3, CHOICE: 3}
    figures = figures_of(
        rewrite(study.folder, f'{SESSION}[analysis.exclusions]\nids.{listed.id} = "A colleague"')
    )
    assert (figures.assigned, figures.analysed) == (4, 2)
    assert figures.items["prediction"][TRIAL].answers == 2


@pytest.mark.parametrize("changed", ["id", "clip", "answer", "prompt"])
def test_an_earlier_bundles_answers_count_for_the_very_same_trial_only(study, changed):
    def change(tasks):
        trials = tasks["prediction"].trials
        new = {
            "id": "replacement",
            "clip": tasks["prediction"].practice.clip,
            "answer": trials[1].answer,
            "prompt": trials[0].prompt.model_copy(update={"values": {"seconds": 2}}),
        }
        trials[0] = trials[0].model_copy(update={changed: new[changed]})

    take_part(study, 2)
    change_bundle(study, change)
    take_part(study, 1)
    first = "replacement" if changed == "id" else TRIAL
    assert answers_by_item(study) == {first: 1, OTHER_TRIAL: 3, CHOICE: 3}


def test_a_choice_with_another_clip_in_one_arm_loses_the_answers_of_all(study):
    """Those of the other arms alone would give away the difference between the arms."""

    def change(tasks):
        by_agent = next(iter(tasks["choice"].comparisons[0].shown.values()))
        next(iter(by_agent.values()))[0] = tasks["teaching"].explained()[0]

    take_part(study, 2)
    change_bundle(study, change)
    assert answers_by_item(study) == {TRIAL: 2, OTHER_TRIAL: 2, CHOICE: 0}


def test_each_row_shows_the_figures_of_its_own_question(tmp_path):
    write_study(tmp_path, sets=1, trials=2, choices=(2, 2))
    tasks = read_manifest(tmp_path / "bundle").sets[0].tasks

    def shown(task):
        items = list(scored_items(task))
        return [[item.id for item in items if item.is_shown_in(row)] for row in task.rows(str)]

    assert shown(tasks["teaching"]) == [[], []]
    assert shown(tasks["prediction"]) == [[], [TRIAL], [OTHER_TRIAL]]
    assert shown(tasks["choice"]) == [[CHOICE]] * 2 + [["secret-set0-choice1"]] * 2


def test_reading_writes_nothing_and_keeps_no_arm_and_no_person(study):
    people = take_part(study, 2)
    before = files_of(study.folder)
    kept = repr(asdict(figures_of(study)))
    assert files_of(study.folder) == before
    assert [name for name in (*CONDITIONS, *(p.id for p in people)) if name in kept] == []


def test_the_fingerprint_follows_answers_erasures_and_the_plan(study):
    def fingerprint(study):
        with reading_pilot(study, None) as pilot:
            return pilot.fingerprint()

    take_part(study, 1)
    with serving(study, None) as site:
        person = Person(site).join()
        seen = [fingerprint(study)]
        assert fingerprint(study) == seen[0]
        for event in (person.answer, person.withdraw):
            event()
            seen.append(fingerprint(study))
    stricter = rewrite(study.folder, f"{SESSION}[analysis.exclusions]\nmin_minutes = 1")
    assert len({*seen, fingerprint(stricter)}) == 4


def test_an_export_in_memory_is_the_one_that_the_analysis_reads(study):
    simulate(study, 8, population=SimulatedPopulation(dropout=0.4))
    on_disk = read_export(export_study(study, simulated=True))
    with reading(study, None) as connection:
        [cohort] = phases.cohorts(connection)
        in_memory = export_in_memory(connection, study, cohort)
    responses = in_memory.responses.sort_values(["participant", "block", "item"], ignore_index=True)
    pairs = (in_memory.participants, on_disk.participants), (responses, on_disk.responses)
    for found, expected in pairs:
        pd.testing.assert_frame_equal(found[expected.columns], expected, atol=1e-5)
