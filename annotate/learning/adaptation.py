"""Adapts a neural model to a corpus by fitting its last layer again, held close to where it was.

Cross-validation within the corpus decides how close. Not moving at all is one of the choices, and wins unless
another is better on the held-back recordings.
"""

import itertools
import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from annotate.detection.decoder import Decoder
from annotate.detection.detector import Detector
from annotate.detection.encoder import FRAMES_PER_STEP
from annotate.detection.network_scorer import NetworkScorer, log_softmax
from annotate.labels.spans import FRAME_RATE, SILENCE, SPEECH, is_token
from annotate.learning.training_data import Example, label_set
from annotate.learning.transitions import fit_joint_matrix, fit_single_chain, label_stays
from annotate.metrics import scoring
from annotate.metrics.counts import pool
from chmm.runtime import parallel_map
from chmm.topology import UNKNOWN

TOKEN_WEIGHT = 2.0  # a token's frames count this much more, in fine-tuning and here alike
_STIFFNESSES = (1000.0, 100.0, 10.0)
_FOLDS = 4
_ITERATIONS = 60
_LEAST_GAIN = 0.002
_MOST_STEPS = 400_000
_SURELY_NO_TOKEN = 0.05

logger = logging.getLogger(__name__)


class Check(NamedTuple):
    """Mean F scores on the held-back recordings."""

    before: float
    after: float
    stiffness: float | None  # None if the model was left as it was


class _Steps(NamedTuple):
    embedding: np.ndarray  # (steps, width + 1), ending in a 1
    allowed: np.ndarray  # (outputs, steps): the labels that each step may have
    weights: np.ndarray


def _steps(
    examples: Sequence[Example], outputs: Sequence[str], unmarked: Sequence[str], start: NetworkScorer | None = None
) -> _Steps:
    """`unmarked` are labels that the corpus never uses, so they may hide in its speech.

    A review checks little but tokens, and a model fitted to that alone would find them everywhere. So in the
    unchecked rest, steps that the `start` model surely takes for no token are held there. Its proposals count for
    nothing.
    """
    choices = np.eye(len(outputs), dtype=bool)
    choices[np.ix_([outputs.index(label) for label in unmarked], [outputs.index(SPEECH)])] = True
    is_token_output = np.array([is_token(label) for label in outputs])
    plain = choices[:, ~is_token_output].any(axis=1, keepdims=True)
    every = 1 + sum(len(channel.values) for example in examples for channel in example.features) // _MOST_STEPS
    parts = []
    for example in examples:
        for channel, track in zip(example.features, example.tracks(outputs), strict=True):
            labels = track[channel.heard[::FRAMES_PER_STEP]]
            held = np.zeros(len(labels), bool)
            if start and example.partly_checked:
                token_chances = is_token_output @ np.exp(log_softmax(start.logits(channel.values).T))
                held = (labels == UNKNOWN) & (token_chances < _SURELY_NO_TOKEN)
            labels = np.where(held, outputs.index(SILENCE), labels)
            known = np.flatnonzero(labels != UNKNOWN)[::every]
            allowed, tokens = choices[:, labels[known]], is_token_output[labels[known]]
            allowed[:, held[known]] = ~is_token_output[:, None]
            if not example.marks_speech:  # the network knows speech from silence better than the level does
                allowed[:, ~tokens] = plain
            parts.append((channel.values[known], allowed.T, np.where(tokens, TOKEN_WEIGHT, 1)))
    values, allowed, weights = (np.concatenate(part) for part in zip(*parts, strict=True))
    embedding = np.ones((len(values), values.shape[1] + 1), np.float32)
    embedding[:, :-1] = values
    return _Steps(embedding, np.ascontiguousarray(allowed.T), (weights * every).astype(np.float32))


def _fit_head(steps: _Steps, start: np.ndarray, stiffness: float) -> np.ndarray:
    def loss_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
        change = flat.reshape(start.shape)
        log_p = log_softmax(np.ascontiguousarray((steps.embedding @ (start + change).astype(np.float32)).T))
        p = np.exp(np.maximum(log_p, -60))
        p_allowed = (p * steps.allowed).sum(axis=0)
        errors = (p - p * steps.allowed / p_allowed) * steps.weights
        loss = -np.sum(steps.weights * np.log(p_allowed), dtype=float) + stiffness / 2 * flat @ flat
        return loss, ((errors @ steps.embedding).T + stiffness * change).ravel()

    result = minimize(
        loss_and_gradient, np.zeros(start.size), jac=True, method="L-BFGS-B", options={"maxiter": _ITERATIONS}
    )
    return (start + result.x.reshape(start.shape)).astype(np.float32)


