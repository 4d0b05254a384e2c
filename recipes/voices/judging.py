"""Trains the judge of whether two groups of pieces are one voice, on the very merges that grouping goes through."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.neural_network import MLPClassifier

from annotate.speakers.voices import pieces
from annotate.speakers.voices.comparing import Judge, compare
from annotate.speakers.voices.finding import Heard
from annotate.speakers.voices.grouping import first_groups, merged
from annotate.speakers.voices.windows import FRAMES_PER_MOMENT

_UNITS, _PENALTY = 12, 0.3
_FULL_WEIGHT_SECONDS = 10  # a mistake about a group with less talk matters less


class Lesson(NamedTuple):
    heard: Heard
    talking: np.ndarray  # (people, frames): the truth


class _Pairs(NamedTuple):
    cues: np.ndarray  # (pairs, cues)
    sameness: np.ndarray  # (pairs,): the chance that a moment of each group is of the same person
    weights: np.ndarray


def _pairs(lesson: Lesson, judge: Judge | None) -> Iterator[_Pairs]:
    """The pairs at each step down to one voice too few, as the judge merges them, or else as the truth does."""
    windows, traits, loudness = lesson.heard
    cuts = pieces.cut(windows)
    if len(cuts) < 2:
        return
    described = pieces.describe(cuts, traits, loudness)
    talk = np.array([lesson.talking.take(own * FRAMES_PER_MOMENT, axis=1, mode="clip").sum(axis=1) for own in cuts])
    groups = first_groups(described)
    while groups.any():
        cues, members = compare(described, windows, groups), np.eye(groups.max() + 1)[groups]
        shares = members.T @ talk + 1e-3
        shares /= shares.sum(axis=1, keepdims=True)
        sameness, seconds = shares @ shares.T, np.minimum(described.seconds @ members, _FULL_WEIGHT_SECONDS)
        pairs = np.triu_indices(len(seconds), 1)
        # Each step counts alike, so the last few, which decide the number of voices, are not drowned.
        yield _Pairs(cues[pairs], sameness[pairs], np.sqrt(np.minimum.outer(seconds, seconds))[pairs] / len(pairs[0]))
        merit = judge.log_odds(cues) if judge else sameness.copy()
        np.fill_diagonal(merit, -np.inf)
        groups = merged(described, groups, merit)


def _fit(pairs: _Pairs) -> Judge:
    rng = np.random.default_rng(0)
    drawn = rng.choice(len(pairs.cues), 40_000, p=pairs.weights / pairs.weights.sum())
    cues, is_same = pairs.cues[drawn], pairs.sameness[drawn] > 0.5
    mean, spread = cues.mean(axis=0), cues.std(axis=0) + 1e-6
    network = MLPClassifier([_UNITS], "tanh", alpha=_PENALTY, learning_rate_init=0.01, batch_size=1000, random_state=0)
    network.fit((cues - mean) / spread, is_same)
    (hidden, output), (hidden_offsets, output_offset) = network.coefs_, network.intercepts_
    hidden = hidden / spread[:, None]
    return Judge(np.vstack([hidden, hidden_offsets - mean @ hidden]), np.r_[output[:, 0], output_offset])


def train_judge(lessons: Sequence[Lesson]) -> Judge:
    """First on the true merges, and then on those that this first judge makes."""
    judge = None
    for _ in range(2):
        steps = [step for lesson in lessons for step in _pairs(lesson, judge)]
        judge = _fit(_Pairs(*map(np.concatenate, zip(*steps, strict=True))))
    assert judge
    return judge
