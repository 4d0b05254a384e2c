"""Moves forms, subtypes and notes between tokens and the further tiers that hold them, such as "A form".

An entry belongs to the token with which it shares the most time, so it follows a token whose boundary is moved.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from annotate.labels.history import SpeakerLabels
from annotate.labels.spans import Span
from annotate.labels.tiers import paint, shared_time, under

Place = tuple[int, int]


def _carriers(labels: SpeakerLabels) -> list[Span]:
    return sorted([*labels.tokens, *labels.rejected])


def owners(labels: SpeakerLabels, entries: Sequence[Span]) -> list[Place | None]:
    """The place of the span that each entry is about. Speech owns an entry only if their times are the same."""
    carriers, speech = _carriers(labels), {span.place for span in labels.spans if not labels.is_token(span)}
    places: list[Place | None] = []
    for entry in entries:
        if entry.place in speech and not any(span.place == entry.place for span in under(carriers, entry)):
            places.append(entry.place)
        elif candidates := under(carriers, entry):
            places.append(max(candidates, key=lambda span: shared_time(span, entry)).place)  # used at once
        else:
            places.append(None)
    return places


def with_details(labels: SpeakerLabels, layers: Mapping[str, Sequence[Span]]) -> SpeakerLabels:
    """Give each span the text of its entries. `layers` holds the entries for any of form, subtype and note."""
    texts: dict[Place, dict[str, Any]] = defaultdict(dict)
    for name, entries in layers.items():
        for entry, place in zip(entries, owners(labels, entries), strict=True):
            if place:
                texts[place][name] = f"{texts[place].get(name, '')} {entry.label}".lstrip()
    if not texts:
        return labels

    def detailed(span: Span) -> Span:
        return replace(span, **texts.pop(span.place)) if span.place in texts else span

    # Rejected tokens go first, since speech may have taken the very same place.
    history = replace(labels.history, rejected=[detailed(span) for span in labels.rejected])
    return replace(labels, history=history, spans=[detailed(span) for span in labels.spans])


def without_details(labels: SpeakerLabels, names: Sequence[str]) -> SpeakerLabels:
    """The same labels, with any of form, subtype and note left empty."""
    blank: dict[str, Any] = dict.fromkeys(names, "")
    history = replace(labels.history, rejected=[replace(span, **blank) for span in labels.rejected])
    return replace(labels, history=history, spans=[replace(span, **blank) for span in labels.spans])


def detail_tier(labels: SpeakerLabels, name: str) -> list[Span]:
    """The tier that holds one of form, subtype and note."""
    tier: list[Span] = []
    for span in (*labels.spans, *labels.rejected):
        if text := getattr(span, name):
            paint(tier, Span(span.start, span.end, text))
    return tier


def updated_detail_tier(entries: Sequence[Span], before: SpeakerLabels, after: SpeakerLabels, name: str) -> list[Span]:
    """A tier that may be the user's own, changed only under the tokens whose place or text has changed."""
    old_texts, new_texts = ({span.place: getattr(span, name) for span in _carriers(own)} for own in (before, after))
    owned = zip(entries, owners(before, entries), strict=True)
    unchanged = {place for place, text in old_texts.items() if text and text == new_texts.get(place)}
    tier = [entry for entry, place in owned if place not in old_texts or place in unchanged]
    kept = {place for place in owners(before, tier) if place}
    for span in _carriers(after):
        if getattr(span, name) and (span.place not in kept or span.place not in old_texts):
            paint(tier, Span(span.start, span.end, getattr(span, name)))
    return tier
