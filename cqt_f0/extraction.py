"""The paper's 57 features, for a whole signal or any block of it."""

import numpy as np
from numpy.typing import ArrayLike

from cqt_f0 import mel, pitch
from cqt_f0.activity import Activity, find_activity, frame_power
from cqt_f0.bank import constant_q_block
from cqt_f0.clock import Signal, to_signal
from cqt_f0.dynamics import DELTA_REACH, RASTA_MEMORY, RASTA_REACH, deltas, rasta

_ORDERS = 3  # the cepstra, their deltas and their delta-deltas
F0_COLUMNS = slice(0, _ORDERS * pitch.COEFFICIENTS)
MFCC_COLUMNS = slice(F0_COLUMNS.stop, F0_COLUMNS.stop + _ORDERS * mel.COEFFICIENTS)
# Relative to the speaker's level. They make digital silence and a quiet room look alike.
_F0_FLOOR = 1e-3
_MEL_FLOOR = 1e-5
_CONTEXT = 2 * DELTA_REACH + RASTA_REACH  # frames on each side that a delta-delta depends on


def _with_dynamics(cepstra: np.ndarray, covered: range, wanted: range) -> list[np.ndarray]:
    """The `wanted` frames of the cepstra, deltas and delta-deltas, from cepstra of the wider range `covered`."""
    slopes = deltas(cepstra)
    rows = slice(wanted.start - covered.start, wanted.stop - covered.start)
    return [cepstra[rows], slopes[rows], deltas(slopes)[rows]]


def feature_block(signal: Signal, activity: Activity, frames: range) -> np.ndarray:
    """Compute some frames of `features`, reading only the part of the signal that they depend on.

    Parameters
    ----------
    signal : Signal, shape (samples,)
        One channel at 16 kHz.
    activity : Activity
        Of the whole signal, from `find_activity`.
    frames : range
        Consecutive frames of 10 ms.

    Returns
    -------
    ndarray of float32, shape (len(frames), 57)
        The same rows as `features` gives, to within rounding.

    Examples
    --------
    >>> import numpy as np
    >>> from cqt_f0 import feature_block, features, find_activity, frame_power
    >>> signal = np.random.default_rng(0).normal(size=16000).astype(np.float32)
    >>> block = feature_block(signal, find_activity(frame_power(signal)), range(40, 60))
    >>> np.allclose(block, features(signal, 16000)[40:60], atol=1e-3)
    True
    """
    total_frames = len(activity.power)
    start = max(frames.start - _CONTEXT, 0)
    stop = min(frames.stop + _CONTEXT, total_frames)

    # The mean F0 is that of a whole unit, so none may be cut.
    whole_units, units = activity.whole_units(start, stop)
    power = constant_q_block(signal, whole_units)
    power /= np.float32(activity.level)
    f0 = pitch.f0_cepstra(power, units, floor=_F0_FLOOR)

    # RASTA remembers the frames before these, and takes its first state from the opening seconds of the signal.
    settled = range(max(start - RASTA_MEMORY, 0), min(max(stop, RASTA_MEMORY), total_frames))
    mfcc = rasta(mel.mfcc_block(signal, settled, floor=_MEL_FLOOR * activity.level))
    return np.hstack([*_with_dynamics(f0, whole_units, frames), *_with_dynamics(mfcc, settled, frames)])


def features(samples: ArrayLike, rate: float) -> np.ndarray:
    """Compute the paper's 57 features for each 10 ms of one speaker.

    Parameters
    ----------
    samples : array_like, shape (samples,)
        One channel of finite values.
    rate : float
        Its sample rate in hertz. Any other than 16000 is resampled.

    Returns
    -------
    ndarray of float32, shape (frames, 57)
        `F0_COLUMNS` hold 6 F0 cepstra, and `MFCC_COLUMNS` 13 RASTA MFCCs. Each set is followed by its deltas and
        delta-deltas.

    Examples
    --------
    >>> import numpy as np
    >>> from cqt_f0 import F0_COLUMNS, MFCC_COLUMNS, features
    >>> x = features(np.random.default_rng(0).normal(size=44100), rate=44100)
    >>> x.shape, x[:, F0_COLUMNS].shape, x[:, MFCC_COLUMNS].shape
    ((100, 57), (100, 18), (100, 39))
    """
    signal = to_signal(samples, rate)
    activity = find_activity(frame_power(signal))
    return feature_block(signal, activity, range(len(activity.power)))
