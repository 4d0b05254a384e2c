"""Two sets of labels for the same recordings: agreement, confusions, and precision against recall.

Frames are 10 ms. Those that either side marks ? are left out. A speaker whom only one side has is silent on the other.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from annotate.labels.labelling import Labelling
from annotate.labels.spans import FRAME_RATE, SILENCE, SPEECH, UNSURE, Span, is_token
from annotate.metrics.counts import Counts, pool
from annotate.metrics.scoring import compare, is_scored, match, scored_frames, shared_frames
from annotate.metrics.speakers import pair_speakers
from annotate.report.measures import Row

Pairs = Sequence[tuple[Labelling, Labelling]]

_THRESHOLDS = (0.001, 0.005, 0.02, 0.05, *(n / 10 for n in range(1, 10)), 0.95, 0.99)


def confusions(pairs: Pairs) -> tuple[list[str], np.ndarray]:
    """The labels, and the number of frames (first side, second side) with each two of them."""
    used = {span.label for pair in pairs for side in pair for spans in side.tiers.values() for span in spans}
    # If speech is not marked, no label only means "no token", and the other side's speech counts as that.
    ignored = {UNSURE} if any(first.marks_speech for first, _ in pairs) else {UNSURE, SPEECH}
    labels = [SILENCE, *sorted(used - ignored, key=lambda label: (is_token(label), label))]
    numbers = {SPEECH: 0} | {label: number for number, label in enumerate([*labels, UNSURE])}
    size = len(labels) + 1
    counts = np.zeros(size * size, int)
    for first, second in pairs:
        frames = shared_frames(first, second)
        for names in pair_speakers(first, second, frames):
            tracks = np.zeros((2, frames), int)
            for track, side, name in zip(tracks, (first, second), names, strict=True):
                for span in side.tiers.get(name, ()):
                    track[span.frames] = numbers[span.label]
            counts += np.bincount(tracks[0] * size + tracks[1], minlength=size * size)
    return labels, counts.reshape(size, size)[:-1, :-1]


def confusion_rows(pairs: Pairs) -> Iterator[Row]:
    """In seconds, over the time that a person has checked in the reference."""
    labels, counts = confusions([(reference.trusted(), detected) for reference, detected in pairs])
    names = [label or "(none)" for label in labels]
    for name, row in zip(names, (counts / FRAME_RATE).tolist(), strict=True):
        yield {"reference": name} | {f"as {other}": seconds for other, seconds in zip(names, row, strict=True)}


def kappa(counts: np.ndarray) -> float | None:
    """Cohen's. There is none if both sides use one and the same label throughout."""
    shares = counts / max(counts.sum(), 1)
    chance = shares.sum(axis=0) @ shares.sum(axis=1)
    return float((shares.trace() - chance) / (1 - chance)) if shares.sum() > 0 and chance < 1 else None


def _without_unsure(own: Labelling, other: Labelling) -> Labelling:
    """Leave out those of one coder's spans that lie where the other was unsure."""
    frames, tiers = shared_frames(own, other), {}
    for ours, theirs in pair_speakers(own, other, frames):
        if ours:
            scored = scored_frames(other.tiers.get(theirs, ()), frames)
            tiers[ours] = [span for span in own.tiers[ours] if span.label == UNSURE or is_scored(span, scored)]
    return replace(own, tiers=tiers)


def agreement_rows(pairs: Pairs) -> Iterator[Row]:
    labels, counts = confusions(pairs)
    scores = pool(compare(_without_unsure(first, second), second) for first, second in pairs)
    events = {key.label: own for key, own in scores.items() if key.measure == "event"}
    for number, label in enumerate(labels[1:], 1):
        is_label = np.arange(len(labels)) == number
        this_or_other = np.column_stack([is_label, ~is_label]).astype(int)
        yield _agreement(label, kappa(this_or_other.T @ counts @ this_or_other), events.get(label))
    yield _agreement("(all)", kappa(counts), sum(events.values(), Counts()) if events else None)


def _agreement(label: str, value: float | None, events: Counts | None) -> Row:
    f, first, second = (events.f, events.true, events.found) if events else (None, None, None)
    return {"label": label, "kappa": value, "event_f": f, "first_coder": first, "second_coder": second}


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
