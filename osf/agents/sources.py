"""Finds the file behind an agent's name. Needs no torch."""

import re
from contextlib import suppress
from pathlib import Path

from osf.agents.card import shipped_agents
from osf.agents.formats import FORMATS, vec_normalize, zoo
from osf.errors import UserError, suggest

GRADES = ("strong", "middling", "weak")


def split_variant(reference: str) -> tuple[str, str | None]:
    """Splits `FILE#sb3-v5` or `FILE#unmasked` into the file and how it is played."""
    named = re.fullmatch(r"(.+)#([a-z0-9-]+)", reference)
    return (named[1], named[2]) if named else (reference, None)


def agent_file(reference: str, env: str | None, folder: Path) -> Path:
    """The file that a name means. A bare grade such as `strong` needs `env`, a canonical id."""
    reference, _ = split_variant(reference)
    if reference.startswith("hf://"):
        return _download(reference)
    path = folder / Path(reference).expanduser()
    if path.is_file():
        return path
    shipped = shipped_agents()
    game = re.sub(r"-v\d+$", "", env or "").lower()
    by_plain_name = {name.replace("-", ""): file for name, file in shipped.items()}
    plain = reference.lower().replace("-", "")
    for name in (plain, f"{plain}strong", f"{game}{plain}"):
        if name in by_plain_name:
            return by_plain_name[name]
    if env and reference.removeprefix("pixels-") in GRADES:
        raise UserError(
            f"No '{reference}' agent ships for {env}. `osf-study agents` lists those that do; "
            f"`osf-study train --env {env}` trains your own."
        )
    if path.suffix or len(Path(reference).parts) > 1:
        raise UserError(f"There is no agent file {path}. Correct the path.")
    hint = suggest(reference, [*shipped, *(GRADES if env else ())])
    raise UserError(f"There is no shipped agent or file '{reference}'. {hint}")


def agent_bytes(path: Path) -> bytes:
    """The content of all the files that a checkpoint's agent is read from."""
    files = (path, vec_normalize.statistics_file(path))
    return b"".join(file.read_bytes() for file in files if file)


def _download(reference: str) -> Path:
    import huggingface_hub

    owner, _, rest = reference.removeprefix("hf://").partition("/")
    name, _, file = rest.partition("/")
    if not (owner and name):
        raise UserError(f"'{reference}' should read hf://OWNER/REPO or hf://OWNER/REPO/FILE.")
    repo = f"{owner}/{name}"
    try:
        if not file:
            # The SB3 zoo keeps a train_eval_metrics.zip beside its agents.
            found = [
                name
                for name in huggingface_hub.list_repo_files(repo)
                if name.endswith(tuple(FORMATS)) and "train_eval_metrics" not in name
            ]
            if len(found) != 1:
                raise UserError(
                    f"{reference} holds {len(found)} checkpoints ({', '.join(found)}). "
                    f"Name one as {reference}/FILE."
                )
            file = found[0]
        checkpoint = Path(huggingface_hub.hf_hub_download(repo, file))
        for beside in (*vec_normalize.NAMES, *zoo.NAMES) if checkpoint.suffix == ".zip" else ():
            with suppress(huggingface_hub.errors.EntryNotFoundError):
                huggingface_hub.hf_hub_download(repo, beside)
        return checkpoint
    except UserError:
        raise
    except Exception as error:  # The client raises its HTTP library's errors as well as its own.
        cause = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"
        raise UserError(
            f"Could not fetch {reference} ({cause}). Check the name and the connection, or "
            "download the file and give its path."
        ) from error
