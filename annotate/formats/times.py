"""Times as spreadsheets and ELAN write them: 1.5, 1,5, 1,234.5, 1.5 s, 1:02.5 and 00:01:02.500."""

import re

from annotate.labels.names import fold
from annotate.support.errors import InputError

LONGEST_USUAL_SPAN = 50  # whole numbers that lie further apart than this are not seconds

_NUMBER = re.compile(
    r"(?P<whole>[-+]?\d{1,3}(?:[., ']\d{3})+(?=[.,])|[-+]?\d*)(?:(?P<mark>[.,])(?P<part>\d*))?(?P<power>e[-+]?\d+)?"
)
_TIME = re.compile(r"(?P<clock>(?:\d{1,4}:){0,2})(?P<number>[-+\d.,][\d., 'e+-]{0,40}?) ?(?P<unit>s|sec|ms)?")


def is_time(cell: str) -> bool:
    return _parts(cell) is not None


def _parts(cell: str) -> tuple[re.Match[str], re.Match[str]] | None:
    time = _TIME.fullmatch(fold(cell).replace("−", "-"))
    number = time and _NUMBER.fullmatch(time["number"])
    return (time, number) if time and number and (number["whole"].strip("+-") or number["part"]) else None


class TimeReader:
    """Reads the times of one file, which must all have the same decimal mark: 1,234 could mean two things."""

    def __init__(self) -> None:
        self._mark = ""

    def seconds(self, cell: str, per_second: int = 1) -> float:
        if self._mark == "." and cell.replace(".", "", 1).isdecimal():
            return float(cell) / per_second
        if not (parts := _parts(cell)):
            raise InputError(f"{cell[:40]!r} is not a time; write seconds, or hh:mm:ss.ms")
        time, number = parts
        self._mark = self._mark or number["mark"] or ""
        if number["mark"] not in (None, self._mark):
            raise InputError(
                f"{cell!r} has another decimal mark than the times before it; use one, and no thousands mark"
            )
        value = float(f"{re.sub('[^-0-9]', '', number['whole'])}.{number['part'] or 0}{number['power'] or ''}")
        if not time["clock"]:
            return value / {"ms": 1000, None: per_second}.get(time["unit"], 1)
        clock = reversed(time["clock"].split(":")[:-1])
        return round(value + sum(int(part) * 60**power for power, part in enumerate(clock, 1)), 9)
