"""Scores the forms of tokens: uh against um, and mm-hm against yeah and okay."""

from collections.abc import Sequence

from annotate.labels.spans import FEEDBACK, FILLER, Span
from annotate.labels.tiers import overlapping, shared_time
from annotate.metrics.counts import Counts, Key, Scores

_SPELLINGS = {  # for each label and form, the ways in which transcripts write it
    FILLER: {"uh": "uh er eh", "um": "um erm ehm em"},
    FEEDBACK: {"mm-hm": "mm-hm mm hmm mm-hmm um-hum mmhm uh-huh", "yeah": "yeah yes yep", "okay": "okay ok 'kay"},
}
_FORMS = {
    label: {spelling: form for form, spellings in forms.items() for spelling in spellings.split()}
    for label, forms in _SPELLINGS.items()
}


def compare_forms(words: Sequence[Span], detected: Sequence[Span], detected_forms: Sequence[Span]) -> Scores:
    """Of the reference's `words` that a detected token covers for at least half, count those given the right form."""
    scores = {}
    for label, form_of in _FORMS.items():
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
