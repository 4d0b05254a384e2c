"""Tokens with confidences: those on the best path, and the near misses that only the posteriors show."""

from typing import NamedTuple

import numpy as np

from annotate.labels import FRAME_RATE, Span
from chmm.topology import runs

_FAINTEST = 0.002  # a posterior below this is no candidate
_CLEARANCE = 3  # frames between a near miss and a token on the path


class Candidate(NamedTuple):
    start: int
    stop: int
    label: int
    posterior: float  # the mean over its frames
    on_path: bool

    def span(self, label: str, duration: float, confidence: float) -> Span:
        return Span(self.start / FRAME_RATE, min(self.stop / FRAME_RATE, duration), label, round(confidence, 4))


def find_candidates(track: np.ndarray, posteriors: np.ndarray, tokens: list[int], shortest: int) -> list[Candidate]:
    """In order and disjoint. `posteriors` has a column for each of the `tokens`, which are values in `track`."""
    starts, stops, labels = runs(track)
    chosen = np.isin(labels, tokens)
    candidates, free = [], np.ones(len(track), bool)
    for start, stop, label in zip(*(values[chosen].tolist() for values in (starts, stops, labels)), strict=True):
        candidates.append(Candidate(start, stop, label, float(posteriors[start:stop, tokens.index(label)].mean()), True))
        free[max(0, start - _CLEARANCE) : stop + _CLEARANCE] = False

    any_token = posteriors @ np.ones(len(tokens), np.float32)
    starts, stops, raised = runs(free & (any_token > _FAINTEST))
    worth_a_look = raised & (stops - starts >= shortest)
    for first, last in zip(starts[worth_a_look].tolist(), stops[worth_a_look].tolist(), strict=True):
        # A near miss reaches as far as its posterior stays above half its peak.
        bump = any_token[first:last]
        peak = int(bump.argmax())
        low = np.r_[-1, np.flatnonzero(bump < bump[peak] / 2), len(bump)]
        after = np.searchsorted(low, peak)
        start, stop = first + int(low[after - 1]) + 1, first + int(low[after])
        if stop - start >= shortest:
            means = posteriors[start:stop].mean(axis=0)
            candidates.append(Candidate(start, stop, tokens[means.argmax()], float(means.max()), False))
    return sorted(candidates)


def log_odds(candidates: list[Candidate]) -> np.ndarray:
    posteriors = np.clip([candidate.posterior for candidate in candidates], 1e-4, 1 - 1e-4)
    return np.log(posteriors / (1 - posteriors))
