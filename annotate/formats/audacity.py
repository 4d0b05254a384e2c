"""Audacity's labels have no tiers, so each begins with its tier's name, as in "A: filler"."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from annotate.formats.document import decimal
from annotate.formats.further_tiers import all_tiers
from annotate.labels.about import read_about
from annotate.labels.labelling import Labelling
from annotate.labels.names import ABOUT_TIER, LAYERS, LETTERS, layer_name, speaker_name
from annotate.labels.spans import Span
from annotate.support.errors import InputError

_LONGEST_UNLISTED_NAME = 40


def render(labelling: Labelling, path: Path) -> bytes:
    named = ((span, tier.name) for tier in all_tiers(labelling) for span in tier.spans)
    lines = (
        f"{decimal(span.start)}\t{decimal(span.end)}\t{name}: {' '.join(span.label.split())}\n"
        for span, name in sorted(named, key=lambda pair: pair[0])
    )
    # An empty file could be one that failed to copy, so a point without a label stands in.
    return ("".join(lines) or "0\t0\t\n").encode()


def with_speakers(spans: Sequence[Span]) -> list[tuple[str, Span]]:
    """For a table without a speaker column: either all its labels begin with a name, or all are A's."""
    labelled, listed = [span for span in spans if span.label], _listed_tiers(spans)
    parts = [_split(span, listed) for span in labelled]
    named = [part for part in parts if part]
    if len(named) == len(labelled):
        return named
    if not listed and not any(speaker_name(name) in LETTERS[:2] for name, _ in named):
        return [(LETTERS[0], span) for span in spans]
    nameless = labelled[parts.index(None)]
    raise InputError(f"{nameless.label!r} at {nameless.start:g} s names no speaker, as the other labels do")


def _listed_tiers(spans: Sequence[Span]) -> list[str]:
    """The names that the file itself gives, longest first. These may be of any length, and hold colons."""
    prefix = f"{ABOUT_TIER}: "
    abouts = (read_about(span.label.removeprefix(prefix)) for span in spans if span.label.startswith(prefix))
    speakers = [speaker for about in abouts if about for speaker in about.speakers]
    return sorted([*speakers, *(layer_name(s, layer) for s in speakers for layer in LAYERS)], key=len, reverse=True)


def _split(span: Span, listed: Sequence[str]) -> tuple[str, Span] | None:
    name = next((name for name in listed if span.label.startswith(f"{name}:")), None)
    if name is None:
        name, colon, _ = span.label.partition(":")
        if not colon or not 0 < len(name) <= _LONGEST_UNLISTED_NAME:
            return None
    return name, replace(span, label=span.label.removeprefix(f"{name}:").removeprefix(" "))
