"""Features at 20 frames a second that use nothing after a frame's end, for prediction.

Audio is analysed at its own rate, since a resampler would look ahead. Every frame takes the same steps however many
arrive together, so the grouping changes no bit.
"""

from functools import cache

import numpy as np
import scipy.fft

from cqt_f0.clock import SEMITONES_PER_OCTAVE, cosine_basis
from cqt_f0.contour import VOICED, fading, strongest_pitch
from cqt_f0.mel import mel_triangles
from cqt_f0.runtime import kernel

RATE = 20  # frames a second
BANDS = 16
DESCRIPTORS = ("loudness", "f0", "voicing", "mfcc1", "mfcc2", "mfcc3", "mfcc4", "slope0-500", "slope500-1500")
FLOOR = 1e-12  # of a band's power: below the noise of 16 bits
_BIN_HERTZ = 12.5
_HERTZ = np.arange(321) * _BIN_HERTZ  # to 4 kHz, so that a telephone call and a studio recording look alike
_PITCH_BINS = 121  # to 1.5 kHz
_LAG_RATE = 8000  # the autocorrelation has this many lags a second
_LOWEST_SAMPLE_RATE, _HIGHEST_SAMPLE_RATE = 4000, 768_000
_CEPSTRA = 4  # after the zeroth, which would repeat the loudness
_SLOPE_BANDS = ((0, 500), (500, 1500))  # hertz
_HERTZ_PER_KILOHERTZ = 1000
_F0_ORIGIN = 27.5  # hertz
_LOUDNESS, _F0, _VOICING, _FIRST_SHAPE = range(4)  # columns of the `DESCRIPTORS`; the shapes are cepstra and slopes


def _taper(length: int) -> np.ndarray:
    """A Hann window without its two zeros, which sums to 1."""
    window = np.hanning(length + 2)[1:-1]
    return (window / window.sum()).astype(np.float32)


class Spectra:
    """Cuts one channel's samples into frames as they arrive. Each gives its power in 321 bins of 12.5 Hz."""

    def __init__(self, rate: int) -> None:
        is_whole = rate == int(rate)
        if not (is_whole and _LOWEST_SAMPLE_RATE <= rate <= _HIGHEST_SAMPLE_RATE):
            limits = f"from {_LOWEST_SAMPLE_RATE} to {_HIGHEST_SAMPLE_RATE}"
            raise ValueError(f"the sample rate must be a whole number {limits}, not {rate}")
        self._rate = int(rate)
        self._taper = _taper(self._rate // RATE)
        self._frames = 0  # finished so far
        self._pending = np.empty(0, np.float32)  # the samples since then

    def push(self, samples: np.ndarray) -> np.ndarray:
        """The power (frames, 321) of the frames that these samples complete."""
        pending = np.concatenate([self._pending, samples], dtype=np.float32)
        # A frame need not be a whole number of samples, so its edges are counted from the start of the stream.
        origin = self._frames * self._rate // RATE
        finished = (origin + len(pending)) * RATE // self._rate
        edges = np.arange(self._frames, finished + 1) * self._rate // RATE - origin
        count = finished - self._frames
        self._pending = pending[edges[-1] :]
        self._frames = finished

        framed = np.zeros((count, round(self._rate / _BIN_HERTZ)), np.float32)
        _cut(pending, edges, self._taper, framed)
        bins = scipy.fft.rfft(framed)[:, : len(_HERTZ)]
        power = np.zeros((count, len(_HERTZ)), np.float32)  # a rate under 8 kHz leaves the top bins empty
        power[:, : bins.shape[1]] = np.square(bins.real) + np.square(bins.imag)
        return power


@kernel
def _cut(samples: np.ndarray, edges: np.ndarray, taper: np.ndarray, framed: np.ndarray) -> None:
    """Fill the start of each row of `framed` with the samples before its edge, less their mean, under the taper."""
    for frame in range(len(framed)):
        end = edges[frame + 1]
        own = samples[end - len(taper) : end]
        offset = 0.0
        for index in range(len(taper)):
            offset += own[index] * taper[index]
        for index in range(len(taper)):
            framed[frame, index] = (own[index] - offset) * taper[index]


def _slope_weights(centres: np.ndarray, low: float, high: float) -> np.ndarray:
    """Weights that give the regression slope, for each kHz, of the bands whose `centres` lie between these hertz."""
    inside = (centres > low) & (centres <= high)
    offsets = (centres - centres[inside].mean()) * inside / _HERTZ_PER_KILOHERTZ
    return offsets / (offsets @ offsets)


@cache
def _tables() -> tuple[np.ndarray, ...]:
    """Weights for the mel bands, for the autocorrelation at each lag, and for the cepstra and slopes."""
    bands = mel_triangles(_HERTZ, BANDS)
    faded = fading(_taper(_LAG_RATE // RATE), _LAG_RATE)
    lags = range(len(faded))
    cosines = np.cos(2 * np.pi * np.outer(lags, _HERTZ[:_PITCH_BINS]) / _LAG_RATE) / faded[:, None]
    centres = _HERTZ @ bands / bands.sum(axis=0)
    cepstra = cosine_basis(BANDS, 1 + _CEPSTRA).T[1:]
    slopes = [_slope_weights(centres, low, high) for low, high in _SLOPE_BANDS]
    shapes = np.vstack([cepstra, *slopes])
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
    """Fill `bands`, `correlations`, and all the columns of `rows` but those of the pitch."""
    mel, cosines, shapes = tables
    for frame in range(len(power)):
        total = 0.0
        for band in range(BANDS):
            energy = _dot(mel[band], power[frame]) + FLOOR
            bands[frame, band] = 10 * np.log10(energy)
            total += energy
        rows[frame, _LOUDNESS] = 10 * np.log10(total)
        for lag in range(len(cosines)):
            correlations[frame, lag] = _dot(cosines[lag], power[frame])
        for shape in range(len(shapes)):
            rows[frame, _FIRST_SHAPE + shape] = _dot(shapes[shape], bands[frame])


def describe(power: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From `Spectra`: the mel bands (frames, 16) in dB, and the `DESCRIPTORS` (frames, 9).

    Loudness is in dB, F0 in semitones above 27.5 Hz or 0 if unvoiced, and the slopes in dB for each kHz.
    """
    tables = _tables()
    _, cosines, _ = tables
    bands = np.empty((len(power), BANDS), np.float32)
    correlations = np.empty((len(power), len(cosines)), np.float32)
    rows = np.empty((len(power), len(DESCRIPTORS)), np.float32)
    _describe(power, tables, bands, correlations, rows)
    hertz, voicing = strongest_pitch(correlations, _LAG_RATE)
    rows[:, _VOICING] = voicing
    rows[:, _F0] = np.where(voicing > VOICED, SEMITONES_PER_OCTAVE * np.log2(hertz / _F0_ORIGIN), 0)
    return bands, rows
