"""Tokens with confidences: those on the best path, and the near misses that only the posteriors show."""

from typing import NamedTuple

import numpy as np

from annotate.detection.decoder import Decoder
from annotate.labels.spans import FRAME_RATE, PROPOSED, Span
from chmm.topology import runs

CUES = 4
_FAINTEST = 1e-4  # a posterior below this is no candidate
_CLEARANCE = 3  # frames between a near miss and a token on the path
_SATURATED = 1e-6
_EDGE_OF_PEAK = 1 / 5  # a near miss ends where its posterior falls to this share of its peak
_USUAL_FRAMES = 30  # of a token


class Candidate(NamedTuple):
    start: int
    stop: int
    label: int
    on_path: bool
    peak: float  # of the label's posterior over these frames
    mean: float


class Decoded(NamedTuple):
    """One speaker."""

    evidence: np.ndarray
    track: np.ndarray  # each frame's label on the best path
    candidates: list[Candidate]


def frame_span(start: int, stop: int, label: str, duration: float, confidence: float | None = None) -> Span:
    """A model's span over these frames, which ends no later than the recording."""
    return Span(start / FRAME_RATE, min(stop / FRAME_RATE, duration), label, confidence, status=PROPOSED)


def decode(decoder: Decoder, tables: list[np.ndarray]) -> list[Decoded]:
    """Find each speaker's best path and candidate tokens, from a scorer's tables (frames, states).

    This overwrites `tables` with the evidence, so pass copies of any that are still needed.
    """
    evidence = [decoder.weigh(table) for table in tables]
    channels = zip(evidence, decoder.decode(evidence), decoder.token_posteriors(evidence), strict=True)
    return [Decoded(table, track, _candidates(decoder, track, posteriors)) for table, track, posteriors in channels]


def _candidates(decoder: Decoder, track: np.ndarray, posteriors: np.ndarray) -> list[Candidate]:
    """The tokens on the path, and the bumps of the posteriors between them. They are in order and disjoint."""
    tokens, shortest = decoder.tokens, max(decoder.shortest_token, 1)

    def measured(start: int, stop: int, column: int, *, on_path: bool) -> Candidate:
        own = posteriors[start:stop, column]
        return Candidate(start, stop, tokens[column], on_path, float(own.max()), float(own.sum()) / len(own))

    starts, stops, labels = runs(track)
    chosen = np.isin(labels, tokens)
    candidates, free = [], np.ones(len(track), bool)
    for start, stop, label in zip(*(values[chosen].tolist() for values in (starts, stops, labels)), strict=True):
        candidates.append(measured(start, stop, tokens.index(label), on_path=True))
        free[max(0, start - _CLEARANCE) : stop + _CLEARANCE] = False

    any_token = posteriors @ np.ones(len(tokens), np.float32)
    starts, stops, raised = runs(free & (any_token > _FAINTEST))
    worth_a_look = raised & (stops - starts >= shortest)
    for first, last in zip(starts[worth_a_look].tolist(), stops[worth_a_look].tolist(), strict=True):
        start, stop = (first + edge for edge in _around_peak(any_token[first:last]))
        if stop - start >= shortest:
            candidates.append(measured(start, stop, int(posteriors[start:stop].sum(axis=0).argmax()), on_path=False))
    return sorted(candidates)


def _around_peak(bump: np.ndarray) -> tuple[int, int]:
    """The first position and the one after the last at which the values are still near their peak."""
    peak = int(bump.argmax())
    low = bump < bump[peak] * _EDGE_OF_PEAK
    before, after = np.flatnonzero(low[:peak]), np.flatnonzero(low[peak:])
    start = int(before[-1]) + 1 if len(before) else 0
    stop = peak + int(after[0]) if len(after) else len(bump)
    return start, stop


def cues(candidates: list[Candidate]) -> np.ndarray:
    """(candidates, CUES): the log-odds of the peak and of the mean posterior, the log duration, and a constant."""
    values = np.array([(c.peak, c.mean, c.stop - c.start) for c in candidates]).reshape(-1, 3)
    posteriors = np.clip(values[:, :2], _SATURATED, 1 - _SATURATED)
    return np.column_stack(
        [np.log(posteriors / (1 - posteriors)), np.log(values[:, 2] / _USUAL_FRAMES), np.ones(len(values))]
    )


def confidences(candidates: list[Candidate], weights: np.ndarray) -> np.ndarray:
    """The chance that each candidate is a true token of its label, by logistic regression on its cues."""
    return (1 + np.tanh(cues(candidates) @ weights / 2)) / 2
