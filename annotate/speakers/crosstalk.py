"""Finds the frames in which a microphone hears only the other speaker."""

from collections.abc import Sequence

import numpy as np

from cqt_f0 import Activity
from cqt_f0.activity import moving_mean

_LEAST_SEPARATION = 10 ** (-6 / 10)
_WIDEST_SPREAD = 10 ** (7 / 10)
ONLY_LEAK = 10 ** (-6 / 10)  # above this share, a frame holds nothing of the speaker's own
_WIDEST_PANNING = 10 ** (11 / 10)
_MIX_TOLERANCE = np.log(10 ** (4 / 10))
_ECHO_FRAMES = 12
_ECHO_DECAY = 10 ** (-2 / 10)  # for each frame


def _coupling(listener: Activity, talker: Activity) -> float:
    """The share of the talker's power that arrives in the listener's microphone."""
    heard, said = moving_mean(listener.power, 11), moving_mean(talker.power, 11)
    loud = said > talker.level / 4
    if not loud.any():
        return 0.0
    # A leak keeps a steady ratio. A wide spread means that the listener is talking too.
    lowest, typical = np.quantile(heard[loud] / said[loud], [0.05, 0.4])
    return float(min(typical, lowest * _WIDEST_SPREAD))


def leak_gains(activities: Sequence[Activity]) -> tuple[float, float]:
    """The power ratios by which B leaks into A's channel, and A into B's."""
    a, b = activities
    into_a, into_b = _coupling(a, b), _coupling(b, a)
    if into_a * into_b < _LEAST_SEPARATION:
        return into_a, into_b
    # One voice is the loudest in both channels. It belongs to the one that is clearly louder, if either is.
    return into_a * (into_a < _LEAST_SEPARATION), into_b * (into_b < _LEAST_SEPARATION)


def _with_echo(power: np.ndarray) -> np.ndarray:
    """A leak arrives later than the direct sound, and rings on in the room."""
    held = power.copy()
    for delay in range(1, _ECHO_FRAMES):
        np.maximum(held[delay:], power[:-delay] * np.float32(_ECHO_DECAY ** (delay - 1)), out=held[delay:])
    return held


def leak_shares(activities: Sequence[Activity]) -> list[np.ndarray]:
    """For each channel and frame, the share of its power, from 0 to 1, that the partner's voice would account for."""
    if len(activities) == 1:
        return [np.zeros_like(activities[0].power)]
    a, b = (moving_mean(activity.power, 3) for activity in activities)
    leaks = (_with_echo(other) * np.float32(gain) for other, gain in zip((b, a), leak_gains(activities), strict=True))
    return [
        leak / np.maximum(np.maximum(own, leak), np.float32(1e-30)) for own, leak in zip((a, b), leaks, strict=True)
    ]


def same_mix(activities: Sequence[Activity]) -> bool:
    """Whether the two channels rise and fall together. If one is far fainter, it holds a leak instead."""
    a, b = (moving_mean(activity.power, 21) / np.float32(activity.level) for activity in activities)
    loud = np.maximum(a, b) > 0.05
    gain = activities[0].level / activities[1].level
    steady = all(activity.level < 4 * activity.noise for activity in activities)  # any two hisses are alike
    if steady or not (loud.any() and 1 / _WIDEST_PANNING < gain < _WIDEST_PANNING):
        return False
    differences = np.abs(np.log((a[loud] + 0.005) / (b[loud] + 0.005)))
    # A single short word from a second microphone must be enough to tell.
    return bool(np.count_nonzero(differences > _MIX_TOLERANCE) <= len(differences) / 2000)
