"""Praat's TextGrids."""

import csv
import re
import tempfile
import warnings
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from annotate.formats.document import Document, Tier, decimal
from annotate.labels.spans import Annotation, Span
from annotate.support.errors import InputError

_INTERVALS = "IntervalTier"


class _Tier(NamedTuple):
    kind: str
    name: str
    entries: Sequence[Any]  # spans, or points as (time, text)


def _require_tiers(data: bytes) -> None:
    """Praat's parser crashes on a TextGrid without a list of tiers, and reads on across a stretch of zeros."""
    start = data[:512].replace(b"\0", b"")
    if b"TextGrid" not in start:
        raise InputError("does not begin as a TextGrid does")
    if b"ooBinaryFile" in start:
        if not re.match(rb"(?s)ooBinaryFile\x08TextGrid.{16}\x01", data):
            raise InputError("is damaged, or has no tiers")
    elif re.match(rb"(?i)[^<]*<absent>", start):
        raise InputError("has no tiers")
    elif bytes(8) in data.rstrip(b"\0"):
        raise InputError("is damaged: a part of it has been replaced by zeros")


def _values(path: Path) -> list[str]:
    """Praat's own parser reads the file. Its short text form then gives every value in one go, a line each."""
    import parselmouth  # GPL, so it is loaded only to read

    _require_tiers(path.read_bytes())
    try:
        with warnings.catch_warnings(action="ignore", category=parselmouth.PraatWarning):
            grid = parselmouth.read(str(path))
    except (parselmouth.PraatError, parselmouth.PraatFatal) as error:
        raise InputError(f"Praat cannot read it as a TextGrid: {str(error).splitlines()[0]}") from error
    if not isinstance(grid, parselmouth.TextGrid):
        raise InputError(f"holds a Praat {grid.class_name}, not a TextGrid")
    parselmouth.praat.run('Text writing preferences: "UTF-8"')
    with tempfile.TemporaryDirectory() as folder:
        short = Path(folder, "short.TextGrid")
        grid.save_as_short_text_file(str(short))
        with short.open(encoding="utf-8") as file:
            return [value for row in list(csv.reader(file))[3:] for value in row]


def read(path: Path) -> Document:
    values = iter(_values(path))
    start, end, _ = float(next(values)), float(next(values)), next(values)
    tiers = []
    for _ in range(int(next(values))):
        kind, name, _, _, count = (next(values) for _ in range(5))
        if kind == _INTERVALS:
            entries: list[Any] = [
                Span(float(next(values)), float(next(values)), next(values)) for _ in range(int(count))
            ]
        else:
            entries = [(float(next(values)), next(values)) for _ in range(int(count))]
        tiers.append(_Tier(kind, name, entries))
    intervals = [Tier(tier.name, tier.entries, n) for n, tier in enumerate(tiers, 1) if tier.kind == _INTERVALS]
    return Document(intervals, end, rewrite=partial(_rewrite, tiers, start, end))


def _rewrite(
    tiers: list[_Tier], start: float, end: float, changed: Mapping[int, Sequence[Span]], added: Sequence[Tier]
) -> bytes:
    tiers = [*tiers, *(_Tier(_INTERVALS, tier.name, tier.spans) for tier in added)]
    places = [place for place, tier in enumerate(tiers) if tier.kind == _INTERVALS]
    for position, spans in changed.items():
        tiers[places[position]] = tiers[places[position]]._replace(entries=spans)
    filled = [tiers[place].entries for place in places if tiers[place].entries]
    start, end = min([start, *(spans[0].start for spans in filled)]), max([end, *(spans[-1].end for spans in filled)])
    return "".join(_lines(tiers, start, end if end > start else start + 1)).encode()


def render(annotation: Annotation, path: Path) -> bytes:
    return _rewrite([], 0, annotation.duration, {}, [Tier(*item) for item in annotation.tiers.items()])


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _without_gaps(spans: Sequence[Span], start: float, end: float) -> Iterator[Span]:
    for span in spans:
        if span.start > start:
            yield Span(start, span.start, "")
        yield span
        start = span.end
    if end > start:
        yield Span(start, end, "")


def _lines(tiers: Sequence[_Tier], start: float, end: float) -> Iterator[str]:
    """The long text form. praatio cannot write tiers that share a name, which a user's file may have."""
    first, last = decimal(start), decimal(end)
    yield f'File type = "ooTextFile"\nObject class = "TextGrid"\n\nxmin = {first} \nxmax = {last} \n'
    yield f"tiers? <exists> \nsize = {len(tiers)} \nitem []: \n"
    for number, (kind, name, entries) in enumerate(tiers, 1):
        yield f'    item [{number}]:\n        class = "{kind}" \n        name = {_quoted(name)} \n'
        yield f"        xmin = {first} \n        xmax = {last} \n"
        if kind == _INTERVALS:
            spans = list(_without_gaps(entries, start, end))
            yield f"        intervals: size = {len(spans)} \n"
            for index, span in enumerate(spans, 1):
                yield (
                    f"        intervals [{index}]:\n            xmin = {decimal(span.start)} \n"
                    f"            xmax = {decimal(span.end)} \n            text = {_quoted(span.label)} \n"
                )
        else:
            yield f"        points: size = {len(entries)} \n"
            for index, (time, text) in enumerate(entries, 1):
                yield f"        points [{index}]:\n            number = {decimal(time)} \n"
                yield f"            mark = {_quoted(text)} \n"
