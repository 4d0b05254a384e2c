"""Reads spreadsheets, ELAN's tab-delimited export and Audacity's labels: a span in each row."""

import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile
from pathlib import Path
from statistics import median
from typing import NamedTuple

from annotate.formats.document import Document, NotLabelsError, by_speaker
from annotate.formats.times import TimeReader, is_time
from annotate.labels.scheme import fold
from annotate.labels.spans import SPEAKERS, Span
from annotate.support.errors import InputError
from annotate.support.tables import Row, from_text, read_rows

_TITLE_ROWS = 50
_HEADINGS = {  # each in order of preference
    "speaker": ("speaker", "tier", "tier name", "channel", "participant", "spk"),
    "start": ("start", "begin", "onset", "tmin", "xmin", "from"),
    "end": ("end", "stop", "offset", "tmax", "xmax", "to"),
    "duration": ("duration", "dur"),
    "label": ("label", "class", "annotation", "text", "type", "value", "word"),
    "confidence": ("confidence",),
}
_UNITS = dict.fromkeys(("", "s", "sec", "secs", "second", "seconds", "ss msec", "hh mm ss ms"), 1)
_UNITS |= dict.fromkeys(("ms", "msec", "millisecond", "milliseconds"), 1000)
_SWALLOWED_ROW = re.compile(r"\n.{0,80}\d[\t;,|]\d")
_SPEAKER_PREFIX = re.compile(r"([^:]{1,40}): ?(.*)")


class _Column(NamedTuple):
    place: int
    per_second: int | None = None  # None if the heading names no unit


class _Layout(NamedTuple):
    columns: dict[str, _Column]
    header: Sequence[str] = ()


def _headed(cells: Sequence[str]) -> _Layout | None:
    names = [" ".join(re.findall(r"[^\W_]+", fold(cell).replace("time", " "))) for cell in cells]
    columns: dict[str, _Column] = {}
    for role, headings in _HEADINGS.items():
        for heading in headings:
            for place, name in enumerate(names):
                if name.startswith(heading) and (unit := name.removeprefix(heading).strip()) in _UNITS:
                    if role in columns and names[columns[role].place] == name:
                        raise InputError(f"two columns are named {cells[place]!r}; rename one")
                    columns.setdefault(role, _Column(place, _UNITS[unit] if unit else None))
    return _Layout(columns, cells) if "start" in columns and columns.keys() & {"end", "duration"} else None


def _headless(rows: Sequence[Row]) -> _Layout | None:
    """Audacity's start, end, label, or ELAN's tier, participant, begin and end in up to four forms, duration, label."""
    sample = [row.cells for row in rows[:_TITLE_ROWS]]
    if 2 * sum(len(cells) > 1 and is_time(cells[0]) and is_time(cells[1]) for cells in sample) > len(sample):
        return _Layout({"start": _Column(0, 1), "end": _Column(1, 1), "label": _Column(2)})
    width = min(map(len, sample), default=0)
    timed = [place for place in range(1, width) if all(is_time(cells[place]) for cells in sample)]
    if not timed[1:]:
        return None

    def repeats_start(place: int) -> bool:
        pairs = ([TimeReader().seconds(cells[at]) for at in (timed[0], place)] for cells in sample)
        return all(min(abs(other - start), abs(other / 1000 - start)) < 0.002 for start, other in pairs)

    end = next((place for place in timed[1:] if not repeats_start(place)), timed[1])
    label = next(
        p for p in range(end, len(sample[0]) + 1) if p not in timed and ":" not in "".join(sample[0][p:][:1])[:3]
    )
    return _Layout({"speaker": _Column(0), "start": _Column(timed[0]), "end": _Column(end), "label": _Column(label)})


