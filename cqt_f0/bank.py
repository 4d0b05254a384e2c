"""The constant-Q filter bank: 81 semitone bins from 60 Hz, with Hann windows of Q = 16.8 periods.

Each octave is one matrix product. Low octaves have long windows, so they are taken from the signal at a quarter
and a sixteenth of its rate.
"""

import math
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from cqt_f0.clock import HOP, SAMPLE_RATE, SEMITONES_PER_OCTAVE, Signal, frame_count, framewise, to_signal, windows

BINS = 81
LOWEST = 60.0  # hertz
FREQUENCIES = LOWEST * 2 ** (np.arange(BINS) / SEMITONES_PER_OCTAVE)
Q = 1 / (2 ** (1 / SEMITONES_PER_OCTAVE) - 1)

_DECIMATION = 4
# The first bin of each octave, and the bin after its last.
_OCTAVES_BY_RATE = (
    ((48, 60), (60, 72), (72, BINS)),  # at the full rate
    ((24, 36), (36, 48)),  # at a quarter of it
    ((0, 12), (12, 24)),  # at a sixteenth
)
_LOWPASS_REACH = 20  # samples on each side
_KAISER_BETA = 7.5
_OUTPUTS_PER_ROW = 16  # of the matrix product that decimates
_MARGIN = 16 * HOP  # half the longest window, and both low-pass filters


@cache
def _filters(first: int, stop: int, step: int) -> np.ndarray:
    """Cosine then sine columns (taps, 2 * bins), for a signal that keeps one sample in `step`."""
    lengths = Q * SAMPLE_RATE / FREQUENCIES[first:stop]
    reach = int(lengths[0] / 2 / step)
    offsets = np.arange(-reach, reach + 1)[:, None] * step
    hann = np.where(np.abs(offsets) < lengths / 2, np.cos(np.pi * offsets / lengths) ** 2, 0)
    hann *= np.sqrt(lengths) / hann.sum(axis=0)
    phase = 2 * np.pi * FREQUENCIES[first:stop] * offsets / SAMPLE_RATE
    return np.hstack([hann * np.cos(phase), hann * np.sin(phase)]).astype(np.float32)


@cache
def _lowpass() -> np.ndarray:
    """A banded matrix that filters and decimates. Only the lowest quarter of the new rate is used and kept clean."""
    offsets = np.arange(-_LOWPASS_REACH, _LOWPASS_REACH + 1)
    taps = np.sinc(offsets / _DECIMATION) * np.kaiser(len(offsets), _KAISER_BETA)
    matrix = np.zeros(((_OUTPUTS_PER_ROW - 1) * _DECIMATION + len(taps), _OUTPUTS_PER_ROW), np.float32)
    for output in range(_OUTPUTS_PER_ROW):
        first = output * _DECIMATION
        matrix[first : first + len(taps), output] = taps / taps.sum()
    return matrix


def _decimate(samples: np.ndarray) -> np.ndarray:
    """The samples at a quarter of their rate."""
    samples_per_row = _OUTPUTS_PER_ROW * _DECIMATION
    padded = np.zeros(len(samples) + samples_per_row + 2 * _LOWPASS_REACH, np.float32)
    padded[_LOWPASS_REACH : _LOWPASS_REACH + len(samples)] = samples
    rows = windows(padded, len(_lowpass()), samples_per_row, math.ceil(len(samples) / samples_per_row))
    return (rows.copy() @ _lowpass()).ravel()  # BLAS cannot take rows that overlap in memory


def _transform(samples: np.ndarray) -> np.ndarray:
    """The power (frames, BINS) of whole hops that have `_MARGIN` more samples on each side."""
    frames = (len(samples) - 2 * _MARGIN) // HOP
    power = np.empty((BINS, frames), np.float32)
    for stage, octaves in enumerate(_OCTAVES_BY_RATE):
        step = _DECIMATION**stage
        if stage > 0:
            samples = _decimate(samples)
        # The lowest octave has the longest filters. The others take the middle of its windows.
        longest = len(_filters(*octaves[0], step))
        first_sample = _MARGIN // step - longest // 2
        framed = windows(samples[first_sample:], longest, HOP // step, frames).copy()
        for first, stop in octaves:
            filters = _filters(first, stop, step)
            skipped = (longest - len(filters)) // 2
            parts = filters.T @ framed[:, skipped : skipped + len(filters)].T
            parts *= parts
            cosine_squares, sine_squares = parts[: stop - first], parts[stop - first :]
            np.add(cosine_squares, sine_squares, out=power[first:stop])
    return power.T


def constant_q_block(signal: Signal, frames: range) -> np.ndarray:
    """Those `frames` of `constant_q`, reading only the part of the signal that they depend on."""
    return framewise(_transform, signal, frames, margin=_MARGIN, columns=BINS)


def constant_q(samples: ArrayLike, rate: float) -> np.ndarray:
    """Compute the constant-Q power spectrum, in 81 semitone bins from 60 Hz.

    Parameters
    ----------
    samples : array_like, shape (samples,)
        One channel of finite values.
    rate : float
        Its sample rate in hertz. Any other than 16000 is resampled.

    Returns
    -------
    ndarray of float32, shape (frames, 81)
        Power at 100 frames a second. `FREQUENCIES` has the hertz of each bin. The scale is librosa's: white noise is
        equally strong in every bin.

    Examples
    --------
    >>> import numpy as np
    >>> from cqt_f0 import FREQUENCIES, constant_q
    >>> tone = np.sin(2 * np.pi * 120 * np.arange(16000) / 16000)  # a second of 120 Hz
    >>> power = constant_q(tone, 16000)
    >>> power.shape
    (100, 81)
    >>> float(FREQUENCIES[power[50].argmax()])
    120.0
    """
    signal = to_signal(samples, rate)
    return constant_q_block(signal, range(frame_count(signal)))
