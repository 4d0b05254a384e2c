"""Compressed audio and the sound of video files, through PyAV."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np

from annotate.audio import Stream
from annotate.errors import InputError

# Only real media: FFmpeg would also follow playlists to other files and to the network.
_CONTAINERS = "wav,w64,aiff,flac,ogg,mp3,aac,mov,matroska,nistsphere"
_BLOCK_SAMPLES = 1 << 16


@contextmanager
def open_with_ffmpeg(path: Path) -> Iterator[Stream]:
    try:
        container = av.open(f"file:{path}", options={"format_whitelist": _CONTAINERS}, metadata_errors="replace")
    except av.FFmpegError as error:
        raise InputError(f"{path}: not audio in a known format, or damaged") from error
    with container:
        if not container.streams.audio or not container.streams.audio[0].codec_context:
            raise InputError(f"{path}: holds no sound")
        stream = container.streams.audio[0]
        seconds = float(stream.duration * stream.time_base) if stream.duration and stream.time_base else 0.0
        yield Stream(stream.rate, stream.channels, seconds, _decode(container, path))


def _decode(container: av.container.InputContainer, path: Path) -> Iterator[np.ndarray]:
    resampler = av.AudioResampler("fltp", frame_size=_BLOCK_SAMPLES)
    try:
        for frame in container.decode(audio=0):
            yield from (block.to_ndarray() for block in resampler.resample(frame))
        yield from (block.to_ndarray() for block in resampler.resample(None))
    except (av.FFmpegError, ValueError) as error:
        raise InputError(f"{path}: the audio is damaged or cut short ({error})") from error
