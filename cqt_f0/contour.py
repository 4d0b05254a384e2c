"""An F0 contour by Boersma's autocorrelation method, for measuring and drawing. The constant-Q bank is too coarse."""

from functools import cache

import numpy as np
import scipy.fft

from cqt_f0.clock import HOP, SAMPLE_RATE, Signal, excerpt, windows
from cqt_f0.runtime import kernel

LOWEST, HIGHEST = 60, 500  # hertz
VOICED = 0.5  # the strength above which a frame is voiced
_WINDOW, _FFT = 720, 1024  # samples
_OCTAVE_COST = 0.02  # favours the shortest of a period's multiples, which are all about as strong
_QUIETEST = 1e-3  # of the power of the excerpt's loudest frame
_WIDEST_LEAP = 0.4  # octaves from the median of a frame's neighbours
_NEIGHBOURS = 7  # voiced frames on each side


@kernel
def _peaks(correlations: np.ndarray, shortest: int, periods: np.ndarray, strengths: np.ndarray) -> None:
    """Write the lag and the height of the best peak in each row. A row that has none is left as it is."""
    for frame in range(len(correlations)):
        row = correlations[frame]
        best = 0.0
        for lag in range(shortest, len(row) - 1):
            before, peak, after = row[lag - 1], row[lag], row[lag + 1]
            if peak > before and peak >= after:
                # The top of the parabola through the three values.
                shift = (after - before) / (2 * (2 * peak - before - after))
                height = min((peak + shift * (after - before) / 4) / row[0], 1)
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
    lag_zero = len(taper) - 1
    lags = rate // LOWEST + 2  # from 0 to one beyond the longest period, since a peak needs both its neighbours
    own = np.correlate(taper, taper, "full")[lag_zero : lag_zero + lags]
    return own / own[0]


@cache
def _window() -> tuple[np.ndarray, np.ndarray]:
    taper = np.hanning(_WINDOW).astype(np.float32)
    return taper, fading(taper, SAMPLE_RATE)


def pitch_contour(signal: Signal, frames: range) -> np.ndarray:
    """Hertz for each frame of a short stretch, or NaN where it is unvoiced."""
    samples = excerpt(signal, frames.start * HOP - _WINDOW // 2, frames.stop * HOP + _WINDOW // 2)
    framed = windows(samples, _WINDOW, HOP, len(frames))
    taper, faded = _window()
    spectra = scipy.fft.rfft((framed - framed.mean(axis=1, keepdims=True)) * taper, _FFT)
    correlations = scipy.fft.irfft(np.square(spectra.real) + np.square(spectra.imag))[:, : len(faded)] / faded
    hertz, strengths = strongest_pitch(correlations, SAMPLE_RATE)

    power = correlations[:, 0]
    loud_enough = power > _QUIETEST * power.max(initial=0)
    voiced = np.flatnonzero((strengths > VOICED) & loud_enough)
    contour = np.full(len(frames), np.nan)
    if len(voiced) > 0:
        steady = voiced[_near_neighbours(np.log2(hertz[voiced]))]
        contour[steady] = hertz[steady]
    return contour


def _near_neighbours(octaves: np.ndarray) -> np.ndarray:
    """Whether each pitch is close to those around it. One that is not has usually jumped an octave."""
    padded = np.pad(octaves, _NEIGHBOURS, "reflect")
    around = windows(padded, length=2 * _NEIGHBOURS + 1, hop=1, count=len(octaves))
    return np.abs(octaves - np.median(around, axis=1)) < _WIDEST_LEAP
