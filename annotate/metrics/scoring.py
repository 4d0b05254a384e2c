"""Compares one recording's detected labels with its reference.

frame    10 ms frames that carry the label.
event    Tokens matched one to one. Their overlap must be at least a fifth of the longer one.
collar   The same, with the starts within 100 ms of each other, and the ends too.
form     Of the words on a reference tier such as "A form" that a detected token covers, those with the right form.
speaker  Of the frames in which one person talks and someone is detected, those given to that person alone.

Counts are pooled over speakers. A speaker whom only one side has is all misses, or all false alarms. Frames marked ?
in the reference are left out, and so is an unmatched token that lies mostly in them. Speech is scored by frames only,
and only if both sides mark it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from annotate.labels.history import VOICES_FOUND, joined
from annotate.labels.labelling import Labelling
from annotate.labels.names import are_letters
from annotate.labels.spans import FRAME_RATE, SPEECH, UNSURE, Span, Tiers, frame_mask, is_token
from annotate.labels.tiers import shared_time, without
from annotate.metrics.counts import SPEAKER_FRAME, Counts, Key, Scores, add_up
from annotate.metrics.forms import compare_forms
from annotate.metrics.speakers import count_attributed, pair_speakers

_LEAST_OVERLAP = 5  # as one part in so many of the longer token
_COLLARS = {"event": np.inf, "collar": 0.1 + 1e-6}  # seconds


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
            long_enough = _LEAST_OVERLAP * shared_time(true, found) >= max(true.duration, found.duration)
            close_enough = max(abs(found.start - true.start), abs(found.end - true.end)) <= collar
            if long_enough and close_enough and position not in matched:
                matched.add(position)
                break
    return matched


def scored_frames(tier: Iterable[Span], frames: int) -> np.ndarray:
    """(frames,): whether each frame lies outside the reference's ? spans."""
    return ~frame_mask((span for span in tier if span.label == UNSURE), frames)


def is_scored(span: Span, scored: np.ndarray) -> bool:
    """Whether at least half of the span's frames are `scored`."""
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


def shared_frames(reference: Labelling, detected: Labelling) -> int:
    """The frames to score: the reference's, or as many as either has if the reference does not say where it ends."""
    seconds = max(reference.duration, detected.duration) if reference.open_ended else reference.duration
    return round(seconds * FRAME_RATE)


def with_comparable_speech(first: Labelling, second: Labelling) -> tuple[Labelling, Labelling]:
    """Both without their speech, unless both mark it. Where it is not marked, no label only means no token."""

    def tokens_only(side: Labelling) -> Labelling:
        tiers = {speaker: [span for span in spans if span.label != SPEECH] for speaker, spans in side.tiers.items()}
        return replace(side, tiers=tiers)

    return (first, second) if first.marks_speech and second.marks_speech else (tokens_only(first), tokens_only(second))


def compare(reference: Labelling, detected: Labelling, *, any_order: bool = False) -> Scores:
    """All the counts for one recording, ready to `pool`. The reference is taken as it stands, whoever made it."""
    frames, (true, found) = shared_frames(reference, detected), with_comparable_speech(reference, detected)
    pairs, parts = pair_speakers(reference, detected, frames, any_order=any_order), []
    outside = [Span(0, reference.start, UNSURE)] if reference.start else []
    for ours, theirs in pairs:
        parts.append(_compare_tiers([*outside, *true.tiers.get(ours, ())], found.tiers.get(theirs, ()), frames))
        if ours and theirs:
            parts.append(compare_forms(reference.forms(ours), detected.tiers[theirs], detected.forms(theirs)))
    # A table has no rows for someone who said nothing, so it may be of two people though it names one.
    if len(reference.tiers) > 1 or (reference.open_ended and len(pairs) > 1):
        parts.append({SPEAKER_FRAME: count_attributed(reference, detected, pairs, frames)})
    return add_up(parts)


def compare_checked(reference: Labelling, detected: Labelling, *, any_order: bool = False) -> Scores:
    """Like `compare`, for a reference that may have begun as a model's proposals.

    Only what a person checked counts. And only where they listened throughout can it show what was missed, so the
    other checked tokens count for precision alone.
    """
    if not reference.by_model:
        return compare(reference, detected, any_order=any_order)
    if any_order:  # the checked part may be too little to tell who is who
        detected = renamed_like(reference, detected)
    # That a speaker whom the reference lacks said nothing is known only where someone listened.
    heard_anyone = [span for speaker in reference.tiers for span in reference.history(speaker).listened]
    unsure = without([Span(0, max(reference.duration, detected.duration), UNSURE)], heard_anyone)
    strangers = {pair.detected: unsure for pair in pair_speakers(reference, detected, 0) if not pair.reference}
    checked = compare(_with_tiers(reference.trusted(), strangers), detected)
    listened = compare(_with_tiers(reference.trusted(listened_only=True), strangers), detected)
    scores = {}
    for key, counts in checked.items():
        heard = listened.get(key, Counts())
        if key.measure == "form":
            scores[key] = counts
        elif key == SPEAKER_FRAME:
            scores[key] = heard
        else:
            spot_hits = max(counts.hits - heard.hits, 0)
            scores[key] = Counts(
                heard.hits, heard.true, heard.found, spot_hits, max(counts.found - heard.found, spot_hits)
            )
    return scores


def _with_tiers(labelling: Labelling, tiers: Tiers) -> Labelling:
    return replace(labelling, tiers={**labelling.tiers, **tiers})


def renamed_like[Labels: Labelling](reference: Labelling, detected: Labels) -> Labels:
    """The detected labels, with each speaker named after the reference's person whose talk they share most."""
    pairs = pair_speakers(reference, detected, shared_frames(reference, detected), any_order=True)
    names = {pair.detected: pair.reference or f"detected {pair.detected}" for pair in pairs if pair.detected}
    return replace(
        detected,
        tiers={new: detected.tiers[old] for old, new in names.items()},
        provenance=replace(detected.provenance, histories={new: detected.history(old) for old, new in names.items()}),
        written_forms={new: detected.forms(old) for old, new in names.items()},
    )


def with_voices_matched(reference: Labelling, detected: Labelling) -> Labelling:
    """The detected labels, ready to be compared by name even if either side's voices were found in a mix.

    The letters of such voices mean nothing, so they are paired by their talk. If the reference has everyone on one
    tier, they are merged.
    """
    found = [side for side in (reference, detected) if side.provenance.run.get(VOICES_FOUND, 1) != 1]
    if len(reference.tiers) == 1 and any(side is detected for side in found):
        (name,), everyone = reference.tiers, reduce(joined, map(detected.of, detected.tiers))
        provenance = replace(detected.provenance, histories={name: everyone.history})
        return replace(detected, tiers={name: everyone.spans}, provenance=provenance, written_forms={})
    return renamed_like(reference, detected) if any(are_letters(side.tiers) for side in found) else detected
