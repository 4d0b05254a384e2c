"""The pieces of real voices that tokens are made from, sorted by what they can become."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from annotate.labels.spans import FEEDBACK, FILLER
from recipes.banks import Part, read_bank
from recipes.simulator import RATE
from recipes.simulator.clips import read_clip_file
from recipes.simulator.delivery import audible_span
from recipes.simulator.sounds import unit_power
from recipes.splicing.cutting import hissed_part, is_open_vowel, nasal_part, part_of, voiced_part

Sounds = list[np.ndarray]  # each at unit power

# The form of each response word, by its bank and its label there. The Arabic words are "na'am" and "muwafiq".
_RESPONSES = {
    "words-english": {"yes": "yeah", "right": "other"},
    "words-arabic": {"yes": "other", "ok": "other"},
    "acted": {"yeah": "yeah", "yes": "yeah", "okay": "okay", "alright": "other", "hmm": "mm-hm"},
}
_ACTED_WORDS = "farewell greetings hello hey hi hiya howdy welcome whats-up lets-go on-it on-my-way get-ready".split()
_WORDS_WITH_A_NASAL = ("on", "down", "no", "one", "nine", "seven", "learn", "arabic yes")
_SHORTEST_PIECE = round(0.08 * RATE)
_SHORTEST_WORD, _LONGEST_WORD = 0.12, 0.9


@dataclass
class Person:
    """Pieces of one voice, which can be joined without a change of speaker."""

    vowels: Sounds = field(default_factory=list)  # open ones, as in "uh"
    closed_vowels: Sounds = field(default_factory=list)
    nasals: Sounds = field(default_factory=list)
    glides: Sounds = field(default_factory=list)  # "yes" without its s
    hisses: Sounds = field(default_factory=list)  # that s
    ohs: Sounds = field(default_factory=list)  # from "go"


@dataclass
class Ingredients:
    people: dict[str, list[Person]]  # by bank
    tokens: dict[tuple[str, str, str], Sounds]  # as they were spoken, by bank, label and form
    words: dict[str, Sounds]  # that are no tokens, by bank


def _trimmed(samples: np.ndarray) -> np.ndarray:
    first, last = audible_span(samples, below_peak=27)
    return unit_power(samples[round(first * RATE) : round(last * RATE)])


def _add(sounds: Sounds, piece: np.ndarray) -> None:
    if len(piece) >= _SHORTEST_PIECE:
        sounds.append(unit_power(piece))


def _take_apart(word: np.ndarray, text: str, person: Person) -> None:
    if text == "up":
        _add(person.vowels, voiced_part(word))
    elif text == "go":
        _add(person.ohs, part_of(voiced_part(word), 0.2, 0.9))
    elif text == "yes":
        _add(person.glides, voiced_part(word))
        _add(person.hisses, hissed_part(word))
    elif text in _WORDS_WITH_A_NASAL:
        _add(person.nasals, nasal_part(word))


def _gather_words(train: Path, bank: str, part: Part, ingredients: Ingredients) -> None:
    people = defaultdict[str, Person](Person)
    for samples, label, speaker, _ in read_bank(train, bank, part):
        word = _trimmed(samples)
        if not _SHORTEST_WORD < len(word) / RATE < _LONGEST_WORD:  # the edges of the others are lost in noise
            continue
        if form := _RESPONSES[bank].get(label):
            ingredients.tokens[bank, FEEDBACK, form].append(word)
        elif bank != "acted" or label in _ACTED_WORDS:
            ingredients.words[bank].append(word)
        if bank != "acted":  # five voices would be drawn far too often
            _take_apart(word, f"arabic {label}" if bank == "words-arabic" else label, people[speaker])
    ingredients.people[bank] = list(people.values())


def _gather_vowels(train: Path, part: Part, ingredients: Ingredients) -> None:
    people = defaultdict[str, Person](Person)
    for samples, label, speaker, _ in read_bank(train, "vowels", part):
        vowel = voiced_part(samples)
        if len(vowel) > RATE:
            is_like_uh = label == "a" or (label == "e" and is_open_vowel(vowel))
            _add(people[speaker].vowels if is_like_uh else people[speaker].closed_vowels, vowel)
    ingredients.people["vowels"] = list(people.values())


def _gather_clips(train: Path, ingredients: Ingredients) -> None:
    def sounds(name: str) -> Sounds:
        clips = read_clip_file(train / "clips" / f"{name}.opus")
        return [c.samples[round(c.words[0].start * RATE) : round(c.words[0].end * RATE)] for c in clips]

    ingredients.tokens["korean", FILLER, "uh"], ingredients.tokens["korean", FILLER, "um"] = vowels, hums = (
        sounds("ko_eo"),
        sounds("ko_eum"),
    )
    ingredients.words["korean"] = sounds("ko_words")
    people = [Person() for _ in vowels + hums]
    for person, vowel in zip(people, vowels, strict=False):
        _add(person.vowels, part_of(vowel, 0, 0.85))
    for person, hum in zip(people[len(vowels) :], hums, strict=True):
        _add(person.nasals, part_of(hum, 0.5, 0.9))
    ingredients.people["korean"] = people


def gather(train: Path, part: Part) -> Ingredients:
    ingredients = Ingredients({}, defaultdict(list), defaultdict(list))
    for bank in _RESPONSES:
        _gather_words(train, bank, part, ingredients)
    _gather_vowels(train, part, ingredients)
    if part == "train":  # these clips name no speakers, so none of them can be held out
        _gather_clips(train, ingredients)
    return ingredients
