"""Commands for collecting answers: serve, freeze, simulate, export, bonus and wording."""

import sys
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Literal

import typer

from osf.errors import UserError
from osf.shell import quoted
from study_app.cli.output import print_as_utf8
from study_app.cli.progress import progress_display

commands = typer.Typer()

StudyArgument = Annotated[
    Path, typer.Argument(metavar="STUDY", help="The study's folder, or its study.toml.")
]
DatabaseOption = Annotated[
    str | None,
    typer.Option(
        metavar="URL",
        help="postgresql://... or sqlite:///FILE. Default: $OSF_STUDY_DATABASE, or else the host's "
        "if the study is deployed, or else responses.db in its folder.",
    ),
]
PublicUrlOption = Annotated[
    str | None,
    typer.Option(
        metavar="URL",
        envvar="OSF_STUDY_PUBLIC_URL",
        help="The address that participants open, for the printed links.",
    ),
]
SimulatedOption = Annotated[
    bool, typer.Option("--simulated", help="The simulated participants, not the real ones.")
]
PhaseOption = Annotated[
    Literal["pilot", "main"] | None, typer.Option(help="Default: the study's current phase.")
]
DesignOption = Annotated[
    str | None, typer.Option(metavar="HASH", help="An earlier design of the pilot phase.")
]


def refuse_both(simulated: bool, phase: str | None) -> None:
    if simulated and phase:
        raise UserError("Simulated participants are in no phase. Give --simulated or --phase.")


@commands.command()
def serve(
    study: StudyArgument,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(min=0, max=65535, envvar="PORT", help="0 takes any free port.")
    ] = 8501,
    database: DatabaseOption = None,
    public_url: PublicUrlOption = None,
    backup_minutes: Annotated[
        float, typer.Option(min=0, max=10_080, help="Between backups of SQLite; 0 makes none.")
    ] = 10,
    backups: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Default: backups/ beside the database.")
    ] = None,
) -> None:
    """Run the study for participants, with its previews and its monitor."""
    from study_app.hosting.rehearsal import rehearsal_database
    from study_app.store.address import host_of
    from study_app.study import load_study
    from study_app.web import server

    loaded = load_study(study)
    if deployment := host_of(loaded, database):
        print(f"Participants go to {deployment.address} now, so this serves only previews.")
        with rehearsal_database(loaded) as scratch:
            server.serve(loaded, host, port, scratch, public_url, backup_minutes=0)
    else:
        server.serve(loaded, host, port, database, public_url, backup_minutes, backups)


@commands.command()
def freeze(
    study: StudyArgument,
    undo: Annotated[
        bool, typer.Option("--undo", help="Go back to the pilot, if nobody has taken part since.")
    ] = False,
    database: DatabaseOption = None,
) -> None:
    """End the pilot: write the preregistration and open the main phase."""
    from study_app.authoring.preregistration import freeze_study, unfreeze_study
    from study_app.hosting.home import status_of
    from study_app.store.address import host_of
    from study_app.study import load_study

    if undo:
        unfreeze_study(load_study(study), database)
        print("The study is in its pilot phase.")
        return
    document = freeze_study(loaded := load_study(study), database)
    if host_of(loaded, database):
        print(f"Wrote {document}. The main phase is open on the host.")
        for fault in status_of(loaded, database).faults:
            print(f"Warning: {fault}", file=sys.stderr)
    else:
        print(f"Wrote {document}. The main phase is open; restart `serve` if it is running.")


@commands.command()
def simulate(
    study: StudyArgument,
    participants: Annotated[int, typer.Option(min=1, max=100_000, help="How many arrive.")] = 60,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    effect: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CONDITION[:OUTCOME]=SIZE",
            help="Plant an effect: osf=0.1 adds ten points to the primary outcome's accuracy, and"
            " osf:usefulness=0.5 half a rating point. Repeat it "
            "for several. Default: none.",
        ),
    ] = None,
    spread: Annotated[
        float, typer.Option(min=0, max=3, help="Individual differences: ability's SD in logits.")
    ] = 0.6,
    dropout: Annotated[float, typer.Option(min=0, max=1, help="The share who leave.")] = 0.05,
    inattentive: Annotated[
        float, typer.Option(min=0, max=1, help="The share who answer fast and at random.")
    ] = 0.05,
    correlation: Annotated[
        float | None,
        typer.Option(
            min=0,
            max=1,
            help="Within subjects: of a person's ability in two periods. Default: 0.8.",
        ),
    ] = None,
    practice: Annotated[
        float,
        typer.Option(min=-0.5, max=0.5, help="Within subjects: accuracy gained with each period."),
    ] = 0,
    database: DatabaseOption = None,
) -> None:
    """Fill the study with simulated participants, in place of earlier simulated ones."""
    from study_app.session import simulate as simulation
    from study_app.session.simulated_people import SimulatedPopulation
    from study_app.store.address import own_database
    from study_app.study import load_study

    effects = simulation.read_effects(effect or [])
    population = SimulatedPopulation(effects, spread, dropout, inattentive, correlation, practice)
    with progress_display() as progress:
        loaded = load_study(study)
        own = own_database(loaded, database)
        named = simulation.simulate(loaded, participants, seed, population, own, progress)
    planted = ", ".join(f"{arm} {size:+g} {outcome}" for (arm, outcome), size in named.items())
    print(f"Simulated {participants} participants. Planted effects: {planted or 'none'}.")
    print(f"Next: osf-study analyse {quoted(study)} --simulated")