def _find_layout(path: Path) -> tuple[_Layout, list[Row]]:
    readings = []
    for rows in read_rows(path):
        readings.append(rows := [row for row in rows if row.cells[0] != "\\"])  # Audacity's frequency ranges
        for place, row in enumerate(rows[:_TITLE_ROWS]):
            if layout := _headed(row.cells):
                return layout, [row for row in rows[place + 1 :] if row.cells != layout.header]
    for rows in readings:
        untitled = list(dropwhile(lambda row: not any(row.cells[1:]), rows))
        if layout := _headless(untitled):
            return layout, untitled
    raise NotLabelsError("has no columns named start and end; begin it with the line speaker,start,end,label")


def _spans(layout: _Layout, rows: Sequence[Row]) -> Iterator[tuple[str | None, Span]]:
    columns, header = layout
    times, width = TimeReader(), len(header) or max((len(row.cells) for row in rows[:1]), default=0)
    needed = max(column.place for role, column in columns.items() if role != "confidence") + 1
    tier_columns = [p for p in range(needed, len(header)) if not fold(header[p]).startswith(("duration", "end time"))]
    if "label" not in columns and ("speaker" in columns or not tier_columns):
        raise InputError("has no column named label")

    def seconds(role: str) -> float:
        return times.seconds(cells[columns[role].place], columns[role].per_second or 1)

    for line, cells in rows:
        try:
            if "label" in columns and _SWALLOWED_ROW.search("".join(cells[columns["label"].place :])):
                raise InputError("a quotation mark is not closed, so this row runs into the next")
            if any(cells[width:]):
                raise InputError(
                    f"has {len(cells)} values for {width} columns; decimal commas need quotes or semicolons"
                )
            if len(cells) < needed and header:
                raise InputError(f"has only {len(cells)} values; is the file cut short?")
            cells = [*cells, *[""] * (max(width, needed) - len(cells))]
            start = seconds("start")
            end = seconds("end") if "end" in columns else round(start + seconds("duration"), 9)
            if "label" not in columns:  # ELAN can export a column for each tier
                yield from ((header[place], Span(start, end, cells[place])) for place in tier_columns)
                continue
            speaker = from_text(cells[columns["speaker"].place]) if "speaker" in columns else None
            if speaker == "":
                raise InputError("names no speaker")
            stated = "confidence" in columns and is_time(cells[columns["confidence"].place])
            confidence = TimeReader().seconds(cells[columns["confidence"].place]) if stated else None
            yield speaker, Span(start, end, from_text(cells[columns["label"].place]), confidence)
        except InputError as error:
            raise InputError(f"line {line}: {error}") from error


def _with_speakers(spans: list[Span]) -> list[tuple[str, Span]]:
    """Without a speaker column, all labels begin as in "A: filler", or all are A's."""
    matches = [(_SPEAKER_PREFIX.fullmatch(span.label), span) for span in spans if span.label]
    named = [(match[1], span._replace(label=match[2])) for match, span in matches if match]
    if not any(name.strip().upper() in SPEAKERS for name, _ in named) and len(named) < len(matches):
        return [(SPEAKERS[0], span) for span in spans]
    for span in (span for match, span in matches if not match):
        raise InputError(f"{span.label!r} at {span.start:g} s names no speaker, as the other labels do")
    return named


def read(path: Path) -> Document:
    layout, rows = _find_layout(path)
    if layout.header[:2] == ["recording", "person"]:
        raise NotLabelsError("is a table of a report")
    spans = list(_spans(layout, rows))
    if spans and layout.columns["start"].per_second is None:
        whole = all(span.start % 1 == span.end % 1 == 0 for _, span in spans)
        if whole and median(span.duration for _, span in spans) >= 50:
            raise InputError(
                "its times look like milliseconds; head their columns start_ms and end_ms, or start_s and end_s"
            )
    if any(span.duration for _, span in spans) and not any(span.label for _, span in spans):
        raise InputError("none of its rows has a label; write speech, filler or feedback in each")
    named = [(speaker, span) for speaker, span in spans if speaker is not None]
    return by_speaker(named or _with_speakers([span for _, span in spans]))
