"""chmm evaluate, chmm convert and chmm validate"""

from pathlib import Path

import click

from annotate.cli import options
from annotate.cli.output import print_table
from annotate.labels.scheme import Scheme


@click.command()
@click.argument("reference", type=options.PATH)
@click.argument("detected", type=options.PATH)
@options.table_out
@options.overwrite
@options.scheme(*options.LABEL_FIELDS, "suffix")
def evaluate(reference: Path, detected: Path, out: Path | None, overwrite: bool, scheme: Scheme) -> None:
    """Score DETECTED against REFERENCE: two label files, or two folders whose files pair by name."""
    from annotate.metrics import scoring
    from annotate.support.tables import write_table

    rows = [scoring.as_row(*item) for item in scoring.evaluate(reference, detected, scheme).items()]
    if out:
        write_table(out, rows, overwrite=overwrite)
    print_table(rows)


@click.command()
@click.argument("source", type=options.PATH)
@click.argument("target", type=options.PATH)
@click.option("--all-tiers", is_flag=True, help="Copy every interval tier as it is, not only the speakers'.")
@click.option("--media", type=options.PATH, multiple=True, help="The recording that an ELAN file links to.")
@options.overwrite
@options.scheme(*options.LABEL_FIELDS)
def convert(
    source: Path, target: Path, all_tiers: bool, media: tuple[Path, ...], overwrite: bool, scheme: Scheme
) -> None:
    """Convert labels: .TextGrid, .eaf, .csv, .tsv, .json, .txt (Audacity) and .rttm, and from .ctm."""
    from annotate.storage import conversion

    conversion.convert(source, target, scheme, all_tiers=all_tiers, media=media, overwrite=overwrite)


@click.command()
@click.argument("corpus", type=options.PATH, nargs=-1, required=True)
@options.all_checked
@options.scheme()
def validate(corpus: tuple[Path, ...], all_checked: bool, scheme: Scheme) -> None:
    """List what training would use of CORPUS, and every problem."""
    from annotate.learning import validation as inventory

    recordings, labels, notes, problems = inventory.validate(corpus, scheme, all_checked=all_checked)
    for rows in filter(None, (recordings, labels)):
        print_table(rows)
        click.echo()
    for line in (*(f"Note: {note}" for note in notes), *(f"Problem: {problem}" for problem in problems)):
        click.echo(line)
    minutes = sum(row["minutes"] for row in recordings)
    click.echo(f"{len(recordings)} usable recordings, {minutes:.1f} minutes, {len(problems)} problems")
    raise click.exceptions.Exit(bool(problems))
