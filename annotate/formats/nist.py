"""What NIST's formats share: a line for each stretch, with fields between spaces, and a start and a duration."""

from collections.abc import Callable, Collection

from annotate.formats.times import TimeReader
from annotate.labels.spans import Span
from annotate.support.errors import InputError

NOTHING = "<NA>"
SPACE_IN_A_NAME = "if a name has a space in it, write _ for that"


def each_line(text: str, take: Callable[[list[str]], None]) -> None:
    """Call `take` with the fields of each line that has any, and name the line in its errors."""
    for number, line in enumerate(text.splitlines(), 1):
        try:
            if fields := line.split():
                take(fields)
        except InputError as error:
            raise InputError(f"line {number}: {error}") from error


def timed(start: str, duration: str, label: str, times: TimeReader) -> Span:
    """A star marks a time that was estimated."""
    seconds = times.seconds(start.rstrip("*"))
    return Span(seconds, round(seconds + times.seconds(duration.rstrip("*")), 9), label)


def only_recording(names: Collection[str]) -> str:
    if len(names) > 1:
        raise InputError(f"covers several recordings ({', '.join(sorted(names)[:3])}); give each a file of its own")
    return next(iter(names), "")
