"""Mel-frequency cepstra: 25 ms Hamming windows, pre-emphasis, and 26 triangular bands up to 8 kHz."""

from functools import cache

import numpy as np
import scipy.fft
from numpy.typing import ArrayLike

from cqt_f0.clock import HOP, SAMPLE_RATE, Signal, cosine_basis, frame_count, framewise, to_signal, windows

COEFFICIENTS = 13
BANDS = 26
WINDOW = 400  # samples
_PRE_EMPHASIS = 0.97
_MEL_BREAK = 700  # hertz; the mel scale is linear well below this, and logarithmic well above


@cache
def _taper() -> np.ndarray:
    hamming = np.hamming(WINDOW + 1)[:-1]
    return (hamming / np.linalg.norm(hamming)).astype(np.float32)


def mel_triangles(hertz: np.ndarray, bands: int) -> np.ndarray:
    """Weights (bins, bands), evenly spaced in mels up to the last bin."""
    mels = np.linspace(0, np.log1p(hertz[-1] / _MEL_BREAK), bands + 2)
    corners = _MEL_BREAK * np.expm1(mels)
    return np.column_stack([np.interp(hertz, corners[band : band + 3], [0, 1, 0]) for band in range(bands)])


@cache
def _bands() -> np.ndarray:
    """Weights (bins, BANDS), with the pre-emphasis folded in."""
    hertz = np.fft.rfftfreq(WINDOW, 1 / SAMPLE_RATE)
    triangles = mel_triangles(hertz, BANDS)
    emphasis = np.abs(1 - _PRE_EMPHASIS * np.exp(2j * np.pi * hertz / SAMPLE_RATE)) ** 2
    return (triangles / triangles.sum(axis=0) * emphasis[:, None]).astype(np.float32)


def band_power(signal: Signal, frames: range, taper: np.ndarray, bands: np.ndarray) -> np.ndarray:
    """The power spectra of `frames` under `taper` (WINDOW,), weighted by `bands` (WINDOW // 2 + 1, n)."""

    def transform(samples: np.ndarray) -> np.ndarray:
        framed = windows(samples, WINDOW, HOP, (len(samples) - WINDOW) // HOP)
        parts = scipy.fft.rfft(framed * taper).view(np.float32)  # real and imaginary parts alternate
        parts *= parts
        return (parts[:, ::2] + parts[:, 1::2]) @ bands

    return framewise(transform, signal, frames, margin=WINDOW // 2, columns=bands.shape[1])


def mfcc_block(signal: Signal, frames: range, *, floor: float) -> np.ndarray:
    """Those `frames` of `mfcc`, reading only the part of the signal that they depend on."""
    power = band_power(signal, frames, _taper(), _bands())
    return np.log(power + np.float32(floor)) @ cosine_basis(BANDS, COEFFICIENTS)


def mfcc(samples: ArrayLike, rate: float, *, floor: float = 1e-10) -> np.ndarray:
    """Compute mel-frequency cepstral coefficients.

    Parameters
    ----------
    samples : array_like, shape (samples,)
        One channel of finite values.
    rate : float
        Its sample rate in hertz. Any other than 16000 is resampled.
    floor : float, default 1e-10
        Added to each band's power before the natural logarithm.

    Returns
    -------
    ndarray of float32, shape (frames, 13)
        Coefficients 0 to 12, at 100 frames a second.

    Examples
    --------
    The gain changes only coefficient 0:

    >>> import numpy as np
    >>> from cqt_f0 import mfcc
    >>> noise = np.random.default_rng(0).normal(size=16000)
    >>> quiet, loud = mfcc(noise, 16000), mfcc(10 * noise, 16000)
    >>> quiet.shape, np.allclose(quiet[:, 1:], loud[:, 1:], atol=1e-3)
    ((100, 13), True)
    """
    signal = to_signal(samples, rate)
    return mfcc_block(signal, range(frame_count(signal)), floor=floor)
