"""Tokens with confidences: those on the best path, and the near misses beside it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from annotate.detection.decoder import Decoder
from annotate.detection.details import Details, Scored
from annotate.detection.floor import Floor, Setting, floors
from annotate.labels.spans import FEEDBACK, FRAME_RATE, PROPOSED, Span
from chmm.topology import STATES_PER_LABEL, runs

CUES = 9
_FAINTEST = 1e-4  # a posterior below this is no candidate
_CLEARANCE = 3  # frames between a near miss and a token on the path
_SATURATED = 1e-6
_EDGE_OF_PEAK = 1 / 5  # a near miss ends where its posterior falls to this share of its peak
_USUAL_FRAMES = 30  # of a token
_SHORTEST_PART = 8  # frames. Nearer than this to a token's edge, an onset does not split it
_LEAST_GAP = 2  # frames between the parts


class Candidate(NamedTuple):
    start: int
    stop: int
    label: str
    on_path: bool
    peak: float  # of the label's posterior over these frames
    mean: float
    margin: float  # by which its evidence beats the best other label's, on average. Unlike those, it never saturates
    setting: Setting


class Decoded(NamedTuple):
    """One speaker."""

    evidence: np.ndarray
    track: np.ndarray  # each frame's label on the best path
    candidates: list[Candidate]
    details: Details


def frame_span(start: int, stop: int, label: str, duration: float, confidence: float | None = None) -> Span:
    """A model's span over these frames, which ends no later than the recording."""
    return Span(start / FRAME_RATE, min(stop / FRAME_RATE, duration), label, confidence, status=PROPOSED)


def decode(decoder: Decoder, scored: Sequence[Scored]) -> list[Decoded]:
    """Find each speaker's best path and candidate tokens.

    This overwrites the tables in `scored` with the evidence, so pass copies of any that are still needed.
    """
    evidence = [decoder.weigh(own.table) for own in scored]
    tracks = decoder.decode(evidence)
    channels = zip(evidence, tracks, decoder.token_posteriors(evidence), scored, floors(tracks), strict=True)
    return [
        Decoded(table, track, _candidates(decoder, table, track, posteriors, own.details, floor), own.details)
        for table, track, posteriors, own, floor in channels
    ]


def _margins(evidence: np.ndarray, label: int) -> np.ndarray:
    """(frames,): by how much a label's best state beats that of every other label."""
    own = slice(label * STATES_PER_LABEL, (label + 1) * STATES_PER_LABEL)
    return evidence[:, own].max(axis=1) - np.delete(evidence, own, axis=1).max(axis=1)


def _parts(start: int, stop: int, margins: np.ndarray, details: Details) -> Iterator[tuple[int, int]]:
    """The path cannot tell two tokens in a row from one, so it is split wherever the scorer hears a new one begin."""
    first = start
    for onset in details.onsets(start, stop - _SHORTEST_PART):
        heard = np.flatnonzero(margins[first - start : max(onset - _LEAST_GAP - start, 0)] > 0)
        if len(heard) >= _SHORTEST_PART:
            yield first, first + int(heard[-1]) + 1
            first = onset
    yield first, stop


