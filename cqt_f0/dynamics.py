"""Filters along time."""

import numpy as np

from cqt_f0.runtime import kernel

DELTA_REACH = 4  # frames on each side
RASTA_POLE = 0.98
RASTA_MEMORY = 800  # frames until the past has faded below float32 rounding
RASTA_REACH = 2
_SETTLING_FRAMES = 300


@kernel
def _slope(x: np.ndarray, reach: int, slopes: np.ndarray) -> None:
    scale = 3 / (reach * (reach + 1) * (2 * reach + 1))  # 1 over the sum of the squared distances on both sides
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
    """Compute the regression slope of each column around each frame. The ends repeat.

    Parameters
    ----------
    x : ndarray, shape (frames, D)
        Any features.
    reach : int, default 4
        The frames on each side that the slope is fitted to.

    Returns
    -------
    ndarray of float32, shape (frames, D)
        The change for each frame.

    Examples
    --------
    >>> import numpy as np
    >>> from cqt_f0 import deltas
    >>> deltas(np.array([[0.0], [2.0], [4.0], [6.0]]), reach=1).ravel()
    array([1., 2., 2., 1.], dtype=float32)
    """
    if np.ndim(x) != 2 or reach < 1:
        raise ValueError("x must have shape (frames, D), and reach must be at least 1")
    slopes = np.zeros(np.shape(x), np.float32)
    _slope(np.require(x, np.float32, ["C", "W"]), reach, slopes)
    return slopes


def rasta(x: np.ndarray) -> np.ndarray:
    """Apply Hermansky and Morgan's band-pass filter to each column, which removes a channel's constant colouring.

    It starts as if the mean of the first 3 s had gone before, so that a short clip needs no time to settle.

    Parameters
    ----------
    x : ndarray, shape (frames, D)
        Cepstra or log spectra, at 100 frames a second.

    Returns
    -------
    ndarray of float32, shape (frames, D)
        The filtered columns.

    Examples
    --------
    >>> import numpy as np
    >>> from cqt_f0 import rasta
    >>> cepstra = np.random.default_rng(0).normal(size=(200, 13))
    >>> np.allclose(rasta(cepstra + 5), rasta(cepstra), atol=1e-4)
    True
    """
    filtered = deltas(x, reach=RASTA_REACH)
    if len(x) > 0:
        first_step = x[0] - x[:_SETTLING_FRAMES].mean(axis=0, dtype=float)
        _leaky_sum(filtered, first_step)
    return filtered
