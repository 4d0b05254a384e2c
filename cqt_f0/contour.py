"""An F0 contour by Boersma's autocorrelation method, for measuring and drawing. The constant-Q bank is too coarse."""

from functools import cache

import numpy as np
import scipy.fft

from cqt_f0.clock import HOP, SAMPLE_RATE, Signal, excerpt, windows
from cqt_f0.runtime import kernel

LOWEST, HIGHEST = 60, 500  # hertz, for a frame by itself
VOICED = 0.5  # the strength above which a frame by itself is voiced
_HIGHEST_ON_A_PATH = 1000  # hertz, for children and laughter
_WINDOW, _FFT = 720, 1024  # samples
_OCTAVE_COST = 0.02  # favours the shortest of a period's multiples, which are all about as strong
_QUIETEST = 1e-3  # of the power of the excerpt's loudest frame
# Praat's values: the merit of an unvoiced frame, and the costs of a leap for each octave and of a change in voicing.
_UNVOICED, _LEAP_COST, _VOICING_COST = 0.45, 0.35, 0.14
_CANDIDATES, _NO_PEAK = 12, -10.0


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
    octaves, merits = _candidates(correlations)
    path = np.zeros(len(frames), np.int64)
    _best_path(octaves, merits, np.zeros(merits.shape, np.int64), path)
    return np.where(path > 0, np.exp2(octaves[np.arange(len(path)), path]), np.nan)


def _candidates(correlations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The log2 hertz and the merit (frames, candidates) of each frame's best peaks. The first stands for unvoiced."""
    shortest, power = SAMPLE_RATE // _HIGHEST_ON_A_PATH, correlations[:, :1]
    rows = correlations[:, shortest - 1 :] / np.maximum(power, np.finfo(np.float32).tiny)
    before, peak, after = rows[:, :-2], rows[:, 1:-1], rows[:, 2:]
    is_peak = (peak > before) & (peak >= after) & (power > _QUIETEST * power.max(initial=0))
    shift = np.divide(after - before, 2 * (2 * peak - before - after), out=np.zeros(peak.shape), where=is_peak)
    octaves = np.log2(SAMPLE_RATE / (shortest + np.arange(peak.shape[1]) + shift))
    heights = np.minimum(peak + shift * (after - before) / 4, 1)
    merits = np.where(is_peak, heights - _OCTAVE_COST * (np.log2(_HIGHEST_ON_A_PATH) - octaves), _NO_PEAK)
    best = np.argpartition(-merits, _CANDIDATES, axis=1)[:, :_CANDIDATES]
    octaves, merits = (np.take_along_axis(values, best, axis=1) for values in (octaves, merits))
    return np.insert(octaves, 0, 0, axis=1), np.insert(merits, 0, _UNVOICED, axis=1)


@kernel
def _best_path(octaves: np.ndarray, merits: np.ndarray, sources: np.ndarray, path: np.ndarray) -> None:
    """Write each frame's candidate on the path of most merit. It adds the best way to each into `merits`."""
    frames, candidates = merits.shape
    for frame in range(1, frames):
        for now in range(candidates):
            best = -1e30
            for before in range(candidates):
                cost = _VOICING_COST if (now == 0) != (before == 0) else 0.0
                if now > 0 and before > 0:
                    cost = _LEAP_COST * abs(octaves[frame, now] - octaves[frame - 1, before])
                if merits[frame - 1, before] - cost > best:
                    best, sources[frame, now] = merits[frame - 1, before] - cost, before
            merits[frame, now] += best
    for frame in range(frames - 1, -1, -1):
        path[frame] = merits[frame].argmax() if frame == frames - 1 else sources[frame + 1, path[frame + 1]]
