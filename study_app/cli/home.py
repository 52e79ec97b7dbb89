"""Commands for looking after a running study: status, pull and links."""

from typing import Annotated

import typer

from osf.errors import UserError
from study_app.cli.collect import DatabaseOption, PublicUrlOption, StudyArgument
from study_app.cli.output import print_as_utf8
from study_app.cli.statistics.options import JsonOption

commands = typer.Typer()


@commands.command()
def status(
    study: StudyArgument, database: DatabaseOption = None, as_json: JsonOption = False
) -> None:
    """Print the study's phase, counts, health and last backup."""
    from study_app.hosting.home import status_of
    from study_app.study import load_study

    found = status_of(load_study(study), database)
    if as_json:
        print_as_utf8([found.model_dump_json(indent=2)])
    else:
        print(*found.lines(), sep="\n")


@commands.command()
def pull(study: StudyArgument) -> None:
    """Fetch a snapshot of the host's database into snapshots/, and keep it."""
    from study_app.hosting import snapshots
    from study_app.study import load_study
    from study_app.study.deployment import read_deployment

    folder = load_study(study).folder
    if not (deployment := read_deployment(folder)):
        raise UserError(
            f"{study} is not deployed, so its answers are here. See `osf-study deploy`."
        )
    path = snapshots.pull(folder, deployment, is_kept=True)
    print(f"Wrote {path}, a snapshot of {deployment.address}. It is not for publishing.")


@commands.command()
def links(
    study: StudyArgument,
    new_secret: Annotated[
        bool, typer.Option("--new-secret", help="Replace the monitor's and the previews' links.")
    ] = False,
    public_url: PublicUrlOption = None,
    database: DatabaseOption = None,
) -> None:
    """Print a served study's links, or change the monitor's secret."""
    from study_app.hosting import home
    from study_app.hosting.actions import ChangeMonitorSecret
    from study_app.hosting.links import public_address
    from study_app.store.address import database_url, is_missing
    from study_app.study import load_study

    loaded, address = load_study(study), public_address(public_url) if public_url else None
    if new_secret:
        home.require_host(loaded, database)
    else:
        home.refresh(loaded, database)
    if is_missing(url := database_url(loaded, database)):
        raise UserError(f"There are no links yet: {url.database} does not exist. Run `serve`.")
    if new_secret:
        home.perform(loaded, database, ChangeMonitorSecret())
    print(home.links_of(loaded, database, address))
    if new_secret:
        print("The earlier monitor and preview links no longer work.")
