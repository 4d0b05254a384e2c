"""Decodes an audio file, a block at a time. libsndfile reads what it reads reliably, and FFmpeg the rest."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from annotate.errors import InputError

AUDIO_SUFFIXES = frozenset(
    {".wav", ".rf64", ".w64", ".aif", ".aiff", ".flac", ".ogg", ".opus", ".mp3", ".sph", ".m4a", ".mp4", ".mov"}
)
_BLOCK_SAMPLES = 1 << 16


class Stream(NamedTuple):
    rate: int
    channels: int
    seconds: float  # as the header has it; 0 if it does not say
    blocks: Iterator[np.ndarray]  # float32 (channels, samples), each valid until the next


@contextmanager
def open_audio(path: Path) -> Iterator[Stream]:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    if not path.stat().st_size:
        raise InputError(f"{path}: the file is empty")
    try:
        file = soundfile.SoundFile(path)
    except soundfile.LibsndfileError:
        pass
    else:
        with file:
            # libsndfile stops early on an mp3 with no length header, and finds nothing in an unfinalised wav.
            if file.format != "MP3" and file.frames:
                yield Stream(file.samplerate, file.channels, file.frames / file.samplerate, _read(file, path))
                return
    from annotate.ffmpeg import open_with_ffmpeg  # slow to import

    with open_with_ffmpeg(path) as stream:
        yield stream


def _read(file: soundfile.SoundFile, path: Path) -> Iterator[np.ndarray]:
    # libsndfile converts 16-bit samples to float more slowly than numpy does.
    whole = file.subtype == "PCM_16"
    buffer = np.empty((_BLOCK_SAMPLES, file.channels), np.int16 if whole else np.float32)
    try:
        while len(block := file.read(out=buffer)):
            yield np.multiply(block.T, np.float32(2**-15 if whole else 1), order="C")
    except soundfile.LibsndfileError as error:
        raise InputError(f"{path}: the audio is damaged or cut short ({error.error_string})") from error
