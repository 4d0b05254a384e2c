"""Causal voice activity: a small LSTM on both channels' levels, which tells a voice from its leak."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from annotate.support import model_file
from chmm.dyad import Dyad
from chmm.runtime import kernel
from chmm.turns import RATE, Conversation
from chmm.turns.encoding import Inputs
from chmm.turns.network import Network
from cqt_f0 import causal

ACOUSTIC = "acoustic"
MODEL = Path(__file__).parents[1] / "models" / "voice.chmm"
_GROUPS = 4  # of mel bands
_CUES = 2 * _GROUPS + causal.BANDS // 2 + 5
_FLOOR_RISE, _PEAK_FALL = 0.05, 0.01  # dB for each frame
_HARMONIC_BINS = (8, 160)
_HALF_HARMONIC = 3  # bins from a low voice's harmonic to the valley beside it
_UNIT = 20  # dB that make 1 in a cue
_HIGHEST, _LOWEST = 50, -60  # dB above the floor, and below the loudness or the peak, that a cue tells apart
_UNVOICED_PENALTY = 20  # dB by which an unvoiced frame counts less towards the peak
_SEMITONES_PER_UNIT = 40
_START_FLOOR, _START_PEAK = 1e3, -120.0  # so that the first frame replaces both


@kernel
def _likeness(a: np.ndarray, b: np.ndarray) -> float:
    """How well the fine structure of two spectra agrees. A leak has the harmonics of its source."""
    both = first = second = 0.0
    for index in range(*_HARMONIC_BINS):
        x = (a[index] - a[index + _HALF_HARMONIC]) / (a[index] + a[index + _HALF_HARMONIC] + causal.FLOOR)
        y = (b[index] - b[index + _HALF_HARMONIC]) / (b[index] + b[index + _HALF_HARMONIC] + causal.FLOOR)
        both, first, second = both + x * y, first + x * x, second + y * y
    return both / np.sqrt(first * second + 1e-9)


@kernel
def _cues(power: np.ndarray, bands: np.ndarray, rows: np.ndarray, memory: np.ndarray, cues: np.ndarray) -> None:
    """Fill `cues` (2, frames, cues). Levels count from each channel's own floor and peak, which `memory` follows.

    A row holds each group's level above its floor and against the other channel, the shape of the spectrum, and then
    the loudness below the peak, the two peaks' difference, the voicing, the channels' likeness and the pitch.
    """
    size = causal.BANDS // _GROUPS
    for frame in range(power.shape[1]):
        likeness = _likeness(power[0, frame], power[1, frame])
        for own in range(2):
            loudness, voicing, row = rows[own, frame, 0], rows[own, frame, 2], cues[own, frame]
            peak = memory[own, _GROUPS] = max(
                memory[own, _GROUPS] - _PEAK_FALL, loudness - _UNVOICED_PENALTY * (1 - voicing)
            )
            for group in range(_GROUPS):
                level = other = 0.0
                for band in range(group * size, (group + 1) * size):
                    level, other = level + bands[own, frame, band] / size, other + bands[1 - own, frame, band] / size
                memory[own, group] = min(memory[own, group] + _FLOOR_RISE, level)
                row[group] = min(level - memory[own, group], _HIGHEST) / _UNIT
                row[_GROUPS + group] = np.tanh((level - other) / _UNIT)
            for pair in range(causal.BANDS // 2):
                level = (bands[own, frame, 2 * pair] + bands[own, frame, 2 * pair + 1]) / 2
                row[2 * _GROUPS + pair] = max(level - loudness, _LOWEST) / _UNIT + 1
            row[-5] = max(loudness - peak, _LOWEST) / _UNIT + 1
            row[-4] = np.tanh((peak - memory[1 - own, _GROUPS]) / _UNIT)
            row[-3] = 2 * voicing - 1
            row[-2] = 2 * likeness
            row[-1] = rows[own, frame, 1] / _SEMITONES_PER_UNIT


class Cues:
    """What the detector hears of two channels, which must be pushed for equally many frames at a time."""

    def __init__(self, rates: Sequence[int]) -> None:
        self._spectra = [causal.Spectra(rate) for rate in rates]
        self._memory = np.array([[_START_FLOOR] * _GROUPS + [_START_PEAK]] * 2)

    def push(self, channels: Iterable[np.ndarray]) -> tuple[Inputs, np.ndarray]:
        """The network's inputs, and the acoustic descriptors (2, frames, 9)."""
        power = np.array([spectra.push(samples) for spectra, samples in zip(self._spectra, channels, strict=True)])
        bands, rows = (
            x.reshape(*power.shape[:2], x.shape[1]) for x in causal.describe(power.reshape(-1, power.shape[2]))
        )
        cues = np.empty((*power.shape[:2], _CUES), np.float32)
        _cues(power, bands, rows, self._memory, cues)
        return Inputs(cues, np.empty((*power.shape[:2], 0), np.int32)), rows


@cache
def _network() -> Network:
    with model_file.opened(MODEL) as contents:
        return Network(contents.arrays)


class Listener:
    """Turns audio into frames: who is speaking, and the built-in acoustic features."""

    def __init__(self, rates: Sequence[int]) -> None:
        self._cues, self._state = Cues(rates), _network().start()

    def push(self, channels: Iterable[np.ndarray]) -> Conversation:
        inputs, rows = self._cues.push(channels)
        a, b = _network().run(inputs, self._state)[..., 0] > 0.5
        return Conversation(Dyad(a, b, RATE), {ACOUSTIC: Dyad(rows[0], rows[1], RATE)})
