"""An F0 contour by Boersma's autocorrelation method, for measuring and drawing. The constant-Q bank is too coarse."""

from functools import cache

import numpy as np
import scipy.fft

from cqt_f0.clock import HOP, SAMPLE_RATE, Signal, excerpt, windows
from cqt_f0.runtime import kernel

LOWEST, HIGHEST = 60, 500  # hertz
VOICED = 0.5
_WINDOW, _FFT = 720, 1024
_OCTAVE_COST = 0.02
_QUIETEST = 1e-3  # of the power of the excerpt's loudest frame
_WIDEST_LEAP = 0.4  # octaves from the median of a frame's neighbours


@kernel
def _peaks(correlations: np.ndarray, shortest: int, periods: np.ndarray, strengths: np.ndarray) -> None:
    for frame in range(len(correlations)):
        row = correlations[frame]
        best = 0.0
        for lag in range(shortest, len(row) - 1):
            if row[lag - 1] < row[lag] >= row[lag + 1]:
                shift = (row[lag + 1] - row[lag - 1]) / (2 * (2 * row[lag] - row[lag - 1] - row[lag + 1]))
                height = min((row[lag] + shift * (row[lag + 1] - row[lag - 1]) / 4) / row[0], 1)
                merit = height - _OCTAVE_COST * np.log2(lag / shortest)
                if merit > best:
                    best = merit
                    periods[frame], strengths[frame] = lag + shift, height


def strongest_pitch(correlations: np.ndarray, rate: int) -> tuple[np.ndarray, np.ndarray]:
    """The hertz, and the strength from 0 to 1, of the best peak in each autocorrelation (frames, lags)."""
    periods, strengths = np.ones(len(correlations), np.float32), np.zeros(len(correlations), np.float32)
    _peaks(correlations, rate // HIGHEST, periods, strengths)
    return rate / periods, strengths


def fading(taper: np.ndarray, rate: int) -> np.ndarray:
    """What a window does to the autocorrelation at each lag that is searched."""
    own = np.correlate(taper, taper, "full")[len(taper) - 1 :][: rate // LOWEST + 2]
    return own / own[0]


@cache
def _window() -> tuple[np.ndarray, np.ndarray]:
    taper = np.hanning(_WINDOW).astype(np.float32)
    return taper, fading(taper, SAMPLE_RATE)


def pitch_contour(signal: Signal, frames: range) -> np.ndarray:
    """Hertz for each frame of a short stretch, or NaN where it is unvoiced."""
    samples = excerpt(signal, frames.start * HOP - _WINDOW // 2, frames.stop * HOP + _WINDOW // 2)
    framed, (taper, faded) = windows(samples, _WINDOW, HOP, len(frames)), _window()
    spectra = scipy.fft.rfft((framed - framed.mean(axis=1, keepdims=True)) * taper, _FFT)
    correlations = scipy.fft.irfft(np.square(spectra.real) + np.square(spectra.imag))[:, : len(faded)] / faded
    hertz, strengths = strongest_pitch(correlations, SAMPLE_RATE)
    voiced = np.flatnonzero((strengths > VOICED) & (correlations[:, 0] > _QUIETEST * correlations[:, 0].max(initial=0)))
    contour = np.full(len(frames), np.nan)
    if len(voiced):
        octaves = np.log2(hertz[voiced])
        usual = np.median(windows(np.pad(octaves, 7, "reflect"), 15, 1, len(octaves)), axis=1)
        steady = voiced[np.abs(octaves - usual) < _WIDEST_LEAP]
        contour[steady] = hertz[steady]
    return contour
