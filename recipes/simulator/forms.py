"""The form of a simulated token, from how it was pronounced."""

import re

from annotate.labels.forms import FORMS
from annotate.labels.spans import FEEDBACK, FILLER
from recipes.simulator.script import Word

# The first pattern that matches the whole of the phonemes, without their marks of stress and length
_PATTERNS = {
    FILLER: {"um": ".*m", "uh": ".*"},
    FEEDBACK: {"mm-hm": "[mh]+|j?[ʌa][hx][ʌa]|ɯ[nm]", "yeah": "j.*|si|w[iɛ]", "okay": "[oəʊ]*k[eɛ].*", "other": ".*"},
}


def form_of(word: Word) -> str:
    """A word's text is its phonemes, or its form already, or empty if nobody knows."""
    if word.label not in FORMS or not word.text:
        return ""
    if word.text in FORMS[word.label]:
        return word.text
    phonemes = re.sub("[ˈˌː]", "", word.text)
    return next(form for form, pattern in _PATTERNS[word.label].items() if re.fullmatch(pattern, phonemes))
