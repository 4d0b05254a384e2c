"""Fits a last layer to labelled steps of the embedding, held close to the layer that it starts from.

Labels often leave a choice: a file that marks only laughs does not say which of the rest is a filler. A step's
target is therefore what the starting layer believes, narrowed down to the labels that the file allows there. What a
corpus is silent about stays as it was.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from annotate.detection.encoder import FRAMES_PER_STEP
from annotate.detection.network_scorer import log_softmax
from annotate.detection.specialists import Anchors, whitening
from annotate.labels.spans import is_token
from annotate.learning.anchors import with_offset
from annotate.learning.training_data import Example
from chmm.topology import UNKNOWN

# A token's steps count this much more. With less, a layer fitted to a dozen tokens misses those that sound different.
_TOKEN_WEIGHT = 5.0
_SURELY_NO_TOKEN = 0.05  # the chance of any token
_EASY = 0.98  # a step outside the tokens is easy if the starting layer gives its allowed labels this chance
_EVERY_EASY = 5  # easy steps are many and alike, so one stands for this many
_ITERATIONS = 40
# How much a change costs. A tenth of this gains hardly more on held-out speech, and moves other speech far more.
_STIFFNESS = 300.0
_NEW_LABEL_STIFFNESS = 10.0
_RIDGE = 0.3  # the cost of a change that the anchors' speech does not feel, against that of an average one
_LEAST_LOG = -60.0  # keeps exponentials clear of denormal numbers, which are slow


class Steps(NamedTuple):
    """What a layer is fitted to."""

    values: np.ndarray  # float16 (steps, width)
    targets: np.ndarray  # (steps, outputs): probabilities
    weights: np.ndarray  # (steps,)

    @classmethod
    def join(cls, parts: Sequence[Steps], most: int) -> Steps:
        """All the parts end to end. If that is more than about `most` steps, evenly spaced ones stand for the rest."""
        every = 1 + sum(len(part.weights) for part in parts) // most
        values, targets, weights = (np.concatenate([x[::every] for x in field]) for field in zip(*parts, strict=True))
        return cls(values, targets, weights * every)


class Lesson(NamedTuple):
    """What one stretch of a recording teaches."""

    steps: Steps
    presumed_plain: list[np.ndarray]  # for each channel, the unchecked frames (frames,) that are taken for no token


def make_lesson(
    piece: Example, head: np.ndarray, outputs: Sequence[str], unmarked: Collection[str], *, marks_speech: bool
) -> Lesson:
    """The targets for a stretch of a recording, given the starting `head` (width + 1, outputs).

    The `unmarked` token labels may occur anywhere outside the marked tokens. Unless the recording `marks_speech`, the
    head decides between speech and silence, which it knows better than the level does.

    A review checks little but tokens, and a layer fitted to that alone would find them everywhere. So unchecked steps
    that the head surely takes for no token are held there. Its unchecked proposals count for nothing.
    """
    tokens = np.array([is_token(label) for label in outputs])
    allowed_by_label = np.eye(len(outputs), dtype=bool)
    is_unmarked = np.array([label in unmarked for label in outputs])
    allowed_by_label[~tokens] |= is_unmarked
    if not marks_speech:
        allowed_by_label[~tokens] |= ~tokens
    parts, presumed_plain = [], []
    for channel, track in zip(piece.features, piece.tracks(outputs), strict=True):
        labels = track[channel.heard[::FRAMES_PER_STEP]]
        beliefs = np.exp(np.maximum(log_softmax((with_offset(channel.values) @ head).T), _LEAST_LOG)).T
        held = (labels == UNKNOWN) & (beliefs @ tokens < _SURELY_NO_TOKEN) & piece.partly_checked
        allowed = np.where(held[:, None], ~tokens, allowed_by_label[labels])
        agreement = (beliefs * allowed).sum(axis=1)

        in_token = tokens[labels] & (labels != UNKNOWN)
        weights = np.where(in_token, _TOKEN_WEIGHT, (labels != UNKNOWN) | held).astype(np.float32)
        easy = np.flatnonzero((weights > 0) & ~in_token & (agreement > _EASY))
        weights[easy] = 0
        weights[easy[_EVERY_EASY // 2 :: _EVERY_EASY]] = _EVERY_EASY
        used = weights > 0
        targets = _narrowed(beliefs * allowed, unchanged=is_unmarked & ~tokens[labels, None])
        parts.append((channel.values[used], targets[used], weights[used]))

        presumed_plain.append(np.zeros(piece.frames, bool))
        presumed_plain[-1][channel.heard] = np.repeat(held, FRAMES_PER_STEP)[: len(channel.heard)]
    return Lesson(Steps(*(np.concatenate(field) for field in zip(*parts, strict=True))), presumed_plain)


def _narrowed(beliefs: np.ndarray, unchanged: np.ndarray) -> np.ndarray:
    """The allowed labels' beliefs (steps, outputs), scaled to sum to 1, except where they are to stay `unchanged`.

    That a sound is speech and not silence is no evidence for a token which the corpus does not mark.
    """
    kept, rest = beliefs * unchanged, beliefs * ~unchanged
    return kept + rest / rest.sum(axis=1, keepdims=True) * (1 - kept.sum(axis=1, keepdims=True))


def seed_new_labels(head: np.ndarray, steps: Steps, new: np.ndarray) -> np.ndarray:
    """A copy of `head` in which each of the `new` outputs (a mask) begins as the old one that it sounds most like."""
    beliefs = np.exp(np.maximum(log_softmax((with_offset(steps.values) @ head).T), _LEAST_LOG))
    sounds_like = (beliefs @ steps.targets).argmax(axis=0)
    return np.where(new, head[:, sounds_like], head)


def penalty_scale(anchors: Anchors) -> np.ndarray:
    """The matrix (width + 1, width + 1) that turns a change of unit cost into a change of the layer.

    A change costs the mean square by which it moves the logits of the anchors' speech, plus a little for its size.
    """
    return whitening(anchors.step_axes, _RIDGE).astype(np.float32)


def fit_head(start: np.ndarray, steps: Steps, scale: np.ndarray, new: np.ndarray, *, new_only: bool) -> np.ndarray:
    """The layer (width + 1, outputs) with the least cross-entropy on the steps plus cost of its change from `start`.

    `scale` is from `penalty_scale`. The `new` outputs (a mask) have everything to learn, so they move more freely.
    With `new_only`, the others do not move at all.
    """
    embedding, targets = with_offset(steps.values), np.ascontiguousarray(steps.targets.T)
    weighted_targets = targets * steps.weights
    freedom = np.where(new, _NEW_LABEL_STIFFNESS, np.inf if new_only else _STIFFNESS).astype(np.float32) ** -0.5

    def head_at(change: np.ndarray) -> np.ndarray:
        return start + scale @ change.reshape(start.shape).astype(np.float32) * freedom

    def loss_and_gradient(change: np.ndarray) -> tuple[float, np.ndarray]:
        log_p = log_softmax(np.ascontiguousarray((embedding @ head_at(change)).T))
        errors = np.exp(np.maximum(log_p, _LEAST_LOG)) * steps.weights - weighted_targets
        loss = -np.sum(weighted_targets * log_p, dtype=float) + change @ change / 2
        return loss, (scale @ (errors @ embedding).T * freedom).ravel() + change

    options = {"maxiter": _ITERATIONS}
    return head_at(minimize(loss_and_gradient, np.zeros(start.size), jac=True, method="L-BFGS-B", options=options).x)
