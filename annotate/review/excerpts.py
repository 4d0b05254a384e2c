"""A few seconds of a recording, for the page to play and draw."""

import base64
from typing import Any

import numpy as np

from annotate.audio.spectrogram import TOP_HERTZ, spectrogram
from annotate.labels.spans import FRAME_RATE
from annotate.speakers.recording import Recording
from cqt_f0 import HOP, SAMPLE_RATE
from cqt_f0.clock import excerpt as samples_between
from cqt_f0.contour import pitch_contour

LEAST_SECONDS, MOST_SECONDS = 0.1, 60
_PLAYING_LEVEL = 0.12  # root mean square of loud vowels, so that no recording startles or whispers
_MOST_BOOST = 10  # of a fainter channel over the loudest, which keeps a dead one quiet


def _packed(values: np.ndarray, kind: str) -> str:
    return base64.b64encode(values.astype(kind).tobytes()).decode()


def excerpt(recording: Recording, channel: int, start: float, end: float) -> dict[str, Any]:
    """Every channel's samples, and one channel's spectrogram and pitch."""
    frames = range(round(start * FRAME_RATE), round(end * FRAME_RATE))
    levels = np.array([speaker.activity.level for speaker in recording.speakers])
    levels = np.maximum(levels, levels.max() / _MOST_BOOST**2)
    samples = [
        samples_between(speaker.track, frames.start * HOP, frames.stop * HOP) * (_PLAYING_LEVEL / np.sqrt(level))
        for speaker, level in zip(recording.speakers, levels, strict=True)
    ]
    track = recording.speakers[channel].track
    return {
        "start": frames.start / FRAME_RATE,
        "end": frames.stop / FRAME_RATE,
        "rate": SAMPLE_RATE,
        "samples": [_packed(np.tanh(x) * np.iinfo(np.int16).max, "<i2") for x in samples],
        "spectrogram": _packed(np.iinfo(np.uint8).max * spectrogram(track, frames, levels[channel]), "u1"),
        "topHertz": TOP_HERTZ,
        "pitch": np.nan_to_num(pitch_contour(track, frames)).round().tolist(),
    }
