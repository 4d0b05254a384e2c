"""A label file's tiers as they were written, before they are given to speakers."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from annotate.labels.spans import Span
from annotate.support.errors import InputError

MAX_LABEL_HOURS = 100
_ROUNDING = 0.0105  # an overlap up to this long comes from rounding


class NotLabelsError(InputError):
    """A text file that is something else altogether, such as a transcript or a table of speakers."""


class Tier(NamedTuple):
    name: str
    spans: Sequence[Span]
    number: int = 0  # as Praat counts, if that differs from its place among the interval tiers


# Given new spans for the tiers at some positions, and tiers to add: the file with all else as it was.
Rewrite = Callable[[Mapping[int, Sequence[Span]], Sequence[Tier]], bytes]


class Document(NamedTuple):
    tiers: list[Tier]
    end: float | None = None
    by_speaker: bool = False  # its tiers are the values of a speaker column, so none is there for notes
    media: Sequence[Path] = ()
    rewrite: Rewrite | None = None


def by_speaker(rows: Iterable[tuple[str, Span]]) -> Document:
    tiers: dict[str, list[Span]] = {}
    for name, span in rows:
        tiers.setdefault(name.strip(), []).append(span)
    return Document([Tier(*item) for item in tiers.items()], by_speaker=True)


def tidy(tier: Tier) -> list[Span]:
    """The labelled spans in order, without stray white space or overlaps from rounding."""

    def fault(span: Span, cause: str) -> InputError:
        return InputError(f"in tier {tier.name!r}, {span.label[:40]!r} at {span.start:g} s {cause}")

    spans: list[Span] = []
    for span in sorted(tier.spans, key=lambda span: span[:2]):
        start, end, label, confidence = span
        if not end >= start:
            raise fault(span, f"ends before it starts, at {end:g} s")
        if not (label := label.strip()) or end <= max(start, 0):
            continue
        if end > MAX_LABEL_HOURS * 3600:
            raise fault(span, f"ends after the limit of {MAX_LABEL_HOURS} hours; are the times in seconds?")
        if start < 0 or label != span.label:
            span = Span(max(start, 0.0), end, label, confidence)
        if spans and span.start < spans[-1].end:
            if spans[-1].end - span.start > _ROUNDING or span.start == spans[-1].start:
                raise fault(span, f"overlaps the one before it, which ends at {spans[-1].end:g} s")
            spans[-1] = spans[-1]._replace(end=span.start)
        spans.append(span)
    return spans


def decimal(seconds: float) -> str:
    """Exact, and never with an exponent, which some readers refuse."""
    text = repr(float(seconds)).removesuffix(".0")
    return f"{seconds:.20f}".rstrip("0") if "e" in text else text
