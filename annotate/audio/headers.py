"""What a file's header says that FFmpeg does not: that its end is missing, or that more sound follows.

FFmpeg reads a file that was cut short without a word. Only a length that the file itself states counts as proof here.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple
from uuid import UUID

from annotate.audio.joins import next_part, read_at
from annotate.support.errors import InputError

# Programs that write to a pipe put a size near 2 or 4 GB, or none.
_PLACEHOLDERS = (range(1), range(0x7F00_0000, 0x8000_1000), range(0xFFFF_0000, 0x1_0000_0000))
_UNKNOWN_LENGTH = 2**62  # a 64-bit size from here on stands for none
_STRAY_BYTES = 1024  # Writers miscount their headers and their padding, so a size may be off by so many.
_START_BYTES = 4096
_MOST_CHUNKS = 1000
_WAV_MARKS = (b"RIFF", b"RF64", b"BW64")
_LONGEST_OGG_PAGE = 65_307
_OGG_HEADER_BYTES = 27  # before a page's table of segments, whose length is the last of them
_MATROSKA_MARK, _MATROSKA_SEGMENT = b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67\x01"  # the 1 announces a size of 7 bytes
_ASF_MARK = UUID("75B22630-668E-11CF-A6D9-00AA0062CE6C").bytes_le  # Windows Media
_ASF_FILE_PROPERTIES = UUID("8CABDCA1-A947-11CF-8EE4-00C00C205365").bytes_le


class Header(NamedTuple):
    start: int = 0  # in bytes. Files that were joined end to end each have a header
    following: int = 0  # where the next of those starts, if there is one
    is_wav: bool = False
    unfinished_wav: bool = False  # its sound goes on to the end, whatever length it states
    is_unsized: bool = False  # an AIFF or Wave64 file that was written to a pipe, which FFmpeg refuses
    mp3_frames: int = 0
    sphere_coding: str = ""


def inspect_headers(path: Path) -> list[Header]:
    """One for each part of the file that FFmpeg must open by itself. A file that is cut short is refused."""
    size, headers = path.stat().st_size, list[Header]()
    with path.open("rb") as file:
        while not headers or headers[-1].following:
            start = headers[-1].following if headers else 0
            header, promised = _inspect(file, start, size)
            if promised > size:
                raise InputError(f"{path}: is cut short: it ends before its header says that it should; copy it again")
            headers.append(header._replace(start=start, following=header.following or next_part(file, start)))
    return headers


def _inspect(file: BinaryIO, start: int, size: int) -> tuple[Header, int]:
    """The header at `start`, and the least size that the file must have."""
    opening, length = read_at(file, start, _START_BYTES), 0
    if opening[:4] in _WAV_MARKS and opening[8:12] == b"WAVE":
        return _wav(file, start, size)
    if opening[:3] == b"ID3" or opening[0] == 0xFF:
        return _mp3(file, start), 0
    if opening[:7] == b"NIST_1A":
        return _sphere(opening)
    if opening[:4] == b"OggS":
        return Header(), _end_of_last_ogg_page(file, size)
    if opening[:4] == b"FORM":  # AIFF
        length = int.from_bytes(opening[4:8])
    elif opening[:4] == b".snd":
        length = int.from_bytes(opening[8:12])
    elif opening[:4] == b"RIFF":  # AVI
        length = int.from_bytes(opening[4:8], "little")
    elif opening[:4] == b"riff":  # Wave64
        length = int.from_bytes(opening[16:24], "little")
    elif opening[:4] == b"caff":
        length = _end_of_caf_sound(file, size)
    elif opening[:16] == _ASF_MARK:
        length = _asf_length(opening)
    elif opening[:4] == _MATROSKA_MARK and (stated := opening.partition(_MATROSKA_SEGMENT)[2][:7]) != b"\xff" * 7:
        length = int.from_bytes(stated)
    if _is_placeholder(length):
        return Header(is_unsized=opening[:4] in (b"FORM", b"riff")), 0
    return Header(), start + length - _STRAY_BYTES


def _is_placeholder(length: int) -> bool:
    return length >= _UNKNOWN_LENGTH or any(length in values for values in _PLACEHOLDERS)


class _Chunk(NamedTuple):
    name: bytes
    offset: int  # of its contents
    length: int  # as stated


def _chunks(file: BinaryIO, start: int, size: int) -> Iterator[_Chunk]:
    offset = start + 12
    for _ in range(_MOST_CHUNKS):
        if offset + 8 > size:
            return
        name, length = read_at(file, offset, 4), int.from_bytes(file.read(4), "little")
        yield _Chunk(name, offset + 8, length)
        offset += 8 + length + length % 2


def _wav(file: BinaryIO, start: int, size: int) -> tuple[Header, int]:
    opening = read_at(file, start, 36)
    data = next((chunk for chunk in _chunks(file, start, size) if chunk.name == b"data"), None)
    if not data:
        return Header(), 0
    whole, length = int.from_bytes(opening[4:8], "little"), data.length
    if opening[12:16] == b"ds64":
        whole, length = (int.from_bytes(opening[at : at + 8], "little") for at in (20, 28))
    end, after = data.offset + length, start + 8 + whole
    if end != size and _is_placeholder(length):
        return Header(is_wav=True, unfinished_wav=True), 0
    if end <= after < size and read_at(file, after, 4) in _WAV_MARKS and file.read(8).endswith(b"WAVE"):
        return Header(following=after, is_wav=True), 0
    # A recorder that lost its power leaves an earlier length. Sound follows, where a finished file has chunks.
    is_finished = size - end < _STRAY_BYTES or after == size
    is_finished = is_finished or bool(re.match(rb"(?s)\0?(?:[A-Za-z_][\w ]{3}...\0|ID3|TAG)", read_at(file, end, 9)))
    return Header(is_wav=True, unfinished_wav=not is_finished), end - _STRAY_BYTES


def _end_of_caf_sound(file: BinaryIO, size: int) -> int:
    """Each chunk begins with a name of 4 bytes and a length of 8."""
    end = 8
    for _ in range(_MOST_CHUNKS):
        if end >= size:
            break
        chunk = read_at(file, end, 12)
        end += 12 + int.from_bytes(chunk[4:])
        if chunk[:4] == b"data":
            break
    return end


def _asf_length(opening: bytes) -> int:
    """A live broadcast has a flag which says that the length is not valid."""
    properties = opening.partition(_ASF_FILE_PROPERTIES)[2]
    is_broadcast = int.from_bytes(properties[72:76], "little") & 1
    return 0 if is_broadcast else int.from_bytes(properties[24:32], "little")


def _end_of_last_ogg_page(file: BinaryIO, size: int) -> int:
    tail = read_at(file, max(size - _LONGEST_OGG_PAGE, 0), _LONGEST_OGG_PAGE)
    _, mark, rest = tail.rpartition(b"OggS\0")
    if not mark:
        return 0
    page = (mark + rest).ljust(_OGG_HEADER_BYTES, b"\0")
    table_end = _OGG_HEADER_BYTES + page[_OGG_HEADER_BYTES - 1]
    return size - len(mark + rest) + table_end + sum(page[_OGG_HEADER_BYTES:table_end])


def _sphere(opening: bytes) -> tuple[Header, int]:
    fields = dict(re.findall(r"(\w+) -\w+ (\S{1,40})", opening.partition(b"end_head")[0].decode("latin-1")))
    coding, factors = fields.get("sample_coding", "pcm"), ("sample_count", "channel_count", "sample_n_bytes")
    promised = 0 if "embedded" in coding else 1  # a compressed file's size is not known
    for name in factors:
        promised *= int(fields[name]) if fields.get(name, "").isdecimal() else 0
    return Header(sphere_coding=coding), promised


def _mp3(file: BinaryIO, start: int) -> Header:
    frames, end = _xing(file, start)
    if end and read_at(file, end, 3) == b"TAG":
        end += 128
    return Header(following=end if end and _xing(file, end)[0] else 0, mp3_frames=frames)


def _xing(file: BinaryIO, start: int) -> tuple[int, int]:
    """The number of frames and the last byte of the mp3 at `start`, or zeros if its first frame does not state them."""
    # An ID3 tag has a header of 10 bytes, whose last four give the length of the rest in seven bits each.
    if (tag := read_at(file, start, 10))[:3] == b"ID3":
        start += 10 + sum(byte << shift for byte, shift in zip(tag[6:], (21, 14, 7, 0), strict=False))
    # The mark is followed by four bytes of flags, and then the numbers of frames and of bytes.
    stated = re.match(rb"(?s)\xff.{12,37}?(?:Xing|Info)...[\x03\x07\x0b\x0f](....)(....)", read_at(file, start, 64))
    if not stated or not (length := int.from_bytes(stated[2])):
        return 0, 0
    return int.from_bytes(stated[1]), start + length
