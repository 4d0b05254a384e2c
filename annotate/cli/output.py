"""Tables on the terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

import click


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return value if value.isprintable() else repr(value)  # a label must not steer the terminal
    return "" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)


def print_table(rows: Sequence[Mapping[str, Any]]) -> None:
    columns = []
    for name, first in rows[0].items() if rows else ():
        cells = [name, *(_cell(row.get(name)) for row in rows)]
        width = max(map(len, cells))
        columns.append([cell.ljust(width) if isinstance(first, str) else cell.rjust(width) for cell in cells])
    for line in zip(*columns, strict=True):
        click.echo("  ".join(line).rstrip())
