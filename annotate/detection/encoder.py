"""Runs the network over overlapping windows, one on each core, and fades the results into each other.

The network takes frames of 10 ms, and gives one row of its embedding for each *step* of two frames.
"""

import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np

from annotate.detection.network_inputs import Channel
from annotate.support.networks import open_network, trying_network
from annotate.support.progress import map_with_progress
from cqt_f0.mel import WINDOW

FRAMES_PER_STEP = 2
_WINDOW_STEPS = 300  # the most that the network hears at once
_OVERLAP_STEPS = 16
_SPECTRUM_BINS = WINDOW // 2 + 1


class Encoder:
    """A network that turns speech into an embedding.

    Parameters
    ----------
    network : bytes
        An ONNX model from ``inputs`` of shape (1, frames, mel bands + 1) to an embedding (1, steps, width).
    bands : ndarray, shape (201, mel bands)
        The weight of each bin of the power spectrum in each mel band.

    Attributes
    ----------
    width : int
        The number of values in the embedding of one step.

    Raises
    ------
    InputError
        If onnxruntime cannot be imported.
    ValueError
        If the network does not run, or does not have those shapes.
    """

    def __init__(self, network: bytes, bands: np.ndarray) -> None:
        if not isinstance(network, bytes) or bands.ndim != 2 or len(bands) != _SPECTRUM_BINS:
            raise ValueError("the network or its mel bands have the wrong shape")
        self.network = network
        self.bands = bands.astype(np.float32)

        with trying_network():
            self._session = open_network(network)
            embedding = self._embed(np.zeros((FRAMES_PER_STEP, bands.shape[1] + 1), np.float32))
        if embedding.ndim != 2 or len(embedding) != 1:
            raise ValueError("the network has the wrong shape")
        self.width: int = embedding.shape[1]

    def _embed(self, inputs: np.ndarray) -> np.ndarray:
        """From (frames, mel bands + 1) to (steps, width). The last frame is repeated to fill its step."""
        missing_frames = -len(inputs) % FRAMES_PER_STEP
        whole_steps = np.pad(inputs, ((0, missing_frames), (0, 0)), "edge")
        outputs = self._session.run(None, {"inputs": whole_steps[np.newaxis]})
        batch_of_one = outputs[0]
        return batch_of_one[0]

    def run(self, channels: Sequence[Channel], finish: Callable[[np.ndarray], np.ndarray]) -> list[np.ndarray]:
        """Embed the frames that are heard in each channel.

        Parameters
        ----------
        channels : sequence of Channel
            What the network is to hear.
        finish : callable
            Maps a window's embedding (steps, width) to (steps, columns), so that the embedding of a whole recording
            need never be held. It must be linear, because the windows are faded into each other afterwards.

        Returns
        -------
        list of ndarray, shape (steps, columns)
            For each channel, a row for every step of its heard frames.
        """

        def run_window(job: tuple[Channel, slice]) -> np.ndarray:
            channel, steps = job
            positions = slice(steps.start * FRAMES_PER_STEP, steps.stop * FRAMES_PER_STEP)
            return finish(self._embed(channel.inputs(positions, self.bands)))

        # All channels' windows share one pool, so that a quiet channel leaves no core idle.
        windows_by_channel = [_windows(math.ceil(len(channel.heard) / FRAMES_PER_STEP)) for channel in channels]
        jobs: list[tuple[Channel, slice]] = []
        for channel, windows in zip(channels, windows_by_channel, strict=True):
            jobs += [(channel, window) for window in windows]
        results = iter(map_with_progress(run_window, jobs, "Listening"))

        joined = []
        for windows in windows_by_channel:
            if windows:
                joined.append(_fade(windows, [next(results) for _ in windows]))
            else:
                joined.append(finish(np.empty((0, self.width), np.float32)))
        return joined


def _windows(steps: int) -> list[slice]:
    """As few overlapping windows as cover the steps, all about equally long."""
    if steps == 0:
        return []
    if steps <= _WINDOW_STEPS:
        return [slice(0, steps)]
    # Each window ends `_OVERLAP_STEPS` after the next one starts, so it is the starts that are spread evenly.
    last_overlap = steps - _OVERLAP_STEPS
    count = math.ceil(last_overlap / (_WINDOW_STEPS - _OVERLAP_STEPS))
    starts = [last_overlap * index // count for index in range(count + 1)]
    return [slice(start, following + _OVERLAP_STEPS) for start, following in itertools.pairwise(starts)]


def _fade(windows: list[slice], results: list[np.ndarray]) -> np.ndarray:
    """Join the windows' results into one array, cross-fading where they overlap. This overwrites `results`."""
    joined = np.empty((windows[-1].stop, results[0].shape[1]), results[0].dtype)
    rising = np.sin(np.linspace(0, np.pi / 2, _OVERLAP_STEPS))[:, np.newaxis] ** 2
    for window, result in zip(windows, results, strict=True):
        if window.start > 0:
            earlier = joined[window.start : window.start + _OVERLAP_STEPS]
            result[:_OVERLAP_STEPS] = rising * result[:_OVERLAP_STEPS] + (1 - rising) * earlier
        joined[window] = result
    return joined
