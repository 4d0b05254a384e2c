"""Tables and messages on the terminal."""

import logging
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import click


class ToStderr(logging.Handler):
    """Shows log messages as plain lines, above any progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        if "tqdm" in sys.modules and sys.stderr.isatty():
            sys.modules["tqdm"].tqdm.write(record.getMessage(), sys.stderr)
        else:
            click.echo(record.getMessage(), err=True)


def print_table(rows: Sequence[Mapping[str, Any]]) -> None:
    from tabulate import tabulate

    if not rows:
        return
    # A label must neither steer the terminal, nor be taken for a number.
    cells = [{n: repr(v) if isinstance(v, str) and not v.isprintable() else v for n, v in row.items()} for row in rows]
    texts = [place for place, value in enumerate(rows[0].values()) if isinstance(value, str)]
    click.echo(tabulate(cells, headers="keys", tablefmt="plain", floatfmt=".3f", disable_numparse=texts))
