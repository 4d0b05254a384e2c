"""Lone words in synthetic voices, for the responses that no bank has: "sure", "claro", "genau", "d'accord"."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from annotate.labels.spans import FEEDBACK, SPEECH, UNSURE
from recipes.simulator import RATE
from recipes.simulator.delivery import deliver
from recipes.simulator.forms import form_of
from recipes.simulator.lexicon import LANGUAGES
from recipes.simulator.script import Word
from recipes.simulator.voices import cast_voice
from recipes.splicing.cutting import faded, pitch_of
from recipes.splicing.stock import Sound

_WORDS_PER_VOICE = 14
_RESPONSES = ("okay", "okay", "sure", "alright", "yep", "yeah", "'kay")  # in English; other languages have their own
_ENGLISH_SHARE, _RESPONSE_SHARE = 0.3, 0.7


def voiced_words(kokoro_archive: Path, rng: np.random.Generator) -> Iterator[Sound]:
    """One voice's responses, and some everyday words of the same language, so that a synthetic voice is no cue."""
    language = "en-us" if rng.random() < _ENGLISH_SHARE else str(rng.choice([*list(LANGUAGES)[1:], "es"]))
    voice = cast_voice("train", kokoro_archive, kokoro=True, brisk=rng.random() < 0.5, rng=rng)
    units = []
    for _ in range(_WORDS_PER_VOICE):
        if rng.random() < _RESPONSE_SHARE:
            units.append([Word(0, rng.uniform(0.2, 0.6), str(rng.choice(_RESPONSES)), FEEDBACK)])
        else:
            units.append(
                [Word(0, rng.uniform(0.2, 0.6), str(rng.choice(LANGUAGES[language].lookalikes.split())), SPEECH)]
            )
    for utterance in deliver(units, voice, language, rng):
        (word,) = utterance.words
        samples = utterance.samples[round(word.start * RATE) : round(word.end * RATE)]
        if word.label != UNSURE and word.end - word.start > 0.12:
            yield Sound(faded(samples, 0.005, 0.01), word.label, form_of(word), pitch_of(samples))
