"""The constant-Q filter bank: 81 semitone bins from 60 Hz, with Hann windows of Q = 16.8 periods.

Each octave is one matrix product. Low octaves have long windows, so they are taken from the signal at a quarter
and a sixteenth of its rate.
"""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from cqt_f0.clock import HOP, SAMPLE_RATE, Signal, frame_count, framewise, to_signal, windows

BINS = 81
LOWEST = 60.0
FREQUENCIES = LOWEST * 2 ** (np.arange(BINS) / 12)
Q = 1 / (2 ** (1 / 12) - 1)

_DECIMATION = 4
_OCTAVES_BY_RATE = (((48, 60), (60, 72), (72, BINS)), ((24, 36), (36, 48)), ((0, 12), (12, 24)))
_LOWPASS_REACH = 20  # samples on each side
_OUTPUTS_PER_ROW = 16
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
    taps = np.sinc(np.arange(-_LOWPASS_REACH, _LOWPASS_REACH + 1) / _DECIMATION) * np.kaiser(
        2 * _LOWPASS_REACH + 1, 7.5
    )
    matrix = np.zeros(((_OUTPUTS_PER_ROW - 1) * _DECIMATION + len(taps), _OUTPUTS_PER_ROW), np.float32)
    for output in range(_OUTPUTS_PER_ROW):
        matrix[output * _DECIMATION :][: len(taps), output] = taps / taps.sum()
    return matrix


def _decimate(samples: np.ndarray) -> np.ndarray:
    row = _OUTPUTS_PER_ROW * _DECIMATION
    padded = np.zeros(len(samples) + row + 2 * _LOWPASS_REACH, np.float32)
    padded[_LOWPASS_REACH:][: len(samples)] = samples
    return (windows(padded, len(_lowpass()), row, -(-len(samples) // row)).copy() @ _lowpass()).ravel()


def _transform(samples: np.ndarray) -> np.ndarray:
    frames = (len(samples) - 2 * _MARGIN) // HOP
    power = np.empty((BINS, frames), np.float32)
    for stage, octaves in enumerate(_OCTAVES_BY_RATE):
        step = _DECIMATION**stage
        samples = _decimate(samples) if stage else samples
        longest = len(_filters(*octaves[0], step))
        framed = windows(samples[_MARGIN // step - longest // 2 :], longest, HOP // step, frames).copy()
        for first, stop in octaves:
            filters = _filters(first, stop, step)
            parts = filters.T @ framed[:, (longest - len(filters)) // 2 :][:, : len(filters)].T
            parts *= parts
            np.add(parts[: stop - first], parts[stop - first :], out=power[first:stop])
    return power.T


def constant_q_block(signal: Signal, frames: range) -> np.ndarray:
    return framewise(_transform, signal, frames, margin=_MARGIN, columns=BINS)


def constant_q(samples: ArrayLike, rate: float) -> np.ndarray:
    """Power (frames, 81) at 100 frames a second, scaled as librosa's: white noise is equally strong in every bin."""
    signal = to_signal(samples, rate)
    return constant_q_block(signal, range(frame_count(signal)))
