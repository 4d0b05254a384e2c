"""Features at 20 frames a second that use nothing after a frame's end, for prediction.

Audio is analysed at its own rate, since a resampler would look ahead. Every frame takes the same steps however many
arrive together, so the grouping changes no bit.
"""

from functools import cache

import numpy as np
import scipy.fft

from cqt_f0.clock import cosine_basis
from cqt_f0.contour import VOICED, fading, strongest_pitch
from cqt_f0.mel import mel_triangles
from cqt_f0.runtime import kernel

RATE = 20
BANDS = 16
DESCRIPTORS = ("loudness", "f0", "voicing", "mfcc1", "mfcc2", "mfcc3", "mfcc4", "slope0-500", "slope500-1500")
FLOOR = 1e-12  # of a band's power: below the noise of 16 bits
_BIN_HERTZ = 12.5
_HERTZ = np.arange(321) * _BIN_HERTZ  # to 4 kHz, so that a telephone call and a studio recording look alike
_PITCH_BINS = 121
_LAG_RATE = 8000


def _taper(length: int) -> np.ndarray:
    window = np.hanning(length + 2)[1:-1]
    return (window / window.sum()).astype(np.float32)


class Spectra:
    """Cuts one channel's samples into frames as they arrive. Each gives its power in 321 bins of 12.5 Hz."""

    def __init__(self, rate: int) -> None:
        if rate != int(rate) or not 4000 <= rate <= 768_000:
            raise ValueError(f"the sample rate must be a whole number from 4000 to 768000, not {rate}")
        self._rate, self._frames = int(rate), 0
        self._taper, self._pending = _taper(self._rate // RATE), np.empty(0, np.float32)

    def push(self, samples: np.ndarray) -> np.ndarray:
        pending, origin = np.concatenate([self._pending, samples], dtype=np.float32), self._frames * self._rate // RATE
        count = (origin + len(pending)) * RATE // self._rate - self._frames
        edges = np.arange(self._frames, self._frames + count + 1) * self._rate // RATE - origin
        self._pending, self._frames = pending[edges[-1] :], self._frames + count
        framed = np.zeros((count, round(self._rate / _BIN_HERTZ)), np.float32)
        _cut(pending, edges, self._taper, framed)
        bins, power = scipy.fft.rfft(framed)[:, : len(_HERTZ)], np.zeros((count, len(_HERTZ)), np.float32)
        power[:, : bins.shape[1]] = np.square(bins.real) + np.square(bins.imag)
        return power


@kernel
def _cut(samples: np.ndarray, edges: np.ndarray, taper: np.ndarray, framed: np.ndarray) -> None:
    for frame in range(len(framed)):
        own, offset = samples[edges[frame + 1] - len(taper) : edges[frame + 1]], 0.0
        for index in range(len(taper)):
            offset += own[index] * taper[index]
        for index in range(len(taper)):
            framed[frame, index] = (own[index] - offset) * taper[index]


@cache
def _tables() -> tuple[np.ndarray, ...]:
    """Weights for the mel bands, for the autocorrelation at each lag, and for the cepstra and slopes."""
    bands = mel_triangles(_HERTZ, BANDS)
    faded = fading(_taper(_LAG_RATE // RATE), _LAG_RATE)
    cosines = np.cos(2 * np.pi * np.outer(range(len(faded)), _HERTZ[:_PITCH_BINS]) / _LAG_RATE) / faded[:, None]
    centres = _HERTZ @ bands / bands.sum(axis=0)
    inside = [(centres > low) & (centres <= high) for low, high in ((0, 500), (500, 1500))]
    offsets = [(centres - centres[chosen].mean()) * chosen / 1000 for chosen in inside]
    shapes = np.vstack([cosine_basis(BANDS, 5).T[1:], *(offset / (offset @ offset) for offset in offsets)])
    return tuple(np.ascontiguousarray(table, np.float32) for table in (bands.T, cosines, shapes))


@kernel
def _dot(weights: np.ndarray, values: np.ndarray) -> np.float32:
    total = np.float32(0)
    for index in range(len(weights)):
        total += weights[index] * values[index]
    return total


@kernel
def _describe(
    power: np.ndarray, tables: tuple[np.ndarray, ...], bands: np.ndarray, correlations: np.ndarray, rows: np.ndarray
) -> None:
    mel, cosines, shapes = tables
    for frame in range(len(power)):
        total = 0.0
        for band in range(BANDS):
            energy = _dot(mel[band], power[frame]) + FLOOR
            bands[frame, band] = 10 * np.log10(energy)
            total += energy
        rows[frame, 0] = 10 * np.log10(total)
        for lag in range(len(cosines)):
            correlations[frame, lag] = _dot(cosines[lag], power[frame])
        for shape in range(len(shapes)):
            rows[frame, 3 + shape] = _dot(shapes[shape], bands[frame])


def describe(power: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From `Spectra`: the mel bands (frames, 16) in dB, and the `DESCRIPTORS` (frames, 9).

    Loudness is in dB, F0 in semitones above 27.5 Hz or 0 if unvoiced, and the slopes in dB for each kHz.
    """
    bands, rows = np.empty((len(power), BANDS), np.float32), np.empty((len(power), len(DESCRIPTORS)), np.float32)
    correlations = np.empty((len(power), len(_tables()[1])), np.float32)
    _describe(power, _tables(), bands, correlations, rows)
    hertz, rows[:, 2] = strongest_pitch(correlations, _LAG_RATE)
    rows[:, 1] = np.where(rows[:, 2] > VOICED, 12 * np.log2(hertz / 27.5), 0)
    return bands, rows
