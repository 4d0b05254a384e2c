"""Endless excerpts of the training voices, each through a room, a microphone and noise of its own."""

from collections.abc import Sequence

import numpy as np
import soxr
from scipy import fft

from annotate.speakers.voices.spectra import log_mels
from cqt_f0 import HOP, SAMPLE_RATE
from recipes.simulator import sounds
from recipes.simulator.acoustics import decibels, microphone_response, room_response
from recipes.voices.people import Person

# Played faster or slower, a voice is another person's, so there are several times as many to learn from.
SPEEDS = (0.87, 1.0, 1.13)
FRAMES = 160

_SPEED_SPREAD = 0.025  # within one person, since people in conversation vary more than readers do
_SAMPLES = 32_000  # the excerpt, after the sound whose echoes reach into it
_RESPONSES = 1000
_NOISES, _NOISE_SECONDS = 40, 10
_TELEPHONE_SHARE = 0.3
_TYPICAL_SECONDS = 25  # nobody is drawn more often than a person with this much talk


class Excerpts:
    def __init__(self, people: Sequence[Person], backgrounds: np.ndarray, seed: int) -> None:
        self._rng = rng = np.random.default_rng(seed)
        self._talk = [np.concatenate(person.units) for person in people]
        weights = np.minimum([person.seconds for person in people], _TYPICAL_SECONDS)
        self._shares = weights / weights.sum()
        self._backgrounds = backgrounds / backgrounds.std()
        self._noises = [sounds.coloured_noise(_NOISE_SECONDS * SAMPLE_RATE, rng) for _ in range(_NOISES)]
        rooms = (room_response(rng.uniform(0.15, 0.7), rng.uniform(-3, 25), rng) for _ in range(_RESPONSES))
        microphones = (microphone_response(rng, telephone=rng.random() < _TELEPHONE_SHARE) for _ in range(_RESPONSES))
        self._rooms, self._microphones = ([fft.rfft(x, _SAMPLES) for x in own] for own in (rooms, microphones))

    def batch(self, size: int) -> tuple[np.ndarray, np.ndarray]:
        """Log-mels (size, FRAMES, bands), and the number of each one's voice among all people at all speeds."""
        people = self._rng.choice(len(self._talk), size, p=self._shares)
        speeds = self._rng.integers(len(SPEEDS), size=size)
        spectra = [self._excerpt(person, SPEEDS[speed]) for person, speed in zip(people, speeds, strict=True)]
        return np.stack(spectra), people * len(SPEEDS) + speeds

    def _stretch(self, sound: np.ndarray, length: int = _SAMPLES) -> np.ndarray:
        start = self._rng.integers(len(sound) - length)
        return sound[start : start + length]

    def _excerpt(self, person: int, speed: float) -> np.ndarray:
        rng = self._rng
        length = round(_SAMPLES * speed * rng.lognormal(0, _SPEED_SPREAD), -2)
        voice = soxr.resample(self._stretch(self._talk[person], int(length)), length, _SAMPLES, "LQ")
        around = self._stretch(self._noises[rng.integers(_NOISES)]) * decibels(-60, -18, rng)
        if rng.random() < 0.25:
            around += self._stretch(self._backgrounds) * decibels(-35, -15, rng)
        if rng.random() < 0.15:
            around += self._stretch(self._talk[rng.integers(len(self._talk))]) * decibels(-25, -10, rng)
        room, microphone = (own[rng.integers(_RESPONSES)] for own in (self._rooms, self._microphones))
        heard = fft.irfft((fft.rfft(voice, _SAMPLES) * room + fft.rfft(around)) * microphone)
        last = _SAMPLES // HOP - 2
        spectra = log_mels(heard, range(last - FRAMES, last), level=decibels(-8, 12, rng) ** 2)
        if rng.random() < 0.5:
            masked = slice(first := rng.integers(spectra.shape[1]), first + rng.integers(1, 8))
            spectra[:, masked] = spectra[:, masked].mean()
        return spectra
