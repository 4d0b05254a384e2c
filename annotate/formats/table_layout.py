"""Finds what each column of a table holds: by its heading or, without a header, by its place."""

import re
from collections.abc import Sequence
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

from annotate.formats.document import NotLabelsError
from annotate.formats.rows import OPTIONAL_COLUMNS, RECORD_COLUMN
from annotate.formats.times import TimeReader, is_time
from annotate.labels.names import ABOUT_TIER, fold
from annotate.support.errors import InputError
from annotate.support.tables import Row, read_rows

_TITLE_ROWS = 50  # a header is looked for among so many
_HEADINGS = {  # for each role, in order of preference
    "speaker": ("speaker", "tier", "tier name", "channel", "participant", "spk"),
    "start": ("start", "begin", "onset", "tmin", "xmin", "from"),
    "end": ("end", "stop", "offset", "tmax", "xmax", "to"),
    "duration": ("duration", "dur"),
    "label": ("label", "class", "annotation", "text", "type", "value", "word"),
    "confidence": ("confidence",),
    **{name: (name,) for name in (*OPTIONAL_COLUMNS, RECORD_COLUMN, ABOUT_TIER)},
}
_PER_SECOND = dict.fromkeys(("", "s", "sec", "secs", "second", "seconds", "ss msec", "hh mm ss ms"), 1)
_PER_SECOND |= dict.fromkeys(("ms", "msec", "millisecond", "milliseconds"), 1000)
_SAME_TIME = 0.002  # seconds
_FREQUENCY_RANGE = "\\"  # begins the line that Audacity adds for a spectral selection


class Column(NamedTuple):
    place: int
    per_second: int | None = None  # None if the heading names no unit


class Layout(NamedTuple):
    columns: dict[str, Column]  # by role
    header: Sequence[str] = ()


def find_layout(path: Path) -> tuple[Layout, list[Row]]:
    """The table's layout, and its rows of data."""
    readings = []
    for rows in read_rows(path):
        readings.append(rows := [row for row in rows if row.cells[0] != _FREQUENCY_RANGE])
        for place, row in enumerate(rows[:_TITLE_ROWS]):
            if layout := _by_headings(row.cells):
                return layout, [row for row in rows[place + 1 :] if row.cells != layout.header]
    for rows in readings:
        untitled = list(dropwhile(lambda row: not any(row.cells[1:]), rows))
        sample = [row.cells for row in untitled[:_TITLE_ROWS]]
        if layout := _as_audacity_writes(sample) or _as_elan_exports(sample):
            return layout, untitled
    raise NotLabelsError("has no columns named start and end; begin it with the line speaker,start,end,label")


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


def _as_audacity_writes(sample: Sequence[Sequence[str]]) -> Layout | None:
    """Start, end and label."""
    fitting = sum(len(cells) > 1 and is_time(cells[0]) and is_time(cells[1]) for cells in sample)
    if 2 * fitting <= len(sample):
        return None
    return Layout({"start": Column(0, 1), "end": Column(1, 1), "label": Column(2)})


def _as_elan_exports(sample: Sequence[Sequence[str]]) -> Layout | None:
    """Tier, participant, the start and the end in up to four forms each, duration, and label."""
    width = min(map(len, sample), default=0)
    timed = [place for place in range(1, width) if all(is_time(cells[place]) for cells in sample)]
    if len(timed) < 2:
        return None
    start = timed[0]

    def repeats_start(place: int) -> bool:
        pairs = ([TimeReader().seconds(cells[at]) for at in (start, place)] for cells in sample)
        return all(min(abs(other - first), abs(other / 1000 - first)) < _SAME_TIME for first, other in pairs)

    def holds_text(place: int) -> bool:
        is_time_code = place < len(sample[0]) and ":" in sample[0][place][: len("00:")]
        return place not in timed and not is_time_code

    end = next((place for place in timed[1:] if not repeats_start(place)), timed[1])
    label = next(filter(holds_text, range(end, len(sample[0]) + 1)))
    return Layout({"speaker": Column(0), "start": Column(start), "end": Column(end), "label": Column(label)})
