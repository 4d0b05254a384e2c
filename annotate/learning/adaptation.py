"""Adapts a neural model to a corpus, without making it worse there or anywhere else.

The model keeps its general head and all its labels. It gains a specialist: a head that is fitted to the corpus, and
labels only recordings that sound like it. Cross-validation within the corpus decides whether it gets one at all.
"""

import logging
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from annotate.detection.detector import Detector
from annotate.detection.network_scorer import NetworkScorer
from annotate.detection.specialists import Anchors, Specialist
from annotate.labels.spans import UNSURE, Span, is_token
from annotate.learning.anchors import find_anchors, find_kinds, summarise
from annotate.learning.head_fitting import Steps, fit_head, make_lesson, penalty_scale, seed_new_labels
from annotate.learning.held_back import Comparison, cut_into_pieces, score_piece
from annotate.learning.new_labels import with_labels
from annotate.learning.training_data import Example, label_set
from annotate.metrics.counts import Counts, Scores
from annotate.support.progress import map_with_progress

FEWEST_EXAMPLES = 8  # of a label, to learn it or to judge by it
_MOST_LABELS = 16  # the decoder's joint matrix grows with the fourth power of this
_MOST_STEPS = 200_000  # bounds the memory of a fit
_FREEDOM_WITHOUT_ANCHORS = 0.1  # such a specialist labels every recording, so it must stay very close
_LEAST_GAIN = 0.005  # in merit
_MOST_CHANCE = 0.05
# A head can half learn labels that are late or swapped. So where the starting model's event F on its own labels is
# suspiciously low, only a convincing one shows that they are meant.
_SUSPICIOUS_F, _CONVINCING_F = 0.35, 0.7
_LEAST_NEW_LABEL_F = 0.3
_MOST_LOSS = 0.03  # in an old label's event F

logger = logging.getLogger(__name__)


class Check(NamedTuple):
    """How adapting did on held-back labels. `annotate.learning.held_back` defines merit."""

    before: float  # the starting model's merit
    after: float  # the returned model's, which is the same unless it was replaced
    replaced: bool
    tried: float  # the adapted model's, whether or not it was taken
    chance: float  # of so large a gain, if adapting made no difference
    learned: list[str]  # the labels that the model gained
    not_learned: list[str]  # the corpus's other new labels


class _Learner:
    """Fits specialists for one starting model, with some `new` labels, to parts of one corpus."""

    def __init__(self, start: Detector, examples: Sequence[Example], new: list[str], anchors: Anchors | None) -> None:
        self.start, self.new, self.anchors = start, new, anchors
        self.widened = with_labels(start, new, examples)
        assert isinstance(self.widened.scorer, NetworkScorer)
        self.scorer = self.widened.scorer
        outputs = self.scorer.outputs
        examples = [_keeping_only(outputs, example) for example in examples]
        self.ruled_on = _labels_ruled_on(outputs, examples)
        self.is_new = np.array([label in new for label in outputs])
        # A model that was adapted before goes on from the head that it uses for most of this corpus.
        ((usual, _),) = Counter(self.scorer.choose_head(example.features) for example in examples).most_common(1)
        self.head = self.scorer.heads[usual]
        self.pieces = cut_into_pieces(examples)
        unmarked = [label for label in outputs if is_token(label) and label not in self.ruled_on]
        self.lessons = [
            make_lesson(piece.example, self.head, outputs, unmarked, marks_speech=piece.marks_speech)
            for piece in self.pieces
        ]
        if anchors:
            self.scale = penalty_scale(anchors)
        else:
            own_anchors = summarise(self.scorer, [example.features for example in examples])
            self.scale = penalty_scale(own_anchors) * _FREEDOM_WITHOUT_ANCHORS

    def fit(self, *, new_only: bool, without_fold: int | None = None) -> Detector:
        """The starting model with one more specialist. With `new_only`, that leaves the old labels as they are."""
        chosen = [position for position, piece in enumerate(self.pieces) if piece.fold != without_fold]
        steps = Steps.join([self.lessons[position].steps for position in chosen], _MOST_STEPS)
        seeded = seed_new_labels(self.head, steps, self.is_new)
        head = fit_head(seeded, steps, self.scale, self.is_new, new_only=new_only)
        kinds = find_kinds(self.anchors, [self.pieces[position].example.features for position in chosen])
        specialists = (*self.scorer.specialists, Specialist(head, kinds))
        return replace(self.widened, scorer=replace(self.scorer, specialists=specialists))

    def cross_validate(self, *, new_only: bool) -> Comparison:
        """Score the starting model on every piece, and a model that was adapted without that piece."""

        def run_fold(fold: int) -> list[tuple[Scores, Scores]]:
            can_fit = any(piece.fold != fold for piece in self.pieces)
            adapted = self.fit(new_only=new_only, without_fold=fold) if can_fit else self.start
            return [
                (score_piece(piece, self.start, plain), score_piece(piece, adapted, plain))
                for piece, (_, plain) in zip(self.pieces, self.lessons, strict=True)
                if piece.fold == fold
            ]

        folds = sorted({piece.fold for piece in self.pieces})
        pairs = [pair for fold in map_with_progress(run_fold, folds, "Adapting") for pair in fold]
        old = [label for label in self.ruled_on if label not in self.new]
        return Comparison([before for before, _ in pairs], [after for _, after in pairs], old, self.new)


