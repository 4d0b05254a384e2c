"""chmm review and chmm report"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from annotate.cli import options
from annotate.labels.scheme import Scheme
from annotate.support.errors import InputError


@click.command(
    short_help="Check tokens by ear, on a page in your browser.",
    epilog=options.examples("chmm review corpus/talk0.wav corpus/talk0.TextGrid", "chmm review corpus/ proposals/"),
)
@click.argument("audio", type=options.PATH)
@click.argument("labels", type=options.PATH)
@options.partner
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, help="The port to listen on. By default, any free one."
)
@click.option("--browser/--no-browser", default=True, help="Whether to open the page, or only to print its address.")
@options.scheme("tiers", "labels", "encoding", *options.AUDIO_FIELDS)
def review(audio: Path, labels: Path, partner: tuple[Path, ...], port: int, browser: bool, scheme: Scheme) -> None:
    """Listen to each token in LABELS, and accept, reject or correct it with one key.

    AUDIO and LABELS are two files, or two folders. Every decision is saved in the label file at once, and the page is
    served only to this computer.
    """
    import contextlib
    import threading
    import webbrowser

    from annotate.audio.source import Source
    from annotate.corpus.pairing import Entry, survey, tell_unused
    from annotate.review.server import open_server

    if scheme.words:
        raise InputError("review takes classes and not words; `chmm convert` with --words derives them")
    if audio.is_dir() != labels.is_dir() or (audio.is_dir() and partner):
        raise InputError("give an audio file and its label file, or two folders and no --partner")
    if audio.is_dir():
        entries, problems, unused = survey(audio, replace(scheme, label_folder=labels))
        if not entries:
            raise InputError(problems[0])
        for problem in problems:
            click.echo(f"{problem}; it is passed over", err=True)
        tell_unused(unused)
    else:
        entries = [Entry(Source.given(audio, partner=partner, channels=scheme.channels, names=scheme.names), labels)]
    click.echo("Reading the recording", err=True)
    server, address = open_server(entries, scheme, port)
    click.echo(address)
    click.echo("Each decision is saved at once. Ctrl-C stops.", err=True)
    if browser:  # a text browser would otherwise wait for a server that has not started
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    with contextlib.suppress(KeyboardInterrupt):
        server.serve_forever()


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
