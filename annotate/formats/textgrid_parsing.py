"""Parses a TextGrid in any of the forms that Praat saves: long, short, chronological or binary.

Every interval and point is kept as it was written. Praat's own parser and praatio both drop some, such as an interval
without a length or a second point at the same time, and a file that is written back must not lose them.
"""

import codecs
import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

from annotate.labels.spans import Span
from annotate.support.errors import InputError

INTERVALS, POINTS = "IntervalTier", "TextTier"
LEGACY_ENCODING = "latin-1"  # Praat's guess for what is not Unicode. It maps every byte, so none is changed

_BINARY_START = b"ooBinaryFile\x08TextGrid"
_WIDE_TEXT = 0xFFFF  # in place of a text's length, it announces UTF-16
_HEADER_CHARACTERS = 256
# Praat reads a text file as its quoted texts, its <flags> and its free-standing numbers, and passes over all else.
_QUOTED = re.compile(r'"([^"]*(?:""[^"]*)*)"')
_QUOTED_OR_COMMENT = re.compile(r'("[^"]*")|!.*')
_NUMBER, _TEXT, _FLAG = "n", '"', "<"
_KINDS = dict.fromkeys("+-.0123456789", _NUMBER) | {_TEXT: _TEXT, _FLAG: _FLAG}  # by a value's first character
_ENTRY = {INTERVALS: _NUMBER + _NUMBER + _TEXT, POINTS: _NUMBER + _TEXT}
_CUT_SHORT = "ends too early; is the file cut short?"


class GridTier(NamedTuple):
    kind: str  # INTERVALS or POINTS
    name: str
    start: float
    end: float
    entries: list[Span]  # a point starts and ends at its time


class Grid(NamedTuple):
    start: float
    end: float
    tiers: list[GridTier]
    encoding: str | None = "utf-8"  # None if it is not known, and was read as Praat reads it


def parse(data: bytes, legacy: str | None = None) -> Grid:
    """`legacy` is the encoding of a file that is not in Unicode."""
    if data.startswith(_BINARY_START):
        return _parse_binary(data)
    text, encoding = _decode(data, legacy)
    header = text[:_HEADER_CHARACTERS]
    if "TextGrid" not in header:
        raise InputError("does not begin as a TextGrid does")
    values = _Values(text)
    values.skip_texts()
    grid = _parse_chronological(values) if "chronological TextGrid" in header else _parse_by_tier(values)
    return grid._replace(encoding=encoding)


def _decode(data: bytes, legacy: str | None) -> tuple[str, str | None]:
    """The text and its encoding, by Praat's rule: UTF-16 if it is marked so, else UTF-8 if it is valid."""
    if bytes(8) in data.rstrip(b"\0"):
        raise InputError("is damaged: a part of it has been replaced by zeros")
    encoding: str | None
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text, encoding = data.decode("utf-16"), "utf-8"
    else:
        try:
            text, encoding = data.decode("utf-8-sig"), "utf-8"
        except UnicodeDecodeError:
            text, encoding = data.decode(legacy or LEGACY_ENCODING), legacy
    return text.replace("\0", "").replace("\r\n", "\n").replace("\r", "\n"), encoding


class _Values:
    """The values of a text file, read in order. A file has many thousands, so a tier's entries are taken in bulk."""

    def __init__(self, text: str) -> None:
        if "!" in text:
            text = _QUOTED_OR_COMMENT.sub(r"\1", text)
        parts = _QUOTED.split(text)
        if _TEXT in parts[-1]:
            raise InputError(_CUT_SHORT)
        words = f" {_TEXT} ".join(parts[::2]).replace("=", " ").split()
        self._words = [word for word in words if word[0] in _KINDS]  # with a quotation mark in each text's place
        self._kinds = "".join([_KINDS[word[0]] for word in self._words])
        self._texts = (part.replace('""', '"') for part in parts[1::2])
        self._position = 0

    def __bool__(self) -> bool:
        return self._position < len(self._words)

    def skip_texts(self) -> None:
        while self._kinds.startswith(_TEXT, self._position):
            self.text()

    def _take(self, kind: str, description: str) -> str:
        if not self:
            raise InputError(_CUT_SHORT)
        word, found = self._words[self._position], self._kinds[self._position]
        if found != kind:
            raise InputError(f"has {next(self._texts) if found == _TEXT else word!r:.40} where {description} should be")
        self._position += 1
        return word

    def flag(self) -> str:
        return self._take(_FLAG, "<exists>").lower()

    def number(self) -> float:
        return float(self._take(_NUMBER, "a number"))

    def text(self) -> str:
        self._take(_TEXT, "a text in quotation marks")
        return next(self._texts)

    def tier_heading(self) -> GridTier:
        return GridTier(_tier_kind(self.text()), self.text(), self.number(), self.number(), [])

    def entry(self, kind: str) -> Span:
        start = self.number()
        return Span(start, self.number() if kind == INTERVALS else start, self.text())

    def entries(self, kind: str) -> list[Span]:
        """As many whole intervals or points as come next."""
        first, size = self._position, len(_ENTRY[kind])
        run = re.compile(f"(?:{_ENTRY[kind]})*").match(self._kinds, first)
        self._position = run.end() if run else first
        starts = self._words[first : self._position : size]
        ends = self._words[first + size - 2 : self._position : size]
        # The texts go on into the next tier.
        return list(map(Span, map(float, starts), map(float, ends), self._texts, strict=False))


