"""The chosen channels of an audio file, at 16 kHz."""

import tempfile
import threading
import weakref
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import soxr

from annotate.audio.decoding import Stream, open_audio
from annotate.support.errors import InputError
from chmm.runtime import prefetched
from cqt_f0 import SAMPLE_RATE

MAX_HOURS = 24
_IN_MEMORY_BYTES = 40 << 20  # about ten minutes
_LOUDEST = 2.0**32  # some programs save floats on the scale of integers


class Track:
    """One channel's samples. A long one lives in a temporary file, so it is decoded once and takes no memory."""

    def __init__(self, expected_seconds: float = 0) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115  # closed with the track
        if expected_seconds * SAMPLE_RATE * 4 > _IN_MEMORY_BYTES:
            self._file.rollover()
        weakref.finalize(self, self._file.close)
        self._lock = threading.Lock()
        self._length = 0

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
        self._length = max(self._length, length)


def locate_channels(path: Path, stream: Stream, channels: Sequence[int]) -> list[tuple[int, int]]:
    """The stream and the position in it of each channel. They are counted from 1, on through a file's streams."""
    available = [(index, n) for index, count in enumerate(stream.layout or [stream.channels]) for n in range(count)]
    if not channels and len(available) > 2:
        raise InputError(f"{path}: has {len(available)} channels; say which to use, as in --channels 1,2")
    if len(channels) > 2 or len(set(channels)) < len(channels):
        raise InputError(f"{path}: choose one channel, or two different ones")
    if not all(1 <= channel <= len(available) for channel in channels):
        raise InputError(f"{path}: has channels 1 to {len(available)}, not {','.join(map(str, channels))}")
    return [available[channel - 1] for channel in channels] or available


def checked_blocks(path: Path, stream: Stream, chosen: Sequence[int]) -> Iterator[list[np.ndarray]]:
    count = 0
    for block in stream.blocks:
        count += block.shape[1]
        if max(stream.seconds, count / stream.rate) > MAX_HOURS * 3600:
            raise InputError(f"{path}: is longer than the limit of {MAX_HOURS} hours; split it")
        rows = [block[channel] for channel in chosen]
        if not all(-_LOUDEST <= row.min(initial=0) <= row.max(initial=0) <= _LOUDEST for row in rows):
            raise InputError(f"{path}: holds samples that are not finite (NaN or infinity), or absurdly large")
        yield rows
    if not count * SAMPLE_RATE // stream.rate:
        raise InputError(f"{path}: holds no audio")


def _resample(path: Path, stream: Stream, chosen: Sequence[int]) -> list[tuple[Track, float]]:
    tracks, count = [Track(stream.seconds) for _ in chosen], 0
    resamplers = [soxr.ResampleStream(stream.rate, SAMPLE_RATE, 1) for _ in chosen if stream.rate != SAMPLE_RATE]
    with prefetched(checked_blocks(path, stream, chosen)) as blocks:
        for rows in blocks:
            count += len(rows[0])
            for position, row in enumerate(rows):
                tracks[position].append(resamplers[position].resample_chunk(row) if resamplers else row)
    for track, resampler in zip(tracks, resamplers, strict=False):
        track.append(resampler.resample_chunk(np.empty(0, np.float32), last=True))
    return [(track, count / stream.rate) for track in tracks]


def read_tracks(path: Path, channels: Sequence[int]) -> list[tuple[Track, float]]:
    """Each with its length in seconds."""
    with open_audio(path) as stream:
        places = locate_channels(path, stream, channels)
        if all(index == 0 for index, _ in places):
            return _resample(path, stream, [channel for _, channel in places])
    tracks = []
    for index, channel in places:
        with open_audio(path, index) as stream:
            tracks += _resample(path, stream, [channel])
    return tracks
