"""The command that writes a listing for Prolific."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from osf.errors import UserError
from osf.shell import quoted
from study_app.cli.collect import DatabaseOption, PublicUrlOption, StudyArgument

if TYPE_CHECKING:
    from study_app.design import Design
    from study_app.prolific.codes import ForProlific

commands = typer.Typer()

# Prolific's least pay is 6 pounds or 8 dollars, so a figure from 600 up is likely in cents.
_LEAST_HOURLY, _MOST_HOURLY = 6, 500


@commands.command()
def prolific(
    study: StudyArgument,
    hourly: Annotated[
        str, typer.Option(metavar="PAY", help="For an hour, in your Prolific currency, as 9.50.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE.json", help="The file to write.")],
    places: Annotated[
        int | None, typer.Option(min=1, help="Fewer than the study's cap, as for a pilot.")
    ] = None,
    device: Annotated[
        list[str] | None,
        typer.Option(metavar="KIND", help="Also admit tablet or mobile; repeat it for both."),
    ] = None,
    public_url: PublicUrlOption = None,
    database: DatabaseOption = None,
) -> None:
    """Write the draft of a listing for Prolific's own command line, with completion codes."""
    from study_app.authoring.editing import is_frozen, set_prolific_codes
    from study_app.files.private import replace_privately
    from study_app.files.toml_errors import read_toml
    from study_app.prolific.codes import for_prolific
    from study_app.prolific.draft import draft_of, with_own_changes
    from study_app.store.phases import study_design
    from study_app.study import study_file_at

    if out.suffix.lower() != ".json":
        raise UserError("--out must end in .json.")
    pay, file = _read_pay(hourly), read_toml(study_file_at(study))
    ready = for_prolific(file)
    address = _address(ready.study.folder, public_url)
    design, frozen = study_design(ready.study, database), is_frozen(ready.study, database)
    fresh = draft_of(ready.study, design, address, pay, places, device or [])
    draft = with_own_changes(fresh, out)
    # First, so that no draft has a code which the study lacks.
    if is_changed := ready.new_codes or ready.was_plain_link:
        set_prolific_codes(file, ready.new_codes)
    replace_privately(out, f"{json.dumps(draft, indent=2, ensure_ascii=False)}\n".encode())

    count, reward = draft["total_available_places"], Decimal(draft["reward"]) / 100
    print(
        f"Wrote {out}: {count} places on {', '.join(draft['device_compatibility'])}, at "
        f"{reward:.2f} for {draft['estimated_completion_time']} minutes. That is "
        f"{count * reward:.2f} before Prolific's fees. It holds completion codes: keep it private."
    )
    if draft["description"] != fresh["description"]:
        print("It keeps the description that the file had.")
    for caution in _cautions(ready, design, address, pay, frozen):
        print(f"Note: {caution}")
    if ready.was_plain_link:
        print(f'{file.path} now has kind = "prolific", so only Prolific\'s link will open it.')
    if ready.new_codes:
        print(f"{file.path} has new codes for: {', '.join(ready.new_codes)}.")
    print(
        "Deploy the study again before you publish the listing, or it will not give these codes."
        if is_changed
        else "If the recruiter or a code changed since you deployed the study, deploy it again."
    )
    print(f"To create the unpublished listing: prolific study create -t {quoted(out)}")


def _read_pay(given: str) -> Decimal:
    is_amount = re.fullmatch(r"\d+(\.\d\d?)?", given.strip())
    if not (is_amount and 0 < (pay := Decimal(given)) <= _MOST_HOURLY):
        raise UserError(
            f"--hourly is the pay for an hour in pounds or dollars, not in cents: over 0 and up to "
            f"{_MOST_HOURLY}, with a decimal point and no currency sign, such as 9.50. "
            f"'{given[:40]}' is not that."
        )
    return pay


def _address(folder: Path, public_url: str | None) -> str:
    from study_app.hosting.links import public_address
    from study_app.study.deployment import read_deployment

    if public_url:
        return public_address(public_url)
    if deployment := read_deployment(folder):
        return deployment.address
    raise UserError(
        "The listing needs the study's address. Run `osf-study deploy` first, or give --public-url."
    )


def _cautions(
    ready: "ForProlific", design: "Design", address: str, pay: Decimal, frozen: bool
) -> Iterator[str]:
    from study_app.design import placeholder_error
    from study_app.study import load_study

    # Read again, since the new codes have moved its lines.
    if unfinished := placeholder_error(load_study(ready.study.file.path), design):
        yield f"Before anyone takes part: {unfinished}"
    if not frozen:
        yield "The study is not frozen, so these people would be pilots. See `osf-study freeze`."
    elif ready.was_plain_link:
        yield "The preregistration names a plain link. Say in your paper that you used Prolific."
    if pay < _LEAST_HOURLY:
        yield f"Prolific asks for at least {_LEAST_HOURLY} pounds an hour, or more in dollars."
    if not address.startswith("https://"):
        yield f"{address} is not HTTPS, so it will not do for real participants."
    if not design.session.is_in_english:
        yield "Our description and reasons for a return are in English. Translate them on Prolific."
