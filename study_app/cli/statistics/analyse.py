"""`osf-study analyse`: from a study or an export to a report."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from osf.errors import UserError
from osf.shell import quoted
from study_app.cli.collect import DatabaseOption


def analyse(
    source: Annotated[
        Path, typer.Argument(metavar="STUDY|EXPORT", help="A study, or an export's folder.")
    ],
    simulated: Annotated[
        bool, typer.Option("--simulated", help="Analyse the study's simulated participants.")
    ] = False,
    database: DatabaseOption = None,
    out: Annotated[
        Path | None, typer.Option(help="The report's folder. Default: report, beside the export.")
    ] = None,
) -> None:
    """Write a report, with tables, figures and sentences for a paper."""
    from analysis import formats, results
    from analysis.export.own_scores import read_with_own_scores
    from analysis.export.schema import OWN_SCORES_FILE
    from analysis.report.text import sentences
    from analysis.report.text.notices import notices
    from analysis.report.text.summary import summary
    from analysis.report.write import write_report
    from analysis.sample import Sample
    from study_app.files.private import keep_private
    from study_app.store.erasure.places import remember_copy
    from study_app.store.participants import ID_PATTERN

    folder, study_folder = _export_folder(source, database, simulated)
    export = read_with_own_scores(folder, study_folder)
    if simulated and not export.design.simulated:
        raise UserError(f"{folder} holds real participants. Leave out --simulated.")
    people = formats.counted(len(export.participants), "participant")
    print(f"Analysing {people}", file=sys.stderr, flush=True)
    sample = Sample(export, export.design.plan)
    found = results.analyse(sample)
    report = out or folder.resolve().parent / "report"
    if any(map(ID_PATTERN.fullmatch, export.participants.index)):
        with suppress(UserError):  # An export that cannot be written to cannot be erased from.
            remember_copy(folder, report)
    page = write_report(found, sample, report)
    keep_private(report / "scores.csv", folder / OWN_SCORES_FILE)
    if found.simulated:
        print(sentences.SIMULATED)
    print(*summary(found), sep="\n")
    for notice in notices(found):
        print(f"Note: {notice}")
    if sample.unknown_ids:  # The report only counts them, since it gets published.
        print(f"Note: The excluded ids that match nobody are {', '.join(sample.unknown_ids)}.")
    print(f"Report: {page}")


def _export_folder(source: Path, database: str | None, simulated: bool) -> tuple[Path, Path | None]:
    """The export's folder, and the study's if that was given. A study is always exported afresh."""
    from analysis.export.schema import DESIGN_FILE, PARTICIPANTS_FILE, RESPONSES_FILE

    files = (DESIGN_FILE, PARTICIPANTS_FILE, RESPONSES_FILE)
    folder = source.parent if source.name in files else source
    if (folder / "study.toml").exists() or not any((folder / name).exists() for name in files):
        from study_app.export.folder import export_study
        from study_app.hosting.home import database_to_read
        from study_app.study import load_study

        database = database_to_read(loaded := load_study(source), database, simulated)
        return export_study(loaded, database=database, simulated=simulated), loaded.folder
    if database:
        raise UserError(f"{folder} is an export, which needs no database. Leave out --database.")
    if ((study := folder.resolve().parent) / "study.toml").exists():
        print(
            f"Note: {folder} has the answers and the plan as they were when it was written. For "
            f"the current ones, run `osf-study analyse {quoted(study)}"
            f"{' --simulated' * simulated}`.",
            file=sys.stderr,
        )
    return folder, None
