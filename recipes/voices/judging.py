"""Trains the judge of whether two groups of pieces are one voice, on the very merges that grouping goes through."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.neural_network import MLPClassifier

from annotate.speakers.voices.comparing import Judge, Sample, compare
from annotate.speakers.voices.grouping import USUAL_VIEW, Sorting
from annotate.speakers.voices.talk import NOBODY
from annotate.speakers.voices.windows import FRAMES_PER_MOMENT

_NETWORKS, _UNITS, _PENALTY = 6, 8, 3.0
_DRAWS = 20_000  # pairs that each network learns from
_LEAST_SAMENESS = 0.3
_FULL_WEIGHT_SECONDS = 60  # a mistake about a group with less talk matters less


class Lesson(NamedTuple):
    sample: Sample
    talking: np.ndarray  # (people, frames): the truth


class _Pairs(NamedTuple):
    cues: np.ndarray  # (pairs, cues)
    sameness: np.ndarray  # (pairs,): from 0 to 1
    weights: np.ndarray


def _sameness(talk: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """(groups, groups), from how much each person talks in each group (groups, people).

    It is the talk of the larger group's main person within the smaller group, against that of the smaller's own main
    person. So a jumble of everyone's "yeah", or of noises, is like each of the people, and never a voice of its own.
    """
    talk = talk + 1.0
    within = talk[:, talk.argmax(axis=1)] / talk.max(axis=1, keepdims=True)
    return np.where(sizes[:, None] <= sizes, within, within.T)


def _pairs(lesson: Lesson, judge: Judge | None) -> Iterator[_Pairs]:
    """The pairs at each step down to one group, as the judge merges them, or else as the truth does."""
    sample = lesson.sample
    pieces = sample.pieces
    moments = np.flatnonzero(pieces.owners != NOBODY)
    talking = lesson.talking.take(moments * FRAMES_PER_MOMENT, axis=1, mode="clip")
    talk = np.column_stack([np.bincount(pieces.owners[moments], own) for own in talking])
    sorting = Sorting(sample, USUAL_VIEW)
    while (groups := sorting.groups).any():
        cues, members = compare(sample, groups), np.eye(groups.max() + 1)[groups]
        sizes = pieces.seconds @ members
        sameness, seconds = _sameness(members.T @ talk, sizes), np.minimum(sizes, _FULL_WEIGHT_SECONDS)
        pairs = np.triu_indices(len(seconds), 1)
        # Each step counts alike, so the last few, which decide the number of voices, are not drowned.
        yield _Pairs(cues[pairs], sameness[pairs], np.sqrt(np.minimum.outer(seconds, seconds))[pairs] / len(pairs[0]))
        merit = judge.log_odds(cues) if judge else sameness.copy()
        np.fill_diagonal(merit, -np.inf)
        sorting.merge(merit)


def _fit_one(pairs: _Pairs, seed: int) -> Judge:
    drawn = np.random.default_rng(seed).choice(len(pairs.cues), _DRAWS, p=pairs.weights / pairs.weights.sum())
    cues, is_same = pairs.cues[drawn], pairs.sameness[drawn] > _LEAST_SAMENESS
    mean, spread = cues.mean(axis=0), cues.std(axis=0)
    network = MLPClassifier(
        [_UNITS], "tanh", alpha=_PENALTY, learning_rate_init=0.01, batch_size=1000, random_state=seed
    )
    network.fit((cues - mean) / spread, is_same)
    (hidden, output), (hidden_offsets, output_offset) = network.coefs_, network.intercepts_
    hidden = hidden / spread[:, None]
    return Judge(np.vstack([hidden, hidden_offsets - mean @ hidden]), np.r_[output[:, 0], output_offset])


def _fit(pairs: _Pairs) -> Judge:
    """The mean of several small networks, since any one of them decides the close cases by chance."""
    hidden, outputs = zip(*(_fit_one(pairs, seed) for seed in range(_NETWORKS)), strict=True)
    weights, offsets = np.array(outputs)[:, :-1], np.array(outputs)[:, -1]
    return Judge(np.hstack(hidden), np.r_[weights.ravel(), offsets.sum()] / _NETWORKS)


def train_judge(lessons: Sequence[Lesson]) -> Judge:
    """First on the true merges, and then also on those that this first judge makes."""
    steps = [step for lesson in lessons for step in _pairs(lesson, None)]
    first = _fit(_joined(steps))
    return _fit(_joined(steps + [step for lesson in lessons for step in _pairs(lesson, first)]))


def _joined(steps: Sequence[_Pairs]) -> _Pairs:
    return _Pairs(*map(np.concatenate, zip(*steps, strict=True)))
