"""Two sets of labels for the same recordings: agreement, confusions, and precision against recall.

Frames are 10 ms. Those that either side marks ? are left out.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from annotate.labels.spans import SILENCE, SPEECH, UNSURE, Annotation, Span, is_token
from annotate.metrics import scoring
from annotate.report.measures import Row

Pairs = Sequence[tuple[Annotation, Annotation]]

_THRESHOLDS = (0.001, 0.005, 0.02, 0.05, *(n / 10 for n in range(1, 10)), 0.95, 0.99)


def confusions(pairs: Pairs) -> tuple[list[str], np.ndarray]:
    """The labels, and the frames (first, second) with each two of them."""
    used = {span.label for pair in pairs for side in pair for spans in side.tiers.values() for span in spans}
    labels = [SILENCE, *sorted(used - {UNSURE}, key=lambda label: (is_token(label), label))]
    numbers = {label: number for number, label in enumerate([*labels, UNSURE])}
    if not any(first.marks_speech for first, _ in pairs):  # then no label means "no token"
        labels, numbers[SPEECH] = [label for label in labels if label != SPEECH], 0
        numbers |= {label: number for number, label in enumerate([*labels, UNSURE])}
    size = len(labels) + 1
    counts = np.zeros(size * size, int)
    for first, second in pairs:
        for speaker in first.tiers:
            tracks = np.zeros((2, scoring.shared_frames(first, second)), int)
            for track, side in zip(tracks, (first, second), strict=True):
                for span in side.tiers.get(speaker, ()):
                    track[span.frames] = numbers[span.label]
            counts += np.bincount(tracks[0] * size + tracks[1], minlength=size * size)
    return labels, counts.reshape(size, size)[:-1, :-1]


def confusion_rows(pairs: Pairs) -> Iterator[Row]:
    """In seconds."""
    labels, counts = confusions(pairs)
    names = [label or "(none)" for label in labels]
    for name, row in zip(names, (counts / 100).tolist(), strict=True):
        yield {"reference": name} | {f"as {other}": seconds for other, seconds in zip(names, row, strict=True)}


def kappa(counts: np.ndarray) -> float | None:
    """Cohen's. There is none if both sides use one and the same label throughout."""
    shares = counts / max(counts.sum(), 1)
    chance = shares.sum(axis=0) @ shares.sum(axis=1)
    return float((shares.trace() - chance) / (1 - chance)) if shares.sum() > 0 and chance < 1 else None


def _without_unsure(own: Annotation, other: Annotation, frames: int) -> Annotation:
    def sure(speaker: str) -> list[Span]:
        scored = scoring.scored_frames(other.tiers.get(speaker, ()), frames)
        return [span for span in own.tiers[speaker] if span.label == UNSURE or scoring.is_scored(span, scored)]

    return replace(own, tiers={speaker: sure(speaker) for speaker in own.tiers})


def agreement_rows(pairs: Pairs) -> Iterator[Row]:
    labels, counts = confusions(pairs)
    scores = scoring.pool(scoring.compare(_without_unsure(a, b, scoring.shared_frames(a, b)), b) for a, b in pairs)
    events = {key.label: own for key, own in scores.items() if key.measure == "event"}
    for number, label in enumerate(labels[1:], 1):
        sides = np.eye(2, dtype=int)[(np.arange(len(labels)) == number).astype(int)]
        yield _agreement(label, kappa(sides.T @ counts @ sides), events.get(label))
    yield _agreement("(all)", kappa(counts), sum(events.values(), scoring.Counts()) if events else None)


def _agreement(label: str, value: float | None, events: scoring.Counts | None) -> Row:
    counted = (events.f, events.true, events.found) if events else (None, None, None)
    return {"label": label, "kappa": value} | dict(
        zip(("event_f", "first_coder", "second_coder"), counted, strict=True)
    )


def curve_rows(pairs: Pairs) -> Iterator[Row]:
    """Event scores at each threshold on the confidence, from the model's proposals and near misses."""
    totals: dict[tuple[str, float], Counter[str]] = {}
    for reference, detected in pairs:
        for speaker, spans in reference.tiers.items():
            near_misses = detected.provenance.near_misses.get(speaker, ()) if detected.provenance else ()
            proposed = detected.provenance.proposals if detected.provenance else detected.tiers
            candidates = sorted(s for s in (*proposed.get(speaker, ()), *near_misses) if s.confidence is not None)
            scored = scoring.scored_frames(spans, scoring.shared_frames(reference, detected))
            counted = {span for span in candidates if scoring.is_scored(span, scored)}
            for label in {span.label for span in (*spans, *candidates) if is_token(span.label)}:
                true, own = ([span for span in side if span.label == label] for side in (spans, candidates))
                for threshold in _THRESHOLDS:
                    found = [span for span in own if (span.confidence or 0) >= threshold]
                    hits = scoring.match(true, found)
                    kept = sum(place in hits or span in counted for place, span in enumerate(found))
                    totals.setdefault((label, threshold), Counter()).update(hits=len(hits), true=len(true), found=kept)
    for (label, threshold), total in sorted(totals.items()):
        if (counts := scoring.Counts(**total)).true and counts.found:
            yield {
                "label": label,
                "threshold": threshold,
                "precision": counts.precision,
                "recall": counts.recall,
                "f": counts.f,
            }
