"""Inter-pausal units and the speaker's level, found from the audio alone. Neither depends on the gain."""

from typing import NamedTuple

import numpy as np

from cqt_f0.clock import HOP, Signal, frame_count, framewise
from cqt_f0.runtime import kernel

SHORTEST_PAUSE = 20  # frames
SHORTEST_UNIT = 6
LONGEST_UNIT = 3000  # longer ones are cut, so that steady noise cannot make a block of unbounded size
_ABOVE_NOISE = 10 ** (8 / 10)
_BELOW_SPEECH = 10 ** (-28 / 10)
_SILENT_LEVEL = 1e-12


class Activity(NamedTuple):
    power: np.ndarray  # (frames,)
    level: float  # the power of the speaker's loud vowels
    noise: float  # the power between sounds
    units: np.ndarray  # (n, 2): first frame, and the frame after the last

    @property
    def speaking(self) -> np.ndarray:
        """Whether each frame lies in a unit."""
        steps = np.zeros(len(self.power) + 1, np.int8)
        steps[self.units[:, 0]] += 1
        steps[self.units[:, 1]] -= 1
        return np.cumsum(steps[:-1], dtype=np.int8) > 0

    def whole_units(self, start: int, stop: int) -> tuple[range, np.ndarray]:
        """These frames widened so that no unit is cut, and the units counted from the first of them."""
        units = self.units[(self.units[:, 1] > start) & (self.units[:, 0] < stop)]
        frames = range(units.min(initial=start), units.max(initial=stop))
        return frames, units - frames.start


@kernel
def _variances(hops: np.ndarray, variances: np.ndarray) -> None:
    for frame in range(len(hops)):
        total = squares = np.float32(0)
        for index in range(HOP):
            deviation = hops[frame, index] - hops[frame, 0]
            total += deviation
            squares += deviation * deviation
        variances[frame, 0] = max(squares / HOP - (total / HOP) ** 2, 0)


def _hop_power(samples: np.ndarray) -> np.ndarray:
    variances = np.empty((len(samples) // HOP, 1), np.float32)
    _variances(np.require(samples, np.float32, ["C", "W"]).reshape(-1, HOP), variances)
    return variances


def frame_power(signal: Signal) -> np.ndarray:
    """The variance of each 10 ms, which an offset does not change."""
    return framewise(_hop_power, signal, range(frame_count(signal)), margin=0, columns=1).ravel()


def moving_mean(x: np.ndarray, frames: int) -> np.ndarray:
    return np.convolve(np.pad(x, frames // 2, "edge"), np.full(frames, 1 / frames, np.float32), "valid")


def find_units(audible: np.ndarray) -> np.ndarray:
    """Join audible frames into units (n, 2) across pauses under 200 ms."""
    starts, stops = np.flatnonzero(np.diff(audible, prepend=False, append=False)).reshape(-1, 2).T
    pauses = np.flatnonzero(starts[1:] - stops[:-1] >= SHORTEST_PAUSE)
    starts, stops = np.r_[starts[:1], starts[pauses + 1]], np.r_[stops[pauses], stops[-1:]]
    units = [
        (first, min(first + LONGEST_UNIT, stop))
        for start, stop in zip(starts, stops, strict=True)
        if stop - start >= SHORTEST_UNIT
        for first in range(start, stop, LONGEST_UNIT)
    ]
    return np.array(units, np.int64).reshape(-1, 2)


def find_activity(power: np.ndarray) -> Activity:
    """Analyse one channel's `frame_power`."""
    if not len(power):
        return Activity(power, _SILENT_LEVEL, 0.0, np.empty((0, 2), np.int64))
    # Half of all the energy lies above the level, so neither long silences nor a fainter partner pull it down.
    syllables = np.sort(moving_mean(power, 11))
    energy = np.cumsum(syllables, dtype=float)
    level = max(float(syllables[np.searchsorted(energy, energy[-1] / 2)]), _SILENT_LEVEL)
    smooth = moving_mean(power, 3)
    noise = float(np.quantile(smooth, 0.03))
    return Activity(power, level, noise, find_units(smooth > max(noise * _ABOVE_NOISE, level * _BELOW_SPEECH)))
