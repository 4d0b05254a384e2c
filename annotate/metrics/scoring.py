"""Precision, recall and F of detected labels against a reference.

frame   10 ms frames that carry the label.
event   Tokens matched one to one. Their overlap must be at least a fifth of the longer one.
collar  The same, with the starts within 100 ms of each other, and the ends too.

Counts are pooled over files and speakers. Frames marked ? in the reference are left out, and so is an unmatched
token that lies mostly in them. Speech is scored by frames only, and only if the references mark it. A token label
that they never use is listed with the number of tokens found.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from annotate.corpus.label_sets import load_counterparts, load_labels
from annotate.labels.scheme import Scheme
from annotate.labels.spans import FRAME_RATE, UNSURE, Annotation, Span, frame_mask, is_token
from annotate.support.errors import InputError
from annotate.support.files import PathLike

MEASURES = ("frame", "event", "collar")
_COLLARS = {"event": np.inf, "collar": 0.1 + 1e-6}


class Key(NamedTuple):
    label: str
    measure: str


@dataclass(frozen=True)
class Counts:
    hits: int = 0
    true: int = 0
    found: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(self.hits + other.hits, self.true + other.true, self.found + other.found)

    @property
    def precision(self) -> float:
        return self.hits / max(self.found, 1)

    @property
    def recall(self) -> float:
        return self.hits / max(self.true, 1)

    @property
    def f(self) -> float:
        return 2 * self.hits / max(self.true + self.found, 1)


Scores = dict[Key, Counts]


def as_row(key: Key, counts: Counts) -> dict[str, Any]:
    rates = {name: getattr(counts, name) for name in ("f", "precision", "recall")}
    return {**key._asdict(), **rates, "true": counts.true, "found": counts.found}


def match(reference: Sequence[Span], detected: Sequence[Span], collar: float = np.inf) -> set[int]:
    """The positions in `detected` that match. Both are in order and disjoint, so the first fit is the best."""
    matched: set[int] = set()
    first = 0
    for true in reference:
        while first < len(detected) and detected[first].end < true.start:
            first += 1
        for position in range(first, len(detected)):
            found = detected[position]
            if found.start > true.end:
                break
            overlap = min(true.end, found.end) - max(true.start, found.start)
            long_enough = 5 * overlap >= max(true.end - true.start, found.end - found.start)
            close_enough = max(abs(found.start - true.start), abs(found.end - true.end)) <= collar
            if long_enough and close_enough and position not in matched:
                matched.add(position)
                break
    return matched


def scored_frames(tier: Iterable[Span], frames: int) -> np.ndarray:
    return ~frame_mask((span for span in tier if span.label == UNSURE), frames)


def is_scored(span: Span, scored: np.ndarray) -> bool:
    frames = scored[span.frames]
    return 2 * int(np.count_nonzero(frames)) >= len(frames)


def _compare_tiers(reference: Sequence[Span], detected: Sequence[Span], frames: int) -> Scores:
    scored = scored_frames(reference, frames)
    scores = {}
    for label in {span.label for span in (*reference, *detected)} - {UNSURE}:
        true, found = ([span for span in spans if span.label == label] for spans in (reference, detected))
        true_frames, found_frames = frame_mask(true, frames), frame_mask(found, frames) & scored
        masks = (true_frames & found_frames, true_frames, found_frames)
        scores[Key(label, "frame")] = Counts(*(int(np.count_nonzero(mask)) for mask in masks))
        if is_token(label):
            counted = {position for position, span in enumerate(found) if is_scored(span, scored)}
            for measure, collar in _COLLARS.items():
                hits = match(true, found, collar)
                scores[Key(label, measure)] = Counts(len(hits), len(true), len(hits | counted))
    return scores


def add_up(parts: Iterable[Scores]) -> Scores:
    totals: Scores = defaultdict(Counts)
    for scores in parts:
        for key, counts in scores.items():
            totals[key] += counts
    return dict(totals)


def shared_frames(reference: Annotation, detected: Annotation) -> int:
    return round(max(reference.duration, detected.duration * reference.open_ended) * FRAME_RATE)


def compare(reference: Annotation, detected: Annotation) -> Scores:
    """All the counts for one recording, ready to `pool`."""
    missing = [speaker for speaker in reference.tiers if speaker not in detected.tiers]
    if missing and not detected.open_ended:  # a table has no rows for a speaker who said nothing
        raise InputError(f"the detected labels have no tier {missing[0]}, which the reference has")
    frames = shared_frames(reference, detected)
    return add_up(_compare_tiers(spans, detected.tiers.get(who, ()), frames) for who, spans in reference.tiers.items())


def pool(parts: Iterable[Scores]) -> Scores:
    """The totals worth reporting, tokens first."""
    totals = add_up(parts)
    order = sorted(totals, key=lambda key: (not is_token(key.label), key.label, MEASURES.index(key.measure)))
    return {key: totals[key] for key in order if totals[key].true or (totals[key].found and key.measure == "event")}


def compare_all(references: Mapping[str, Annotation], detections: Mapping[str, Annotation]) -> Scores:
    def named(name: str) -> Scores:
        try:
            return compare(references[name], detections[name])
        except InputError as error:
            raise InputError(f"{name}: {error}") from error

    return pool(map(named, references))


def evaluate(reference: PathLike, detected: PathLike, scheme: Scheme | None = None) -> Scores:
    """Score two label files, or two folders whose files pair by name. Keys are (label, measure)."""
    scheme = scheme or Scheme()
    references = load_labels(Path(reference), scheme)
    return compare_all(references, load_counterparts(references, Path(reference), Path(detected), scheme))
