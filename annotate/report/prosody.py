"""Each token's pitch and intensity."""

import numpy as np

from annotate.labels.labelling import Labelling
from annotate.labels.spans import FRAME_RATE, SPEECH, UNSURE, Span
from annotate.labels.tiers import merged, shared_time, under
from annotate.report.measures import PROSODY, Prosody, Row
from annotate.report.recordings import Heard
from chmm.topology import runs
from cqt_f0 import SAMPLE_RATE, Signal
from cqt_f0.contour import pitch_contour

_FEWEST_VOICED = 3
_LONGEST_FRAMES = 6000
_HEARING_THRESHOLD = 2e-5  # Praat's reference, for samples taken as pascals
_WIDEST_LEAP = 0.65  # octaves, between a token's main voiced stretch and any other
_MOST_COVERED = 0.2  # of a token in a mix, by someone else's talk


def token_contour(signal: Signal, span: Span) -> np.ndarray:
    """Hertz for each frame, or NaN. A voiced stretch that lies far from the main one is noise, or an octave off."""
    contour = pitch_contour(signal, range(span.frames.start, span.frames.stop)[:_LONGEST_FRAMES])
    octaves = np.log2(contour)
    if np.isnan(contour).all():
        return contour
    leaps = np.cumsum(~(np.abs(np.diff(octaves, prepend=np.nan)) < _WIDEST_LEAP))
    stretches = [slice(start, stop) for start, stop, _ in zip(*runs(leaps), strict=True) if contour[start] > 0]

    def weight(frames: slice) -> float:
        first, stop = ((span.frames.start + edge) * SAMPLE_RATE // FRAME_RATE for edge in (frames.start, frames.stop))
        return float(np.abs(signal[first:stop]).sum())

    main = np.median(octaves[max(stretches, key=weight)])
    for frames in stretches:
        if abs(np.median(octaves[frames]) - main) > _WIDEST_LEAP:
            contour[frames] = np.nan
    return contour


def measure(signal: Signal, span: Span) -> Row:
    """The mean F0 in hertz, its least-squares slope in semitones a second, and the mean intensity in dB."""
    contour = token_contour(signal, span)
    voiced = np.flatnonzero(np.isfinite(contour))
    row: Row = dict.fromkeys(PROSODY)
    if len(voiced) >= _FEWEST_VOICED:
        times = (voiced - voiced.mean()) / FRAME_RATE
        row["f0_mean"] = round(float(contour[voiced].mean()), 1)
        row["f0_slope"] = round(float(times @ (12 * np.log2(contour[voiced])) / (times @ times)), 2)
    samples = signal[round(span.start * SAMPLE_RATE) : round(span.end * SAMPLE_RATE)]
    if len(samples) and (power := float(samples.var())):
        row["intensity"] = round(float(10 * np.log10(power / _HEARING_THRESHOLD**2)), 1)
    return row


def measure_tokens(labels: Labelling, heard: Heard) -> Prosody:
    """A token is not measured if someone else talks over it on the same track."""
    measured = {}
    for speaker, track in heard.tracks.items():
        sharing = (other for other, own in heard.tracks.items() if own is track and other != speaker)
        others = merged((span for other in sharing for span in labels.tiers[other] if span.label != UNSURE), SPEECH)
        for token in labels.tokens(speaker):
            covered = sum(shared_time(token, talk) for talk in under(others, token))
            is_clear = covered <= _MOST_COVERED * token.duration
            measured[speaker, token.start] = measure(track, token) if is_clear else dict.fromkeys(PROSODY)
    return measured
