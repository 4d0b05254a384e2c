"""Fits the confidences to how often candidates turn out to be true tokens."""

from collections.abc import Iterable

import numpy as np
from sklearn.linear_model import LogisticRegression

from annotate.detection.candidates import Candidate, cues, decode, frame_span
from annotate.detection.decoder import Decoder
from annotate.learning.training_data import Example
from annotate.metrics.scoring import is_scored, match, scored_frames
from chmm.runtime import parallel_map

MEAN_POSTERIOR = np.array([0.0, 1.0, 0.0, 0.0])  # the weights that leave a candidate's mean posterior as it is
_FEWEST_OF_EACH = 10


def _judge(decoder: Decoder, example: Example, tables: list[np.ndarray]) -> list[tuple[Candidate, bool]]:
    """Each candidate that the reference says anything about, and whether it is a true token."""
    judged = []
    for speaker, decoded in zip(example.speakers, decode(decoder, [table.copy() for table in tables]), strict=False):
        if speaker is None or speaker not in example.reference.tiers:
            continue
        reference = example.reference.tiers[speaker]
        scored = scored_frames(reference, example.frames)
        for token in decoder.tokens:
            own = [candidate for candidate in decoded.candidates if candidate.label == token]
            spans = [frame_span(candidate.start, candidate.stop, decoder.labels[token], np.inf) for candidate in own]
            hits = match([span for span in reference if span.label == decoder.labels[token]], spans)
            judged += [(c, i in hits) for i, c in enumerate(own) if i in hits or is_scored(spans[i], scored)]
    return judged


def fit_confidence(decoder: Decoder, scored: Iterable[tuple[Example, list[np.ndarray]]]) -> np.ndarray:
    """Weights for `candidates.confidences`, from examples and the scorer's tables for them."""
    judged = [pair for pairs in parallel_map(lambda item: _judge(decoder, *item), scored) for pair in pairs]
    correct = [is_true for _, is_true in judged]
    if min(correct.count(True), correct.count(False)) < _FEWEST_OF_EACH:
        return MEAN_POSTERIOR
    return LogisticRegression(fit_intercept=False).fit(cues([c for c, _ in judged]), correct).coef_[0]