def _relabel(start: Detector, scorer: NetworkScorer, examples: Sequence[Example], labels: list[str]) -> Detector:
    """A model of the corpus's own labels. Each new one begins as the old label that it sounds most like."""
    steps = _steps(examples, labels, ())
    heard_as = steps.allowed @ np.exp(log_softmax((steps.embedding @ scorer.head).T)).T
    parents = [
        scorer.outputs.index(label) if label in scorer.outputs else int(row.argmax())
        for label, row in zip(labels, heard_as, strict=True)
    ]
    scorer = NetworkScorer(scorer.encoder, scorer.head[:, parents], tuple(labels))
    recordings = [example.tracks(labels) for example in examples]
    single = fit_single_chain(labels, recordings, label_stays(recordings, len(labels)))
    joint = fit_joint_matrix(single, recordings, [scorer.score_features(e.features) for e in examples], "viterbi")
    old = start.decoder
    decoder = Decoder(tuple(labels), single, joint, old.shortest_token, old.scale, old.biases[parents])
    return replace(start, scorer=scorer, decoder=decoder)


def _merit(scores: Sequence[scoring.Scores]) -> float:
    """The mean of the frame and event F of every label that the references use."""
    values = [counts.f for key, counts in pool(scores).items() if counts.true and key.measure != "collar"]
    return float(np.mean(values)) if values else 0.0


def _pieces(examples: Sequence[Example]) -> list[Example]:
    """With too few recordings to hold any back, stretches of each stand in."""
    if len(examples) >= _FOLDS:
        return list(examples)
    pieces = []
    for example in examples:
        edges = np.unique(np.linspace(0, example.frames, 2 * _FOLDS + 1).astype(int)).tolist()
        for first, stop in itertools.pairwise(edges):
            features = [channel.between(first, stop) for channel in example.features]
            pieces.append(example.between(first / FRAME_RATE, stop / FRAME_RATE, features))
    return pieces


def adapt(start: Detector, examples: Sequence[Example]) -> tuple[Detector, Check]:
    assert isinstance(start.scorer, NetworkScorer)
    labels = label_set(examples)
    renamed = not set(labels) <= set(start.scorer.outputs)
    if renamed:
        start = _relabel(start, start.scorer, examples, labels)
    scorer = start.scorer
    assert isinstance(scorer, NetworkScorer)
    # A reviewer who was offered every label, and rejected a token, has ruled them all out.
    reviewed = all(example.partly_checked for example in examples)
    unmarked = [label for label in scorer.outputs if label not in (*labels, SILENCE) and not reviewed]

    def with_head(head: np.ndarray) -> Detector:
        return replace(start, scorer=replace(scorer, head=head), origin={})

    pieces = _pieces(examples)

    def run_fold(fold: int) -> list[list[scoring.Scores]]:
        held_back = pieces[fold::_FOLDS]
        steps = _steps(
            [piece for piece in pieces if piece not in held_back] or held_back, scorer.outputs, unmarked, scorer
        )
        heads = [scorer.head, *(_fit_head(steps, scorer.head, stiffness) for stiffness in _STIFFNESSES)]
        return [[piece.score(with_head(head)) for piece in held_back] for head in heads]

    by_choice = zip(*parallel_map(run_fold, range(_FOLDS)), strict=True)
    before, *merits = (_merit([scores for fold in folds for scores in fold]) for folds in by_choice)
    if max(merits) < before + _LEAST_GAIN and not renamed:
        logger.warning(
            "Adapting did not beat the starting model on held-back labels (mean F %.3f), so it is kept", before
        )
        return with_head(scorer.head), Check(before, before, None)
    stiffness = _STIFFNESSES[int(np.argmax(merits))]
    logger.info("Mean F on held-back labels: %.3f before adapting, %.3f after", before, max(merits))
    head = _fit_head(_steps(examples, scorer.outputs, unmarked, scorer), scorer.head, stiffness)
    return with_head(head), Check(before, max(merits), stiffness)
