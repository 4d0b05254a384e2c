"""Trains a detector on a corpus: by adapting a neural model, or the paper's system from nothing."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple

from annotate.corpus.finding import Corpus
from annotate.detection import mixture_scorer as classic_scorer
from annotate.detection.detector import Detector
from annotate.detection.network_scorer import NetworkScorer
from annotate.labels.scheme import Scheme
from annotate.labels.spans import FRAME_RATE
from annotate.learning import classic as classic_training
from annotate.learning.adaptation import adapt
from annotate.learning.settings import Adapt, Classic, Settings
from annotate.learning.training_data import Example, Extract, load_examples
from annotate.support.errors import InputError

logger = logging.getLogger(__name__)


class Learner(NamedTuple):
    features: str  # learners that agree in this can share their examples
    extract: Extract
    fit: Callable[[Sequence[Example]], Detector]


def describe(examples: Sequence[Example]) -> dict[str, Any]:
    """Amounts only. Models get shared, and file names can give away who took part."""
    tokens = Counter(
        span.label for e in examples for speaker in e.reference.tiers for span in e.reference.tokens(speaker)
    )
    minutes = round(sum(example.frames for example in examples) / FRAME_RATE / 60, 2)
    return {"recordings": len(examples), "minutes": minutes, "tokens": dict(sorted(tokens.items()))}


def learner(settings: Settings) -> Learner:
    if isinstance(settings, Classic):

        def fit_classic(examples: Sequence[Example]) -> Detector:
            detector = classic_training.fit(examples, settings)
            return replace(detector, training={"settings": asdict(settings), "data": describe(examples)})

        return Learner("classic", classic_scorer.extract, fit_classic)

    start = Detector.load(settings.start)
    if not isinstance(start.scorer, NetworkScorer):
        raise InputError(
            f"{settings.start}: has no network to adapt; a classic model is trained anew, with --model classic"
        )

    def fit_neural(examples: Sequence[Example]) -> Detector:
        detector, check = adapt(start, examples)
        record = {"adapted_from": {**start.origin, **start.training}, "check": check._asdict()}
        return replace(detector, training=record | {"data": describe(examples)})

    # It names the whole detector, which can travel to a cluster's workers.
    return Learner(start.origin["sha256"], lambda recording: start.scorer.extract(recording), fit_neural)


def train(
    corpus: Corpus, settings: Settings | None = None, *, scheme: Scheme | None = None, all_checked: bool = False
) -> Detector:
    """Learn from a folder, or several, of audio files beside same-named label files.

    By default this adapts the shipped model. Labels that a model made count only where a person checked them,
    unless `all_checked` says that all were.
    """
    _, extract, fit = learner(settings or Adapt())
    examples = load_examples(corpus, extract, scheme, all_checked=all_checked)
    logger.info("Training")
    return fit(examples)
