"""The log-mel spectra from which voices are told apart."""

import numpy as np

from cqt_f0 import SAMPLE_RATE, Signal
from cqt_f0.mel import WINDOW, band_power, mel_triangles

BANDS = 64
TAPER = np.hanning(WINDOW + 1)[:-1].astype(np.float32)

_TRIANGLES = mel_triangles(np.fft.rfftfreq(WINDOW, 1 / SAMPLE_RATE), BANDS).astype(np.float32)
_FLOOR = 1e-3  # about 60 dB below the strongest band of a vowel
_SCALE = 4  # brings the values to about -2 to 2


def log_mels(signal: Signal, frames: range, level: float) -> np.ndarray:
    """(frames, BANDS) of a signal whose loud vowels have the power `level`."""
    power = band_power(signal, frames, TAPER, _TRIANGLES)
    return np.log(power / np.float32(level) + np.float32(_FLOOR)) / np.float32(_SCALE)
