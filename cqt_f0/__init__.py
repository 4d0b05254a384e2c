"""Speech features at 100 frames a second: constant-Q F0 cepstra and RASTA MFCCs. Samples in, arrays out."""

from cqt_f0.activity import Activity, find_activity, frame_power
from cqt_f0.bank import FREQUENCIES, constant_q
from cqt_f0.clock import FRAME_RATE, HOP, SAMPLE_RATE, Signal
from cqt_f0.dynamics import deltas, rasta
from cqt_f0.extraction import F0_COLUMNS, MFCC_COLUMNS, feature_block, features
from cqt_f0.mel import mfcc
from cqt_f0.pitch import f0_cepstra, frame_f0, mean_f0, normalised_spectrum

__all__ = [
    "F0_COLUMNS",
    "FRAME_RATE",
    "FREQUENCIES",
    "HOP",
    "MFCC_COLUMNS",
    "SAMPLE_RATE",
    "Activity",
    "Signal",
    "constant_q",
    "deltas",
    "f0_cepstra",
    "feature_block",
    "features",
    "find_activity",
    "frame_f0",
    "frame_power",
    "mean_f0",
    "mfcc",
    "normalised_spectrum",
    "rasta",
]
