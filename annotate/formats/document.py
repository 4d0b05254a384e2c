"""A label file's tiers as they were written, and the checks that turn them into speakers' tiers."""

import math
from pathlib import Path
from typing import NamedTuple

from annotate.errors import InputError
from annotate.labels import SPEAKERS, Span, Tiers

_ROUNDING = 0.0105  # an overlap up to this long comes from rounding


class Tier(NamedTuple):
    name: str
    spans: list[Span]


class Document(NamedTuple):
    tiers: list[Tier]
    end: float


def speaker_tiers(document: Document, path: Path) -> Tiers:
    names = [tier.name.strip() for tier in document.tiers]
    if not set(names) & set(SPEAKERS):
        raise InputError(f"{path}: has no interval tier named A or B (it has: {', '.join(map(repr, names)) or 'none'})")
    for speaker in SPEAKERS:
        if names.count(speaker) > 1:
            raise InputError(f"{path}: {names.count(speaker)} tiers are named {speaker}; rename all but one")
    return {speaker: tidy(document.tiers[names.index(speaker)], path) for speaker in SPEAKERS if speaker in names}


def tidy(tier: Tier, path: Path) -> list[Span]:
    """The labelled spans in order, without stray white space or overlaps from rounding."""
    spans: list[Span] = []
    for span in sorted(tier.spans, key=lambda span: span.start):
        where = f"{path}: in tier {tier.name!r}, {span.label!r} at {span.start:g} s"
        if not (math.isfinite(span.start) and math.isfinite(span.end)) or span.end < span.start:
            raise InputError(f"{where} ends before it starts, at {span.end:g} s")
        span = span._replace(start=max(span.start, 0.0), label=span.label.strip())
        if not span.label or span.end <= span.start:
            continue
        if spans and span.start < spans[-1].end:
            if spans[-1].end - span.start > _ROUNDING or span.start == spans[-1].start:
                raise InputError(f"{where} overlaps the one before it, which ends at {spans[-1].end:g} s")
            spans[-1] = spans[-1]._replace(end=span.start)
        spans.append(span)
    return spans
