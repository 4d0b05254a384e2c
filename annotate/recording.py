"""One or two speakers' audio at 16 kHz, on one clock."""

import tempfile
import threading
import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import soxr

from annotate.audio import open_audio
from annotate.crosstalk import ONLY_LEAK, leak_shares
from annotate.errors import InputError
from annotate.files import PathLike
from chmm.runtime import parallel_map
from cqt_f0 import SAMPLE_RATE, Activity, Signal, find_activity, frame_power

MAX_HOURS = 24
_RATES = range(4_000, 768_001)
_IN_MEMORY_BYTES = 40 << 20  # about ten minutes
_LOUDEST = 2.0**32  # some programs save floats on the scale of integers


class Track:
    """One channel's samples. A long one lives in a temporary file, so it is decoded once and takes no memory."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115  # closed with the track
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
        self._file.write(np.ascontiguousarray(samples).data)
        self._length += len(samples)

    def lengthen(self, length: int) -> None:
        """End with silence, up to `length` samples."""
        self._length = max(self._length, length)


@dataclass(frozen=True, eq=False)
class Recording:
    tracks: Sequence[Signal]  # speaker A, then B if there is one; equally long
    duration: float

    @classmethod
    def load(cls, path: PathLike, *, partner: PathLike | None = None, channels: Sequence[int] = ()) -> "Recording":
        """One file with a speaker on each of its `channels` (counted from 1), or one file for each speaker."""
        if partner is None:
            return cls(*_decode(Path(path), channels, most=2))
        if len(channels) not in (0, 2):
            raise InputError("with a partner's file, give two channels: one of the first file, then one of the second")
        (a,), a_seconds = _decode(Path(path), channels[:1], most=1)
        (b,), b_seconds = _decode(Path(partner), channels[1:], most=1)
        a.lengthen(len(b))
        b.lengthen(len(a))
        return cls((a, b), max(a_seconds, b_seconds))

    @cached_property
    def activities(self) -> list[Activity]:
        return parallel_map(lambda track: find_activity(frame_power(track)), self.tracks)

    @cached_property
    def leak_shares(self) -> list[np.ndarray]:
        return leak_shares(self.activities)

    @cached_property
    def speaking(self) -> list[np.ndarray]:
        """For each channel, the frames that lie in an inter-pausal unit and are not just the partner's voice."""
        return [own.speaking & (leak <= ONLY_LEAK) for own, leak in zip(self.activities, self.leak_shares, strict=True)]

    @property
    def frames(self) -> int:
        return len(self.activities[0].power)


def _choose(path: Path, available: int, channels: Sequence[int], most: int) -> list[int]:
    if not channels and available > most:
        raise InputError(f"{path}: has {available} channels; say which to use, as in --channels 1,2")
    if len(channels) > most or len(set(channels)) < len(channels):
        raise InputError(f"{path}: choose one channel, or two different ones")
    if not all(1 <= channel <= available for channel in channels):
        raise InputError(f"{path}: has channels 1 to {available}, not {','.join(map(str, channels))}")
    return [channel - 1 for channel in channels] or list(range(available))


def _decode(path: Path, channels: Sequence[int], *, most: int) -> tuple[list[Track], float]:
    with open_audio(path) as stream:
        if stream.rate not in _RATES:
            raise InputError(f"{path}: its sample rate of {stream.rate} Hz is outside {_RATES[0]} to {_RATES[-1]}")
        chosen = _choose(path, stream.channels, channels, most)
        tracks = [Track() for _ in chosen]
        resamplers = [soxr.ResampleStream(stream.rate, SAMPLE_RATE, 1) for _ in chosen]

        def append(block: np.ndarray, *, last: bool) -> None:
            for track, resampler, channel in zip(tracks, resamplers, chosen, strict=True):
                samples = block[channel]
                if not -_LOUDEST <= samples.min(initial=0) <= samples.max(initial=0) <= _LOUDEST:
                    raise InputError(f"{path}: holds samples that are not finite (NaN or infinity), or absurdly large")
                track.append(samples if stream.rate == SAMPLE_RATE else resampler.resample_chunk(samples, last))

        count = 0
        for block in stream.blocks:
            count += block.shape[1]
            if max(stream.seconds, count / stream.rate) > MAX_HOURS * 3600:
                raise InputError(f"{path}: is longer than the limit of {MAX_HOURS} hours; split it")
            append(block, last=False)
        append(np.empty((stream.channels, 0), np.float32), last=True)
    if not len(tracks[0]):
        raise InputError(f"{path}: holds no audio")
    return tracks, count / stream.rate
