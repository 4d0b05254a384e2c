"""From constant-Q power to cepstra of the spectrum around the speaker's mean F0. No voicing decision is needed."""

import numpy as np

from cqt_f0.bank import BINS, LOWEST
from cqt_f0.clock import SEMITONES_PER_OCTAVE, cosine_basis
from cqt_f0.runtime import kernel

F0_OUTSIDE_SPEECH = 240.0  # hertz
HALF_WIDTH = 8  # semitones
COEFFICIENTS = 6
_TONE_THRESHOLD = np.float32(10 ** (-10 / 10))  # 10 dB below the frame's strongest bin
_HARMONICS = 8
# How many bins above the F0 each harmonic lies.
_HARMONIC_BINS = tuple(round(SEMITONES_PER_OCTAVE * np.log2(harmonic)) for harmonic in range(1, _HARMONICS + 1))


@kernel
def _sum_harmonics(power: np.ndarray, peaks: np.ndarray, best_bins: np.ndarray, best_sums: np.ndarray) -> None:
    """The kernel of `_strongest_series`. `peaks` has the greatest power of each frame."""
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
    """Fill `spectrum` with the power at whole semitones from each frame's centre, which may lie between two bins."""
    for frame in range(len(power)):
        whole = int(np.floor(centres[frame]))
        fraction = np.float32(centres[frame] - whole)
        for column in range(spectrum.shape[1]):
            below = whole + column - HALF_WIDTH
            lower = power[frame, min(max(below, 0), BINS - 1)]
            upper = power[frame, min(max(below + 1, 0), BINS - 1)]
            spectrum[frame, column] = lower + fraction * (upper - lower)


def _checked(power: np.ndarray) -> np.ndarray:
    if np.ndim(power) != 2 or np.shape(power)[1] != BINS:
        raise ValueError(f"power must have shape (frames, {BINS}), not {np.shape(power)}")
    return np.require(power, np.float32, ["C", "W"])


def _to_hertz(bins: np.ndarray) -> np.ndarray:
    return LOWEST * 2 ** (bins / SEMITONES_PER_OCTAVE)


def _strongest_series(power: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each frame, the bin whose 8 harmonics hold the most power, and that power. Only tones count."""
    power = _checked(power)
    bins, sums = np.zeros(len(power), np.float32), np.zeros(len(power), np.float32)
    _sum_harmonics(power, power.max(axis=1), bins, sums)
    return bins, sums


def frame_f0(power: np.ndarray) -> np.ndarray:
    """Estimate each frame's F0, as the bin whose first 8 harmonics hold the most power.

    Only tones count, which are the bins within 10 dB of the frame's strongest.

    Parameters
    ----------
    power : ndarray, shape (frames, 81)
        From `constant_q`.

    Returns
    -------
    ndarray, shape (frames,)
        Hertz, to the semitone. Unvoiced frames get a value too.

    Examples
    --------
    >>> import numpy as np
    >>> from cqt_f0 import constant_q, frame_f0
    >>> tone = np.sin(2 * np.pi * 120 * np.arange(16000) / 16000)  # a second of 120 Hz
    >>> float(frame_f0(constant_q(tone, 16000))[50])
    120.0
    """
    bins, _ = _strongest_series(power)
    return _to_hertz(bins)


def mean_f0(power: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Give each frame the mean F0 of its unit, weighted by power and taken in semitones.

    Parameters
    ----------
    power : ndarray, shape (frames, 81)
        From `constant_q`.
    units : ndarray of int, shape (n, 2)
        The first frame of each inter-pausal unit and the frame after its last, as in `Activity`.

    Returns
    -------
    ndarray, shape (frames,)
        Hertz. Outside the units it is 240.

    Examples
    --------
    >>> import numpy as np
    >>> from cqt_f0 import constant_q, mean_f0
    >>> tone = np.sin(2 * np.pi * 120 * np.arange(16000) / 16000)  # a second of 120 Hz
    >>> mean_f0(constant_q(tone, 16000), np.array([[20, 80]]))[[0, 50]].round()
    array([240., 120.])
    """
    means = np.full(len(power), F0_OUTSIDE_SPEECH)
    for start, stop in units:
        bins, weights = _strongest_series(power[start:stop])
        total = weights.sum(dtype=float)
        if total != 0:
            means[start:stop] = _to_hertz(np.sum(bins * weights, dtype=float) / total)
    return means


def normalised_spectrum(power: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Cut out the spectrum around the mean F0, so that high and low voices look alike.

    Parameters
    ----------
    power : ndarray, shape (frames, 81)
        From `constant_q`.
    units : ndarray of int, shape (n, 2)
        The first frame of each inter-pausal unit and the frame after its last, as in `Activity`.

    Returns
    -------
    ndarray of float32, shape (frames, 17)
        Power from 8 semitones below `mean_f0` to 8 above. Beyond the bank, its edge bin repeats.

    Examples
    --------
    A steady tone lies in the middle column, whatever its pitch:

    >>> import numpy as np
    >>> from cqt_f0 import constant_q, normalised_spectrum
    >>> tone = np.sin(2 * np.pi * 120 * np.arange(16000) / 16000)  # a second of 120 Hz
    >>> int(normalised_spectrum(constant_q(tone, 16000), np.array([[20, 80]]))[50].argmax())
    8
    """
    power = _checked(power)
    spectrum = np.empty((len(power), 2 * HALF_WIDTH + 1), np.float32)
    centre_bins = SEMITONES_PER_OCTAVE * np.log2(mean_f0(power, units) / LOWEST)
    _interpolate(power, centre_bins, spectrum)
    return spectrum


def f0_cepstra(power: np.ndarray, units: np.ndarray, *, floor: float = 1e-10) -> np.ndarray:
    """Compute the first 6 cepstral coefficients of `normalised_spectrum`.

    Parameters
    ----------
    power : ndarray, shape (frames, 81)
        From `constant_q`.
    units : ndarray of int, shape (n, 2)
        The first frame of each inter-pausal unit and the frame after its last, as in `Activity`.
    floor : float, default 1e-10
        Added to the power before the natural logarithm.

    Returns
    -------
    ndarray of float32, shape (frames, 6)
        Coefficients 0 to 5.

    Examples
    --------
    >>> import numpy as np
    >>> from cqt_f0 import constant_q, f0_cepstra
    >>> tone = np.sin(2 * np.pi * 120 * np.arange(16000) / 16000)  # a second of 120 Hz
    >>> f0_cepstra(constant_q(tone, 16000), np.array([[20, 80]])).shape
    (100, 6)
    """
    spectrum = normalised_spectrum(power, units)
    return np.log(spectrum + np.float32(floor)) @ cosine_basis(spectrum.shape[1], COEFFICIENTS)
