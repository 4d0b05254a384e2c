"""Sums up speech of many kinds as `Anchors`, and learns to tell a corpus's recordings from that speech.

A recording's profile is the mean of its embedding over all steps of all channels. It follows the language, the
voices and the microphones.
"""

from collections.abc import Sequence

import numpy as np

from annotate.detection.detector import Detector
from annotate.detection.network_scorer import Anchors, Embedding, NetworkScorer

_RECORDING_AXES = 48
_STEP_AXES = 96
# Added to the covariance of the profiles, in units of their mean variance. Less fits a corpus's few voices too closely.
_SHRINKAGE = 3.0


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
    """The scorer's own anchors. One that was stored without any borrows the default model's, if it has its network."""
    if scorer.anchors:
        return scorer.anchors
    default = Detector.load().scorer
    if isinstance(default, NetworkScorer) and default.encoder.network == scorer.encoder.network:
        return default.anchors
    return None


def fit_likeness(anchors: Anchors | None, recordings: Sequence[Sequence[Embedding]]) -> np.ndarray:
    """A linear map (width + 1,) of a profile: 1 at the mean of these recordings, and 0 at that of the anchors.

    It is Fisher's discriminant, so it disregards the ways in which recordings differ within either group. Without
    anchors, or without any sound, there is nothing to tell apart, and the map is 1 everywhere.
    """
    profiles, steps = _profiles(recordings)
    if anchors is None or not len(profiles):
        return np.r_[np.zeros(profiles.shape[1]), 1].astype(np.float32)
    centre = np.average(profiles, axis=0, weights=steps)
    own_axes = (profiles - centre) * np.sqrt(steps / steps.sum())[:, None]
    anchor_axes = anchors.recording_axes.astype(float)
    covariance = (own_axes.T @ own_axes + anchor_axes.T @ anchor_axes) / 2
    covariance += _SHRINKAGE * np.square(anchor_axes).sum() / len(centre) * np.eye(len(centre))
    difference = centre - anchors.mean
    direction = np.linalg.solve(covariance, difference)
    direction /= direction @ difference
    return np.r_[direction, -direction @ anchors.mean].astype(np.float32)
