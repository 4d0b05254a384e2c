"""Compressed audio and the sound of video files, through PyAV."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np

from annotate.audio.headers import Header
from annotate.audio.stream import BLOCK_SAMPLES, Stream
from annotate.support.errors import InputError

# Only real media: FFmpeg would also follow playlists to other files and to the network.
_CONTAINERS = "wav,w64,aiff,flac,ogg,mp3,aac,mov,matroska,nistsphere"
_MP3_DELAY = 1105  # samples that LAME and the decoder put first; only a length header tells FFmpeg to drop them


@contextmanager
def open_with_ffmpeg(path: Path, index: int, header: Header) -> Iterator[Stream]:
    options = {"format_whitelist": _CONTAINERS} | ({"ignore_length": "1"} if header.unfinished_wav else {})
    try:
        container = av.open(f"file:{path}", container_options=options)
    except av.FFmpegError as error:
        raise InputError(f"{path}: not audio in a known format, or damaged or cut short") from error
    with container:
        streams = [stream for stream in container.streams.audio if stream.cctx and stream.cctx.channels]
        if not streams or not streams[index].cctx.rate:
            raise InputError(f"{path}: holds no sound")
        stream = streams[index]
        stated = float(stream.duration * stream.time_base) if stream.duration and stream.time_base else 0.0
        layout = [other.cctx.channels for other in streams]
        blocks = _shifted(_decode(container, stream, path), _lead(container, stream), layout[index])
        seconds = header.seconds or (stated if header.length_known else 0.0)
        yield Stream(stream.cctx.rate, layout[index], seconds, blocks, layout)


def _lead(container: av.container.InputContainer, stream: av.AudioStream) -> int:
    """The samples of silence to put first, or to drop if negative, so that times agree with a player's."""
    if container.format.name == "mp3":
        return 0 if stream.start_time or stream.cctx.name == "mp2" else -_MP3_DELAY
    if len(container.streams) == 1 or not stream.start_time or not stream.time_base:
        return 0
    late = float(stream.start_time * stream.time_base) - max(container.start_time or 0, 0) / av.time_base
    return round(max(late, 0) * stream.cctx.rate)


def _shifted(blocks: Iterator[np.ndarray], lead: int, channels: int) -> Iterator[np.ndarray]:
    for first in range(0, lead, BLOCK_SAMPLES):
        yield np.zeros((channels, min(BLOCK_SAMPLES, lead - first)), np.float32)
    for position, block in enumerate(blocks):
        yield block if position else block[:, max(-lead, 0) :]


def _decode(container: av.container.InputContainer, stream: av.AudioStream, path: Path) -> Iterator[np.ndarray]:
    # Packed, since PyAV cannot hand over more than eight separate planes.
    resampler, channels = av.AudioResampler("flt", frame_size=BLOCK_SAMPLES), stream.cctx.channels

    def blocks(frame: av.AudioFrame | None) -> Iterator[np.ndarray]:
        return (block.to_ndarray().reshape(-1, channels).T for block in resampler.resample(frame))

    try:
        for frame in container.decode(stream):
            yield from blocks(frame)
        yield from blocks(None)
    except (av.FFmpegError, ValueError) as error:
        raise InputError(f"{path}: the audio is damaged or cut short ({error})") from error
