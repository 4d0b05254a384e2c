"""Operations on a tier: spans in order, without overlaps."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Protocol

from annotate.labels.spans import SPEECH, UNSURE, Span

UNIT_GAP = 0.2  # a shorter pause does not end an inter-pausal unit
SHORTEST_WORD = 0.02  # a recogniser gives some words no length, and a file cannot hold those
TOUCHING = 1e-3  # times closer than this are the same, since some formats round to milliseconds


class Timed(Protocol):
    @property
    def start(self) -> float: ...

    @property
    def end(self) -> float: ...


def overlapping(tier: Sequence[Timed], start: float, end: float) -> slice:
    """The positions of the spans that share some time with this stretch."""
    first = bisect_right(tier, start, key=lambda span: span.end)
    return slice(first, max(first, bisect_left(tier, end, key=lambda span: span.start)))


def under(tier: Sequence[Span], span: Timed) -> Sequence[Span]:
    """The spans of the tier that share more time with `span` than rounding could explain."""
    return tier[overlapping(tier, span.start + TOUCHING / 2, span.end - TOUCHING / 2)]


def shared_time(first: Timed, second: Timed) -> float:
    """The seconds for which both last. It is negative if they lie apart."""
    return min(first.end, second.end) - max(first.start, second.start)


def paint(tier: list[Span], span: Span) -> None:
    """Put `span` in the tier, and cut back what lies under it. An empty label erases."""
    covered = overlapping(tier, span.start, span.end)
    before = [replace(old, end=span.start) for old in tier[covered][:1] if old.start < span.start]
    after = [replace(old, start=span.end) for old in tier[covered][-1:] if old.end > span.end]
    tier[covered] = [*before, *([span] if span.label else []), *after]


def overlay(spans: Iterable[Span]) -> list[Span]:
    """One tier from spans that may overlap. Tokens cover ?, and both cover speech."""
    depths = {SPEECH: 0, UNSURE: 1}
    tier: list[Span] = []
    for span in sorted(spans, key=lambda span: (depths.get(span.label, len(depths)), span.start)):
        paint(tier, span)
    return tier


def one_after_another(words: Iterable[Span]) -> list[Span]:
    """A tier from words in order, of which none is lost. One that overlaps the next ends where that begins."""
    tier: list[Span] = []
    for word in words:
        start, end = max(word.start, 0), word.end
        if tier and start < tier[-1].end:
            start = min(max(start, tier[-1].start + SHORTEST_WORD), tier[-1].end)
            tier[-1] = replace(tier[-1], end=start)
        tier.append(Span(start, end if end - start > TOUCHING else start + SHORTEST_WORD, word.label))
    return tier


def merged(spans: Iterable[Span], label: str, gap: float = TOUCHING) -> list[Span]:
    """The time that any of these spans covers, as a tier of `label`. Gaps shorter than `gap` are closed."""
    stretches: list[list[float]] = []
    for start, end in sorted((span.start, span.end) for span in spans):
        if stretches and start - stretches[-1][1] < gap:
            stretches[-1][1] = max(stretches[-1][1], end)
        else:
            stretches.append([start, end])
    return [Span(start, end, label) for start, end in stretches]


def without(tier: Iterable[Span], holes: Iterable[Span]) -> list[Span]:
    """What is left of the tier outside the `holes`, which may overlap and come in any order."""
    cuts, left = merged(holes, SPEECH), []
    for span in tier:
        inside = under(cuts, span)
        if not inside:
            left.append(span)
            continue
        starts = [span.start, *(cut.end for cut in inside)]
        ends = [*(cut.start for cut in inside), span.end]
        left += [replace(span, start=a, end=b) for a, b in zip(starts, ends, strict=True) if b - a > TOUCHING]
    return left


def join_units[Item: Timed](items: Iterable[Item], gap: float = UNIT_GAP) -> list[list[Item]]:
    """Group what lies less than `gap` seconds apart."""
    units: list[list[Item]] = []
    for item in items:
        if units and item.start - units[-1][-1].end < gap:
            units[-1].append(item)
        else:
            units.append([item])
    return units


def standing_alone(tier: Sequence[Span]) -> set[Span]:
    """The spans whose inter-pausal unit holds no speech."""
    return {span for unit in join_units(tier) if all(span.label != SPEECH for span in unit) for span in unit}
