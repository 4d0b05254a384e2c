"""Operations on a tier: spans in order, without overlaps."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from typing import Protocol, TypeVar

from annotate.labels.spans import SPEECH, UNSURE, Span

UNIT_GAP = 0.2  # a shorter pause does not end an inter-pausal unit


class Timed(Protocol):
    @property
    def start(self) -> float: ...

    @property
    def end(self) -> float: ...


Item = TypeVar("Item", bound=Timed)


def overlapping(tier: Sequence[Timed], start: float, end: float) -> slice:
    """The positions of the spans that share some time with this stretch."""
    first = bisect_right(tier, start, key=lambda span: span.end)
    return slice(first, max(first, bisect_left(tier, end, key=lambda span: span.start)))


def paint(tier: list[Span], span: Span) -> None:
    """Put `span` in, and cut back what lies under it. An empty label erases."""
    under = overlapping(tier, span.start, span.end)
    before = [old._replace(end=span.start) for old in tier[under][:1] if old.start < span.start]
    after = [old._replace(start=span.end) for old in tier[under][-1:] if old.end > span.end]
    tier[under] = [*before, *([span] if span.label else []), *after]


def overlay(spans: Iterable[Span]) -> list[Span]:
    """One tier from spans that may overlap. Tokens cover ?, and both cover speech."""
    tier: list[Span] = []
    for span in sorted(spans, key=lambda span: ({SPEECH: 0, UNSURE: 1}.get(span.label, 2), span.start)):
        paint(tier, span)
    return tier


def join_units(items: Iterable[Item], gap: float = UNIT_GAP) -> list[list[Item]]:
    """Group what lies less than `gap` apart."""
    units: list[list[Item]] = []
    for item in items:
        if units and item.start - units[-1][-1].end < gap:
            units[-1].append(item)
        else:
            units.append([item])
    return units


def unit_spans(tier: Iterable[Span], gap: float = UNIT_GAP) -> list[Span]:
    return [Span(unit[0].start, unit[-1].end, SPEECH) for unit in join_units(tier, gap)]


def standing_alone(tier: Sequence[Span]) -> set[Span]:
    """The spans whose inter-pausal unit holds no speech."""
    return {span for unit in join_units(tier) if all(span.label != SPEECH for span in unit) for span in unit}
