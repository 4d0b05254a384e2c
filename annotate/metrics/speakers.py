"""Pairs the speakers of two sets of labels, and scores who was said to talk."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from annotate.labels.labelling import Labelling
from annotate.labels.names import are_letters, fold
from annotate.labels.spans import UNSURE, Span, frame_mask
from annotate.metrics.counts import Counts
from annotate.support.errors import InputError


class Pair(NamedTuple):
    """One person's name on each side. It is empty on a side that lacks them."""

    reference: str
    detected: str


def _talk(spans: Sequence[Span], frames: int) -> np.ndarray:
    return frame_mask((span for span in spans if span.label != UNSURE), frames)


def pair_speakers(reference: Labelling, detected: Labelling, frames: int, *, any_order: bool = False) -> list[Pair]:
    """By name or, with `any_order`, so that the pairs share as much talk as they can."""
    ours, theirs = reference.speakers, detected.speakers
    if any_order and ours and theirs:
        from scipy.optimize import linear_sum_assignment

        their_talk = [_talk(detected.tiers[name], frames) for name in theirs]
        our_talk = (_talk(reference.tiers[name], frames) for name in ours)
        shared = [[np.count_nonzero(own & other) for other in their_talk] for own in our_talk]
        pairs = [Pair(ours[i], theirs[j]) for i, j in zip(*linear_sum_assignment(shared, maximize=True), strict=True)]
    else:
        spelled = {fold(name): name for name in theirs}
        pairs = [Pair(name, spelled[fold(name)]) for name in ours if fold(name) in spelled]
    both_have_labels = any(reference.tiers.values()) and any(detected.tiers.values())
    if not pairs and both_have_labels and not are_letters([*ours, *theirs]):
        raise InputError(
            f"one side's speakers are {', '.join(ours)}, and the other's {', '.join(theirs)}; "
            f"map them as in --tier '{ours[0]}={theirs[0]}', or evaluate with --any-order"
        )
    pairs += [Pair(name, "") for name in ours if name not in {pair.reference for pair in pairs}]
    return pairs + [Pair("", name) for name in theirs if name not in {pair.detected for pair in pairs}]


def count_attributed(reference: Labelling, detected: Labelling, pairs: Sequence[Pair], frames: int) -> Counts:
    """Of the frames in which one person talks and someone is detected, count those given to that person alone."""
    true = np.array([frame_mask(reference.tiers.get(pair.reference, ()), frames) for pair in pairs])
    found = np.array([_talk(detected.tiers.get(pair.detected, ()), frames) for pair in pairs])
    judged = (true.sum(axis=0, dtype=np.uint8) == 1) & found.any(axis=0)
    right = judged & (true == found).all(axis=0)
    return Counts(int(right.sum()), int(judged.sum()), int(judged.sum()))
