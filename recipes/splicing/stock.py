"""A stock of short sounds in real voices: tokens of every form, and the words that must not be taken for them."""

import bisect
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from annotate.labels.spans import FEEDBACK, FILLER, SPEECH
from annotate.support.writing import replacing
from recipes.splicing.cutting import faded, pitch_of
from recipes.splicing.ingredients import Ingredients
from recipes.splicing.reshaping import Reshaper, pick

# How many sounds of each kind there are in a thousand, for those that are made by one method of `Reshaper`
_RESHAPED = (
    (Reshaper.uh, FILLER, "uh", 100),
    (Reshaper.um, FILLER, "um", 90),
    (Reshaper.level_hum, FILLER, "um", 10),
    (Reshaper.mm, FEEDBACK, "mm-hm", 45),
    (Reshaper.mm_hm, FEEDBACK, "mm-hm", 55),
    (Reshaper.um_hum, FEEDBACK, "mm-hm", 20),
    (Reshaper.uh_huh, FEEDBACK, "mm-hm", 50),
    (Reshaper.yeah, FEEDBACK, "yeah", 125),
    (Reshaper.aha, FEEDBACK, "mm-hm", 20),
    (Reshaper.si, FEEDBACK, "yeah", 25),
    (Reshaper.okay, FEEDBACK, "okay", 50),
)
# And of whole words, by their bank
_WHOLE_TOKENS = {"korean": 45, "words-english": 30, "words-arabic": 10, "acted": 5}
_WHOLE_WORDS = {"korean": 70, "words-english": 170, "words-arabic": 45, "acted": 20}
_NEIGHBOURS = 0.12  # a voice is matched by one of this share of the sounds on either side of its pitch


class Sound(NamedTuple):
    samples: np.ndarray  # at unit power, with no silence around it
    label: str
    form: str
    pitch: float


class Stock:
    def __init__(self, sounds: Iterable[Sound]) -> None:
        self.sounds = sorted(sounds, key=lambda sound: sound.pitch)
        self._by_label = defaultdict[str, list[Sound]](list)
        for sound in self.sounds:
            self._by_label[sound.label].append(sound)

    def near(self, pitch: float, label: str, rng: np.random.Generator) -> Sound:
        """A sound that could be from a voice of this pitch."""
        sounds = self._by_label[label]
        middle, reach = bisect.bisect(sounds, pitch, key=lambda sound: sound.pitch), round(_NEIGHBOURS * len(sounds))
        return pick(sounds[max(middle - reach, 0) : middle + reach], rng)

    def save(self, path: Path) -> None:
        samples, labels, forms, pitches = zip(*self.sounds, strict=True)
        with replacing(path) as temporary, temporary.open("wb") as file:
            lengths, joined = [len(own) for own in samples], np.concatenate(samples, dtype=np.float16)
            np.savez(file, samples=joined, lengths=lengths, labels=labels, forms=forms, pitches=pitches)

    @classmethod
    def load(cls, path: Path) -> Stock:
        stored = np.load(path)
        samples = np.split(stored["samples"].astype(np.float32), np.cumsum(stored["lengths"])[:-1])
        return cls(
            map(Sound, samples, *(stored[name].tolist() for name in ("labels", "forms", "pitches")), strict=True)
        )


def make_stock(ingredients: Ingredients, thousands: float, rng: np.random.Generator) -> Stock:
    """One sound at a time, because Praat's random state is shared."""
    reshaper = Reshaper(ingredients, rng)

    def whole(words: list[np.ndarray]) -> np.ndarray:
        word = pick(words, rng)
        return reshaper.retuned(word) if rng.random() < 0.5 else faded(word, 0.008, 0.015)

    def as_spoken(fillers: list[np.ndarray]) -> np.ndarray:
        return faded(pick(fillers, rng), 0.008, 0.015)

    kinds: list[tuple[Callable[[], np.ndarray], str, str, int]] = [
        (partial(method, reshaper), label, form, share) for method, label, form, share in _RESHAPED
    ]
    for (bank, label, form), tokens in ingredients.tokens.items():
        kinds.append((partial(as_spoken if label == FILLER else whole, tokens), label, form, _WHOLE_TOKENS[bank]))
    kinds += [(partial(whole, words), SPEECH, "", _WHOLE_WORDS[bank]) for bank, words in ingredients.words.items()]
    made = ((make(), label, form) for make, label, form, share in kinds for _ in range(round(share * thousands)))
    return Stock(Sound(samples, label, form, pitch_of(samples)) for samples, label, form in made)
