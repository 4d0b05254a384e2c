"""Fits the confidences to how often candidates turn out to be true tokens."""

from collections.abc import Iterable, Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

from annotate.detection.candidates import CUES, Candidate, cues, decode, frame_span
from annotate.detection.decoder import Decoder
from annotate.detection.details import Scored
from annotate.learning.training_data import Example
from annotate.metrics.scoring import is_scored, match, scored_frames
from chmm.runtime import parallel_map

MEAN_POSTERIOR = np.eye(CUES)[1]  # the weights that leave a candidate's mean posterior as it is
_FEWEST_OF_EACH = 10


def judge(decoder: Decoder, example: Example, scored: Sequence[Scored]) -> list[tuple[Candidate, bool]]:
    """Each candidate that the reference says anything about, and whether it is a true token."""
    judged, copies = [], [own._replace(table=own.table.copy()) for own in scored]
    for speaker, decoded in zip(example.speakers, decode(decoder, copies), strict=False):
        if speaker is None or speaker not in example.reference.tiers:
            continue
        reference = example.reference.tiers[speaker]
        frames = scored_frames(reference, example.frames)
        for label in (decoder.labels[token] for token in decoder.tokens):
            own = [candidate for candidate in decoded.candidates if candidate.label == label]
            spans = [frame_span(candidate.start, candidate.stop, label, np.inf) for candidate in own]
            hits = match([span for span in reference if span.label == label], spans)
            judged += [(c, i in hits) for i, c in enumerate(own) if i in hits or is_scored(spans[i], frames)]
    return judged


def fit_confidence(
    decoder: Decoder, scored: Iterable[tuple[Example, Sequence[Scored]]], used: int = CUES
) -> np.ndarray:
    """Weights for `candidates.confidences`, from examples and what the scorer said about them.

    Only the first `used` cues get a weight.
    """
    judged = [pair for pairs in parallel_map(lambda item: judge(decoder, *item), scored) for pair in pairs]
    correct = [is_true for _, is_true in judged]
    if min(correct.count(True), correct.count(False)) < _FEWEST_OF_EACH:
        return MEAN_POSTERIOR
    regression = LogisticRegression(fit_intercept=False).fit(cues([c for c, _ in judged])[:, :used], correct)
    return np.pad(regression.coef_[0], (0, CUES - used))
