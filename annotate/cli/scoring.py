"""chmm evaluate"""

from pathlib import Path

import click

from annotate.cli import options
from annotate.cli.output import print_table


@click.command()
@click.argument("reference", type=options.PATH)
@click.argument("detected", type=options.PATH)
@options.table_out
@options.overwrite
def evaluate(reference: Path, detected: Path, out: Path | None, overwrite: bool) -> None:
    """Score DETECTED against REFERENCE: two label files, or two folders whose files pair by name."""
    from annotate import scoring
    from annotate.tables import write_table

    rows = [scoring.as_row(*item) for item in scoring.evaluate(reference, detected).items()]
    if out:
        write_table(out, rows, overwrite=overwrite)
    print_table(rows)
