"""Runs the network over overlapping windows, one on each core, and fades the results into each other."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np

from annotate.detection.network_inputs import Channel
from chmm.runtime import parallel_map
from cqt_f0.mel import WINDOW

FRAMES_PER_STEP = 2
_WINDOW_STEPS = 300
_OVERLAP_STEPS = 16


class Encoder:
    """An ONNX network from (1, frames, mel bands + 1) to (1, steps, width), and its mel `bands`."""

    def __init__(self, network: bytes, bands: np.ndarray) -> None:
        import onnxruntime  # slow to import, and the classic model does without it

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        self.network, self.bands = network, bands.astype(np.float32)
        try:
            self._session = onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])
            probe = self._embed(np.zeros((FRAMES_PER_STEP, bands.shape[1] + 1), np.float32))
        except Exception as error:  # onnxruntime's exceptions share no other base
            raise ValueError("the network does not run") from error
        if len(bands) != WINDOW // 2 + 1 or len(probe) != 1:
            raise ValueError("the network has the wrong shape")
        self.width: int = probe.shape[1]

    def _embed(self, inputs: np.ndarray) -> np.ndarray:
        whole_steps = np.pad(inputs, ((0, -len(inputs) % FRAMES_PER_STEP), (0, 0)), "edge")
        return self._session.run(None, {"inputs": whole_steps[None]})[0][0]

    def run(self, channels: Sequence[Channel], finish: Callable[[np.ndarray], np.ndarray]) -> list[np.ndarray]:
        """For each channel, a row for every step of its heard frames. `finish` is a linear map of the embedding."""

        def run_window(job: tuple[Channel, slice]) -> np.ndarray:
            channel, steps = job
            positions = slice(steps.start * FRAMES_PER_STEP, steps.stop * FRAMES_PER_STEP)
            return finish(self._embed(channel.inputs(positions, self.bands)))

        windows = [_windows(-(-len(channel.heard) // FRAMES_PER_STEP)) for channel in channels]
        jobs = [(channel, steps) for channel, own in zip(channels, windows, strict=True) for steps in own]
        results = iter(parallel_map(run_window, jobs))
        nothing = finish(np.empty((0, self.width), np.float32))
        return [_fade(own, [next(results) for _ in own]) if own else nothing for own in windows]


def _windows(steps: int) -> list[slice]:
    """As few windows as cover the steps, all equally long."""
    if steps <= _WINDOW_STEPS:
        return [slice(0, steps)] if steps else []
    count = -(-(steps - _OVERLAP_STEPS) // (_WINDOW_STEPS - _OVERLAP_STEPS))
    starts = [(steps - _OVERLAP_STEPS) * index // count for index in range(count + 1)]
    return [slice(start, following + _OVERLAP_STEPS) for start, following in itertools.pairwise(starts)]


def _fade(windows: list[slice], results: list[np.ndarray]) -> np.ndarray:
    joined = np.empty((windows[-1].stop, results[0].shape[1]), results[0].dtype)
    rising = np.sin(np.linspace(0, np.pi / 2, _OVERLAP_STEPS))[:, None] ** 2
    for steps, result in zip(windows, results, strict=True):
        if steps.start:
            result[:_OVERLAP_STEPS] = rising * result[:_OVERLAP_STEPS] + (1 - rising) * joined[steps][:_OVERLAP_STEPS]
        joined[steps] = result
    return joined
