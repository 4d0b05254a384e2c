"""Applies filters as long as a room's echo. One signal goes through many of them, so its transform is kept apart."""

import numpy as np
import scipy.fft

from annotate.speakers.excerpts import LONGEST_DELAY
from cqt_f0 import SAMPLE_RATE
from cqt_f0.clock import windows

EARLY_TAPS, LATE_TAPS = LONGEST_DELAY, 3840  # of a filter, before and after the moment itself
_FFT_SIZE = 20_480  # holds a second and the taps; a batch of these is several times quicker than one long transform


def response_of(taps: np.ndarray) -> np.ndarray:
    """Prepare a filter (EARLY_TAPS + LATE_TAPS,) for `filtered`."""
    return scipy.fft.rfft(taps, _FFT_SIZE)


def in_pieces(samples: np.ndarray) -> np.ndarray:
    """Prepare a whole number of seconds for `filtered`: the spectrum of each, with what the taps reach around it."""
    padded = np.pad(samples, (LATE_TAPS, _FFT_SIZE - SAMPLE_RATE - LATE_TAPS))
    return scipy.fft.rfft(windows(padded, _FFT_SIZE, SAMPLE_RATE, len(samples) // SAMPLE_RATE))


def filtered(pieces: np.ndarray, response: np.ndarray) -> np.ndarray:
    """The samples through the filter, as if there were silence around them."""
    return scipy.fft.irfft(pieces * response)[:, LATE_TAPS + EARLY_TAPS :][:, :SAMPLE_RATE].ravel()
