"""Finds where the next of several files begins that were joined end to end.

FFmpeg stops at such a join in these formats, either always or where the rate, the channels or the codec change.
"""

import re
from typing import BinaryIO

_FLAC_START = re.compile(rb"fLaC[\0\x80]\0\0\x22")  # with the header of the block that always comes first
_FIRST_OGG_PAGE = re.compile(rb"OggS\0\x02\0{8}")  # of each stream
_LATER_OGG_PAGE = re.compile(rb"OggS\0[\0\x01\x04\x05]")
_LONGEST_MARK = 16
_BYTES_AT_A_TIME = 1 << 20
_BOX_HEADER = 8  # in mp4: a size and a name


def next_part(file: BinaryIO, start: int) -> int:
    """The offset of the part after the one at `start`, or 0 if there is none."""
    opening = read_at(file, start, _LONGEST_MARK)
    if _FLAC_START.match(opening):
        return _find(file, _FLAC_START, start + 1)
    if _FIRST_OGG_PAGE.match(opening):
        later = _find(file, _LATER_OGG_PAGE, start)  # the first pages of all of a part's streams come before it
        return later and _find(file, _FIRST_OGG_PAGE, later)
    if opening.startswith(b"FORM"):  # AIFF
        following = start + 8 + int.from_bytes(opening[4:8])
        return following if read_at(file, following, 4) == b"FORM" else 0
    return _next_mp4(file, start) if opening[4:8] == b"ftyp" else 0


def read_at(file: BinaryIO, offset: int, count: int) -> bytes:
    file.seek(offset)
    return file.read(count)


def _find(file: BinaryIO, mark: re.Pattern[bytes], offset: int) -> int:
    while data := read_at(file, offset, _BYTES_AT_A_TIME + _LONGEST_MARK):
        if found := mark.search(data):
            return offset + found.start()
        offset += _BYTES_AT_A_TIME
    return 0


def _next_mp4(file: BinaryIO, start: int) -> int:
    offset, size = start, file.seek(0, 2)
    while offset < size:
        box = read_at(file, offset, 2 * _BOX_HEADER)
        if box[4:8] == b"ftyp" and offset > start:
            return offset
        length = int.from_bytes(box[:4])
        length = int.from_bytes(box[_BOX_HEADER:]) if length == 1 else length  # 1 announces 64 bits
        if length < _BOX_HEADER:
            break
        offset += length
    return 0
