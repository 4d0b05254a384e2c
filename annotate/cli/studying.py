"""chmm report and chmm clips"""

from pathlib import Path
from typing import Any

import click

from annotate.cli import options
from annotate.support.errors import counted

_checked_only = click.option(
    "--checked-only", is_flag=True, help="Leave out what a model proposed and nobody has checked."
)


@click.command(
    short_help="Write a page of rates, durations and timing.",
    epilog=options.examples("chmm report corpus/ --out report.html --audio corpus/"),
)
@click.argument("source", metavar="LABELS", type=options.PATH)
@click.option("--out", type=options.PATH, required=True, help="The .html file to write. The CSV files go beside it.")
@options.speakers
@click.option("--second-coder", type=options.PATH, help="Another coder's labels. This adds the agreement between you.")
@click.option("--reference", type=options.PATH, help="The true labels. This adds scores, confusions and a curve.")
@options.all_checked
@click.option(
    "--audio", type=options.PATH, help="The recording, or their folder. This adds each token's F0 and intensity."
)
@options.partner
@_checked_only
@options.overwrite
@options.scheme(*options.LABEL_FIELDS, *options.AUDIO_FIELDS)
def report(source: Path, out: Path, overwrite: bool, **inputs: Any) -> None:
    """Write a page about the tokens in LABELS, which is a label file or a folder of them.

    It has each person's rates, the tokens' durations and timing, and a timeline of each recording. The same figures
    are written as CSV files.
    """
    from annotate.report import build, require_report_path

    files = [source, *(inputs[name] for name in ("speakers", "second_coder", "reference"))]
    require_report_path(out, overwrite=overwrite, inputs=files)
    made = build(source, **inputs)
    made.save(out, overwrite=overwrite)
    click.echo(f"{out}: {len(made.annotations)} recordings, {len(made.tables['tokens'])} tokens")


@click.command(
    short_help="Cut the tokens out into audio files.",
    epilog=options.examples("chmm clips corpus/ --audio corpus/ --out clips/ --only-label filler"),
)
@click.argument("source", metavar="LABELS", type=options.PATH)
@click.option("--audio", type=options.PATH, required=True, help="The recording, or their folder.")
@click.option("--out", type=options.PATH, required=True, help="The folder for the clips and their index.csv.")
@click.option("--context", type=float, default=0.5, help="The seconds to keep on each side. The default is 0.5.")
@click.option(
    "--only-label", "only_labels", multiple=True, help="Take only tokens with this label. Repeat it for more."
)
@click.option("--only-form", "only_forms", multiple=True, help="Take only tokens with this form, such as um.")
@click.option(
    "--only-person", "only_people", multiple=True, help="Take only the tokens of this id from --speakers, or this tier."
)
@_checked_only
@options.speakers
@options.partner
@options.overwrite
@options.scheme(*options.LABEL_FIELDS, *options.AUDIO_FIELDS)
def clips(source: Path, audio: Path, out: Path, **choices: Any) -> None:
    """Write each token in LABELS as a wav file, with some context. LABELS is a label file or a folder of them.

    A clip has its speaker's own channel, at 16 kHz. index.csv says where each is from, and where its token lies in it.
    """
    from annotate.report.clips import cut_clips

    click.echo(f"{out}: {counted(len(cut_clips(source, audio, out, **choices)), 'clip')}")
