"""`osf-study power`: how many participants to recruit."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from analysis.models import DEFAULT_WITHIN
from osf.errors import UserError
from study_app.cli.statistics import options


def power(
    study: Annotated[
        Path | None, typer.Argument(help="The study whose design and plan to simulate.")
    ] = None,
    effect: Annotated[
        float | None, typer.Option(help="The effect on the primary outcome, as Cohen's d.")
    ] = None,
    difference: Annotated[
        float | None, typer.Option(help="The effect in the outcome's units: 0.08 is 8 points.")
    ] = None,
    pilot: Annotated[
        Path | None,
        typer.Option(help="A pilot's export: its scores, losses, and effect unless one is stated."),
    ] = None,
    arms: Annotated[
        int | None, typer.Option(min=2, max=12, help="Conditions, without a study. Default: 2.")
    ] = None,
    within: Annotated[
        bool, typer.Option("--within", help="Without a study: everyone meets every condition.")
    ] = False,
    target: Annotated[float, typer.Option("--power", help="The power to reach.")] = 0.8,
    excluded: Annotated[
        float | None, typer.Option(help="The share who drop out or are excluded, such as 0.1.")
    ] = None,
    accuracy: Annotated[
        float | None, typer.Option(help="The accuracy without the effect. Default: 0.55.")
    ] = None,
    spread: Annotated[
        float | None,
        typer.Option(help="Individual differences: ability's SD in log odds. Default: 0.6."),
    ] = None,
    contrast: Annotated[
        str | None,
        typer.Option(metavar="A,B", help="The contrast to find. Default: the plan's first."),
    ] = None,
    term: Annotated[
        str | None,
        typer.Option(
            metavar="A|A:B", help="The factor or interaction to find. Default: the first."
        ),
    ] = None,
    correlation: Annotated[
        float | None,
        typer.Option(
            help="Within subjects, that of a person's scores in two conditions. Otherwise, the "
            "primary outcome's with the covariates."
        ),
    ] = None,
    practice: Annotated[
        float | None,
        typer.Option(help="Within subjects: the gain with each period, as 0.03 for 3 points."),
    ] = None,
    test: options.TestOption = None,
    alpha: options.AlphaOption = None,
    out: Annotated[Path | None, typer.Option(help="Draw the curve: a PDF, PNG or SVG.")] = None,
    as_json: options.JsonOption = False,
) -> None:
    """Find how many participants to recruit, by simulating the planned test."""
    from analysis.export.own_scores import read_with_own_scores
    from analysis.power import scenarios
    from analysis.power.simulation import sample_size
    from analysis.report.terminal import power_lines
    from study_app.design.planned_power import planned_scenario
    from study_app.study import load_study

    if not 0.5 <= target <= 0.99:
        raise UserError("--power is a share from 0.5 to 0.99: write 0.8 for 80%.")
    if out and out.suffix.lower() not in (".pdf", ".png", ".svg"):
        raise UserError("--out must end in .pdf, .png or .svg.")
    if (arms or within) and (study or pilot):
        flag = "--arms" if arms else "--within"
        raise UserError(f"A study or a pilot has its own conditions, so leave out {flag}.")
    wanted = options.parse_contrast(contrast) if contrast else None
    stated = scenarios.Stated(
        effect, difference, accuracy, excluded, wanted, spread, correlation, term, practice
    )
    export = read_with_own_scores(pilot) if pilot else None
    cap = None
    if study:
        loaded = load_study(study)
        scenario = planned_scenario(
            loaded, options.plan_with(loaded.analysis, test, alpha), stated, export
        )
        cap = loaded.session.max_participants
    elif export:
        plan = options.plan_with(export.design.plan, test, alpha)
        scenario = scenarios.from_pilot(export, plan, export.design.condition_names, stated)
    else:
        conditions = [f"arm {number + 1}" for number in range(arms or 2)]
        layout = scenarios.Layout(groups=[conditions] if within else [])
        plan = options.plan_with(None, test or (DEFAULT_WITHIN if within else None), alpha)
        scenario = scenarios.from_design(plan, conditions, None, stated, layout)
    print("Simulating studies", file=sys.stderr, flush=True)
    size = sample_size(scenario, target)
    print(json.dumps(asdict(size), indent=2) if as_json else "\n".join(power_lines(size, scenario)))
    if cap and cap < size.participants:
        print(
            f"Note: session.max_participants is {cap}. Raise it to recruit these.", file=sys.stderr
        )
    if out:
        from analysis.report.figures import plots

        with plots.figure_style():
            out.write_bytes(
                plots.rendered(plots.power_figure(size, scenario.each), out.suffix[1:].lower())
            )
