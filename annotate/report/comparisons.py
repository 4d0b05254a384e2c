"""Two sets of labels for the same recordings: agreement, confusions, and precision against recall.

Frames are 10 ms. Those that either side marks ? are left out. A speaker whom only one side has is silent on the other.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from annotate.corpus.people import People, person_of
from annotate.labels.labelling import Labelling
from annotate.labels.spans import FRAME_RATE, SILENCE, SPEECH, UNSURE, Span, is_token
from annotate.labels.tiers import shared_time
from annotate.metrics.counts import Counts, as_row, pool
from annotate.metrics.scoring import (
    compare,
    compare_checked,
    is_scored,
    match,
    scored_frames,
    shared_frames,
    with_comparable_speech,
)
from annotate.metrics.speakers import pair_speakers
from annotate.report.measures import Row

Pairs = Sequence[tuple[Labelling, Labelling]]

_THRESHOLDS = (0.001, 0.005, 0.02, 0.05, *(n / 10 for n in range(1, 10)), 0.95, 0.99)


def _labels(pairs: Pairs) -> list[str]:
    used = {span.label for pair in pairs for side in pair for spans in side.tiers.values() for span in spans}
    return [SILENCE, *sorted(used - {UNSURE}, key=lambda label: (is_token(label), label))]


def _confusions(pairs: Pairs, labels: Sequence[str]) -> np.ndarray:
    """The number of frames (first side, second side) with each two of the labels, in the time that both sides cover."""
    numbers, size = {label: number for number, label in enumerate([*labels, UNSURE])}, len(labels) + 1
    counts = np.zeros(size * size, int)
    for first, second in pairs:
        shared = _shared_time(first, second).frames
        for names in pair_speakers(first, second, shared.stop):
            tracks = np.zeros((2, shared.stop), int)
            for track, side, name in zip(tracks, (first, second), names, strict=True):
                for span in side.tiers.get(name, ()):
                    track[span.frames] = numbers[span.label]
            counts += np.bincount(tracks[0, shared] * size + tracks[1, shared], minlength=size * size)
    return counts.reshape(size, size)[:-1, :-1]


def _shared_time(*sides: Labelling) -> Span:
    stated = [side.duration for side in sides if not side.open_ended]
    end = min(stated) if stated else max(side.duration for side in sides)
    return Span(max(side.start for side in sides), end, SPEECH)


def confusion_rows(pairs: Pairs) -> Iterator[Row]:
    """In seconds, over the time that a person has checked in the reference."""
    pairs = [with_comparable_speech(reference.trusted(), detected) for reference, detected in pairs]
    counts = _confusions(pairs, labels := _labels(pairs))
    names = [label or "(none)" for label in labels]
    for name, row in zip(names, (counts / FRAME_RATE).tolist(), strict=True):
        yield {"reference": name} | {f"as {other}": seconds for other, seconds in zip(names, row, strict=True)}


def kappa(counts: np.ndarray) -> float | None:
    """Cohen's. There is none if both sides use one and the same label throughout."""
    shares = counts / max(counts.sum(), 1)
    chance = shares.sum(axis=0) @ shares.sum(axis=1)
    return float((shares.trace() - chance) / (1 - chance)) if shares.sum() > 0 and chance < 1 else None


def _tokens_to_compare(own: Labelling, other: Labelling) -> Labelling:
    """Leave out those of one coder's spans that lie where the other was unsure, or did not code."""
    shared, tiers = _shared_time(own, other), {}
    for ours, theirs in pair_speakers(own, other, shared.frames.stop):
        if ours:
            scored = scored_frames(other.tiers.get(theirs, ()), shared.frames.stop)
            within = (span for span in own.tiers[ours] if 2 * shared_time(span, shared) >= span.duration)
            tiers[ours] = [span for span in within if span.label != UNSURE and is_scored(span, scored)]
    return replace(own, tiers=tiers, duration=shared.end, open_ended=False)


def agreement_rows(pairs: Pairs) -> Iterator[Row]:
    """Exchanging the coders changes no figure."""
    with_speech = [(first, second) for first, second in pairs if first.marks_speech and second.marks_speech]
    pairs = [with_comparable_speech(*pair) for pair in pairs]
    counts = _confusions(pairs, labels := _labels(pairs))
    scores = pool(compare(_tokens_to_compare(a, b), _tokens_to_compare(b, a)) for a, b in pairs)
    events = {key.label: own for key, own in scores.items() if key.measure == "event"}
    for number, label in enumerate(labels[1:], 1):
        is_label = np.arange(len(labels)) == number
        this_or_other = np.column_stack([is_label, ~is_label]).astype(int)
        frames, recordings = (_confusions(with_speech, labels), with_speech) if label == SPEECH else (counts, pairs)
        yield _agreement(label, kappa(this_or_other.T @ frames @ this_or_other), events.get(label), len(recordings))
    yield _agreement("(all)", kappa(counts), sum(events.values(), Counts()) if events else None, len(pairs))


def _agreement(label: str, value: float | None, events: Counts | None, recordings: int) -> Row:
    f, first, second = (events.f, events.true, events.found) if events else (None, None, None)
    return {
        "label": label,
        "kappa": value,
        "event_f": f,
        "first_coder": first,
        "second_coder": second,
        "recordings": recordings,
    }


def person_score_rows(pairs: Mapping[str, tuple[Labelling, Labelling]], people: People) -> Iterator[Row]:
    """The scores of tokens as events, pooled over each person's recordings."""
    scores = defaultdict(list)
    for name, (reference, detected) in pairs.items():
        for ours, theirs in pair_speakers(reference, detected, 0):
            if ours and (person := person_of(people, name, ours)):
                own = replace(detected, tiers={ours: detected.tiers.get(theirs, ())})
                scores[person.id].append(compare_checked(replace(reference, tiers={ours: reference.tiers[ours]}), own))
    for person_id, parts in scores.items():
        yield from ({"person": person_id} | as_row(*item) for item in pool(parts).items() if item[0].measure == "event")


def _candidates(detected: Labelling, speaker: str) -> list[Span]:
    history = detected.history(speaker)
    spans = [*(history.proposals or detected.tokens(speaker)), *history.near_misses]
    return sorted(span for span in spans if span.confidence is not None)


def curve_rows(pairs: Pairs) -> Iterator[Row]:
    """Event scores at each threshold on the confidence, from the model's proposals and near misses.

    Recall is known only where a person listened throughout, so nothing else counts.
    """
    totals: dict[tuple[str, float], Counts] = defaultdict(Counts)
    for reference, detected in pairs:
        heard, frames = reference.trusted(listened_only=True), shared_frames(reference, detected)
        for ours, theirs in pair_speakers(reference, detected, frames):
            spans, candidates = heard.tiers.get(ours, ()), _candidates(detected, theirs) if theirs else []
            scored = scored_frames(spans, frames)
            counted = {span for span in candidates if is_scored(span, scored)}
            for label in {span.label for span in (*spans, *candidates) if is_token(span.label)}:
                true, own = ([span for span in side if span.label == label] for side in (spans, candidates))
                for threshold in _THRESHOLDS:
                    found = [span for span in own if (span.confidence or 0) >= threshold]
                    hits = match(true, found)
                    kept = sum(position in hits or span in counted for position, span in enumerate(found))
                    totals[label, threshold] += Counts(len(hits), len(true), kept)
    for (label, threshold), counts in sorted(totals.items()):
        if counts.true and counts.found:
            rates = {"precision": counts.precision, "recall": counts.recall, "f": counts.f}
            yield {"label": label, "threshold": threshold, **rates}
