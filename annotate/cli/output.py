"""Tables on the terminal."""

from collections.abc import Mapping, Sequence
from typing import Any


def _cell(value: Any) -> str:
    return "" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)


def print_table(rows: Sequence[Mapping[str, Any]]) -> None:
    from rich.console import Console
    from rich.table import Table

    table = Table(box=None, pad_edge=False)
    for name, value in rows[0].items() if rows else ():
        table.add_column(name, justify="left" if isinstance(value, str) else "right")
    for row in rows:
        table.add_row(*map(_cell, row.values()))
    # Labels are the user's text and never markup, and a narrow terminal must not cut digits off.
    Console(markup=False, emoji=False, highlight=False, width=1000).print(table)