def _count_tokens(examples: Sequence[Example]) -> Counter[str]:
    return Counter(span.label for e in examples for spans in e.targets for span in spans if is_token(span.label))


def _labels_ruled_on(outputs: Sequence[str], examples: Sequence[Example]) -> list[str]:
    """The token labels whose absence from the corpus's files means something.

    A corpus that hardly ever uses a label probably does not mark it. But a reviewer was offered every label, and
    has ruled them all out by rejecting a token.
    """
    counts, reviewed = _count_tokens(examples), all(example.partly_checked for example in examples)
    return [label for label in outputs if is_token(label) and (reviewed or counts[label] >= FEWEST_EXAMPLES)]


def _keeping_only(labels: Collection[str], example: Example) -> Example:
    """The example with all other labels turned into ?, so that they are neither learned nor scored."""

    def masked(spans: Sequence[Span]) -> list[Span]:
        return [span if span.label in labels else Span(span.start, span.end, UNSURE) for span in spans]

    tiers = {speaker: masked(spans) for speaker, spans in example.reference.tiers.items()}
    targets = [masked(spans) for spans in example.targets]
    return replace(example, reference=replace(example.reference, tiers=tiers), targets=targets)


def _worth_trying(new: Sequence[str], examples: Sequence[Example], room: int) -> list[str]:
    """Those of the new labels that have enough examples and that there is `room` for. The others are named."""
    counts, chosen = _count_tokens(examples), list[str]()
    for label in sorted(new, key=lambda label: -counts[label]):
        if counts[label] < FEWEST_EXAMPLES:
            logger.warning("%r is not learned: it needs %d examples, and has %d", label, FEWEST_EXAMPLES, counts[label])
        elif len(chosen) >= room:
            logger.warning("%r is not learned: a model has room for only %d labels", label, _MOST_LABELS)
        else:
            chosen.append(label)
    return sorted(chosen)


def _is_harmed(before: Counts, after: Counts) -> bool:
    """Whether a label's events got worse. A single token can move a rare label's F far, and proves nothing."""
    errors_before, errors_after = (counts.true + counts.found - 2 * counts.hits for counts in (before, after))
    return before.f - after.f > _MOST_LOSS and errors_after > errors_before + 1


def _objection(comparison: Comparison) -> str | None:
    """Why the adapted model must not replace the starting one, or None if it may."""
    before, after = comparison.merits()
    known_before, known_after = comparison.events(comparison.old)
    is_suspicious = known_before.true >= FEWEST_EXAMPLES and known_before.f < _SUSPICIOUS_F
    if is_suspicious and known_after.f < _CONVINCING_F:
        return "most labels disagree with it and cannot be learned; check that they fit the audio"
    if after < before + _LEAST_GAIN:
        return "adapting gained nothing"
    if comparison.chance() > _MOST_CHANCE:
        return "the gain could be chance; more labels would tell"
    for label in comparison.old:
        if _is_harmed(*comparison.events([label])):
            return f"adapting made {label!r} worse"
    return None


def adapt(start: Detector, examples: Sequence[Example]) -> tuple[Detector, Check]:
    """Adapt a neural model to examples whose features its scorer extracted.

    Returns the adapted model if it is surely better on held-back labels, or else one that labels just as `start`
    does, and the figures behind that choice. Warnings name every label that was not learned, and say why.
    """
    assert isinstance(start.scorer, NetworkScorer)
    old, anchors = start.scorer.outputs, find_anchors(start.scorer)
    start = replace(start, scorer=replace(start.scorer, anchors=anchors), origin={})
    offered = [label for label in label_set(examples) if label not in old]
    new = _worth_trying(offered, examples, _MOST_LABELS - len(start.decoder.labels))

    while True:
        learner = _Learner(start, examples, new, anchors)
        comparison = learner.cross_validate(new_only=False)
        f_scores = {label: comparison.events([label])[1].f for label in new}
        failed = [label for label in new if f_scores[label] < _LEAST_NEW_LABEL_F]
        if not failed:
            break
        for label in failed:
            logger.warning("%r is not learned: its F on held-back labels was only %.2f", label, f_scores[label])
        new = [label for label in new if label not in failed]

    # If the whole will not do, the new labels may still be worth having by themselves.
    new_only = bool(new and _objection(comparison))
    if new_only:
        comparison = learner.cross_validate(new_only=True)

    (before, tried), chance = comparison.merits(), comparison.chance()
    logger.info("Mean F on held-back labels: %.3f before adapting, %.3f after", before, tried)
    if objection := _objection(comparison):
        without = f", without {', '.join(map(repr, new))}" if new else ""
        logger.warning("The starting model is kept%s, as %s (mean F %.3f to %.3f)", without, objection, before, tried)
        return start, Check(before, before, False, tried, chance, [], offered)
    not_learned = [label for label in offered if label not in new]
    return learner.fit(new_only=new_only), Check(before, tried, True, tried, chance, new, not_learned)
