"""Decodes an audio file, a block at a time. libsndfile reads what it reads reliably, and FFmpeg the rest."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile

from annotate.audio.arrays import Samples
from annotate.audio.headers import inspect_header
from annotate.audio.source import Audio
from annotate.audio.stream import BLOCK_SAMPLES, Stream
from annotate.support.errors import InputError
from annotate.support.files import require_file

_RATES = range(4_000, 768_001)
_SHORTFALL = 0.15  # seconds that a codec may lose at the ends
_UNKNOWN_LENGTH = 2**62  # libsndfile's count of frames is beyond this when it has none


class _Forwards(soundfile.SoundFile):
    """soundfile seeks after every read of a seekable file, which is slow in FLAC and leaves clicks in mp3."""

    def seekable(self) -> bool:
        return False


def _open_with_libsndfile(path: Path) -> soundfile.SoundFile | None:
    try:
        file = _Forwards(path if os.name == "nt" else bytes(path))  # a name need not be valid UTF-8
    except soundfile.LibsndfileError, TypeError:
        return None
    if 0 < file.frames < _UNKNOWN_LENGTH:
        return file
    file.close()
    return None


@contextmanager
def open_audio(path: Audio, index: int = 0) -> Iterator[Stream]:
    """The sound stream at `index` of a file, or an array as a stream. Its blocks end in an error if it is cut short."""
    if isinstance(path, Samples):
        yield _checked(path.stream(), path)
        return
    require_file(path)
    header = inspect_header(path)
    if header.length_known and (file := _open_with_libsndfile(path)) is not None:
        with file:
            stream = Stream(file.samplerate, file.channels, file.frames / file.samplerate, _read(file, path))
            yield _checked(stream._replace(seconds=max(stream.seconds, header.seconds)), path)
        return
    from annotate.audio.ffmpeg import open_with_ffmpeg  # slow to import

    with open_with_ffmpeg(path, index, header) as stream:
        yield _checked(stream, path)


def _read(file: soundfile.SoundFile, path: Path) -> Iterator[np.ndarray]:
    # libsndfile converts integers to float more slowly than numpy does.
    kind, scale = {"PCM_16": (np.int16, 2**-15), "PCM_24": (np.int32, 2**-31)}.get(file.subtype, (np.float32, 1))
    buffer = np.empty((BLOCK_SAMPLES, file.channels), kind)
    try:
        while len(block := file.read(out=buffer)):
            yield np.multiply(block.T, np.float32(scale), order="C", dtype=np.float32)
    except soundfile.LibsndfileError as error:
        raise InputError(f"{path}: the audio is damaged or cut short ({error.error_string})") from error


def _checked(stream: Stream, path: Audio) -> Stream:
    if stream.rate not in _RATES:
        raise InputError(f"{path}: its sample rate of {stream.rate} Hz is outside {_RATES[0]} to {_RATES[-1]}")

    def blocks() -> Iterator[np.ndarray]:
        count = 0
        for block in stream.blocks:
            count += block.shape[1]
            yield block
        if (seconds := count / stream.rate) < stream.seconds - _SHORTFALL:
            raise InputError(
                f"{path}: is cut short: it holds {seconds:.1f} s of the {stream.seconds:.1f} s that it states"
            )

    return stream._replace(blocks=blocks())
