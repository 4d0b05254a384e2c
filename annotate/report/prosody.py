"""Each token's pitch and intensity."""

from collections.abc import Sequence

import numpy as np

from annotate.audio.source import Source
from annotate.labels.labelling import Labelling
from annotate.labels.spans import FRAME_RATE, Span
from annotate.report.measures import Row
from annotate.speakers.matching import match_speakers
from annotate.speakers.recording import Recording
from annotate.speakers.synchronising import as_labelled
from annotate.support.errors import InputError, naming
from cqt_f0 import SAMPLE_RATE, Signal
from cqt_f0.contour import pitch_contour

_FEWEST_VOICED = 3
_LONGEST_FRAMES = 6000
_HEARING_THRESHOLD = 2e-5  # Praat's reference, for samples taken as pascals


def measure(signal: Signal, span: Span) -> Row:
    """The mean F0 in hertz, its least-squares slope in semitones a second, and the mean intensity in dB."""
    contour = pitch_contour(signal, range(span.frames.start, span.frames.stop)[:_LONGEST_FRAMES])
    voiced = np.flatnonzero(np.isfinite(contour))
    row: Row = dict.fromkeys(("f0_mean", "f0_slope", "intensity"))
    if len(voiced) >= _FEWEST_VOICED:
        times = (voiced - voiced.mean()) / FRAME_RATE
        row["f0_mean"] = round(float(contour[voiced].mean()), 1)
        row["f0_slope"] = round(float(times @ (12 * np.log2(contour[voiced])) / (times @ times)), 2)
    samples = signal[round(span.start * SAMPLE_RATE) : round(span.end * SAMPLE_RATE)]
    if len(samples) and (power := float(samples.var())):
        row["intensity"] = round(float(10 * np.log10(power / _HEARING_THRESHOLD**2)), 1)
    return row


def add_prosody(source: Source, labelling: Labelling, rows: Sequence[Row]) -> None:
    """Add the measures to each of these rows, which are of the labelling's tokens."""
    recording = Recording.read(as_labelled(source, labelling.provenance, labelling.origins))
    with naming(source.name):
        channels = match_speakers(labelling, recording)
    for row in rows:
        if row["start"] > recording.duration:
            raise InputError(
                f"{source.audio}: ends at {recording.duration:g} s, before the token at {row['start']:g} s"
            )
        row |= measure(recording.speakers[channels[row["speaker"]]].track, Span(row["start"], row["end"], ""))
