"""A table that is written three ways: rounded for the page and for LaTeX, in full for CSV."""

import csv
import io
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from analysis.export.schema import escape
from analysis.formats import NOT_COMPUTED, Format, span
from analysis.stats.basics import Interval


@dataclass(frozen=True)
class Written:
    """A number with its own text, for a column whose rows have different units."""

    value: float | Interval | None
    text: str


Value = str | float | Interval | Written | None

ROWS_A_FLOAT = 30
WIDEST_LATEX_LINE = 32
"""A column with more characters than this wraps."""
_GREEK = {
    letter: unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
} | {"Δ": "Delta"}
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "|": r"\textbar{}",
        "<": "$<$",
        ">": "$>$",
        "−": "$-$",
        '"': r"\texttt{\char34}",
        "\n": " ",
        "\r": " ",
        "→": r"$\rightarrow$",
        "²": "$^2$",
        "≤": r"$\leq$",
        "≥": r"$\geq$",
    }
    | {letter: f"$\\{name}$" for letter, name in _GREEK.items()}
)


@dataclass(frozen=True)
class Column:
    title: str
    style: Format | None = None
    """How its numbers are written. None for a column of text."""
    is_interval: bool = False

    def show(self, value: Value) -> str:
        if isinstance(value, str):
            return value
        if isinstance(value, Written):
            return value.text
        if value is None or self.style is None:
            return NOT_COMPUTED if self.style else ""
        return span(value, self.style) if isinstance(value, tuple) else self.style(value)


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Value]]
    notes: Sequence[str] = ()

    def shown(self) -> list[list[str]]:
        return [
            [column.show(value) for column, value in zip(self.columns, row, strict=True)]
            for row in self.rows
        ]

    def latex_columns(self) -> str:
        """LaTeX's column types. Long text wraps, so that no table is shrunk past reading."""
        cells = zip(*self.shown(), strict=True)
        is_long = [
            not column.style and max(map(len, own)) > WIDEST_LATEX_LINE
            for column, own in zip(self.columns, cells, strict=True)
        ]
        room = (0.8 if len(self.columns) < 5 else 0.4) / max(sum(is_long), 1)
        wrapped = rf"p{{{min(room, 0.4):.2f}\linewidth}}"
        return "".join(
            wrapped if wraps else "r" if column.style else "l"
            for column, wraps in zip(self.columns, is_long, strict=True)
        )

    def latex_parts(self) -> list["Table"]:
        """The table in parts of a page's length, since a LaTeX float cannot run over a page."""
        starts = range(0, len(self.rows), ROWS_A_FLOAT)
        return [replace(self, rows=self.rows[start : start + ROWS_A_FLOAT]) for start in starts]

    def as_csv(self, simulated: bool) -> bytes:
        text = io.StringIO()
        writer = csv.writer(text)
        titles = [
            escape(column.title + end)
            for column in self.columns
            for end in ((" low", " high") if column.is_interval else ("",))
        ]
        writer.writerow([*titles, *["simulated"] * simulated])
        writer.writerows([*self._cells(row), *[1] * simulated] for row in self.rows)
        return text.getvalue().encode("utf-8-sig")  # the mark makes Excel read it as UTF-8

    def _cells(self, row: Sequence[Value]) -> Iterator[str | float | None]:
        for column, cell in zip(self.columns, row, strict=True):
            value = cell.value if isinstance(cell, Written) else cell
            if isinstance(value, tuple):
                yield from value
            elif column.is_interval:
                yield from (None, None)
            else:
                yield escape(value) if isinstance(value, str) else value


def stacked(name: str, title: str, by_outcome: Mapping[str, Table]) -> Iterator[Table]:
    """Several outcomes' tables as one, or as one for each set of columns that they have."""
    alike: dict[tuple[str, ...], dict[str, Table]] = {}
    for label, table in by_outcome.items():
        alike.setdefault(tuple(column.title for column in table.columns), {})[label] = table
    for number, tables in enumerate(alike.values(), 1):
        rows: list[list[Value]] = []
        noted: dict[str, list[str]] = {}
        for label, table in tables.items():
            rows += [[label, *map(_written, table.columns, row)] for row in table.rows]
            for note in table.notes:
                noted.setdefault(note, []).append(label)
        notes = [
            note if len(labels) == len(tables) else f"{', '.join(labels)}: {note}"
            for note, labels in noted.items()
        ]
        columns = [Column("Outcome"), *table.columns]
        yield Table(f"{name}_{number}" if number > 1 else name, title, columns, rows, notes)


def _written(column: Column, value: Value) -> Value:
    return value if isinstance(value, str | Written) else Written(value, column.show(value))


def latex(text: str) -> str:
    # After a row's closing \\, a bracket or a star would be read as that command's argument.
    return ("{}" if text.startswith(("[", "*")) else "") + text.translate(_LATEX)
