"""Finds what each column of a table holds: by its heading or, without a header, by its place."""

import re
from collections.abc import Sequence
from itertools import dropwhile
from statistics import median
from typing import NamedTuple

from annotate.formats.document import NotLabelsError
from annotate.formats.exports import find_export
from annotate.formats.rows import OPTIONAL_COLUMNS, RECORD_COLUMN
from annotate.formats.times import LONGEST_USUAL_SPAN
from annotate.labels.names import ABOUT_TIER, fold
from annotate.support.errors import InputError
from annotate.support.tables import Row, read_rows, split_at_tabs

_TITLE_ROWS = 50  # a header is looked for among so many
_HEADINGS = {  # for each role, in order of preference
    "speaker": ("speaker", "tier", "tier name", "channel", "participant", "spk"),
    "start": ("start", "begin", "onset", "tmin", "xmin", "from"),
    "end": ("end", "stop", "offset", "tmax", "xmax", "to"),
    "duration": ("duration", "dur"),
    "label": ("label", "class", "annotation", "text", "type", "value", "word", "sentence", "utterance", "transcript"),
    "confidence": ("confidence",),
    **{name: (name,) for name in (*OPTIONAL_COLUMNS, RECORD_COLUMN, ABOUT_TIER)},
}
_PER_SECOND = dict.fromkeys(("", "s", "sec", "secs", "second", "seconds", "ss msec", "hh mm ss ms"), 1)
_PER_SECOND |= dict.fromkeys(("ms", "msec", "millisecond", "milliseconds"), 1000)
_WHISPERS_HEADER = ["start", "end", "text"]
_ELANS_HEADING = "Begin Time - "
_FREQUENCY_RANGE = "\\"  # begins the line that Audacity adds for a spectral selection


class Column(NamedTuple):
    place: int
    per_second: int | None = None  # None if the heading names no unit


class Layout(NamedTuple):
    columns: dict[str, Column]  # by role
    header: Sequence[str] = ()
    is_quoted: bool = True  # as a spreadsheet does it. In ELAN's and Audacity's texts, each character stands for itself


Table = tuple[Layout, list[Row]]  # with its rows of data


def find_layout(text: str) -> Table:
    plain = split_at_tabs(text)
    table = _with_header(plain) or _without_header(plain)
    if table and _quotes_nothing(*table):
        return table[0]._replace(is_quoted=False), table[1]
    readings = []
    for rows in read_rows(text):
        readings.append(rows)
        if table := _with_header(rows):
            return table
    if table := next(filter(None, map(_without_header, readings)), None):
        return table
    raise NotLabelsError("has no columns named start and end; begin it with the line speaker,start,end,label")


def _quotes_nothing(layout: Layout, rows: Sequence[Row]) -> bool:
    """Whether a table with tabs is ELAN's or Audacity's own. One that R has saved again quotes even the tier."""
    if layout.header:
        return any(heading.startswith(_ELANS_HEADING) for heading in layout.header)
    return not rows[0].cells[0].startswith('"')


def _with_header(rows: Sequence[Row]) -> Table | None:
    for place, row in enumerate(rows[:_TITLE_ROWS]):
        if layout := _by_headings(row.cells):
            data = [row for row in rows[place + 1 :] if row.cells != layout.header]
            return _whispers(layout, data) or layout, data
    return None


def _whispers(layout: Layout, rows: Sequence[Row]) -> Layout | None:
    """Its table is in whole milliseconds, though the headings do not say so."""
    times = [row.cells[:2] for row in rows]
    if layout.header != _WHISPERS_HEADER or not all(
        len(own) == 2 and "".join(own).isdecimal() and all(own) for own in times
    ):
        return None
    if not times or median(int(end) - int(start) for start, end in times) < LONGEST_USUAL_SPAN:
        return None
    return layout._replace(columns=layout.columns | {"start": Column(0, 1000), "end": Column(1, 1000)})


def _without_header(rows: Sequence[Row]) -> Table | None:
    untitled = dropwhile(lambda row: not any(row.cells[1:]), rows)
    rows = [row for row in untitled if row.cells[0] != _FREQUENCY_RANGE and not row.cells[0].startswith("# ")]
    sample = [row.cells for row in rows[:_TITLE_ROWS]]
    if not (export := find_export(sample)):
        return None
    unit = export.per_second(sample)
    columns = {"start": Column(export.names, unit), "end": Column(export.end, unit), "label": Column(export.label)}
    return Layout(columns | ({"speaker": Column(0)} if export.names else {})), rows


def _by_headings(cells: Sequence[str]) -> Layout | None:
    names = [" ".join(re.findall(r"[^\W_]+", fold(cell).replace("time", " "))) for cell in cells]
    columns: dict[str, Column] = {}
    for role, headings in _HEADINGS.items():
        for heading in headings:
            for place, name in enumerate(names):
                unit = name.removeprefix(heading).strip()
                if not name.startswith(heading) or unit not in _PER_SECOND:
                    continue
                if role in columns and names[columns[role].place] == name:
                    raise InputError(f"two columns are named {cells[place]!r}; rename one")
                columns.setdefault(role, Column(place, _PER_SECOND[unit] if unit else None))
    has_times = "start" in columns and ("end" in columns or "duration" in columns)
    return Layout(columns, cells) if has_times else None
