"""Finds the vowel or the nasal in a short word, and joins and fades such pieces."""

import numpy as np
import parselmouth
from scipy import signal

from chmm.topology import runs
from cqt_f0 import HOP
from recipes.simulator import RATE
from recipes.simulator.sounds import unit_power

_MURMUR, _FORMANTS, _HISS = (80, 450), (450, 3000), (3000, 7900)  # in hertz
_USUAL_PITCH = 160.0


def _band_levels(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The decibels of each 10 ms in the bands of a nasal murmur, of a vowel's formants, and of a hiss."""
    hertz, _, power = signal.spectrogram(np.pad(samples, HOP), RATE, "hann", 3 * HOP, 2 * HOP, detrend=False)
    bands = (power[(hertz >= low) & (hertz < high)].sum(axis=0) for low, high in (_MURMUR, _FORMANTS, _HISS))
    murmur, formants, hiss = (10 * np.log10(band + 1e-14) for band in bands)
    return murmur, formants, hiss


def _longest_run(samples: np.ndarray, is_wanted: np.ndarray) -> np.ndarray:
    starts, stops, values = runs(is_wanted)
    best = np.argmax((stops - starts) * values)
    return samples[starts[best] * HOP : stops[best] * HOP] if values[best] else samples[:0]


def voiced_part(samples: np.ndarray) -> np.ndarray:
    """The longest stretch of voice: "ye" of "yes", or the vowel of "up"."""
    murmur, formants, hiss = _band_levels(samples)
    voice = np.maximum(murmur, formants)
    return _longest_run(samples, (voice > voice.max() - 20) & (voice > hiss + 3))


def nasal_part(samples: np.ndarray) -> np.ndarray:
    """The longest stretch that has little above its first resonance."""
    murmur, formants, hiss = _band_levels(samples)
    is_loud = murmur > np.maximum(murmur, formants).max() - 20
    return _longest_run(samples, is_loud & (murmur > np.maximum(formants, hiss) + 11))


def hissed_part(samples: np.ndarray) -> np.ndarray:
    murmur, formants, hiss = _band_levels(samples)
    return _longest_run(samples, hiss > np.maximum(murmur, formants))


def is_open_vowel(samples: np.ndarray) -> bool:
    murmur, formants, _ = _band_levels(samples)
    return bool(np.median(formants - murmur) > -2)


def pitch_of(samples: np.ndarray) -> float:
    """The median in hertz."""
    track = parselmouth.Sound(np.pad(samples, 4 * HOP).astype(float), RATE).to_pitch(0.02, 60, 500)
    hertz = track.selected_array["frequency"]
    return float(np.median(hertz[hertz > 0])) if hertz.any() else _USUAL_PITCH


def part_of(samples: np.ndarray, first: float, last: float) -> np.ndarray:
    """From one share of its length to another."""
    return samples[round(first * len(samples)) : round(last * len(samples))]


def faded(samples: np.ndarray, rise: float, fall: float) -> np.ndarray:
    """At unit power, rising and falling over so many seconds."""
    times = np.arange(len(samples)) / RATE
    return unit_power(samples * np.minimum(times / rise, 1) * np.minimum(times[::-1] / fall, 1))


def cross_faded(first: np.ndarray, second: np.ndarray, seconds: float) -> np.ndarray:
    overlap = min(round(seconds * RATE), len(first) // 2, len(second) // 2)
    rising = np.linspace(0, 1, overlap, dtype=np.float32)
    return np.r_[first[:-overlap], first[-overlap:] * rising[::-1] + second[:overlap] * rising, second[overlap:]]
