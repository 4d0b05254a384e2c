"""The people whose real speech stands in for the words of a script."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy import signal

from cqt_f0 import HOP, find_activity, frame_power
from recipes.banks import Part, read_bank
from recipes.simulator import RATE
from recipes.splicing.cutting import pitch_of
from recipes.splicing.reshaping import pick

_DIP = 14  # decibels. So deep a dip in loudness is mostly a stop or the edge of a word
_SHORTEST_FRAMES = 22
_FEWEST_UNITS = 3
_RAMP = np.linspace(0, 1, HOP // 2, dtype=np.float32)


@dataclass(frozen=True, eq=False)
class Host:
    units: list[np.ndarray]  # inter-pausal units, at about unit power

    @cached_property
    def pitch(self) -> float:
        return pitch_of(np.concatenate(self.units[:_FEWEST_UNITS])[: 3 * RATE])

    @cached_property
    def _cuts(self) -> list[np.ndarray]:
        """For each unit, the frames at which it can be cut."""
        levels = [10 * np.log10(frame_power(unit) + 1e-6) for unit in self.units]
        return [np.r_[0, signal.find_peaks(-level, prominence=_DIP)[0], len(level)] for level in levels]

    def say(self, seconds: float, rng: np.random.Generator) -> np.ndarray:
        """A stretch of speech that lasts about so long. Most begin or end where the reader did."""
        number = rng.integers(len(self.units))
        cuts, frames = self._cuts[number], max(seconds * 100, _SHORTEST_FRAMES)
        one_end = pick([0, 0, cuts[-1], cuts[-1], rng.choice(cuts)], rng)
        lengths = np.abs(cuts - one_end)
        other_end = cuts[np.argmin(np.abs(lengths - frames) + 1e4 * (lengths < _SHORTEST_FRAMES / 2))]
        piece = self.units[number][min(one_end, other_end) * HOP : max(one_end, other_end) * HOP].copy()
        piece[: len(_RAMP)] *= _RAMP
        piece[-len(_RAMP) :] *= _RAMP[::-1]
        return piece


def hosts_of(clips: Iterable[tuple[Hashable, np.ndarray]]) -> list[Host]:
    """From pairs of a speaker and some of their samples."""
    units = defaultdict[Hashable, list[np.ndarray]](list)
    for speaker, samples in clips:
        activity = find_activity(frame_power(samples))
        gain = np.float32(np.sqrt(3 / activity.level))  # loud vowels have some three times the power of speech
        for start, stop in activity.units[np.diff(activity.units).ravel() >= _SHORTEST_FRAMES + 2]:
            units[speaker].append(samples[start * HOP : stop * HOP] * gain)
    return [Host(own) for own in units.values() if len(own) >= _FEWEST_UNITS]


def readers(train: Path, part: Part) -> list[Host]:
    clips = (clip for bank in ("read-native", "read-learners") for clip in read_bank(train, bank, part))
    return hosts_of((clip.speaker, clip.samples) for clip in clips)
