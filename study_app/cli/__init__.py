"""The osf-study command. Each command imports what it needs, so that --help answers at once."""

import sys
import warnings

import typer

from osf.errors import UserError
from osf.installs import how_to_install
from study_app.cli import collect, home, launch, method, prolific, publish, statistics, study
from study_app.cli.output import escape_unknown_characters

app = typer.Typer(
    help="User studies of reinforcement-learning explanations: stimuli, sessions and statistics.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for group in (study, collect, launch, home, prolific, statistics, publish, method):
    app.add_typer(group.commands)


def main() -> None:
    escape_unknown_characters()
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    try:
        app(prog_name="osf-study")
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")
    except ModuleNotFoundError as error:
        if advice := how_to_install(error):
            sys.exit(f"Error: {advice}")
        sys.exit(
            f"Error: this needs {error.name}, which is not installed. A host's install only "
            "serves and exports, so do the rest where you made the study."
        )
