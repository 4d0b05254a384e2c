"""A table's record of what its rows were when chmm wrote them. It does the work of a TextGrid's status tier.

A cell such as `A:1000-1580:filler A:4140-4600:speech B:7720-8100:feedback` begins with its own row: the speaker, the
times in milliseconds, and the label. It is text without separators or decimal marks, so no spreadsheet changes it,
and it goes where its row goes. The other entries repeat two distant rows, which is how a deleted row is known.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple
from urllib.parse import quote, unquote

from annotate.labels.spans import PROPOSED, Span

_ENTRY = re.compile(r"([^:]+):(\d{1,9})-(\d{1,9}):([^:]*)")
_ENTRIES_IN_A_CELL = 3
_MILLISECOND_DECIMALS = 3
_ROWS_IN_A_CUT = 10  # whoever deletes so many of a speaker's rows at a stretch has cut the table, and judged nothing

Times = tuple[float, float]


class ReadRow(NamedTuple):
    speaker: str
    span: Span
    cells: Mapping[str, str]  # the texts of its optional columns


class Entry(NamedTuple):
    speaker: str
    span: Span  # with the status "proposed", since a row that a person has decided on says so itself


def record_cells(rows: Sequence[tuple[str, Span]]) -> list[str]:
    """The cell for each of these speakers' spans."""
    entries = [f"{quote(speaker)}:{span.place[0]}-{span.place[1]}:{quote(span.label)}" for speaker, span in rows]
    steps = sorted({part * len(entries) // _ENTRIES_IN_A_CELL for part in range(_ENTRIES_IN_A_CELL)})
    return [" ".join(entries[(own + step) % len(entries)] for step in steps) for own in range(len(entries))]


def read_cell(cell: str) -> list[Entry]:
    """The row's own entry and then the others, or nothing if the cell is empty or damaged."""
    entries = []
    for text in cell.split():
        match = _ENTRY.fullmatch(text)
        if not match or int(match[2]) > int(match[3]):
            return []
        span = Span(int(match[2]) / 1000, int(match[3]) / 1000, unquote(match[4]), status=PROPOSED)
        entries.append(Entry(unquote(match[1]), span))
    return entries


def with_present_names(rows: Sequence[ReadRow], records: Sequence[Sequence[Entry]]) -> list[list[Entry]]:
    """Each row's entries, with every speaker under the name that most of their rows have now.

    So a speaker who was renamed keeps their record, and a single row that was given to someone else does not.
    """
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for row, record in zip(rows, records, strict=True):
        for own in record[:1]:
            votes[own.speaker][row.speaker] += 1
    names = {old: counts.most_common(1)[0][0] for old, counts in votes.items()}
    return [[Entry(names.get(speaker, speaker), span) for speaker, span in record] for record in records]


def deleted(records: Sequence[Sequence[Entry]]) -> list[Entry]:
    """The labelled rows that a person took out one by one. What an excerpt or a filter left out is not among them."""
    present = {record[0] for record in records if record}
    known = sorted({entry for record in records for entry in record})
    if 2 * len(present) < len(known):
        return []
    runs = (list(run) for (_, is_there), run in groupby(known, lambda e: (e.speaker, e in present)) if not is_there)
    return [entry for run in runs if len(run) < _ROWS_IN_A_CUT for entry in run if entry.span.label]


def unrounded(rows: Sequence[ReadRow], records: Sequence[Sequence[Entry]]) -> list[ReadRow]:
    """The rows with their recorded times, wherever they differ from those only as a spreadsheet's format rounds."""
    starts, ends = (_unrounded_column(rows, records, side) for side in (0, 1))
    # A time that a person typed to meet a rounded neighbour must still meet it.
    latest_ends = dict(sorted(((rows[at].speaker, rows[at].span.end), time) for at, time in ends.items()))
    by_start = sorted(((rows[at].speaker, rows[at].span.start), time) for at, time in starts.items())
    earliest_starts = dict(reversed(by_start))
    restored = []
    for position, (speaker, span, cells) in enumerate(rows):
        start = starts.get(position, latest_ends.get((speaker, span.start), span.start))
        end = ends.get(position, earliest_starts.get((speaker, span.end), span.end))
        restored.append(ReadRow(speaker, replace(span, start=start, end=end), cells))
    return restored


def _unrounded_column(rows: Sequence[ReadRow], records: Sequence[Sequence[Entry]], side: int) -> dict[int, float]:
    """The recorded starts (`side` 0) or ends (1) of the rows in which rounding has changed them, by position."""
    times = {at: (rows[at].span[side], record[0].span[side]) for at, record in enumerate(records) if record}
    decimals = next(
        (count for count in range(_MILLISECOND_DECIMALS) if _is_column_rounded(list(times.values()), count)),
        _MILLISECOND_DECIMALS,
    )
    return {
        position: recorded
        for position, (shown, recorded) in times.items()
        if shown != recorded and _is_rounded(shown, recorded, decimals)
    }


def _is_column_rounded(times: Sequence[Times], decimals: int) -> bool:
    """A format rounds a whole column. A person who types 1.6 over 1.58 leaves most other times as they were."""
    longer = [(shown, recorded) for shown, recorded in times if round(recorded, decimals) != recorded]
    return 2 * sum(_is_rounded(*pair, decimals) for pair in longer) > len(longer)


def _is_rounded(shown: float, recorded: float, decimals: int) -> bool:
    furthest = (10**-decimals + 10**-_MILLISECOND_DECIMALS) / 2  # the record is itself rounded
    return round(shown, decimals) == shown and round(abs(shown - recorded), 9) <= furthest