def _tier_kind(kind: str) -> str:
    if kind not in (INTERVALS, POINTS):
        raise InputError(f"has a tier of the unknown class {kind[:40]!r}")
    return kind


def _parse_by_tier(values: _Values) -> Grid:
    """Some programs state too few tiers or intervals, so a count is only taken as the least that must follow."""
    grid = Grid(values.number(), values.number(), [])
    if values.flag() != "<exists>":
        raise InputError("has no tiers")
    stated_tiers = values.number()
    while values:
        grid.tiers.append(tier := values.tier_heading())
        stated_entries = values.number()
        tier.entries.extend(values.entries(tier.kind))
        if len(tier.entries) < stated_entries:
            raise InputError(
                f"tier {tier.name!r} holds {len(tier.entries)} of the {stated_entries:g} entries that it states; "
                "is the file cut short?"
            )
    if len(grid.tiers) < stated_tiers:
        raise InputError(
            f"holds {len(grid.tiers)} of the {stated_tiers:g} tiers that it states; is the file cut short?"
        )
    return grid


def _parse_chronological(values: _Values) -> Grid:
    grid = Grid(values.number(), values.number(), [])
    for _ in range(int(values.number())):
        grid.tiers.append(values.tier_heading())
    while values:
        number = int(values.number())
        if not 1 <= number <= len(grid.tiers):
            raise InputError(f"has an entry for tier {number}, which it does not list")
        tier = grid.tiers[number - 1]
        tier.entries.append(values.entry(tier.kind))
    return grid


class _Bytes:
    """The values of a binary file, read in order. They are all big-endian."""

    def __init__(self, data: bytes, offset: int) -> None:
        self._data, self._offset = data, offset

    def take(self, count: int) -> bytes:
        taken = self._data[self._offset : self._offset + count]
        self._offset += count
        if len(taken) < count:
            raise InputError(_CUT_SHORT)
        return taken

    def integer(self, size: int) -> int:
        return int.from_bytes(self.take(size), "big")

    def number(self) -> float:
        return struct.unpack(">d", self.take(8))[0]

    def text(self) -> str:
        length = self.integer(2)
        if length != _WIDE_TEXT:
            return self.take(length).decode(LEGACY_ENCODING)
        return b"".join(self._wide_characters(self.integer(2))).decode("utf-16-be")

    def _wide_characters(self, count: int) -> Iterator[bytes]:
        for _ in range(count):
            unit = self.take(2)
            opens_pair = 0xD8 <= unit[0] <= 0xDB
            yield unit + self.take(2) if opens_pair else unit


def _parse_binary(data: bytes) -> Grid:
    values = _Bytes(data, len(_BINARY_START))
    grid = Grid(values.number(), values.number(), [])
    if not values.integer(1):
        raise InputError("has no tiers")
    for _ in range(values.integer(4)):
        kind = _tier_kind(values.take(values.integer(1)).decode(LEGACY_ENCODING))
        grid.tiers.append(tier := GridTier(kind, values.text(), values.number(), values.number(), []))
        for _ in range(values.integer(4)):
            start = values.number()
            tier.entries.append(Span(start, values.number() if kind == INTERVALS else start, values.text()))
    return grid
