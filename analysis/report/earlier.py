"""Tells the files of an earlier report, of any release, from those that a researcher put there."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

RESULTS_FILE = "results.json"
APPENDIX = "appendix"
APPENDIX_TABLES = f"{APPENDIX}/tables.tex"


def section_name(place: int, outcome: str) -> str:
    # The number keeps apart scales whose names differ only in what a file name cannot hold.
    return f"{place + 1}_{re.sub(r'[^a-z0-9]+', '_', outcome.lower())[:40]}"


def may_hold_a_report(folder: Path) -> bool:
    """Whether a folder is new, is empty, or already holds a report."""
    if not (folder / RESULTS_FILE).is_file():
        return not folder.is_file() and not any(folder.glob("[!.]*"))
    return bool(_sections(folder) or any(_tables(folder)))


def tables_and_figures(folder: Path) -> list[Path]:
    """The tables and figures that `analyse` wrote. A renamed copy is the researcher's."""
    return [*_tables(folder), *_appendix_tables(folder), *_figures(folder)]


def _tables(folder: Path) -> Iterator[Path]:
    for path in filter(Path.is_file, folder.glob("tables/*.tex")):
        content = path.read_bytes()
        if rb"% Needs \usepackage{booktabs}" in content and (
            rb"\label{tab:%b}" % path.stem.encode(errors="replace") in content
        ):
            yield from (path, path.with_suffix(".csv"))


def _appendix_tables(folder: Path) -> Iterator[Path]:
    if (path := folder / APPENDIX_TABLES).is_file():
        for name in re.findall(rb"\\label\{tab:(\w+)\}", path.read_bytes()):
            yield path.with_name(f"{name.decode()}.csv")


def _figures(folder: Path) -> Iterator[Path]:
    sections = [f"{name}(_interaction|_change)?" for name in _sections(folder)]
    names = re.compile(
        "|".join([r"effects|items|flow|calibration|positions|ratings_\d+", *sections])
    )
    paths = [*folder.glob("figures/*.pdf"), *folder.glob(f"{APPENDIX}/*.pdf")]
    for path in filter(Path.is_file, paths):
        # Ours have no date, so that the same results give the same file.
        if names.fullmatch(path.stem):
            content = path.read_bytes()
            if b"Matplotlib" in content and b"/CreationDate" not in content:
                yield path


def _sections(folder: Path) -> list[str]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        outcomes = json.loads((folder / RESULTS_FILE).read_bytes())["outcomes"]
        return [section_name(n, result["outcome"]["name"]) for n, result in enumerate(outcomes)]
    return []
