"""Finds the frames in which a microphone hears only the other speaker."""

from collections.abc import Sequence

import numpy as np

from cqt_f0 import Activity
from cqt_f0.activity import moving_mean

_LEAST_SEPARATION = 10 ** (-6 / 10)
_MARGIN = 10 ** (6 / 10)
_ECHO_FRAMES = 12
_ECHO_DECAY = 10 ** (-2 / 10)  # for each frame


def _coupling(listener: Activity, talker: Activity) -> float:
    """The share of the talker's power that arrives in the listener's microphone."""
    heard, said = moving_mean(listener.power, 11), moving_mean(talker.power, 11)
    loud = said > talker.level / 4
    return float(np.quantile(heard[loud] / said[loud], 0.4)) if loud.any() else 0.0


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


def leaked_frames(activities: Sequence[Activity]) -> list[np.ndarray]:
    """For each channel, the frames that hold no more than the partner's voice would put there."""
    if len(activities) == 1:
        return [np.zeros(len(activities[0].power), bool)]
    a, b = (moving_mean(activity.power, 3) for activity in activities)
    into_a, into_b = leak_gains(activities)
    return [a < _with_echo(b) * (into_a * _MARGIN), b < _with_echo(a) * (into_b * _MARGIN)]
