"""chmm annotate"""

from collections import Counter
from pathlib import Path

import click

from annotate.cli import options
from annotate.settings import REVIEW_THRESHOLD


def _channel_numbers(text: str) -> list[int]:
    return [int(number) for number in text.split(",")]


def _confidence(text: str) -> float:
    return REVIEW_THRESHOLD if text == "review" else float(text)


@click.command()
@click.argument("audio", type=options.PATH)
@click.option("--out", type=options.PATH, required=True, help="The TextGrid to write.")
@click.option("--partner", type=options.PATH, help="Speaker B's file, if each speaker has one.")
@click.option("--channels", type=_channel_numbers, metavar="A[,B]", help="The speakers' channels, counted from 1.")
@click.option("--model", default="default", show_default=True, help="default, classic, or a model file.")
@click.option(
    "--threshold",
    type=_confidence,
    metavar="0..1|review",
    help="The least confidence of a token. Lower finds more, and more wrong ones; review misses almost none.",
)
@options.overwrite
def annotate(
    audio: Path,
    out: Path,
    partner: Path | None,
    channels: list[int] | None,
    model: str,
    threshold: float | None,
    overwrite: bool,
) -> None:
    """Label speech, fillers and feedback in AUDIO: mono, or one speaker on each channel."""
    from annotate.detector import Detector
    from annotate.formats import require_label_path

    require_label_path(out, overwrite=overwrite)
    annotation = Detector.load(model).annotate(audio, partner=partner, channels=channels or (), threshold=threshold)
    annotation.save(out, overwrite=overwrite)
    found = Counter(span.label for speaker in annotation.tiers for span in annotation.tokens(speaker))
    click.echo(f"{out}: {', '.join(f'{count} {label}' for label, count in sorted(found.items())) or 'no tokens'}")
