"""How each word is pronounced, and the forms that fillers and feedback take in several languages."""

import re
from dataclasses import dataclass
from functools import cache

import numpy as np
from piper.phonemize_espeak import EspeakPhonemizer

from recipes.simulator.script import Word

VOWELS = "aeiouyæɐɑɒɔəɚɛɜɪɯʊʌøœᵻ"
SONORANTS = VOWELS + "mnŋl"


@dataclass(frozen=True)
class Language:
    """Phonemes of the tokens, and the spelling of short everyday words that are easily taken for them."""

    fillers: str
    feedback: str
    lookalikes: str


_HUMS = "mhˈm mhˈm mhm mˈm hˈm"
LANGUAGES = {
    "en-us": Language(
        "ˈʌ ˈʌ ˈʌ ˈʌ ˈə ˈɐ ˈɑ ˈɛ ˈʌm ˈʌm ˈʌm ˈəm ˈɛm ˈɑm",
        f"{_HUMS} ʌhˈʌ ʌhˈʌ jˈɛə jˈæ jˈɛp jˈɛs jˈɛs oʊkˈeɪ oʊkˈeɪ oʊkˈeɪ əkˈeɪ ɹˈaɪt ɔːlɹˈaɪt ɔːlɹˈaɪt ʃˈʊɹ ʃˈɜː",
        "the a and I I'm hi hello so but well or we you my me on in am are all now one two eight year here hey bye "
        "thanks please why how any maybe umbrella other under up us yellow yet young shore write cake",
    ),
    "es": Language(
        "ˈe ˈe ˈɛ ˈem", f"{_HUMS} sˈi sˈi sˈi sˈi axˈa axˈa klˈaɾo bˈale okˈeɪ", "y a de la el que en me ella hay"
    ),
    "de": Language(
        "ˈɛ ˈə ˈɛm ˈœm", f"{_HUMS} jˈaː jˈaː jˈa ɡənˈaʊ ahˈa okˈeː", "und die am er aber also im da wie eine"
    ),
    "fr": Language("ˈœ ˈø ˈœm", f"{_HUMS} wˈi wˈi wˈɛ wˈɛ dakˈɔʁ okˈe", "et le de la mais on il elle où alors"),
    "it": Language("ˈɛ ˈe ˈɛm", f"{_HUMS} sˈi sˈi tʃˈɛrto okˈɛɪ", "e a ma la di che io una poi allora"),
    "sv": Language("ˈɛ ˈœ ˈœm", f"{_HUMS} jˈɑː jˈa jahˈa ʊkˈɛj", "och men i en jag så vi är om nu"),
}
# Japanese has feedback only: it is mixed into any language, as espeak-ng cannot read Latin letters as Japanese.
_JAPANESE_FEEDBACK = ("ˈɯn", "ˈɯn", "ˈɯm")

_ENGLISH = {
    "the": "ðə", "a": "ə", "to": "tə", "of": "əv", "an": "ən", "mm": "mˈm", "hmm": "hˈm", "mm-hmm": "mhˈm",
    "uh-huh": "ʌhˈʌ", "'kay": "kˈeɪ", "mm-mm": "mˈm", "yeah": "jˈɛə",
}  # fmt: skip
_STRONG_FORMS = {"the": ("ðə", "ðiː"), "a": ("eɪ",), "to": ("tuː",)}
_UNSTRESSED = (
    "i you we it and that is it's in be for can on if or but have with are they as was at your will would our "
    "i'm we're from my them than by has so"
).split()


@cache
def _espeak() -> EspeakPhonemizer:
    return EspeakPhonemizer()


@cache
def spell_out(text: str, language: str) -> str:
    if language == "en-us" and text in _ENGLISH:
        return _ENGLISH[text]
    phonemes = "".join(
        symbol for sentence in _espeak().phonemize(language, text.replace("_", " ")) for symbol in sentence
    )
    phonemes = re.sub(r"[\s\-.,?!]", "", phonemes) or "ə"
    return re.sub("[ˈˌ]", "", phonemes) if text in _UNSTRESSED else phonemes


def pronounce(word: Word, language: str, *, held: bool, rng: np.random.Generator) -> str:
    """In another language the English words are read by its rules: nonsense that has its sounds."""
    forms = LANGUAGES[language]
    english = language == "en-us"
    if word.label == "filler":
        return str(rng.choice(forms.fillers.split()))
    # AMI's feedback is mostly "yeah", so other forms are mixed in.
    if word.label == "feedback" and (not english or (word.text == "yeah" and rng.random() < 0.5)):
        return str(rng.choice(_JAPANESE_FEEDBACK if not english and rng.random() < 0.1 else forms.feedback.split()))
    if word.label == "speech" and rng.random() < (0.3 if held or not english else 0.03):
        return spell_out(str(rng.choice(forms.lookalikes.lower().split())), language)
    if held and english and word.text in _STRONG_FORMS:
        return str(rng.choice(_STRONG_FORMS[word.text]))
    return spell_out(word.text, language if word.label == "speech" else "en-us")
