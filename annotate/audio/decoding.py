"""Decodes audio files and the sound of videos through FFmpeg, a block at a time."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition

from annotate.audio.arrays import Samples
from annotate.audio.headers import Header, inspect_headers
from annotate.audio.source import Audio
from annotate.audio.stream import BLOCK_SAMPLES, Stream
from annotate.audio.timeline import Timeline, is_gap_between
from annotate.support.errors import InputError
from annotate.support.files import require_file

_RATES = range(4_000, 768_001)
_SHORTFALL = 0.3  # seconds that a codec may lose at the ends, which is two frames of an mp3 at 8 kHz and its delay
_TAGS, _FEW_BYTES = (b"ID3", b"TAG", b"APETAGEX"), 2048  # what may lie between two joined streams
_MP3_DELAY = 1105  # samples that LAME and the decoder put first; only a length header tells FFmpeg to drop them
# Each packet costs a few calls, so they are large. FFmpeg would search many of them for a hidden surround codec.
_WAV_OPTIONS = {"max_size": str(1 << 16), "max_probe_packets": "1"}

# FFmpeg's names of containers. It would also follow playlists to other files and to the network, so only these open.
_LENGTH_STATED = ("flac", "mov", "caf", "mp3")  # so that less sound is a loss
_LENGTH_KNOWN = (*_LENGTH_STATED, "wav", "w64", "aiff", "au", "nistsphere", "wv", "ogg", "matroska", "asf", "avi")
_CONTAINERS = (*_LENGTH_KNOWN, "aac", "ac3", "amr", "dss", "mpeg", "mpegts", "flv", "mxf")
_UNTIMED = ("mp3", "aac", "ac3", "amr")  # FFmpeg makes their timestamps up, and wrongly after a change of rate
_TIMED_FROM_ZERO = ("mov", "matroska")  # In others, such as a broadcast, the first timestamp may be any number.

logger = logging.getLogger(__name__)


@contextmanager
def open_audio(audio: Audio, index: int = 0) -> Iterator[Stream]:
    """The sound stream at `index` of a file, or an array as a stream. Its blocks end in an error if it is cut short."""
    if isinstance(audio, Samples):
        yield _checked(audio.stream(), audio)
        return
    require_file(audio)
    headers = inspect_headers(audio)
    if headers[0].is_unsized:
        with _open_unsized(audio) as unsized:
            yield _checked(unsized, audio)
        return
    with _open(audio, headers[0]) as container:
        streams = _sound_streams(container, audio, headers[0])
        stream = streams[index]
        seconds = _length(stream, headers[0]) if len(headers) == 1 else 0
        rate, layout = stream.codec_context.rate, [other.codec_context.channels for other in streams]
        timeline = Timeline(audio, rate, stream.codec_context.layout)
        blocks = _blocks(audio, headers, stream, index, timeline)
        yield _checked(Stream(rate, layout[index], seconds, blocks, layout, lambda: timeline.late_start), audio)


def holds_sound(path: Path) -> bool:
    with suppress(InputError, OSError), open_audio(path) as stream:
        return next(stream.blocks, None) is not None
    return False


def _checked(stream: Stream, audio: Audio) -> Stream:
    if stream.rate not in _RATES:
        raise InputError(f"{audio}: its sample rate of {stream.rate} Hz is outside {_RATES[0]} to {_RATES[-1]}")
    return stream


@contextmanager
def _open_unsized(path: Path) -> Iterator[Stream]:
    import soundfile

    try:
        with path.open("rb") as raw, soundfile.SoundFile(raw) as file:
            blocks = (block.T for block in file.blocks(BLOCK_SAMPLES, dtype="float32", always_2d=True))
            yield Stream(file.samplerate, file.channels, file.frames / file.samplerate, blocks)
    except soundfile.LibsndfileError as error:
        raise InputError(f"{path}: the audio is damaged or cut short ({error.error_string})") from error


def _open(path: Path, header: Header) -> InputContainer:
    address = f"file:{path}"
    if header.start or header.following:
        address = f"subfile,,start,{header.start},end,{header.following},,:{address}"
    options = {"format_whitelist": ",".join(_CONTAINERS)}
    if header.is_wav:
        options |= _WAV_OPTIONS | {"ignore_length": str(int(header.unfinished_wav))}
    try:
        return av.open(address, container_options=options)
    except av.FFmpegError as error:
        raise InputError(f"{path}: not audio in a known format, or damaged or cut short") from error


def _kind(stream: av.AudioStream) -> str:
    return stream.container.format.name.partition(",")[0]


def _sound_streams(container: InputContainer, path: Path, header: Header) -> list[av.AudioStream]:
    """Those that can be decoded."""
    coded = container.streams.audio
    if streams := [stream for stream in coded if (codec := stream.codec_context) and codec.channels and codec.rate]:
        return streams
    if header.sphere_coding:
        raise InputError(f"{path}: its coding {header.sphere_coding} cannot be read; convert it to wav with sph2pipe")
    if any(not stream.codec_context for stream in coded):
        raise InputError(f"{path}: its sound is in a coding that cannot be read; convert it to wav")
    raise InputError(f"{path}: holds no sound")


def _length(stream: av.AudioStream, header: Header) -> float:
    """In seconds, or 0 where FFmpeg would only guess it from the bit rate."""
    if _kind(stream) == "mp3":
        return header.mp3_frames * stream.codec_context.frame_size / stream.codec_context.rate
    is_known = _kind(stream) in _LENGTH_KNOWN and not header.unfinished_wav
    return float(stream.duration * stream.time_base) if is_known and stream.duration and stream.time_base else 0.0


def _origin(stream: av.AudioStream, opening: Sequence[av.AudioFrame]) -> float:
    """The timestamp at which the recording begins, as a player shows it. `opening` are its first two frames."""
    container = stream.container
    assert isinstance(container, InputContainer)
    if _kind(stream) == "mp3" and not stream.start_time and stream.codec_context.name != "mp2":
        return _MP3_DELAY / stream.codec_context.rate
    films = [video for video in container.streams.video if Disposition.attached_pic not in video.disposition]
    if _kind(stream) in _TIMED_FROM_ZERO and not films:
        return 0
    if _kind(stream) == "mov" and len(opening) == 2 and is_gap_between(*opening):
        # A fragmented file cannot say that it starts late, so its first packet is stretched back to zero.
        return min(opening[1].time or 0, float((films[0].start_time or 0) * (films[0].time_base or 0)))
    start = max(container.start_time or 0, 0) / av.time_base
    if stream.codec_context.name in ("wmav1", "wmav2") and opening:
        # The timestamps count the encoder's delay, which is two frames for Microsoft's and one for FFmpeg's.
        frames = 1 if container.metadata.get("encoder", "").startswith("Lavf") else 2
        return start + frames * opening[0].samples / opening[0].rate
    return start


def _blocks(
    path: Path, headers: Sequence[Header], first: av.AudioStream, index: int, timeline: Timeline
) -> Iterator[np.ndarray]:
    def placed(stream: av.AudioStream, header: Header) -> Iterator[np.ndarray]:
        frames = _frames(path, stream, header)
        opening = list(islice(frames, 2))
        return timeline.place(chain(opening, frames), _origin(stream, opening))

    try:
        yield from placed(first, headers[0])
        for header in headers[1:]:
            with _open(path, header) as container:
                yield from placed(_sound_streams(container, path, header)[index], header)
    except av.FFmpegError as error:
        raise InputError(f"{path}: the audio is damaged or cut short ({error.strerror})") from error
    timeline.tell_gaps()


def _frames(path: Path, stream: av.AudioStream, header: Header) -> Iterator[av.AudioFrame]:
    """As a player does, it goes on past a packet that cannot be decoded. That leaves a gap in the timestamps."""
    container, is_timed = stream.container, _kind(stream) not in _UNTIMED
    assert isinstance(container, InputContainer)
    decoded, end, skipped = 0.0, 0, 0  # in seconds, in the stream's own unit, and in bytes
    for packet in container.demux(stream):
        try:
            frames = stream.decode(packet)
        except av.InvalidDataError:
            skipped += 0 if bytes(packet).lstrip(b"\0").startswith(_TAGS) else packet.size
            continue
        if is_timed:
            end = max(end, (packet.pts or 0) + (packet.duration or 0))
        elif frames and skipped > _FEW_BYTES:
            logger.warning("%s: is damaged at %.1f s, so later times may be too early", path, decoded)
        for frame in frames:
            if decoded and not is_timed:
                frame.pts = None
            decoded, skipped = decoded + frame.samples / frame.rate, 0
            yield frame
    held = float(end * (stream.time_base or 0)) if is_timed else decoded
    if _kind(stream) in _LENGTH_STATED and held < (stated := _length(stream, header)) - _SHORTFALL:
        raise InputError(f"{path}: is cut short: it holds {held:.1f} s of the {stated:.1f} s that it states")
