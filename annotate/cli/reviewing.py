"""chmm review"""

from dataclasses import replace
from pathlib import Path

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
    from annotate.corpus.finding import with_partners
    from annotate.corpus.pairing import Entry, survey, tell_unused
    from annotate.review.server import open_server

    if scheme.words:
        raise InputError("review takes classes and not words; `chmm convert` with --words derives them")
    if audio.is_dir() != labels.is_dir() or (audio.is_dir() and partner):
        raise InputError("give an audio file and its label file, or two folders and no --partner")
    if audio.is_dir():
        entries, problems, unused = survey(audio, replace(scheme, label_folder=labels))
        problems += [f"{e.labels}: is one speaker's, so review it without --pair" for e in entries if e.partner_labels]
        entries = [entry for entry in entries if not entry.partner_labels]
        if not entries:
            raise InputError(problems[0])
        for problem in problems:
            click.echo(f"{problem}; it is passed over", err=True)
        tell_unused(unused)
    else:
        given = Source.given(audio, partner=partner, channels=scheme.channels, names=scheme.names)
        is_one_speakers = labels.stem.endswith(tuple(scheme.pair))
        entries = [Entry(given if is_one_speakers else with_partners(given, scheme.pair), labels)]
    click.echo("Reading the recording", err=True)
    server, address = open_server(entries, scheme, port)
    click.echo(address)
    click.echo("Each decision is saved at once. Ctrl-C stops.", err=True)
    if browser:  # a text browser would otherwise wait for a server that has not started
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    with contextlib.suppress(KeyboardInterrupt):
        server.serve_forever()
