"""The libraries that the demo's install leaves out, and what to say when one is needed."""

from pathlib import Path

from osf.shell import program_beside_python

LEFT_OUT_OF_DEMO = {
    "huggingface_hub": "huggingface_hub",
    "psycopg": "psycopg",
    "pygame": "pygame-ce",
    "sb3_contrib": "sb3-contrib",
    "stable_baselines3": "stable-baselines3",
    "torch": "torch",
}
"""Each library's name on PyPI, by its module."""


def how_to_install(error: BaseException | None) -> str | None:
    """Advice, if the error or one of its causes is that such a library is missing."""
    if error is None:
        return None
    if not isinstance(error, ModuleNotFoundError) or error.name not in LEFT_OUT_OF_DEMO:
        return how_to_install(error.__cause__)
    python = program_beside_python("python", typed_in=Path(__file__).parents[1])
    return (
        f"This needs {LEFT_OUT_OF_DEMO[error.name]}, which the demo's install leaves out. In "
        f"osf-study's folder, run: {python} -m pip install --constraint constraints.txt "
        "--editable ."
    )


def cause_of(error: BaseException) -> str:
    """A failure of someone else's code in words: how to install what it lacks, or its own."""
    return how_to_install(error) or f"{type(error).__name__}: {error}"
