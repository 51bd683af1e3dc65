"""The pieces that every terminal report is made of."""

from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

_LONGEST_LIST = 12


def show(*parts: RenderableType | None) -> None:
    """Print to stdout, with a blank line between the parts."""
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        # A file has no edge at which to break lines.
        console.width = 1000
    with console.capture() as captured:
        for part in filter(None, parts):
            console.print(part)
            console.line()
    print("\n".join(line.rstrip() for line in captured.get().rstrip().splitlines()))


def printable(text: Any) -> str:
    """Text on one line, with nothing in it that a terminal would obey."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))


def cell(value: Any) -> Text:
    """A value as it stands in a table."""
    if isinstance(value, Text):
        return value
    if value is None:
        return Text("-")
    return Text(f"{value:,}" if type(value) is int else printable(value))


def listed(values: Sequence[Any]) -> str:
    """The first few values, with commas between them."""
    more = ", ..." if len(values) > _LONGEST_LIST else ""
    return ", ".join(map(str, values[:_LONGEST_LIST])) + more


def facts(pairs: Iterable[tuple[str, Any]]) -> Table:
    """Names beside their values; those whose value is None are left out."""
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for name, value in pairs:
        if value is not None:
            table.add_row(cell(name), cell(value))
    return table


def figures(headings: Sequence[str], rows: Iterable[Sequence[Any]], *, words: int = 1) -> Table:
    """A table whose first `words` columns hold text, and whose others hold numbers."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, heading in enumerate(headings):
        table.add_column(
            cell(heading), justify="left" if index < words else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*map(cell, row))
    return table


def verdict(summary: str, passed: bool) -> Text:
    """The lines that a check ends with, in green or red."""
    return Text("\n".join(map(printable, summary.split("\n"))), "green" if passed else "red")
