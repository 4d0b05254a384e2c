"""Gives a document's tiers to the two speakers, and its labels their classes, as a scheme says."""

import re
from collections.abc import Mapping, Sequence

from annotate.formats.document import Document, tidy
from annotate.labels.scheme import Scheme, fold
from annotate.labels.spans import SPEAKERS, Span
from annotate.labels.tiers import overlay
from annotate.support.errors import InputError

Choice = dict[str, list[int]]  # for each speaker, the positions of their tiers


def _matching(document: Document, pattern: str) -> list[int]:
    wanted = re.compile(".*".join(map(re.escape, fold(pattern).split("*"))))
    found = [place for place, tier in enumerate(document.tiers) if wanted.fullmatch(fold(tier.name))]
    exact = [place for place in found if document.tiers[place].name.strip() == pattern]
    numbered = [place for place, tier in enumerate(document.tiers) if pattern == f"#{tier.number or place + 1}"]
    if document.by_speaker and "*" not in pattern:
        return found or numbered  # "a" and "A" in one column are one speaker
    if len(found := exact or found or numbered) > 1:
        numbers = " and ".join(f"#{document.tiers[place].number or place + 1}" for place in found[:5])
        raise InputError(
            f"{len(found)} tiers are named {pattern} ({numbers}); rename one, or choose as in --tier '#1=A'"
        )
    return found


def choose_tiers(document: Document, wanted: Mapping[str, str]) -> Choice:
    """Names that a file lacks are passed over, since each recording of a corpus may have its own."""
    choice: Choice = {speaker: [] for speaker in SPEAKERS}
    for pattern, speaker in (wanted or {speaker: speaker for speaker in SPEAKERS}).items():
        choice[speaker] += [place for place in _matching(document, pattern) if place not in choice[speaker]]
    if set(choice["A"]) & set(choice["B"]):
        raise InputError("one tier is mapped to both speakers")
    choice = {speaker: places for speaker, places in choice.items() if places}
    others = unused_tiers(document, choice)
    example = f"as in --tier '{others[0] if others else 'NAME'}={'B' if 'A' in choice else 'A'}'"
    if not choice and wanted:
        return _unless_missing(document, wanted, example)
    if not choice and (document.tiers or not document.by_speaker):
        raise _missing(document, "A or B", example)
    if document.by_speaker and others and len(choice) < len(set(wanted.values()) or SPEAKERS):
        raise InputError(f"has the unknown speaker {others[0]!r}; map each speaker, {example}")
    return {"A": [], **choice} if document.by_speaker else choice


def _unless_missing(document: Document, wanted: Mapping[str, str], example: str) -> Choice:
    """A file in chmm's own layout is read as such beside the user's, so that the two can be compared."""
    if any(_matching(document, speaker) for speaker in SPEAKERS) or (document.by_speaker and not document.tiers):
        return choose_tiers(document, {})
    raise _missing(document, " or ".join(map(repr, wanted)), example)


def _missing(document: Document, names: str, example: str) -> InputError:
    present = ", ".join(repr(tier.name) for tier in document.tiers[:12]) or "no tiers"
    return InputError(f"has no interval tier named {names} (it has {present}); map its tiers to speakers, {example}")


def unused_tiers(document: Document, choice: Choice) -> list[str]:
    """Those with any label."""
    used = {place for places in choice.values() for place in places}
    tiers = (tier for place, tier in enumerate(document.tiers) if place not in used)
    return [tier.name for tier in tiers if any(span.label.strip() for span in tier.spans)]


def speaker_tiers(document: Document, choice: Choice, scheme: Scheme) -> dict[str, list[Span]]:
    def classified(spans: Sequence[Span]) -> list[Span]:
        classes = {label: scheme.classify(label) for label in {span.label for span in spans}}
        return [
            s if classes[s.label] == s.label else s._replace(label=classes[s.label]) for s in spans if classes[s.label]
        ]

    tidied = {speaker: [tidy(document.tiers[place]) for place in places] for speaker, places in choice.items()}
    # A file with nothing but chmm's own classes is not one of words, and may be the other side of a comparison.
    labels = (span.label for parts in tidied.values() for spans in parts for span in spans)
    words = scheme.word_list if scheme.words and not all(map(scheme.knows, labels)) else None
    tiers = {}
    for speaker, parts in tidied.items():
        parts = parts if words else list(map(classified, parts))
        tiers[speaker] = parts[0] if len(parts) == 1 else overlay(span for spans in parts for span in spans)
    return words.derive(tiers) if words else tiers
