"""Scores the forms of tokens: uh against um, and mm-hm against yeah and okay."""

from collections.abc import Sequence

from annotate.labels.forms import FORM_OF_SPELLING
from annotate.labels.spans import Span
from annotate.labels.tiers import overlapping, shared_time
from annotate.metrics.counts import Counts, Key, Scores


def compare_forms(words: Sequence[Span], detected: Sequence[Span], detected_forms: Sequence[Span]) -> Scores:
    """Of the reference's `words` that a detected token covers for at least half, count those given the right form."""
    scores = {}
    for label, form_of in FORM_OF_SPELLING.items():
        right = judged = 0
        for word in words:
            near = detected[overlapping(detected, word.start, word.end)]
            is_covered = any(span.label == label and 2 * shared_time(span, word) >= word.duration for span in near)
            if word.label not in form_of or not is_covered:
                continue
            given = detected_forms[overlapping(detected_forms, word.start, word.end)]
            _, spelling = max(((shared_time(form, word), form.label) for form in given), default=(0, ""))
            right, judged = right + (form_of.get(spelling) == form_of[word.label]), judged + 1
        if judged:
            scores[Key(label, "form")] = Counts(right, judged, judged)
    return scores
