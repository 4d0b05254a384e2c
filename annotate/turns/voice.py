"""Causal voice activity: a small LSTM on both channels' levels, which tells a voice from its leak."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from annotate.support import model_file
from chmm.dyad import Dyad
from chmm.runtime import kernel
from chmm.turns import RATE, Conversation
from chmm.turns.conversation import ACTIVITY, HISTORY
from chmm.turns.encoding import Inputs
from chmm.turns.network import Network
from cqt_f0 import causal

ACOUSTIC = "acoustic"
HEARD_LIVE = (ACTIVITY, HISTORY, ACOUSTIC)
MODEL = Path(__file__).parents[1] / "models" / "voice.chmm"
_GROUPS = 4  # of mel bands
_CUES = 2 * _GROUPS + causal.BANDS // 2 + 5
_FLOOR_RISE, _PEAK_FALL = 0.05, 0.01  # dB for each frame
_HARMONIC_BINS = (8, 160)


@kernel
def _likeness(a: np.ndarray, b: np.ndarray) -> float:
    """How well the fine structure of two spectra agrees. A leak has the harmonics of its source."""
    both = first = second = 0.0
    for index in range(*_HARMONIC_BINS):
        x = (a[index] - a[index + 3]) / (a[index] + a[index + 3] + causal.FLOOR)
        y = (b[index] - b[index + 3]) / (b[index] + b[index + 3] + causal.FLOOR)
        both, first, second = both + x * y, first + x * x, second + y * y
    return both / np.sqrt(first * second + 1e-9)


@kernel
def _cues(power: np.ndarray, bands: np.ndarray, rows: np.ndarray, memory: np.ndarray, cues: np.ndarray) -> None:
    """Levels count from each channel's own floor and peak, which `memory` (2, groups + 1) follows."""
    size = causal.BANDS // _GROUPS
    for frame in range(power.shape[1]):
        likeness = _likeness(power[0, frame], power[1, frame])
        for own in range(2):
            loudness, voicing, row = rows[own, frame, 0], rows[own, frame, 2], cues[own, frame]
            peak = memory[own, _GROUPS] = max(memory[own, _GROUPS] - _PEAK_FALL, loudness - 20 * (1 - voicing))
            for group in range(_GROUPS):
                level = other = 0.0
                for band in range(group * size, (group + 1) * size):
                    level, other = level + bands[own, frame, band] / size, other + bands[1 - own, frame, band] / size
                memory[own, group] = min(memory[own, group] + _FLOOR_RISE, level)
                row[group] = min(level - memory[own, group], 50) / 20
                row[_GROUPS + group] = np.tanh((level - other) / 20)
            for pair in range(causal.BANDS // 2):
                level = (bands[own, frame, 2 * pair] + bands[own, frame, 2 * pair + 1]) / 2
                row[2 * _GROUPS + pair] = max(level - loudness, -60) / 20 + 1
            row[-5], row[-4] = max(loudness - peak, -60) / 20 + 1, np.tanh((peak - memory[1 - own, _GROUPS]) / 20)
            row[-3], row[-2], row[-1] = 2 * voicing - 1, 2 * likeness, rows[own, frame, 1] / 40


class Cues:
    """What the detector hears of two channels, which must be pushed for equally many frames at a time."""

    def __init__(self, rates: Sequence[int]) -> None:
        self._spectra = [causal.Spectra(rate) for rate in rates]
        self._memory = np.array([[1e3] * _GROUPS + [-120.0]] * 2)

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
