"""chmm annotate"""

from pathlib import Path

import click

from annotate.cli import options
from annotate.labels.scheme import Scheme
from annotate.learning.settings import REVIEW_THRESHOLD
from annotate.support.errors import InputError


def _confidence(text: str) -> float:
    return REVIEW_THRESHOLD if text == "review" else float(text)


@click.command()
@click.argument("audio", type=options.PATH)
@click.option("--out", type=options.PATH, required=True, help="The label file to write, or a folder for a folder's.")
@options.partner
@click.option("--model", default="default", show_default=True, help="default, classic, or a model file.")
@click.option(
    "--threshold",
    type=_confidence,
    metavar="0..1|review",
    help="The least confidence of a token. Lower finds more, and more wrong ones; review is for checking by ear.",
)
@click.option("--add", is_flag=True, help="Add the tiers to an existing TextGrid or ELAN file, keeping all of its own.")
@options.overwrite
@options.scheduler
@options.scheme(*options.AUDIO_FIELDS)
def annotate(
    audio: Path,
    out: Path,
    partner: Path | None,
    model: str,
    threshold: float | None,
    add: bool,
    overwrite: bool,
    scheduler: str | None,
    scheme: Scheme,
) -> None:
    """Label speech, fillers and feedback in AUDIO: a file, or a folder of them."""
    from annotate.detection import batch
    from annotate.detection.detector import Detector
    from annotate.storage import saving

    if audio.is_dir():
        if partner:
            raise InputError("for a folder, say how the names of the speakers' files end, as in --pair _left,_right")
        detector = Detector.load(model)
        written, skipped, failures = batch.annotate_folder(
            audio, out, detector, scheme=scheme, threshold=threshold, add=add, overwrite=overwrite, scheduler=scheduler
        )
        for failure in failures:
            click.echo(f"Error: {failure}", err=True)
        click.echo(f"{out}: {len(written)} written, {len(skipped)} already there, {len(failures)} failed")
        raise click.exceptions.Exit(bool(failures))
    if scheduler:
        raise InputError("--scheduler spreads a folder's files over a cluster, so give it a folder")
    if add and out.exists():
        saving.require_addable(out, overwrite=overwrite)
    else:
        saving.require_label_path(out, overwrite=overwrite)
    annotation = Detector.load(model).annotate(audio, partner=partner, channels=scheme.channels, threshold=threshold)
    (annotation.add_to if add else annotation.save)(out, overwrite=overwrite)
    click.echo(f"{out}: {batch.token_counts(annotation)}")
