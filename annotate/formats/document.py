"""A label file's tiers as they were written, before they are given to speakers."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from annotate.labels.about import MAX_LABEL_HOURS
from annotate.labels.names import fold
from annotate.labels.origins import Origins
from annotate.labels.spans import Span
from annotate.support.errors import InputError

_ROUNDING = 0.0105  # an overlap up to this many seconds comes from rounding
_CHARACTERS_QUOTED = 40


class NotLabelsError(InputError):
    """A text file that is something else altogether, such as a transcript or a table of speakers."""


class Tier(NamedTuple):
    name: str
    spans: Sequence[Span]
    number: int = 0  # as Praat counts, if that differs from its place among the interval tiers


class Edit(NamedTuple):
    """Changes to some of a document's tiers."""

    changed: Mapping[int, Sequence[Span] | None]  # new spans for the tier at each position; None removes the tier
    added: Sequence[Tier]
    renamed: Mapping[int, str] = {}


class Statuses(Enum):
    """Where a file keeps its statuses, which decides how much they show of later edits."""

    IN_TIERS = auto()
    IN_ROWS = auto()  # a row that is edited takes its status along, so only the sidecar shows the edit
    WITH_RECORDS = auto()  # in rows that also say what they were. A few deleted rows may have left no trace


class Document(NamedTuple):
    tiers: list[Tier]
    end: float | None = None  # of the recording, if the file states it
    origins: Origins = Origins()  # of its media. It can hold no time before their `zero`
    media: Sequence[Path] = ()
    rewrite: Callable[[Edit], bytes] | None = None  # gives the edited file, with all else in it as it was
    by_speaker: bool = False  # its tiers are the values of a speaker column, so someone silent has none
    statuses: Statuses = Statuses.IN_TIERS
    has_other_columns: bool = False  # writing the file anew would lose them
    start: float = 0  # of the stretch that it is about
    recording: str = ""  # its name, if the file states it
    point_tiers: Sequence[str] = ()  # their names
    passed_over: Sequence[str] = ()  # a message for anything else that is in the file and in none of the tiers
    is_encoding_guessed: bool = False
    names_speakers: bool = True  # False if it is a table without any, whose rows have all been given to A


def by_speaker(rows: Iterable[tuple[str, Span]]) -> list[Tier]:
    """A tier for each name. "anna" and "Anna" in one column are one speaker, who keeps the first spelling."""
    spelled: dict[str, list[Span]] = {}
    for name, span in rows:
        spelled.setdefault(name, []).append(span)
    tiers: dict[str, Tier] = {}
    for name, spans in spelled.items():
        earlier = tiers.get(fold(name), Tier(name.strip(), []))
        tiers[fold(name)] = Tier(earlier.name, [*earlier.spans, *spans])
    return list(tiers.values())


def labelled(tier: Tier) -> list[Span]:
    """The spans that have a label and a length, in order and without stray white space. They may overlap."""
    spans = []
    for span in sorted(tier.spans, key=lambda span: (span.start, span.end)):
        if not span.end >= span.start:
            raise _fault(tier, span, f"ends before it starts, at {span.end:g} s")
        label = span.label.strip()
        if not label or span.end <= max(span.start, 0):
            continue
        if span.end > MAX_LABEL_HOURS * 3600:
            raise _fault(tier, span, f"ends after the limit of {MAX_LABEL_HOURS} hours; are the times in seconds?")
        is_tidy = span.start >= 0 and label == span.label
        spans.append(span if is_tidy else replace(span, start=max(span.start, 0.0), label=label))
    return spans


def without_length(tier: Tier) -> list[Span]:
    """The labels that `labelled` leaves out: points, and what lies wholly before the recording."""
    return [span for span in tier.spans if span.end <= max(span.start, 0) and span.label.strip()]


def tidy(tier: Tier) -> list[Span]:
    """The labelled spans as a proper tier. Overlaps from rounding are mended, and others are errors."""
    spans: list[Span] = []
    for span in labelled(tier):
        if spans and span.start < spans[-1].end:
            if spans[-1].end - span.start > _ROUNDING or span.start == spans[-1].start:
                raise _fault(tier, span, f"overlaps the one before it, which ends at {spans[-1].end:g} s")
            spans[-1] = replace(spans[-1], end=span.start)
        spans.append(span)
    return spans


def _fault(tier: Tier, span: Span, cause: str) -> InputError:
    return InputError(f"in tier {tier.name!r}, {span.label[:_CHARACTERS_QUOTED]!r} at {span.start:g} s {cause}")


def decimal(seconds: float) -> str:
    """The time exactly, and never with an exponent, which some readers refuse."""
    text = repr(float(seconds)).removesuffix(".0")
    return f"{seconds:.20f}".rstrip("0") if "e" in text else text
