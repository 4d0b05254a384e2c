"""A second opinion on each piece's voice, from Resemblyzer's encoder.

It has heard far more people talk freely than the voiceprint network has, and it errs in other places. But it is five
times as slow and cannot describe single moments, so it is only asked about the pieces from which people are counted.
"""

from collections.abc import Sequence
from itertools import batched
from typing import Any

import numpy as np

from annotate.speakers.voices.spectra import TAPER
from annotate.speakers.voices.windows import FRAMES_PER_MOMENT
from annotate.support.progress import map_with_progress
from cqt_f0 import Signal
from cqt_f0.mel import band_power

_BATCH = 8
_POWER = np.float32(1.5)  # of all bands together, to which each piece is brought
_NO_POWER = np.float32(1e-30)


def sign(network: Any, bands: np.ndarray, signal: Signal, pieces: Sequence[np.ndarray]) -> np.ndarray:
    """A vector (pieces, width) for each of at least one piece, which is given as its moments."""

    def spectra(moments: np.ndarray, frames: int) -> np.ndarray:
        """A short piece is repeated to fill its batch. The network's last output counts, so it ends as it should."""
        around = range(moments[0] * FRAMES_PER_MOMENT, (moments[-1] + 1) * FRAMES_PER_MOMENT)
        by_moment = band_power(signal, around, TAPER, bands).reshape(-1, FRAMES_PER_MOMENT, bands.shape[1])
        power = np.concatenate(by_moment[moments - moments[0]])
        power *= _POWER / (power.sum(axis=1).mean() + _NO_POWER)
        return power.take(range(-frames, 0), axis=0, mode="wrap")

    def sign_batch(numbers: Sequence[int]) -> np.ndarray:
        frames = len(pieces[numbers[-1]]) * FRAMES_PER_MOMENT
        return network.run(None, {"spectra": np.stack([spectra(pieces[n], frames) for n in numbers], axis=1)})[0]

    by_length = np.argsort([len(moments) for moments in pieces], kind="stable")
    batches = batched(by_length.tolist(), _BATCH, strict=False)
    return np.vstack(map_with_progress(sign_batch, batches, "Comparing the voices"))[np.argsort(by_length)]
