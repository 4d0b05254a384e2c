"""Trains a detector on a corpus."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from annotate.classic import training as classic
from annotate.classic.scorer import extract
from annotate.classic.settings import Classic
from annotate.corpus import Corpus
from annotate.detector import Detector
from annotate.examples import Example, load_examples
from annotate.labels import FRAME_RATE

logger = logging.getLogger(__name__)


def describe(examples: Sequence[Example]) -> dict[str, Any]:
    """Amounts only. Models get shared, and file names can give away who took part."""
    tokens = Counter(span.label for e in examples for speaker in e.reference.tiers for span in e.reference.tokens(speaker))
    minutes = round(sum(example.frames for example in examples) / FRAME_RATE / 60, 2)
    return {"recordings": len(examples), "minutes": minutes, "tokens": dict(sorted(tokens.items()))}


def fit(examples: Sequence[Example], settings: Classic) -> Detector:
    scorer, decoder = classic.fit(examples, settings)
    return Detector(scorer, decoder, {"settings": asdict(settings), "data": describe(examples)})


def train(corpus: Corpus, settings: Classic | None = None, *, all_checked: bool = False) -> Detector:
    """Learn from a folder, or several, of audio files beside same-named label files.

    Labels that a model made count only where a person checked them, unless `all_checked` says that all were.
    """
    examples = load_examples(corpus, extract, all_checked=all_checked)
    logger.info("Training")
    return fit(examples, settings or Classic())
