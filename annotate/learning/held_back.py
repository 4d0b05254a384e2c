"""Compares two models on stretches of a corpus that neither learned from.

Merit is the mean of up to five F scores: by events and by frames for the old token labels together, the same for the
new ones, and by frames for speech. A score that the references have nothing for is left out. New labels stand apart
so that a rare one is not drowned by the old ones.
"""

import itertools
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from annotate.detection.detector import Detector
from annotate.labels.spans import FRAME_RATE, SPEECH
from annotate.learning.training_data import Example
from annotate.metrics.counts import Counts, Key, Scores, add_up
from annotate.metrics.scoring import compare

_FOLDS = 4
# Long pieces are quicker to decode and closer to independent, but telling a gain from chance takes enough of them.
_ENOUGH_PIECES = 20
_SHORTEST_PIECE, _LONGEST_PIECE = 10 * FRAME_RATE, 60 * FRAME_RATE
_SHUFFLES = 2000


class Piece(NamedTuple):
    """A stretch of a recording, or all of a short one."""

    example: Example
    fold: int
    marks_speech: bool  # of the whole recording


def cut_into_pieces(examples: Sequence[Example]) -> list[Piece]:
    """A fold holds whole recordings. With too few for that, each is dealt out to all the folds."""
    length = np.clip(sum(example.frames for example in examples) / _ENOUGH_PIECES, _SHORTEST_PIECE, _LONGEST_PIECE)
    pieces: list[Piece] = []
    for number, example in enumerate(examples):
        count, marks_speech = max(1, round(example.frames / length)), example.marks_speech
        for first, stop in itertools.pairwise(np.linspace(0, example.frames, count + 1).astype(int).tolist()):
            features = [channel.between(first, stop) for channel in example.features]
            fold = (number if len(examples) >= _FOLDS else len(pieces)) % _FOLDS
            if stop > first:
                pieces.append(
                    Piece(example.between(first / FRAME_RATE, stop / FRAME_RATE, features), fold, marks_speech)
                )
    return pieces


def score_piece(piece: Piece, detector: Detector, presumed_plain: Sequence[np.ndarray]) -> Scores:
    """The detector's counts. A token mostly in its channel's `presumed_plain` frames counts as false.

    Those frames are unchecked, so scoring alone would let a model gain by finding tokens everywhere.
    """
    found = piece.example.annotate(detector)
    parts = [compare(piece.example.reference, found)]
    for speaker, plain in zip(piece.example.speakers, presumed_plain, strict=False):
        for token in found.tokens(speaker) if speaker else []:
            frames = plain[token.frames]
            if 2 * (stray := int(np.count_nonzero(frames))) > len(frames):
                parts.append(
                    {Key(token.label, "event"): Counts(found=1), Key(token.label, "frame"): Counts(found=stray)}
                )
    return {key: counts for key, counts in add_up(parts).items() if piece.marks_speech or key.label != SPEECH}


class Comparison(NamedTuple):
    """Two models' counts on the same pieces."""

    before: Sequence[Scores]
    after: Sequence[Scores]
    old: Collection[str]  # the starting model's token labels that the corpus rules on
    new: Collection[str]

    def events(self, labels: Collection[str]) -> tuple[Counts, Counts]:
        """The event counts of some labels together, over all pieces: before and after."""
        keys = [Key(label, "event") for label in labels]
        before, after = (_total(add_up(side), keys) for side in (self.before, self.after))
        return before, after

    def merits(self) -> tuple[float, float]:
        """Before and after."""
        before, after = (float(_merit(self._tally(side).sum(axis=0))) for side in (self.before, self.after))
        return before, after

    def chance(self) -> float:
        """How often so large a gain arises if each piece's two results are swapped at random: a one-sided p-value."""
        before, after = self._tally(self.before), self._tally(self.after)
        swaps = np.random.default_rng(0).integers(2, size=(_SHUFFLES, len(before)))
        swaps[0] = 0  # what really happened is one of the outcomes
        moved = np.tensordot(swaps, after - before, axes=1)
        gains = _merit(after.sum(axis=0) - moved) - _merit(before.sum(axis=0) + moved)
        return float(np.mean(gains >= gains[0]))

    def _tally(self, pieces: Sequence[Scores]) -> np.ndarray:
        """(pieces, the five parts of merit, hits / true / found)."""
        kinds = itertools.product((self.old, self.new), ("event", "frame"))
        parts = [[Key(label, measure) for label in labels] for labels, measure in kinds]
        parts.append([Key(SPEECH, "frame")])
        totals = (_total(own, keys) for own in pieces for keys in parts)
        return np.array([(c.hits, c.true, c.found) for c in totals], float).reshape(len(pieces), len(parts), 3)


def _total(scores: Scores, keys: Sequence[Key]) -> Counts:
    return sum((scores.get(key, Counts()) for key in keys), Counts())


def _merit(totals: np.ndarray) -> np.ndarray:
    """The mean F (...) of counts (..., parts, hits / true / found), over the parts that the references have."""
    hits, true, found = np.moveaxis(totals, -1, 0)
    return (2 * hits / np.maximum(true + found, 1)).sum(axis=-1) / np.maximum(np.count_nonzero(true, axis=-1), 1)
