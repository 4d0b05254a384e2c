"""The paper's 57 features, for a whole signal or any block of it."""

import numpy as np
from numpy.typing import ArrayLike

from cqt_f0 import mel, pitch
from cqt_f0.activity import Activity, find_activity, frame_power
from cqt_f0.bank import constant_q_block
from cqt_f0.clock import Signal, to_signal
from cqt_f0.dynamics import DELTA_REACH, RASTA_MEMORY, deltas, rasta

F0_COLUMNS = slice(0, 3 * pitch.COEFFICIENTS)
MFCC_COLUMNS = slice(F0_COLUMNS.stop, F0_COLUMNS.stop + 3 * mel.COEFFICIENTS)
# Relative to the speaker's level. They make digital silence and a quiet room look alike.
_F0_FLOOR = 1e-3
_MEL_FLOOR = 1e-5
_CONTEXT = 2 * DELTA_REACH + 2


def _with_dynamics(cepstra: np.ndarray) -> list[np.ndarray]:
    slopes = deltas(cepstra)
    return [cepstra, slopes, deltas(slopes)]


def feature_block(signal: Signal, activity: Activity, frames: range) -> np.ndarray:
    """Those `frames` of `features`, reading only the part of the signal that they depend on."""
    start, stop = max(frames.start - _CONTEXT, 0), min(frames.stop + _CONTEXT, len(activity.power))
    whole_units, units = activity.whole_units(start, stop)
    power = constant_q_block(signal, whole_units)
    power /= np.float32(activity.level)
    f0 = pitch.f0_cepstra(power, units, floor=_F0_FLOOR)

    settled = range(max(start - RASTA_MEMORY, 0), min(max(stop, RASTA_MEMORY), len(activity.power)))
    mfcc = rasta(mel.mfcc_block(signal, settled, floor=_MEL_FLOOR * activity.level))
    streams = ((f0, whole_units.start), (mfcc, settled.start))
    return np.hstack(
        [part[frames.start - first : frames.stop - first] for x, first in streams for part in _with_dynamics(x)]
    )


def features(samples: ArrayLike, rate: float) -> np.ndarray:
    """(frames, 57): 6 F0 cepstra and 13 RASTA MFCCs, each followed by its deltas and delta-deltas."""
    signal = to_signal(samples, rate)
    activity = find_activity(frame_power(signal))
    return feature_block(signal, activity, range(len(activity.power)))
