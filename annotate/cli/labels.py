"""chmm evaluate and chmm convert"""

from pathlib import Path

import click

from annotate.cli import options
from annotate.cli.output import print_table
from annotate.labels.scheme import Scheme


@click.command(
    short_help="Score detected labels against a reference.",
    epilog=options.examples("chmm evaluate corpus/ proposals/ --out scores.csv"),
)
@click.argument("reference", type=options.PATH)
@click.argument("detected", type=options.PATH)
@click.option(
    "--any-order", is_flag=True, help="Pair the speakers by the talk that they share, and not by their names."
)
@options.all_checked
@options.table_out
@options.overwrite
@options.scheme(*options.LABEL_FIELDS, "pair", "suffix")
def evaluate(
    reference: Path,
    detected: Path,
    any_order: bool,
    all_checked: bool,
    out: Path | None,
    overwrite: bool,
    scheme: Scheme,
) -> None:
    """Score DETECTED against REFERENCE. They are two label files, or two folders whose files pair by name.

    It prints precision, recall and F for each label. If a model made the reference, only the parts that a person has
    checked count.
    """
    from annotate.metrics import evaluation
    from annotate.metrics.counts import as_row
    from annotate.storage.sidecar import path_for
    from annotate.support.files import require_not_input
    from annotate.support.tables import require_table_path, write_table

    if out:
        require_not_input(out, [reference, detected, path_for(reference), path_for(detected)])
        require_table_path(out, overwrite=overwrite)
    scores = evaluation.evaluate(reference, detected, scheme, any_order=any_order, all_checked=all_checked)
    rows = [as_row(key, counts) for key, counts in scores.items()]
    if out:
        write_table(out, rows, overwrite=overwrite)
    print_table(rows)


@click.command(
    short_help="Write a label file in another format.",
    epilog=options.examples(
        "chmm convert corpus/talk0.TextGrid talk0.eaf",
        "chmm convert theirs.TextGrid ours.csv --tier Anna=A --label FP=filler",
    ),
)
@click.argument("source", type=options.PATH)
@click.argument("target", type=options.PATH)
@click.option("--all-tiers", is_flag=True, help="Copy every interval tier as it is, and not only the speakers' tiers.")
@click.option("--media", type=options.PATH, multiple=True, help="The recording that an ELAN or RTTM file is about.")
@options.overwrite
@options.scheme(*options.LABEL_FIELDS)
def convert(
    source: Path, target: Path, all_tiers: bool, media: tuple[Path, ...], overwrite: bool, scheme: Scheme
) -> None:
    """Read the label file SOURCE, and write it as TARGET. Forms, notes and what has been checked go with it.

    The suffixes name the formats: .TextGrid, .eaf, .csv, .tsv, .json, .txt for Audacity, and .rttm. A .ctm file can
    be read too.
    """
    from annotate.storage import conversion

    conversion.convert(source, target, scheme, all_tiers=all_tiers, media=media, overwrite=overwrite)
