"""What an audio file's header promises. The decoders read a file that was cut short without a word."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

from annotate.support.errors import InputError

# Programs that write to a pipe put a size near 2 or 4 GB, or none.
_PLACEHOLDERS = (range(1), range(0x7FFF_0000, 0x8000_1000), range(0xFFFF_0000, 0x1_0000_0000))
_LONGEST_OGG_PAGE = 65_307
_MOST_CHUNKS = 1000
_UNKNOWN_LENGTH = 2**62  # a 64-bit size from here on stands for none
_OGG_HEADER_BYTES = 27  # before a page's table of segments, whose length is the last of them
_OGG_LAST_PAGE = 0b100  # in the flags at byte 5
_STRAY_BYTES = 1024  # so few after a wav's data are padding, and not sound


class Header(NamedTuple):
    length_known: bool = True  # False for what was streamed or never finalised
    seconds: float = 0.0  # if the decoder would not report it
    unfinished_wav: bool = False


_UNFINISHED_WAV = Header(length_known=False, unfinished_wav=True)


def inspect_header(path: Path) -> Header:
    size = path.stat().st_size
    with path.open("rb") as file:
        start = file.read(4096)
        if start[:4] in (b"RIFF", b"RF64", b"BW64"):
            return _wav(file, start, size, path)
        if start[:4] == b"FORM":
            for name, offset, length in _chunks(file, size, "big"):
                if name == b"SSND" and not _is_placeholder(length):
                    _require(offset + length <= size, path)
        elif start[:4] == b"riff":  # Wave64
            stated = int.from_bytes(start[16:24], "little")
            _require(stated <= size + 8 or stated >= _UNKNOWN_LENGTH, path)
        elif start[:4] == b"OggS":
            file.seek(max(size - 2 * _LONGEST_OGG_PAGE, 0))
            _require(_ends_its_stream(file.read()), path)
        elif start[:7] == b"NIST_1A":
            count, rate = (re.search(rb"sample_%s -i (\d{1,18})" % field, start) for field in (b"count", b"rate"))
            return Header(seconds=int(count[1]) / max(int(rate[1]), 1) if count and rate else 0)
        elif start[:3] == b"ID3" or start[0] == 0xFF:
            return _mp3(file, start)
    return Header()


def _require(whole: bool, path: Path) -> None:
    if not whole:
        raise InputError(f"{path}: is cut short: it ends before its header says that it should; copy it again")


def _is_placeholder(length: int) -> bool:
    return any(length in values for values in _PLACEHOLDERS)


def _chunks(file: BinaryIO, size: int, order: Literal["little", "big"]) -> Iterator[tuple[bytes, int, int]]:
    """The name, offset and stated length of each."""
    offset = 12
    for _ in range(_MOST_CHUNKS):
        if offset + 8 > size:
            return
        file.seek(offset)
        name, length = file.read(4), int.from_bytes(file.read(4), order)
        yield name, offset + 8, length
        offset += 8 + length + length % 2


def _wav(file: BinaryIO, start: bytes, size: int, path: Path) -> Header:
    for name, offset, length in _chunks(file, size, "little"):
        if name != b"data":
            continue
        if start[12:16] == b"ds64":
            length = int.from_bytes(start[28:36], "little")
        if offset + length != size and (_is_placeholder(length) or length >= _UNKNOWN_LENGTH):
            return _UNFINISHED_WAV
        _require(offset + length <= size, path)
        # A recorder that lost its power leaves an earlier length. Sound follows, where a finished file has chunks.
        file.seek(offset + length)
        following = file.read(9)
        is_chunk = re.match(rb"(?s)\0?(?:[A-Za-z_][\w ]{3}...\0|ID3|TAG)", following)
        promised = int.from_bytes(start[4:8], "little") + 8
        is_finished = is_chunk or size - offset - length < _STRAY_BYTES or promised == size
        return Header() if is_finished else _UNFINISHED_WAV
    return Header()


def _ends_its_stream(tail: bytes) -> bool:
    """Whether the last page is whole and is marked as the last."""
    page = tail[tail.rfind(b"OggS\0") :]
    if len(page) < _OGG_HEADER_BYTES:
        return False
    table_end = _OGG_HEADER_BYTES + page[_OGG_HEADER_BYTES - 1]
    is_whole = len(page) >= table_end + sum(page[_OGG_HEADER_BYTES:table_end])
    return is_whole and bool(page[5] & _OGG_LAST_PAGE)


def _mp3(file: BinaryIO, start: bytes) -> Header:
    # An ID3 tag has a header of 10 bytes, whose last four give the length of the rest in seven bits each.
    tag = 10 + sum(byte << shift for byte, shift in zip(start[6:10], (21, 14, 7, 0), strict=False))
    file.seek(tag if start[:3] == b"ID3" else 0)
    first_frame = file.read(64)
    # The mark is followed by four bytes of flags and the number of frames.
    counted = re.search(rb"(?s)(?:Xing|Info)....(?!\0{4})", first_frame)
    return Header(length_known=bool(counted) or first_frame.startswith(b"fLaC"))
