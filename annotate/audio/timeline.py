"""Puts decoded frames where their timestamps say, at one rate and with one number of channels.

Frames that follow each other without a break form a run. Each run is placed by its first timestamp: a gap before it
becomes silence, and a small overlap is cut off. A clock that goes far back has been restarted, as where two streams
were joined, so that run goes straight after the one before it.
"""

import logging
from collections.abc import Iterable, Iterator
from itertools import islice, tee
from pathlib import Path

import av
import numpy as np

from annotate.audio.arrays import to_floats
from annotate.audio.stream import BLOCK_SAMPLES, require_short_enough

_IN_STEP = 0.03  # seconds by which a timestamp may differ from the count of samples, since many are rounded
_FRAMES_AHEAD = 25  # Calls stamp packets as they arrive. A break counts only if so many frames agree on it.
_RESTART = 0.2  # seconds back
_GAPS_WORTH_TELLING = 0.25  # seconds in all
_MOST_PLANES = 7  # that PyAV can hand over

logger = logging.getLogger(__name__)


class Timeline:
    def __init__(self, path: Path, rate: int, layout: av.AudioLayout) -> None:
        self._path, self._rate, self._layout = path, rate, layout
        self.late_start = 0.0  # the seconds before the first sample
        self._written = 0  # samples
        self._gaps: list[tuple[float, float]] = []  # the start and the length of each, in seconds
        self._has_told_of_channels = False

    @property
    def seconds(self) -> float:
        """How much has been handed over."""
        return self._written / self._rate

    def place(self, frames: Iterable[av.AudioFrame], origin: float) -> Iterator[np.ndarray]:
        """Blocks (channels, samples) that go on from any earlier ones. `origin` is the timestamp of their start."""
        origin -= self.seconds
        [frames] = tee(frames, 1)  # which can be looked ahead in
        is_first = True
        while first := next(tee(frames, 1)[0], None):
            late = 0 if first.time is None else first.time - origin - self.seconds
            if late < -_RESTART and not is_first:
                origin, late = origin + late, 0
            if late > _IN_STEP and self._written:
                self._gaps.append((self.seconds, late))
            elif late > _IN_STEP:
                self.late_start = late
            yield from self._shifted(self._converted(_run(frames)), round(late * self._rate))
            is_first = False

    def tell_gaps(self) -> None:
        if (missing := sum(length for _, length in self._gaps)) >= _GAPS_WORTH_TELLING:
            logger.warning(
                "%s: %.1f s of sound are missing or damaged, first at %.1f s; they count as silence",
                *(self._path, missing, self._gaps[0][0]),
            )

    def _shifted(self, blocks: Iterator[np.ndarray], late: int) -> Iterator[np.ndarray]:
        """After `late` samples of silence or, if that is negative, without so many of their own."""
        require_short_enough(self._path, self.seconds + late / self._rate)
        self._written += max(late, 0)
        for first in range(0, late, BLOCK_SAMPLES):
            yield np.zeros((self._layout.nb_channels, min(BLOCK_SAMPLES, late - first)), np.float32)
        surplus = max(-late, 0)
        for block in blocks:
            kept, surplus = block[:, surplus:], max(surplus - block.shape[1], 0)
            self._written += kept.shape[1]
            yield kept

    def _converted(self, run: Iterator[av.AudioFrame]) -> Iterator[np.ndarray]:
        channels, resampler = self._layout.nb_channels, None
        for frame in run:
            if frame.layout.nb_channels != channels:
                self._tell_of_channels(frame.layout.nb_channels)
            has_many_planes = frame.format.is_planar and channels > _MOST_PLANES
            if has_many_planes or (frame.rate, frame.layout.nb_channels) != (self._rate, channels):
                resampler = resampler or av.AudioResampler("flt", self._layout, self._rate)
            yield from map(_samples, resampler.resample(frame) if resampler else [frame])
        yield from map(_samples, resampler.resample(None) if resampler else [])

    def _tell_of_channels(self, channels: int) -> None:
        if not self._has_told_of_channels:
            logger.warning(
                "%s: the number of channels changes from %d to %d at %.1f s, and those are mixed to the first number",
                *(self._path, self._layout.nb_channels, channels, self.seconds),
            )
        self._has_told_of_channels = True


def is_gap_between(first: av.AudioFrame, second: av.AudioFrame) -> bool:
    return (second.time or 0) - (first.time or 0) - first.samples / first.rate > _IN_STEP


def _samples(frame: av.AudioFrame) -> np.ndarray:
    values = frame.to_ndarray()
    return to_floats(values if frame.format.is_planar else values.reshape(frame.samples, -1).T)


def _run(frames: Iterator[av.AudioFrame]) -> Iterator[av.AudioFrame]:
    """Takes the frames up to the next break from a `tee`, and joins them into long ones."""
    [ahead], queue, expected = tee(frames, 1), av.AudioFifo(), None
    for frame in ahead:
        time = frame.time
        if expected is None:
            expected = time
        elif time is not None and abs(time - expected) > _IN_STEP and _is_break(frames, expected):
            break
        stamp, frame.pts = frame.pts, None  # or the queue would insist that it is exact
        try:
            queue.write(frame)
        except ValueError:  # the rate, the channels or the type of the samples has changed
            frame.pts = stamp
            break
        next(frames)
        if expected is not None:
            expected += frame.samples / frame.rate
        while queue.samples >= BLOCK_SAMPLES and (joined := queue.read(BLOCK_SAMPLES)):
            yield joined
    if rest := queue.read():
        yield rest


def _is_break(frames: Iterator[av.AudioFrame], expected: float) -> bool:
    """Whether the next frames of a `tee` are all late, or all early."""
    errors = []
    for frame in islice(tee(frames, 1)[0], _FRAMES_AHEAD):
        if frame.time is not None:
            errors.append(frame.time - expected)
        expected += frame.samples / frame.rate
    return min(errors) > _IN_STEP or max(errors) < -_IN_STEP
