"""From constant-Q power to cepstra of the spectrum around the speaker's mean F0. No voicing decision is needed."""

import numpy as np

from cqt_f0.bank import BINS, LOWEST
from cqt_f0.clock import cosine_basis
from cqt_f0.runtime import kernel

F0_OUTSIDE_SPEECH = 240.0
HALF_WIDTH = 8  # semitones
COEFFICIENTS = 6
_TONE_THRESHOLD = np.float32(10 ** (-10 / 10))
_HARMONIC_BINS = tuple(round(12 * np.log2(harmonic)) for harmonic in range(1, 9))


@kernel
def _sum_harmonics(power: np.ndarray, peaks: np.ndarray, best_bins: np.ndarray, best_sums: np.ndarray) -> None:
    for frame in range(len(power)):
        threshold = peaks[frame] * _TONE_THRESHOLD
        for candidate in range(BINS):
            if power[frame, candidate] > threshold:
                total = np.float32(0)
                for offset in _HARMONIC_BINS:
                    if candidate + offset < BINS and power[frame, candidate + offset] > threshold:
                        total += power[frame, candidate + offset]
                if total > best_sums[frame]:
                    best_bins[frame], best_sums[frame] = candidate, total


@kernel
def _interpolate(power: np.ndarray, centres: np.ndarray, spectrum: np.ndarray) -> None:
    for frame in range(len(power)):
        whole = int(np.floor(centres[frame]))
        fraction = np.float32(centres[frame] - whole)
        for column in range(spectrum.shape[1]):
            below = whole + column - HALF_WIDTH
            lower, upper = power[frame, min(max(below, 0), BINS - 1)], power[frame, min(max(below + 1, 0), BINS - 1)]
            spectrum[frame, column] = lower + fraction * (upper - lower)


def _checked(power: np.ndarray) -> np.ndarray:
    if np.ndim(power) != 2 or np.shape(power)[1] != BINS:
        raise ValueError(f"power must have shape (frames, {BINS}), not {np.shape(power)}")
    return np.require(power, np.float32, ["C", "W"])


def _strongest_series(power: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each frame, the bin whose 8 harmonics hold the most power, and that power. Only tones count."""
    power = _checked(power)
    bins, sums = np.zeros(len(power), np.float32), np.zeros(len(power), np.float32)
    _sum_harmonics(power, power.max(axis=1), bins, sums)
    return bins, sums


def frame_f0(power: np.ndarray) -> np.ndarray:
    """Each frame's F0 in hertz, to the semitone. A tone is a bin within 10 dB of the frame's strongest."""
    return LOWEST * 2 ** (_strongest_series(power)[0] / 12)


def mean_f0(power: np.ndarray, units: np.ndarray) -> np.ndarray:
    """For each frame, the power-weighted mean F0 of its unit in hertz, or 240 outside `units` (n, 2) of frames."""
    means = np.full(len(power), F0_OUTSIDE_SPEECH)
    for start, stop in units:
        bins, weights = _strongest_series(power[start:stop])
        if total := weights.sum(dtype=float):
            means[start:stop] = LOWEST * 2 ** (np.sum(bins * weights, dtype=float) / total / 12)
    return means


def normalised_spectrum(power: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Power (frames, 17) from 8 semitones below the mean F0 to 8 above. Beyond the bank, its edge bin repeats."""
    power = _checked(power)
    spectrum = np.empty((len(power), 2 * HALF_WIDTH + 1), np.float32)
    _interpolate(power, 12 * np.log2(mean_f0(power, units) / LOWEST), spectrum)
    return spectrum


def f0_cepstra(power: np.ndarray, units: np.ndarray, *, floor: float = 1e-10) -> np.ndarray:
    """The first 6 cepstral coefficients of the normalised spectrum, with `floor` added before the logarithm."""
    spectrum = normalised_spectrum(power, units)
    return np.log(spectrum + np.float32(floor)) @ cosine_basis(spectrum.shape[1], COEFFICIENTS)