def _candidates(
    decoder: Decoder, evidence: np.ndarray, track: np.ndarray, posteriors: np.ndarray, details: Details, floor: Floor
) -> list[Candidate]:
    """The tokens on the path, and the near misses between them. They are in order and disjoint."""
    tokens, shortest = decoder.tokens, max(decoder.shortest_token, 1)

    def measured(start: int, stop: int, label: int, margins: np.ndarray, *, on_path: bool) -> Candidate:
        own = posteriors[start:stop, tokens.index(label)]
        peak, mean, margin = float(own.max()), float(own.mean()), float(margins.mean())
        return Candidate(start, stop, decoder.labels[label], on_path, peak, mean, margin, floor.setting(start, stop))

    starts, stops, labels = runs(track)
    chosen = np.isin(labels, tokens)
    candidates, free = [], np.ones(len(track), bool)
    for start, stop, label in zip(*(values[chosen].tolist() for values in (starts, stops, labels)), strict=True):
        margins = _margins(evidence[start:stop], label)
        for first, last in _parts(start, stop, margins, details):
            candidates.append(measured(first, last, label, margins[first - start : last - start], on_path=True))
        free[max(0, start - _CLEARANCE) : stop + _CLEARANCE] = False

    searches = [(posteriors, _FAINTEST)]
    if decoder.faintest_odds is not None:
        searches.append((_frame_odds(decoder, evidence), decoder.faintest_odds))
    for strengths, least in searches:
        for start, stop in _bumps(strengths @ np.ones(len(tokens), np.float32) * free, least, shortest):
            label = tokens[strengths[start:stop].sum(axis=0).argmax()]
            candidates.append(measured(start, stop, label, _margins(evidence[start:stop], label), on_path=False))
            free[max(0, start - _CLEARANCE) : stop + _CLEARANCE] = False
    return sorted(candidates)


def _frame_odds(decoder: Decoder, evidence: np.ndarray) -> np.ndarray:
    """(frames, tokens): each token's odds against silence or speech, and at most 1.

    A slight doubt in each frame adds up over a token and leaves it no posterior, although a person should hear it.
    """
    by_label = evidence[:, ::STATES_PER_LABEL]
    log_odds = (by_label[:, decoder.tokens] - np.maximum(by_label[:, :1], by_label[:, 1:2])) / np.float32(decoder.scale)
    return np.exp(np.minimum(log_odds, 0))


def _bumps(strength: np.ndarray, least: float, shortest: int) -> Iterator[tuple[int, int]]:
    """The frames around the peak of each stretch in which the strength (frames,) stays above the least."""
    starts, stops, raised = runs(strength > least)
    worth_a_look = raised & (stops - starts >= shortest)
    for first, last in zip(starts[worth_a_look].tolist(), stops[worth_a_look].tolist(), strict=True):
        start, stop = (first + edge for edge in _around_peak(strength[first:last]))
        if stop - start >= shortest:
            yield start, stop


def _around_peak(bump: np.ndarray) -> tuple[int, int]:
    """The first position and the one after the last at which the values are still near their peak."""
    peak = int(bump.argmax())
    low = bump < bump[peak] * _EDGE_OF_PEAK
    before, after = np.flatnonzero(low[:peak]), np.flatnonzero(low[peak:])
    start = int(before[-1]) + 1 if len(before) else 0
    stop = peak + int(after[0]) if len(after) else len(bump)
    return start, stop


def _cues_of(candidate: Candidate) -> tuple[float, ...]:
    is_feedback, floor = candidate.label == FEEDBACK, candidate.setting.holder
    return (
        *(candidate.peak, candidate.mean, candidate.stop - candidate.start),  # `cues` puts these on a log scale
        1,
        candidate.margin,
        is_feedback,
        floor if is_feedback else 0,
        0 if is_feedback else floor,
        is_feedback and candidate.setting.is_in_own_turn,  # as in "okay, so" in the middle of a turn
    )


def cues(candidates: list[Candidate]) -> np.ndarray:
    """What the confidences are made from, with shape (candidates, CUES). The last three come from the partner."""
    values = np.array(list(map(_cues_of, candidates)), float).reshape(-1, CUES)
    posteriors = np.clip(values[:, :2], _SATURATED, 1 - _SATURATED)
    values[:, :2], values[:, 2] = np.log(posteriors / (1 - posteriors)), np.log(values[:, 2] / _USUAL_FRAMES)
    return values


def confidences(candidates: list[Candidate], weights: np.ndarray) -> np.ndarray:
    """The chance that each candidate is a true token of its label, by logistic regression on its cues."""
    return (1 + np.tanh(cues(candidates) @ weights / 2)) / 2
