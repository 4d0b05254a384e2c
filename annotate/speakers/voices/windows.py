"""Who talks within each window of ten seconds, by pyannote's segmentation network.

The network tells up to three *local speakers* apart, of whom two may talk at once. Their numbers mean nothing outside
their window. Time is counted in *moments* of four frames.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from annotate.support.progress import map_with_progress
from cqt_f0 import HOP, Signal
from cqt_f0.clock import excerpt

FRAMES_PER_MOMENT = 4
MOMENT_SAMPLES = FRAMES_PER_MOMENT * HOP
MOMENTS_A_SECOND = 25
LOCAL_SPEAKERS = 3

_WINDOW_MOMENTS = 10 * MOMENTS_A_SECOND
_LONGEST_HOP = 5 * MOMENTS_A_SECOND
_STEP_SAMPLES, _FIRST_STEP_CENTRE = 270, 495  # of the network's outputs
# Its seven classes are silence, each local speaker alone, and each two of them.
_TALKS_IN_CLASS = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]], np.float32)


class Windows(NamedTuple):
    moments: np.ndarray  # (windows, length): the moments that each covers
    classes: np.ndarray  # (windows, length, 7): probabilities

    @property
    def alone(self) -> np.ndarray:
        """(windows, length, local speakers): the probability that one talks, and nobody else."""
        return self.classes[..., 1 : 1 + LOCAL_SPEAKERS]

    @property
    def talking(self) -> np.ndarray:
        """(windows, length, local speakers): the probability that one talks."""
        return self.classes @ _TALKS_IN_CLASS

    @property
    def overlap(self) -> np.ndarray:
        """(windows, length): the probability that two talk."""
        return self.classes[..., 1 + LOCAL_SPEAKERS :].sum(axis=-1)

    def average(self, values: np.ndarray) -> np.ndarray:
        """Values (windows, length) as (moments,). A window counts less near its ends, where it has less context."""
        length = self.moments.shape[1]
        weights = np.broadcast_to(np.hanning(length + 2)[1:-1], values.shape)
        moments = self.moments.ravel()
        return np.bincount(moments, (weights * values).ravel()) / np.bincount(moments, weights.ravel())

    def shared_seconds(self, voices: np.ndarray, count: int) -> np.ndarray:
        """(count, windows, local speakers): how long each voice is taken for each local speaker.

        `voices` (moments,) holds numbers below `count`, and negative ones where there is no voice.
        """
        windows = len(self.moments)
        cells = (np.maximum(voices[self.moments], -1) + 1) * np.int64(windows) + np.arange(windows)[:, None]
        sums = [np.bincount(cells.ravel(), own.ravel(), (count + 1) * windows) for own in np.moveaxis(self.alone, 2, 0)]
        return np.stack(sums, axis=-1).reshape(count + 1, windows, LOCAL_SPEAKERS)[1:] / MOMENTS_A_SECOND


def segment(network: Any, signal: Signal, level: float, moments: int) -> Windows:
    """Run the network over overlapping windows, which together cover so many `moments`."""
    length = min(moments, _WINDOW_MOMENTS)
    starts = np.linspace(0, moments - length, math.ceil((moments - length) / _LONGEST_HOP) + 1).round().astype(int)

    def run_window(start: int) -> np.ndarray:
        samples = excerpt(signal, start * MOMENT_SAMPLES, (start + length) * MOMENT_SAMPLES) / np.float32(level**0.5)
        by_step = np.exp(network.run(None, {"input_values": samples[None, None]})[0][0])
        centres = (np.arange(len(by_step)) * _STEP_SAMPLES + _FIRST_STEP_CENTRE) / MOMENT_SAMPLES - 0.5
        return np.array([np.interp(np.arange(length), centres, column) for column in by_step.T], np.float32).T

    classes = np.array(map_with_progress(run_window, starts.tolist(), "Finding the turns"))
    return Windows(starts[:, None] + np.arange(length), classes)
