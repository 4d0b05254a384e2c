"""Teaches a neural model the forms that a corpus uses, such as "äh" and "ähm", or "uh-huh" apart from "mm-hm".

Each label is learned by itself. A new form begins as the model's form that it sounds most like, and takes its place.
The model's forms that the corpus has nothing like stay, so that an "okay" is not forced into a scheme without one.
"""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from annotate.detection.details import DetailHead, Form, steps_of
from annotate.detection.network_scorer import NetworkScorer
from annotate.learning.anchors import summarise, with_offset
from annotate.learning.head_fitting import Steps, fit_head, penalty_scale
from annotate.learning.training_data import Example

FEWEST_OF_A_FORM = 5
_MOST_FORMS = 24  # of one label
_TOKEN_WEIGHT = 10.0  # a token counts as so many steps
_FOLDS = 4
_LEAST_GAIN = 2  # tokens; one more right could be chance

logger = logging.getLogger(__name__)


class FormCheck(NamedTuple):
    """How learning one label's forms did on held-back tokens."""

    tokens: int
    right_before: int
    right_after: int
    learned: list[str]  # the label's forms now, or none if they stayed as they were


def _tokens_with_forms(examples: Sequence[Example], label: str) -> tuple[np.ndarray, list[str]]:
    """The mean embedding (tokens, width) of each token of this label that has a form, and those forms."""
    means, forms = [], []
    for example in examples:
        for speaker, channel in zip(example.speakers, example.features, strict=False):
            for token in example.reference.tokens(speaker) if speaker and speaker in example.reference.tiers else []:
                if token.label != label or not token.form:
                    continue
                if len(steps := channel.values[steps_of(channel.heard, token.frames.start, token.frames.stop)]):
                    means.append(steps.mean(axis=0, dtype=np.float32))
                    forms.append(token.form)
    return np.array(means), forms


def _name(layer: np.ndarray, names: Sequence[str], means: np.ndarray) -> np.ndarray:
    """The form (tokens,) that a layer (width + 1, names) gives to each token."""
    return np.array(names)[(with_offset(means) @ layer).argmax(axis=1)] if names else np.full(len(means), "")


def _fit(
    layer: np.ndarray, names: list[str], means: np.ndarray, said: np.ndarray, scale: np.ndarray
) -> tuple[np.ndarray, list[str]]:
    """A new layer and the names of its columns, from the old ones and from tokens whose forms are `said`."""
    proposed, used = _name(layer, names, means), sorted(set(said.tolist()))
    sounds_like = {form: Counter(proposed[said == form].tolist()).most_common(1)[0][0] for form in used}
    kept = [name for name in names if name not in used and name not in sounds_like.values()]
    columns = dict(zip(names, layer.T, strict=True)) | {"": np.zeros(len(layer), np.float32)}
    start = np.column_stack([columns[form if form in names else sounds_like[form]] for form in used + kept])
    targets = (said[:, None] == np.array(used + kept)).astype(np.float32)
    steps = Steps(means, targets, np.full(len(means), _TOKEN_WEIGHT, np.float32))
    return fit_head(start, steps, scale, np.ones(start.shape[1], bool), new_only=False), used + kept


def _learn_label(
    head: DetailHead, label: str, means: np.ndarray, said: np.ndarray, scale: np.ndarray
) -> tuple[DetailHead, FormCheck]:
    is_own = np.array([form.label == label for form in head.forms], bool)
    layer, names = head.form_layer[:, is_own], [form.name for form in head.forms if form.label == label]
    folds, right_after = np.arange(len(said)) * _FOLDS // len(said), 0
    for held_back in (folds == fold for fold in range(_FOLDS)):
        fitted = _fit(layer, names, means[~held_back], said[~held_back], scale)
        right_after += int(np.sum(_name(*fitted, means[held_back]) == said[held_back]))
    check = FormCheck(len(said), int(np.sum(_name(layer, names, means) == said)), right_after, [])
    logger.info("Forms of %r: %d of %d right before, %d after", label, check.right_before, len(said), right_after)
    if right_after < check.right_before + _LEAST_GAIN:
        return head, check
    layer, names = _fit(layer, names, means, said, scale)
    forms = (*(form for form in head.forms if form.label != label), *(Form(label, name) for name in names))
    form_layer = np.hstack([head.form_layer[:, ~is_own], layer])
    return replace(head, forms=forms, form_layer=form_layer), check._replace(learned=names)


def learn_forms(scorer: NetworkScorer, examples: Sequence[Example]) -> tuple[NetworkScorer, dict[str, FormCheck]]:
    """The scorer with the corpus's forms, for each label where those are more often right on held-back tokens.

    A single form is not learned, since a corpus that writes only "um" may leave the other fillers unnamed.
    """
    head, checks = scorer.details, {}
    for label in scorer.outputs:
        means, forms = _tokens_with_forms(examples, label)
        counts = Counter(forms)
        common = [form for form, count in counts.most_common(_MOST_FORMS) if count >= FEWEST_OF_A_FORM]
        if rare := [form for form in counts if form not in common and Form(label, form) not in head.forms]:
            some = ", ".join(map(repr, rare[:5])) + (" and others" if len(rare) > 5 else "")
            logger.warning("Forms of %r with too few examples to learn (%d): %s", label, FEWEST_OF_A_FORM, some)
        if len(common) > 1:
            anchors = scorer.anchors or summarise(scorer, [example.features for example in examples])
            chosen, said = np.isin(forms, common), np.array(forms)
            head, checks[label] = _learn_label(head, label, means[chosen], said[chosen], penalty_scale(anchors))
    return replace(scorer, details=head), checks
