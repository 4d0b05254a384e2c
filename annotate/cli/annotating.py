"""chmm annotate"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from annotate.cli import options
from annotate.detection.thresholds import REVIEW_THRESHOLD
from annotate.labels.scheme import Scheme
from annotate.support.errors import InputError

if TYPE_CHECKING:
    from annotate.detection.batch import Summary


def _confidence(text: str) -> float:
    return REVIEW_THRESHOLD if text == "review" else float(text)


@click.command(
    short_help="Find the speech, fillers and feedback in recordings.",
    epilog=options.examples(
        "chmm annotate session.wav --out session.TextGrid --names Anna,Bo",
        "chmm annotate corpus/ --out proposals/ --threshold review",
    ),
)
@click.argument("audio", type=options.PATH)
@click.option(
    "--out", type=options.PATH, required=True, help="Where to write the labels. If AUDIO is a folder, give a folder."
)
@options.partner
@click.option("--model", default="default", help="The model to use: default, classic, or a file from `chmm train`.")
@click.option(
    "--threshold",
    type=_confidence,
    metavar="0..1|review",
    help="The least confidence that a token must have. A lower one finds more tokens, and more wrong ones. "
    "Give review if you will check the tokens by ear.",
)
@click.option(
    "--transcript",
    type=options.PATH,
    help="A transcript or an RTTM file, or their folder. It says who speaks, and its words are written with the "
    "tokens that it omits.",
)
@click.option("--add", is_flag=True, help="Add the tiers to a TextGrid or an ELAN file that exists, and keep its own.")
@options.overwrite
@options.scheduler
@options.scheme(*options.AUDIO_FIELDS, "voices", "tiers", "words", "encoding")
def annotate(
    audio: Path,
    out: Path,
    partner: tuple[Path, ...],
    model: str,
    threshold: float | None,
    transcript: Path | None,
    add: bool,
    overwrite: bool,
    scheduler: str | None,
    scheme: Scheme,
) -> None:
    """Find each speaker's speech, fillers and feedback in AUDIO, which is a recording or a folder of them.

    Each person gets a tier, whether or not they have a microphone of their own. The suffix of --out names the format.
    """
    from annotate.audio.source import Source
    from annotate.corpus.finding import with_partners
    from annotate.detection import batch
    from annotate.detection.detector import Detector
    from annotate.formats.kinds import require_label_path
    from annotate.labels.history import CONCLUSION
    from annotate.storage.adding import require_addable
    from annotate.support.files import require_not_input

    if audio.is_dir():
        if partner:
            raise InputError("for a folder, say how the names of the speakers' files end, as in --pair _left,_right")
        detector = Detector.load(model)
        summary = batch.annotate_folder(
            audio,
            out,
            detector,
            scheme=scheme,
            threshold=threshold,
            add=add,
            overwrite=overwrite,
            scheduler=scheduler,
            transcripts=transcript,
        )
        _print_summary(summary, out)
        raise click.exceptions.Exit(bool(summary.failures or summary.stale))
    if scheduler:
        raise InputError("--scheduler spreads a folder's files over a cluster, so give it a folder")
    given = Source.given(audio, partner=partner, channels=scheme.channels, names=scheme.names, voices=scheme.voices)
    source = with_partners(given, scheme.pair)._replace(transcript=transcript)
    require_not_input(out, [*source.files, None if add else transcript])
    if add and out.exists():
        require_addable(out, overwrite=overwrite)
    else:
        require_label_path(out, overwrite=overwrite)
    annotation = Detector.load(model).annotate_source(source, threshold, scheme)
    (annotation.add_to if add else annotation.save)(out, overwrite=overwrite)
    click.echo(f"{audio}: {annotation.provenance.run[CONCLUSION]}", err=True)
    click.echo(f"{out}: {batch.token_counts(annotation)}")


def _print_summary(summary: Summary, out: Path) -> None:
    for failure in summary.failures:
        click.echo(f"Error: {failure}", err=True)
    counts = [f"{len(summary.written)} written", f"{len(summary.skipped) - len(summary.different)} already there"]
    if summary.stale:
        counts.append(f"{len(summary.stale)} left from another model, other options or other audio")
    if others := len(summary.different) - len(summary.stale):
        counts.append(f"{others} left that chmm did not make or cannot read")
    click.echo(f"{out}: {', '.join(counts)}, {len(summary.failures)} failed")
