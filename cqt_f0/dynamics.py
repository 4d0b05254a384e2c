"""Filters along time."""

import numpy as np

from cqt_f0.runtime import kernel

DELTA_REACH = 4
RASTA_POLE = 0.98
RASTA_MEMORY = 800  # frames until the past has faded below float32 rounding
_RASTA_REACH = 2
_SETTLING_FRAMES = 300


@kernel
def _slope(x: np.ndarray, reach: int, slopes: np.ndarray) -> None:
    scale = 3 / (reach * (reach + 1) * (2 * reach + 1))
    for frame in range(len(x)):
        for distance in range(1, reach + 1):
            later, earlier = min(frame + distance, len(x) - 1), max(frame - distance, 0)
            weight = np.float32(distance * scale)
            for column in range(x.shape[1]):
                slopes[frame, column] += weight * (x[later, column] - x[earlier, column])


@kernel
def _leaky_sum(x: np.ndarray, state: np.ndarray) -> None:
    for frame in range(len(x)):
        for column in range(x.shape[1]):
            state[column] = RASTA_POLE * state[column] + x[frame, column]
            x[frame, column] = state[column]


def deltas(x: np.ndarray, *, reach: int = DELTA_REACH) -> np.ndarray:
    """The regression slope of each column of `x` (frames, D) over `2 * reach + 1` frames. The ends repeat."""
    if np.ndim(x) != 2 or reach < 1:
        raise ValueError("x must have shape (frames, D), and reach must be at least 1")
    slopes = np.zeros(np.shape(x), np.float32)
    _slope(np.require(x, np.float32, ["C", "W"]), reach, slopes)
    return slopes


def rasta(x: np.ndarray) -> np.ndarray:
    """Hermansky and Morgan's band-pass filter on each column, which removes a channel's constant colouring.

    It starts as if the mean of the first 3 s had gone before, so that a short clip needs no time to settle.
    """
    filtered = deltas(x, reach=_RASTA_REACH)
    if len(x):
        _leaky_sum(filtered, x[0] - x[:_SETTLING_FRAMES].mean(axis=0, dtype=float))
    return filtered
