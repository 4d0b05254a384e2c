"""The chosen channels of a file or an array, at 16 kHz."""

import math
import tempfile
import threading
import weakref
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import soxr

from annotate.audio.decoding import open_audio
from annotate.audio.source import Audio
from annotate.audio.stream import BLOCK_SAMPLES, Stream, require_short_enough
from annotate.support.errors import InputError
from annotate.support.progress import with_progress
from chmm.runtime import prefetched
from cqt_f0 import SAMPLE_RATE
from cqt_f0.clock import HOP

MAX_CHANNELS = 26  # a speaker for each letter
_IN_MEMORY_BYTES = 80 << 20  # for all of a recording's tracks: about ten minutes of stereo
LOUDEST = 2.0**32  # some programs save floats on the scale of integers


class Track:
    """One channel's samples. A long one lives in a temporary file, so it is decoded once and takes no memory."""

    def __init__(self, expected_seconds: float, memory: int, *, missed: int = 0) -> None:
        """It begins with `missed` samples of silence, if its recorder started late."""
        self.memory = memory  # the most bytes that it may keep in memory
        self._file = tempfile.SpooledTemporaryFile(memory)  # noqa: SIM115  # closed with the track
        if expected_seconds * SAMPLE_RATE * np.float32().itemsize > memory:
            self._file.rollover()
        weakref.finalize(self, self._file.close)
        self._lock = threading.Lock()
        self._file.seek(missed * np.float32().itemsize)
        self._length = missed
        self.recorded = slice(math.ceil(missed / HOP), None)  # the frames during which its recorder ran
        self.seconds = 0.0  # exactly, as counted at the audio's own rate

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, samples: slice) -> np.ndarray:
        start, stop, _ = samples.indices(self._length)
        block = np.zeros(max(stop - start, 0), np.float32)
        with self._lock:
            self._file.seek(start * block.itemsize)
            self._file.readinto(block.data)
        return block

    def append(self, samples: np.ndarray) -> None:
        try:
            self._file.write(np.ascontiguousarray(samples).data)
        except OSError as error:
            raise OSError(
                error.errno, f"{error.strerror}; TMPDIR names another folder", tempfile.gettempdir()
            ) from error
        self._length += len(samples)

    def lengthen(self, length: int) -> None:
        """End with silence, up to `length` samples."""
        if length > self._length:
            self.recorded, self._length = slice(self.recorded.start, self._length // HOP), length


class Place(NamedTuple):
    """Where a channel is in a file."""

    stream: int
    channel: int  # counted from 0


def locate_channels(audio: Audio, stream: Stream, channels: Sequence[int]) -> list[Place]:
    """The places of these channels, or of all. Users count them from 1, on through a file's streams."""
    counts = stream.layout or [stream.channels]
    available = [Place(index, channel) for index, count in enumerate(counts) for channel in range(count)]
    if len(channels or available) > MAX_CHANNELS:
        raise InputError(
            f"{audio}: has {len(available)} channels, and the limit is {MAX_CHANNELS} speakers; "
            "say which to use, as in --channels 1,2,3"
        )
    if len(set(channels)) < len(channels):
        raise InputError(f"{audio}: give each speaker a different channel")
    if not all(1 <= channel <= len(available) for channel in channels):
        raise InputError(f"{audio}: has channels 1 to {len(available)}, not {','.join(map(str, channels))}")
    return [available[channel - 1] for channel in channels] or available


def checked_blocks(audio: Audio, stream: Stream, chosen: Sequence[int]) -> Iterator[list[np.ndarray]]:
    """The `chosen` rows of each block. Audio that is too long, empty or not finite is refused."""
    count = 0
    for block in stream.blocks:
        count += block.shape[1]
        require_short_enough(audio, max(stream.seconds, count / stream.rate))
        rows = [block[channel] for channel in chosen]
        if not all(-LOUDEST <= row.min(initial=0) <= row.max(initial=0) <= LOUDEST for row in rows):
            raise InputError(f"{audio}: holds samples that are not finite (NaN or infinity), or absurdly large")
        yield rows
    if not count * SAMPLE_RATE // stream.rate:
        raise InputError(f"{audio}: holds no audio")


def _resample(audio: Audio, stream: Stream, chosen: Sequence[int], memory: int) -> list[Track]:
    tracks, count = [Track(stream.seconds, memory) for _ in chosen], 0
    resamplers = [soxr.ResampleStream(stream.rate, SAMPLE_RATE, 1) for _ in chosen if stream.rate != SAMPLE_RATE]
    with prefetched(checked_blocks(audio, stream, chosen)) as blocks:
        for rows in with_progress(blocks, "Reading the audio", math.ceil(stream.seconds * stream.rate / BLOCK_SAMPLES)):
            count += len(rows[0])
            for position, row in enumerate(rows):
                tracks[position].append(resamplers[position].resample_chunk(row) if resamplers else row)
    for position, track in enumerate(tracks):
        if resamplers:
            track.append(resamplers[position].resample_chunk(np.empty(0, np.float32), last=True))
        track.seconds = count / stream.rate
        track.recorded = slice(math.ceil(stream.late_start() * SAMPLE_RATE / HOP), None)
    return tracks


def read_tracks(audio: Audio, channels: Sequence[int], files: int = 1) -> list[Track]:
    """Decode these channels, or all. `files` is how many files the recording has, which share the memory."""
    tracks: dict[Place, Track] = {}

    def read(stream: Stream, index: int) -> None:
        if wanted := [place for place in places if place.stream == index]:
            memory = _IN_MEMORY_BYTES // max(files * len(places), 2)
            tracks.update(zip(wanted, _resample(audio, stream, [p.channel for p in wanted], memory), strict=True))

    with open_audio(audio) as stream:
        places = locate_channels(audio, stream, channels)
        read(stream, 0)
    for index in sorted({place.stream for place in places} - {0}):
        with open_audio(audio, index) as stream:
            read(stream, index)
    return [tracks[place] for place in places]
