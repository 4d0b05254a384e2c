"""Sounds that are not words, made from noise and pulses. Each comes at unit power."""

import numpy as np
from scipy import fft, signal

from recipes.simulator import RATE


def unit_power(samples: np.ndarray) -> np.ndarray:
    return (samples / (np.sqrt(np.mean(np.square(samples))) + 1e-12)).astype(np.float32)


def _times(seconds: float) -> np.ndarray:
    return np.arange(round(seconds * RATE)) / RATE


def _resonate(source: np.ndarray, formants: np.ndarray, bandwidth: float) -> np.ndarray:
    return np.sum([signal.lfilter(*signal.iirpeak(f, f / bandwidth, fs=RATE), source) for f in formants], axis=0)


def _open_vowel(rng: np.random.Generator) -> np.ndarray:
    return rng.uniform([500, 1100, 2300, 3300], [900, 1900, 2900, 4200])


def _voicing(hertz: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    wobble = 1 + 0.02 * np.repeat(rng.standard_normal(len(hertz) // 80 + 1), 80)[: len(hertz)]
    return unit_power(signal.sawtooth(2 * np.pi * np.cumsum(hertz * wobble) / RATE))


def coloured_noise(length: int, rng: np.random.Generator) -> np.ndarray:
    """From white to brown, with a few broad peaks, as of fans and rooms."""
    size = fft.next_fast_len(length, real=True)
    octaves = np.log2(np.maximum(fft.rfftfreq(size, 1 / RATE), 30) / 30).astype(np.float32)
    decibels = -rng.uniform(0, 6) * octaves + np.interp(octaves, np.linspace(0, 8, 12), rng.normal(0, 3, 12))
    spectrum = rng.standard_normal(2 * len(octaves), np.float32).view(np.complex64)
    return unit_power(fft.irfft(spectrum * 10 ** (decibels.astype(np.float32) / 20), size)[:length])


def hum(length: int, rng: np.random.Generator) -> np.ndarray:
    mains, times = rng.choice([50, 60, 100, 120]), _times(0.1)
    harmonics = np.arange(1, rng.integers(2, 30))[:, None]
    strengths = rng.random(harmonics.shape) / harmonics ** rng.uniform(0, 2)
    return unit_power(np.resize((strengths * np.sin(2 * np.pi * mains * harmonics * times)).sum(axis=0), length))


def breath(rng: np.random.Generator) -> np.ndarray:
    length = len(_times(rng.uniform(0.2, 0.8)))
    airflow = _resonate(rng.standard_normal(length), _open_vowel(rng), rng.uniform(200, 700))
    if rng.random() < 0.3:  # straight onto the microphone
        airflow = airflow + 20 * signal.lfilter(*signal.butter(2, 150, fs=RATE), rng.standard_normal(length))
    return unit_power(airflow * signal.windows.hann(length) ** rng.uniform(0.5, 1.5))


def laugh(rng: np.random.Generator) -> np.ndarray:
    """Breathy pulses about five times a second, sinking in pitch and strength."""
    times, pace = _times(rng.uniform(0.4, 1.6)), rng.uniform(4, 6.5)
    phase = times * pace % 1
    pulses = np.sin(np.pi * np.minimum(phase / rng.uniform(0.4, 0.8), 1)) ** 2
    hertz = rng.uniform(140, 420) * (1 - 0.15 * times) * (1 - 0.2 * phase)
    air = rng.standard_normal(len(times)) * rng.uniform(0.05, 0.3) * (0.4 + pulses)
    source = _voicing(hertz, rng) * pulses * rng.uniform(0, 1) + air
    envelope = np.exp(-times * rng.uniform(0, 1.5)) * signal.windows.tukey(len(times), 0.1)
    return unit_power(_resonate(source, _open_vowel(rng), rng.uniform(90, 250)) * envelope)


def cough(rng: np.random.Generator) -> np.ndarray:
    """Bursts of noise that end in rough voice, as in clearing the throat."""
    bursts, formants = [], _open_vowel(rng) * rng.uniform(0.6, 1)
    for _ in range(rng.integers(1, 4)):
        times = _times(rng.uniform(0.15, 0.35))
        air = rng.standard_normal(len(times)) * np.exp(-times / rng.uniform(0.03, 0.12))
        voice = _voicing(rng.uniform(110, 300) * (1 - times), rng) * signal.windows.hann(len(times)) ** 4
        bursts.append(_resonate(air + voice * rng.uniform(0, 0.6), formants, rng.uniform(200, 600)))
    return unit_power(np.concatenate(bursts))


def knock(rng: np.random.Generator) -> np.ndarray:
    """A click, a key, or something put down on the table."""
    times = _times(rng.uniform(0.02, 0.3))
    strike = coloured_noise(len(times), rng) * np.exp(-times / times[-1] * rng.uniform(5, 15))
    return unit_power(strike + _resonate(strike, np.exp(rng.uniform(4.5, 8.5, 3)), 30) * rng.uniform(0, 10))


def tone(rng: np.random.Generator) -> np.ndarray:
    """A beep, a ring, a buzz or a glide. Steady and pitched, it is the nearest thing to a filler that is none."""
    times = _times(np.exp(rng.uniform(-2, 1.2)))
    hertz = np.exp(rng.uniform(4.4, 7.5)) * 2 ** (rng.choice([0, 0, 1]) * rng.uniform(-1, 1) * times / times[-1])
    phase = 2 * np.pi * np.cumsum(hertz) / RATE
    shape = (np.sin, np.sin, signal.square, signal.sawtooth)[rng.integers(4)]
    chord = shape(phase) + rng.choice([0, 1]) * np.sin(phase * rng.uniform(1.1, 2))
    return unit_power(chord * signal.windows.tukey(len(times), rng.uniform(0, 0.2)))


def tune(length: int, rng: np.random.Generator) -> np.ndarray:
    """Notes in the range of the voice, on an instrument with many harmonics."""
    times, harmonics = _times(rng.uniform(0.2, 0.9)), np.arange(1, rng.integers(3, 12))[:, None]
    strengths = rng.uniform(0.3, 1, harmonics.shape) / harmonics ** rng.uniform(0.5, 1.5)
    envelope = np.exp(-times * rng.uniform(0, 5)) * signal.windows.tukey(len(times), rng.uniform(0.02, 0.3))
    wavering = times + rng.uniform(0, 5e-4) * np.sin(2 * np.pi * rng.uniform(4, 7) * times)
    pitches = rng.uniform(80, 260) * 2 ** (rng.integers(15, size=6) / 12)
    notes = [(strengths * np.sin(2 * np.pi * hertz * harmonics * wavering)).sum(axis=0) * envelope for hertz in pitches]
    parts = rng.integers(len(notes), size=(rng.integers(1, 3), length // len(times) + 1))
    return unit_power(np.array(notes, np.float32)[parts].sum(axis=0).ravel()[:length])


def rumble(rng: np.random.Generator) -> np.ndarray:
    """A rustle, a scrape or a handled microphone: noise that swells and flutters, often with a resonance."""
    length = len(_times(np.exp(rng.uniform(-1.8, 0.6))))
    noise = coloured_noise(length, rng)
    ringing = unit_power(_resonate(noise, np.exp(rng.uniform(4.3, 7.6, rng.integers(1, 4))), rng.uniform(10, 120)))
    flutter = np.exp(
        np.interp(np.linspace(0, 1, length), np.linspace(0, 1, 12), rng.normal(0, rng.uniform(0, 1.2), 12))
    )
    return unit_power(
        (noise * rng.random() ** 2 + ringing) * flutter * signal.windows.tukey(length, rng.uniform(0.2, 1))
    )
