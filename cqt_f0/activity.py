"""Inter-pausal units and the speaker's level, found from the audio alone. Neither depends on the gain."""

from typing import NamedTuple

import numpy as np

from cqt_f0.clock import HOP, Signal, frame_count, framewise
from cqt_f0.runtime import kernel

SHORTEST_PAUSE = 20  # frames
SHORTEST_UNIT = 6
LONGEST_UNIT = 3000  # longer ones are cut, so that steady noise cannot make a block of unbounded size
SYLLABLE_FRAMES = 11  # the power is averaged over this many for the level
SOUND_FRAMES = 3  # and over this many for the noise and the units
# A frame is audible if it is 8 dB above the noise, and no more than 28 dB below the speaker's level.
_ABOVE_NOISE = 10 ** (8 / 10)
_BELOW_SPEECH = 10 ** (-28 / 10)
_SILENT_LEVEL = 1e-12
_NOISE_QUANTILE = 0.03


class Activity(NamedTuple):
    """When one channel is audible, and how loud it is. Powers are mean squares of the samples.

    Attributes
    ----------
    power : ndarray, shape (frames,)
        The power of each 10 ms.
    level : float
        The power of the speaker's loud vowels.
    noise : float
        The power between sounds.
    units : ndarray of int, shape (n, 2)
        The first frame of each inter-pausal unit, and the frame after its last.

    Examples
    --------
    >>> import numpy as np
    >>> from cqt_f0 import Activity
    >>> activity = Activity(np.ones(5), level=1.0, noise=0.0, units=np.array([[1, 3]]))
    >>> activity.speaking
    array([False,  True,  True, False, False])
    """

    power: np.ndarray
    level: float
    noise: float
    units: np.ndarray

    @property
    def speaking(self) -> np.ndarray:
        """Whether each frame lies in a unit."""
        steps = np.zeros(len(self.power) + 1, np.int8)
        steps[self.units[:, 0]] += 1
        steps[self.units[:, 1]] -= 1
        return np.cumsum(steps[:-1], dtype=np.int8) > 0

    def whole_units(self, start: int, stop: int) -> tuple[range, np.ndarray]:
        """These frames widened so that no unit is cut, and the units counted from the first of them."""
        unit_starts, unit_stops = self.units.T
        units = self.units[(unit_stops > start) & (unit_starts < stop)]
        frames = range(units.min(initial=start), units.max(initial=stop))
        return frames, units - frames.start


@kernel
def _variances(hops: np.ndarray, variances: np.ndarray) -> None:
    """Counting from each hop's first sample keeps a large offset from swamping the float32 sums."""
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
    """Measure the variance of each 10 ms, which an offset does not change.

    Parameters
    ----------
    signal : Signal, shape (samples,)
        One channel at 16 kHz.

    Returns
    -------
    ndarray of float32, shape (frames,)
        The power of the 160 samples from each frame's time on.

    Examples
    --------
    >>> import numpy as np
    >>> from cqt_f0 import frame_power
    >>> frame_power(np.tile(np.float32([0.5, -0.5]), 160))
    array([0.25, 0.25], dtype=float32)
    """
    return framewise(_hop_power, signal, range(frame_count(signal)), margin=0, columns=1).ravel()


def moving_mean(x: np.ndarray, frames: int) -> np.ndarray:
    """The mean of an odd number of `frames` around each value of `x`. The ends repeat."""
    return np.convolve(np.pad(x, frames // 2, "edge"), np.full(frames, 1 / frames, np.float32), "valid")


def find_units(audible: np.ndarray) -> np.ndarray:
    """Join audible frames into units (n, 2) across pauses under 200 ms."""
    changes = np.flatnonzero(np.diff(audible, prepend=False, append=False))
    sound_starts, sound_stops = changes[::2], changes[1::2]
    before_pause = np.flatnonzero(sound_starts[1:] - sound_stops[:-1] >= SHORTEST_PAUSE)
    starts = np.r_[sound_starts[:1], sound_starts[before_pause + 1]]
    stops = np.r_[sound_stops[before_pause], sound_stops[-1:]]
    units = []
    for start, stop in zip(starts, stops, strict=True):
        if stop - start >= SHORTEST_UNIT:
            units += [(first, min(first + LONGEST_UNIT, stop)) for first in range(start, stop, LONGEST_UNIT)]
    return np.array(units, np.int64).reshape(-1, 2)


def speech_level(syllables: np.ndarray) -> float:
    """The power of loud vowels, from each frame's power averaged over a syllable.

    Half of all the energy lies above it, so neither long silences nor a fainter partner pull it down.
    """
    if len(syllables) == 0:
        return _SILENT_LEVEL
    ordered = np.sort(syllables)
    energy = np.cumsum(ordered, dtype=float)
    return max(float(ordered[np.searchsorted(energy, energy[-1] / 2)]), _SILENT_LEVEL)


def find_activity(power: np.ndarray, usable: np.ndarray | None = None) -> Activity:
    """Find one channel's inter-pausal units, its level and its noise.

    Parameters
    ----------
    power : ndarray, shape (frames,)
        From `frame_power`.
    usable : ndarray of bool, shape (frames,), optional
        The frames to go by. The others, such as a line-up tone, count for neither the level nor the noise, and are
        not audible.

    Returns
    -------
    Activity
        Its units are sounds joined across pauses under 200 ms.

    Examples
    --------
    A sound from frame 100 to frame 150, which the smoothing widens by a frame on each side:

    >>> import numpy as np
    >>> from cqt_f0 import find_activity
    >>> power = np.full(300, 1e-6)
    >>> power[100:150] = 0.01
    >>> find_activity(power).units.tolist()
    [[99, 151]]
    """
    usable = np.ones(len(power), bool) if usable is None else usable
    if not usable.any():
        return Activity(power, _SILENT_LEVEL, 0.0, np.empty((0, 2), np.int64))
    kept = power[usable]
    level = speech_level(moving_mean(kept, SYLLABLE_FRAMES))
    smooth = moving_mean(kept, SOUND_FRAMES)
    noise = float(np.quantile(smooth, _NOISE_QUANTILE))
    audible = np.zeros(len(power), bool)
    audible[usable] = smooth > max(noise * _ABOVE_NOISE, level * _BELOW_SPEECH)
    return Activity(power, level, noise, find_units(audible))
