"""Sums up speech of many kinds as `Anchors`, and a corpus as the `Kinds` of speech that it holds.

`annotate.detection.specialists` defines a recording's profile, traits and likeness.
"""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.cluster.hierarchy import fclusterdata

from annotate.detection.network_scorer import Embedding, NetworkScorer
from annotate.detection.specialists import Anchors, Kinds
from annotate.support import model_file

FIRST_RELEASES_ANCHORS = Path(__file__).parents[1] / "models" / "anchors-0.1.0.chmm"
_RECORDING_AXES = 48
_STEP_AXES = 96
# Two groups of recordings are one kind if their mean likeness is above this. Unrelated speech has about 0, and a
# higher limit splits a kind into its voices, whose centres let more unlike speech pass.
_SAME_KIND = 0.1
_LEAST_SHARE = 0.05  # of a corpus's steps. A smaller group is a few odd recordings, which taught the head little
_MOST_GROUPED = 2000  # recordings. The memory for grouping grows with the square of this


def with_offset(values: np.ndarray) -> np.ndarray:
    """Steps (steps, width) as float32 (steps, width + 1), ending in the 1 that a layer's offset multiplies."""
    steps = np.ones((len(values), values.shape[1] + 1), np.float32)
    steps[:, :-1] = values
    return steps


def _largest_axes(matrix: np.ndarray, count: int) -> np.ndarray:
    """Axes `A` (count, size) for which `A.T @ A` comes closest to a symmetric matrix (size, size)."""
    variances, directions = np.linalg.eigh(matrix)
    axes = directions * np.sqrt(np.maximum(variances, 0))
    return axes.T[::-1][:count].astype(np.float16)


def _profiles(recordings: Sequence[Sequence[Embedding]]) -> tuple[np.ndarray, np.ndarray]:
    """The profiles (n, width) of the recordings in which anything was heard, and how many steps (n,) each has."""
    steps = np.array([sum(len(channel.values) for channel in channels) for channels in recordings])
    sums = np.array([sum(c.values.sum(axis=0, dtype=np.float32) for c in channels) for channels in recordings], float)
    heard = steps > 0
    return sums[heard] / steps[heard, None], steps[heard]


def summarise(scorer: NetworkScorer, recordings: Sequence[Sequence[Embedding]]) -> Anchors:
    """The anchors of some varied recordings, each given as its channels' embeddings. They need no labels.

    In the moments of the steps, each label that the scorer hears counts equally. Tokens are rare, but they are what
    adapting must not disturb.
    """
    profiles, _ = _profiles(recordings)
    moments = np.zeros((len(scorer.outputs), len(scorer.head), len(scorer.head)))
    for channel in (channel for channels in recordings for channel in channels):
        labels = scorer.logits(channel.values).argmax(axis=1)
        for label in np.unique(labels):
            steps = with_offset(channel.values[labels == label])
            moments[label] += steps.T @ steps
    counts = moments[:, -1, -1]
    balanced = np.mean(moments[counts > 0] / counts[counts > 0, None, None], axis=0)
    return Anchors(
        profiles.mean(axis=0).astype(np.float32),
        _largest_axes(np.cov(profiles.T, bias=True), _RECORDING_AXES),
        _largest_axes(balanced, _STEP_AXES),
    )


def find_anchors(scorer: NetworkScorer) -> Anchors | None:
    """The scorer's own anchors. Release 0.1.0 stored none, so those of its network are shipped by themselves."""
    if scorer.anchors:
        return scorer.anchors
    with model_file.opened(FIRST_RELEASES_ANCHORS) as (header, arrays, _):
        is_that_network = hashlib.sha256(scorer.encoder.network).hexdigest() == header["network"]
        return Anchors(**arrays) if is_that_network else None


def find_kinds(anchors: Anchors | None, recordings: Sequence[Sequence[Embedding]]) -> Kinds:
    """Group a corpus's recordings by their likeness. One centre for a mixed corpus would be like none of its parts."""
    profiles, steps = _profiles(recordings)
    if anchors is None or not len(profiles):
        return Kinds(np.empty((0, profiles.shape[1]), np.float32))
    every = 1 + len(profiles) // _MOST_GROUPED
    profiles, steps = profiles[::every], steps[::every]
    groups = np.zeros(len(profiles), int)
    if len(profiles) > 1:
        groups = fclusterdata(anchors.traits(profiles), 1 - _SAME_KIND, "distance", "cosine", method="average")
    sizes = np.bincount(groups, steps)
    kept = np.flatnonzero(sizes >= min(_LEAST_SHARE * sizes.sum(), sizes.max()))
    centres = [np.average(profiles[groups == group], axis=0, weights=steps[groups == group]) for group in kept]
    return Kinds(np.array(centres, np.float32))
