"""Spectrograms for people to look at."""

import numpy as np

from cqt_f0 import SAMPLE_RATE, Signal
from cqt_f0.mel import WINDOW, band_power

TOP_HERTZ = 5000
_RANGE = 60  # dB below the speaker's loud vowels
_BINS = TOP_HERTZ * WINDOW // SAMPLE_RATE


def spectrogram(signal: Signal, frames: range, level: float) -> np.ndarray:
    """(frames, bins) from 0 to 1, with the treble raised by 6 dB an octave as Praat does."""
    taper = np.hanning(WINDOW).astype(np.float32) ** 3  # narrower, so that formants show
    emphasis = (0.1 + np.arange(WINDOW // 2 + 1) / 20) ** 2 / taper.sum() ** 2 / level
    power = band_power(signal, frames, taper, np.diag(emphasis).astype(np.float32)[:, :_BINS])
    return np.clip(1 + 10 * np.log10(power + 1e-12) / _RANGE, 0, 1)
