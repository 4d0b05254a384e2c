"""chmm review and chmm report"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from annotate.cli import options
from annotate.labels.scheme import Scheme
from annotate.support.errors import InputError


@click.command()
@click.argument("audio", type=options.PATH)
@click.argument("labels", type=options.PATH)
@options.partner
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="By default, any free one.")
@click.option("--browser/--no-browser", default=True, help="Open the page.  [default: open it]")
@options.scheme("tiers", "labels", *options.AUDIO_FIELDS)
def review(audio: Path, labels: Path, partner: Path | None, port: int, browser: bool, scheme: Scheme) -> None:
    """Check the tokens in LABELS against AUDIO on a local page: two files, or two folders."""
    import contextlib
    import threading
    import webbrowser

    from annotate.corpus.finding import Entry, Source, labelled_recordings
    from annotate.review.server import open_server

    if audio.is_dir() != labels.is_dir() or (audio.is_dir() and partner) or scheme.words:
        raise InputError("give an audio file and its label file, or two folders; review takes classes, not words")
    if audio.is_dir():
        entries = labelled_recordings(audio, replace(scheme, label_folder=labels))
    else:
        entries = [Entry(Source(audio.stem, audio, partner, scheme.channels), labels)]
    click.echo("Reading the recording", err=True)
    server, address = open_server(entries, scheme, port)
    click.echo(address)
    click.echo("Each decision is saved at once. Ctrl-C stops.", err=True)
    if browser:  # a text browser would otherwise wait for a server that has not started
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    with contextlib.suppress(KeyboardInterrupt):
        server.serve_forever()


@click.command()
@click.argument("source", metavar="LABELS", type=options.PATH)
@click.option("--out", type=options.PATH, required=True, help="The .html file. The CSV files go beside it.")
@options.speakers
@click.option("--second-coder", type=options.PATH, help="Another coder's labels: adds the agreement.")
@click.option("--reference", type=options.PATH, help="The true labels: adds scores, confusions and a curve.")
@click.option("--audio", type=options.PATH, help="The recordings: adds each token's F0 and intensity.")
@options.overwrite
@options.scheme(*options.LABEL_FIELDS, *options.AUDIO_FIELDS)
def report(source: Path, out: Path, overwrite: bool, **inputs: Any) -> None:
    """Write rates, durations, timing and timelines for LABELS: a file or a folder."""
    from annotate.report import build, require_report_path

    require_report_path(out, overwrite=overwrite)
    made = build(source, **inputs)
    made.save(out, overwrite=overwrite)
    click.echo(f"{out}: {len(made.annotations)} recordings, {len(made.tables['tokens'])} tokens")
