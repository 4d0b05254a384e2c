"""Model-made labels for real English talk, from a first network's tokens and a recogniser's words.

The recogniser leaves most fillers out, so a filler is a sound that the network takes for one and in which the
recogniser hears no word. It does write response words, and so it finds the feedback that the network misses. Whatever
the two disagree about becomes ?.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from annotate import Detector
from annotate.labels.spans import FEEDBACK, FILLER, FRAME_RATE, UNSURE, Span
from annotate.labels.tiers import overlay, under
from cqt_f0 import find_activity, frame_power
from recipes.simulator import RATE

_FILLERS = {"uh": "uh", "um": "um", "ah": "", "er": "", "m": "", "mm": ""}  # with their forms, where the word tells
_RESPONSES = {
    **dict.fromkeys(["mmhmm", "mhmm", "mmhm", "mhm", "hmm", "hm", "uhhuh", "uh huh"], "mm-hm"),
    **dict.fromkeys(["yeah", "yes", "yep", "yup", "ya"], "yeah"),
    **dict.fromkeys(["okay", "ok", "kay"], "okay"),
    **dict.fromkeys(["right", "alright", "all right", "sure"], "other"),
}
_LIKE_FILLERS = {"a", "an", "and", "on", "i", "im", "i'm", "oh", "of", "are", "or", "am", "the"}
_LEAST_CONFIDENCE, _CONFIDENT = 0.05, 0.5
# In seconds. A word's first spike comes at about its start.
_EARLY_SPIKE, _LATE_SPIKE = 0.1, 0.06
_OPENING = 0.3  # a word that begins so soon in its unit opens it
_SHORTEST_RESPONSE, _LONGEST_RESPONSE = 0.15, 0.9
_UNSURE_EDGE = 0.08
_USUAL_ENDING, _LONGEST_ENDING = 0.25, 0.6  # of a word, after its last spike


def _joining_phrases(words: Sequence[Span]) -> list[Span]:
    joined: list[Span] = []
    for word in words:
        if joined and (phrase := f"{joined[-1].label} {word.label}") in _RESPONSES:
            joined[-1] = Span(joined[-1].start, word.end, phrase)
        else:
            joined.append(word)
    return joined


def _fillers(proposals: Sequence[Span], words: Sequence[Span]) -> Iterator[Span]:
    """A proposal in which the recogniser heard a plain word yields nothing, and so is speech."""
    for token in proposals:
        heard = [word.label for word in words if token.start - _EARLY_SPIKE < word.start < token.end - _LATE_SPIKE]
        is_confident = (token.confidence or 0) > _CONFIDENT
        plain = set(heard) - set(_FILLERS)
        if not plain and token.label == FILLER and is_confident:
            written_form = _FILLERS[heard[0]] if heard else ""
            yield Span(token.start, token.end, FILLER, form=written_form or token.form)
        elif plain <= set(_RESPONSES) or (is_confident and plain <= _LIKE_FILLERS):
            yield Span(token.start, token.end, UNSURE)


def _opening_response(unit: Span, words: Sequence[Span], proposals: Sequence[Span]) -> Iterator[Span]:
    """The response that opens a unit with these words. Its end is the network's, if that heard it too."""
    word, following = words[0], words[1:]
    near = under(proposals, Span(word.start - _EARLY_SPIKE, word.end + _LATE_SPIKE, ""))
    if found := [token for token in near if token.label == FEEDBACK]:
        yield Span(found[0].start, found[0].end, FEEDBACK, form=_RESPONSES[word.label])
        return
    end = following[0].start - _EARLY_SPIKE - _UNSURE_EDGE / 2 if following else unit.end
    if word.start - unit.start < _OPENING and _SHORTEST_RESPONSE < end - unit.start < _LONGEST_RESPONSE and not near:
        yield Span(unit.start, end, FEEDBACK, form=_RESPONSES[word.label])
        yield Span(end, end + _UNSURE_EDGE, UNSURE)


def _without_words(unit: Span, heard: Sequence[Span]) -> Iterator[Span]:
    """The stretches of a unit that lie too far from any word to be part of one."""
    starts = [unit.start, *(word.end + _LONGEST_ENDING for word in heard)]
    ends = [*(word.start - 2 * _EARLY_SPIKE for word in heard), unit.end]
    return (Span(start, end, UNSURE) for start, end in zip(starts, ends, strict=True) if start < end)


def _from_words(unit: Span, words: Sequence[Span], proposals: Sequence[Span]) -> Iterator[Span]:
    """A unit's feedback, and ? for any other word that may be a token."""
    heard = [word for word in words if unit.start - _EARLY_SPIKE < word.start < unit.end + _LATE_SPIKE]
    yield from _without_words(unit, heard)
    spoken = [word for word in heard if word.label not in _FILLERS]
    while spoken and spoken[0].label in _RESPONSES:
        yield from _opening_response(unit, spoken, proposals)
        unit, spoken = replace(unit, start=unit.start - _OPENING), spoken[1:]  # a second one has no known start
    for word in heard:
        is_plain = word in spoken and _RESPONSES.get(word.label, "other") == "other"
        if not is_plain:
            yield Span(word.start - _EARLY_SPIKE, word.end + _USUAL_ENDING, UNSURE)


def label(samples: np.ndarray, words: Sequence[Span], network: Detector) -> list[Span]:
    """The tokens of one speaker's track, and ? where there may be one."""
    found = network.annotate(samples, rate=RATE, voices=1, names=["A"], threshold=_LEAST_CONFIDENCE)
    proposals, words = found.tokens("A"), _joining_phrases(words)
    units = [Span(start, end, "") for start, end in (find_activity(frame_power(samples)).units / FRAME_RATE).tolist()]
    from_words = [span for unit in units for span in _from_words(unit, words, proposals)]
    return overlay([*_fillers(proposals, words), *from_words])
