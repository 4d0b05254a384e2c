"""The layouts of tables without a header, as ELAN and Audacity export them.

A row of ELAN's has the tier and the participant, or only the first, or neither. Then come the start, the end and
perhaps the duration, each in the same one to four forms, and then the text. Audacity's is the shortest of these. The
layout of a table is the longest one in which most rows agree with themselves.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations, product
from statistics import median
from typing import NamedTuple

from annotate.formats.times import LONGEST_USUAL_SPAN, TimeReader, is_time
from annotate.support.errors import InputError

_CLOCK, _SECONDS, _MILLISECONDS, _FRAMES = _FORMS = (  # in ELAN's order
    re.compile(r"\d+:\d\d(:\d\d)?([.,]\d+)?"),
    re.compile(r"[^:]+"),
    re.compile(r"\d+"),
    re.compile(r"\d\d:\d\d:\d\d[:;]\d\d"),
)
_SAME_TIME = 0.002  # seconds


class Export(NamedTuple):
    names: int  # how many columns come before the times
    forms: Sequence[re.Pattern[str]]
    times: int  # 2 for the start and the end, or 3 with the duration

    @property
    def end(self) -> int:
        """The place of the end's column. That of the start is `names`."""
        return self.names + len(self.forms)

    @property
    def label(self) -> int:
        return self.names + self.times * len(self.forms)

    def per_second(self, sample: Sequence[Sequence[str]]) -> int:
        """The unit of the first form. Whole numbers alone are ELAN's milliseconds, unless no span is that long."""
        times = [(row[self.names], row[self.end]) for row in sample if self.fits(row)]
        is_whole = _MILLISECONDS not in self.forms and all(
            start.isdecimal() and end.isdecimal() for start, end in times
        )
        is_long = is_whole and median(int(end) - int(start) for start, end in times) >= LONGEST_USUAL_SPAN
        return 1000 if is_long and (self.names or self.label > 2) else 1

    def fits(self, row: Sequence[str]) -> bool:
        cells = row[self.names : self.label]
        if len(cells) < self.times * len(self.forms):
            return False
        times = [self._seconds(cells[at : at + len(self.forms)]) for at in range(0, len(cells), len(self.forms))]
        known = [time for time in times if time is not None]
        return len(known) == self.times and all(abs(known[1] - known[0] - d) < _SAME_TIME for d in known[2:])

    def _seconds(self, cells: Sequence[str]) -> float | None:
        """The time that these cells all give, or None if they are not one time in these forms."""
        values = []
        for form, cell in zip(self.forms, cells, strict=True):
            if not form.fullmatch(cell) or not (form is _FRAMES or is_time(cell)):
                return None
            if form is not _FRAMES:
                values.append(TimeReader().seconds(cell, 1000 if form is _MILLISECONDS else 1))
        return values[0] if max(values) - min(values) < _SAME_TIME else None


def _all_layouts() -> Iterator[Export]:
    choices = (forms for count in range(1, len(_FORMS) + 1) for forms in combinations(_FORMS, count))
    for forms, times, names in product(choices, (3, 2), range(3)):
        if forms[0] in (_CLOCK, _SECONDS):  # milliseconds by themselves look like seconds
            yield Export(names, forms, times)


def find_export(sample: Sequence[Sequence[str]]) -> Export | None:
    """From some rows. Only Audacity's may end before the label."""
    width = max([3, *map(len, sample)])
    for layout in sorted(_all_layouts(), key=lambda layout: (-layout.label, -layout.times)):
        if layout.label < width and 2 * sum(map(layout.fits, sample)) > len(sample):
            return layout
    if any(_FRAMES.fullmatch(cell) for row in sample[:1] for cell in row):
        raise InputError("its times count frames, whose rate it does not state; export it with ss.msec")
    return None
