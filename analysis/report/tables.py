"""A table that is written three ways: rounded for the page and for LaTeX, in full for CSV."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from analysis.export.schema import escape
from analysis.report.formats import NOT_COMPUTED, Format, span
from analysis.stats.basics import Interval

Value = str | float | Interval | None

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
        "α": r"$\alpha$",
        "δ": r"$\delta$",
        "\n": " ",
        "\r": " ",
    }
)


@dataclass(frozen=True)
class Column:
    title: str
    style: Format | None = None
    """None for text."""
    is_interval: bool = False

    def show(self, value: Value) -> str:
        if isinstance(value, str):
            return value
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
        for column, value in zip(self.columns, row, strict=True):
            if isinstance(value, tuple):
                yield from value
            elif column.is_interval:
                yield from (None, None)
            else:
                yield escape(value) if isinstance(value, str) else value


def latex(text: str) -> str:
    # After a row's closing \\, a bracket or a star would be read as that command's argument.
    return ("{}" if text.startswith(("[", "*")) else "") + text.translate(_LATEX)