@commands.command()
def export(
    study: StudyArgument,
    simulated: SimulatedOption = False,
    phase: PhaseOption = None,
    design: DesignOption = None,
    out: Annotated[Path | None, typer.Option(help="Default: export/ in the study.")] = None,
    database: DatabaseOption = None,
) -> None:
    """Write the answers as tidy CSV files, with a codebook. The study may be running."""
    from study_app.export.folder import export_study
    from study_app.hosting.home import database_to_read
    from study_app.study import load_study

    refuse_both(simulated, phase)
    database = database_to_read(loaded := load_study(study), database, simulated)
    folder = export_study(loaded, database, simulated, phase, design, out)
    print(f"Wrote {folder}. Its private/ folder is not for publishing.")


@commands.command()
def bonus(
    study: StudyArgument,
    per_correct: Annotated[
        float, typer.Option(min=0.001, max=100, help="Pay for each right answer, such as 0.05.")
    ],
    phase: PhaseOption = None,
    design: DesignOption = None,
    listing: Annotated[
        str | None, typer.Option(metavar="STUDY_ID", help="One listing on Prolific. Default: all.")
    ] = None,
    database: DatabaseOption = None,
) -> None:
    """Print Prolific's bulk-bonus lines, from the right answers in all trials."""
    from study_app.export.bonus import bonuses
    from study_app.hosting.home import refresh
    from study_app.study import load_study

    refresh(loaded := load_study(study), database)
    found = bonuses(loaded, Decimal(str(per_correct)), database, phase, design)
    if listing and listing not in found.by_listing:
        known = ", ".join(found.by_listing) or "no listing"
        raise UserError(f"Nobody earned a bonus in the listing '{listing}'. Some did in: {known}.")
    lists = {listing: found.by_listing[listing]} if listing else found.by_listing
    for name, amounts in lists.items():
        if len(lists) > 1:
            print(f"\nListing {name}")
        print(*(f"{id_},{amount}" for id_, amount in amounts.items()), sep="\n")
    paid = [amount for amounts in lists.values() for amount in amounts.values()]
    print(f"Bonuses: {len(paid)}, for {sum(paid)} in all.", file=sys.stderr)
    if len(lists) > 1:
        print("Paste each list into its own listing. --listing prints one alone.", file=sys.stderr)
    for name in found.by_listing.keys() - lists.keys():
        print(f"Left out: {len(found.by_listing[name])} of the listing {name}.", file=sys.stderr)
    for reason, count in found.left_out.items():
        print(f"Left out: {count} {reason}.", file=sys.stderr)
    for reason, ids in found.unpaid.items():
        print(f"Left out: {len(ids)} {reason}: {', '.join(ids)}.", file=sys.stderr)


@commands.command()
def wording(
    study: Annotated[
        Path | None, typer.Argument(help="Print this study's wording, with its game and questions.")
    ] = None,
) -> None:
    """Print all that participants read, ready to change or translate in study.toml."""
    from osf.games import describe_game
    from study_app.authoring import translation
    from study_app.study import load_study

    if study is None:
        print_as_utf8(translation.default_wording_lines())
        return
    from osf.simulators.families import canonical_env
    from stimuli.bundle import read_manifest_file

    loaded = load_study(study)
    env = loaded.stimuli.game and canonical_env(loaded.stimuli.game)
    game = describe_game(env, loaded.stimuli.game_info)
    if (bundle := loaded.folder / "bundle").exists():
        game = game.model_copy(update={"turn_based": read_manifest_file(bundle).turn_based})
    print_as_utf8(translation.study_wording_lines(loaded, game, game.groups or game.labels))
