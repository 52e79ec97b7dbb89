"""Commands that prepare a study: demo, init, check, generate and workbench."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from osf.shell import program_beside_python, quoted
from study_app.cli.collect import DatabaseOption, StudyArgument
from study_app.cli.env_options import EnvOptions, read_options
from study_app.cli.progress import progress_display

commands = typer.Typer()


@commands.command()
def demo(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8501,
    folder: Annotated[Path, typer.Option(help="Where the study is kept.")] = Path("demo"),
) -> None:
    """Make the Pong study and serve it. Running it again goes on with the same study."""
    from study_app.authoring.scaffold import start_study
    from study_app.study import load_study
    from study_app.web import server

    if not (folder / "study.toml").exists():
        start_study(folder, "pong")
    # The demo never touches a real study's database, whatever the environment names.
    database = f"sqlite:///{folder / 'responses.db'}"
    generate(folder, database=database)
    # `make demo` runs us from an environment that is not on the PATH.
    program, place = "osf-study", quoted(folder)
    if not shutil.which(program):
        program = program_beside_python(program, typed_in=Path.cwd())
    print(
        f"To open the workbench, in another terminal:\n  {program} workbench {place}\n"
        f"For a report:\n  {program} simulate {place} --participants 60\n"
        f"  {program} analyse {place} --simulated"
    )
    server.serve(load_study(folder), "127.0.0.1", port, database)


@commands.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The study's folder.")],
    template: Annotated[
        str, typer.Option(help="pong, mspacman, takeover, baselines, mountain-car or strategies.")
    ] = "pong",
    game: Annotated[
        str | None,
        typer.Option(help="An Atari game, a Gymnasium id, package:Id or file.py:make_env."),
    ] = None,
    agent: Annotated[
        str | None, typer.Option(help="Your own: a file, hf://... or file.py:Name.")
    ] = None,
    env_option: EnvOptions = None,
) -> None:
    """Start a study with a commented study.toml that runs as it is."""
    from study_app.authoring.scaffold import start_study

    path = start_study(folder, template, game, agent, read_options(env_option))
    print(f"Wrote {path}. Next: osf-study generate {quoted(folder)}")


@commands.command()
def check(study: StudyArgument, database: DatabaseOption = None) -> None:
    """Check study.toml, its agents, explainers and bundle, without generating anything."""
    from study_app.authoring.checking import check_study

    check_study(study, database)


@commands.command()
def generate(
    study: StudyArgument,
    jobs: Annotated[int | None, typer.Option(help="Processes. Default: one a core.")] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster instead.")
    ] = None,
    database: DatabaseOption = None,
    renew: Annotated[
        bool, typer.Option("--renew", help="Replace an earlier release's bundle that pilots saw.")
    ] = False,
) -> None:
    """Make the study's clips and trials, audit them, and write the contact sheet."""
    from stimuli.audit.text import audit_lines, cautions, for_the_terminal
    from study_app.authoring.generating import generate_study
    from study_app.authoring.reading import study_to_generate, warn_without_mask
    from study_app.design.cautions import design_cautions
    from study_app.hosting.home import refresh

    loaded = study_to_generate(study)
    refresh(loaded, database, needs_answers=False)  # The host may have frozen this bundle.
    with progress_display() as progress:
        manifest, done, power = generate_study(loaded, database, progress, jobs, scheduler, renew)
    warn_without_mask(loaded, manifest.env)
    rows = audit_lines(for_the_terminal(manifest.audit))
    print("Audit (the rest is on the contact sheet)", *rows, sep="\n  ")
    print(power)
    for caution in (*cautions(manifest), *design_cautions(loaded)):
        print(f"Note: {caution}")
    print(f"{done}. Review the bundle in {loaded.folder / 'bundle' / 'index.html'}")


@commands.command()
def workbench(
    study: StudyArgument,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8502,
    database: DatabaseOption = None,
) -> None:
    """Explore the agent's semifactuals, review the items and plan the sample, in a browser."""
    from study_app.study import study_file_at
    from study_app.workbench.server import serve_workbench

    serve_workbench(study_file_at(study), port, database)
