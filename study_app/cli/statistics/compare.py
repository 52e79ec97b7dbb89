"""`osf-study compare`: a test between groups in anyone's table."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from analysis.models import DEFAULT_WITHIN, model_named
from osf.errors import UserError
from study_app.cli.statistics import options


def compare(
    table: Annotated[
        Path, typer.Argument(help="A CSV, TSV or xlsx file, with a group and a value in each row.")
    ],
    group: Annotated[str, typer.Option(help="The column that holds the condition.")],
    outcome: Annotated[str, typer.Option(help="The column to compare.")],
    contrast: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help="A pair to compare; repeat it. Default: every pair."),
    ] = None,
    test: options.TestOption = None,
    alpha: options.AlphaOption = None,
    missing: Annotated[
        list[str] | None, typer.Option(help="An outcome that means no answer, such as -99.")
    ] = None,
    participant: Annotated[
        str | None,
        typer.Option(help="The column of ids: average each person's rows, and pair their groups."),
    ] = None,
    decimal: Annotated[str | None, typer.Option(help="The decimal mark: . or ,")] = None,
    separator: options.SeparatorOption = None,
    encoding: options.EncodingOption = "utf-8-sig",
    sheet: options.SheetOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Compare groups on one outcome, in any table."""
    from analysis.models import comparisons
    from analysis.report.terminal import comparison_lines
    from analysis.tables.groups import split_groups
    from analysis.tables.sheets import read_sheet

    plan = options.plan_with(None, test, alpha)
    if (model := model_named(plan.test)).needs_trials:
        raise UserError(f"The {model.title} needs each trial of a study. Use `osf-study analyse`.")
    columns = [group, outcome, participant] if participant else [group, outcome]
    cells = read_sheet(table, columns, encoding, separator, sheet)
    groups = split_groups(cells, group, outcome, decimal, missing or [], participant)
    contrasts = groups.contrasts([options.parse_contrast(typed) for typed in contrast or []])
    notes, name = [*groups.notes, *groups.pairing_notes(contrasts)], plan.test
    if groups.is_repeated and not model.listing.compares_within:
        name = model.listing.counterpart or DEFAULT_WITHIN
        notes.append(f"People are in several groups, so this is the {model_named(name).title}.")
    elif not groups.is_repeated and not model.listing.compares_between:
        raise UserError(
            f"The {model.title} needs the same people in several groups. Name the column of their "
            f"ids with --participant, or give --test {model.listing.counterpart}."
        )
    comparison = comparisons.compare(
        groups.values, contrasts, name, plan.alpha, groups.predictors()
    )
    for note in notes:
        print(f"Note: {note}", file=sys.stderr)
    if as_json:
        print(json.dumps(asdict(comparison), indent=2, allow_nan=False))
    else:
        print(*comparison_lines(outcome, comparison), sep="\n")
