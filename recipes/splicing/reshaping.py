"""Reshapes pieces of real voices into uh, um, mm-hm, yeah and okay.

The training data has few real tokens of conversation. But "yes" without its s is "yeah", the vowel of "up" is "uh",
and any nasal is a hum. Fillers, feedback and plain words all go through the same overlap-add, so that its traces are
no cue.
"""

from collections.abc import Callable, Sequence

import librosa
import numpy as np
import soxr
from scipy import signal

from recipes.simulator import RATE, prosody
from recipes.simulator.delivery import close_lips
from recipes.simulator.sounds import unit_power
from recipes.splicing.cutting import cross_faded, faded, part_of
from recipes.splicing.ingredients import Ingredients, Person

_MOST_STRETCH = 2.9  # Praat's overlap-add stops at 3
_SHORTEST_PIECE = round(0.055 * RATE)  # in which Praat can look for a pitch
_LONGEST_PIECE = 0.6  # seconds of a held vowel

Melody = Callable[[float, float, prosody.Manner, np.random.Generator], prosody.Contour]


def pick[Choice](choices: Sequence[Choice], rng: np.random.Generator) -> Choice:
    return choices[int(rng.integers(len(choices)))]


class Reshaper:
    """Each public method makes one new sound at unit power, in a voice drawn at random."""

    def __init__(self, ingredients: Ingredients, rng: np.random.Generator) -> None:
        self._banks, self._rng = list(ingredients.people.values()), rng

    def uh(self) -> np.ndarray:
        vowel = self._piece(self._person(lambda person: person.vowels).vowels)
        return self._finish(self._sustain([vowel], [self._between(0.1, 0.8)], prosody.hesitation))

    def um(self) -> np.ndarray:
        person = self._person(lambda person: person.vowels)
        lengths = [self._between(0.09, 0.45), self._between(0.08, 0.45)]
        return self._finish(
            self._sustain([self._piece(person.vowels), self._nasal(person)], lengths, prosody.hesitation)
        )

    def level_hum(self) -> np.ndarray:
        """A filler with closed lips. Often only the partner's talk tells it from feedback."""
        return self._finish(self._sustain([self._any_nasal()], [self._between(0.25, 0.8)], prosody.hesitation))

    def mm(self) -> np.ndarray:
        hum = self._sustain([self._any_nasal()], [self._between(0.16, 0.6)], prosody.response)
        return self._finish(self._aspirate(hum, 0) if self._rng.random() < 0.4 else hum)

    def mm_hm(self) -> np.ndarray:
        nasal = self._any_nasal()
        return self._two_syllables(nasal, nasal[::-1])

    def um_hum(self) -> np.ndarray:
        person = self._person(lambda person: person.vowels)
        opening = self._piece(person.vowels)[: round(self._between(0.04, 0.09) * RATE)]
        nasal = self._nasal(person)
        return self._two_syllables(cross_faded(opening, nasal, 0.02), nasal[::-1])

    def uh_huh(self) -> np.ndarray:
        vowels = self._person(lambda person: person.vowels).vowels
        return self._two_syllables(self._piece(vowels), self._piece(vowels))

    def yeah(self) -> np.ndarray:
        person = self._person(lambda person: person.glides)
        glide = pick(person.glides, self._rng)
        pieces = [part_of(glide, 0, 0.5), part_of(glide, 0.4, self._rng.uniform(0.8, 0.95))]
        lengths = [len(pieces[0]) / RATE * self._rng.uniform(0.7, 1.4), self._between(0.09, 0.3)]
        if person.vowels and self._rng.random() < 0.5:  # the mouth goes on opening
            pieces.append(part_of(pick(person.vowels, self._rng), 0.15, 0.85))
            lengths[1:] = [lengths[1] / 2, self._between(0.08, 0.22)]
        return self._finish(self._sustain(pieces, lengths, prosody.response))

    def aha(self) -> np.ndarray:
        """Slower than "uh-huh" and with more friction, as Spanish "ajá" has."""
        rng, vowels = self._rng, self._person(lambda person: person.vowels).vowels
        lengths = [self._between(0.16, 0.36), self._between(0.25, 0.55)]
        sound = self._sustain([self._piece(vowels), self._piece(vowels)], lengths, prosody.response)
        return self._finish(self._aspirate(sound, rng.uniform(0.3, 0.45), air=(-16, -5)))

    def si(self) -> np.ndarray:
        """The s of "yes", and then its y."""
        person = self._person(lambda person: person.glides and person.hisses)
        vowel = part_of(pick(person.glides, self._rng), 0.05, 0.42)
        hiss = pick(person.hisses, self._rng)[: round(self._between(0.08, 0.2) * RATE)] * self._between(0.1, 0.7)
        vowel = self._sustain([vowel], [self._between(0.1, 0.25)], prosody.response)
        return self._finish(cross_faded(hiss, vowel, 0.015))

    def okay(self) -> np.ndarray:
        """The vowel of "go", a k, and "ye" backwards."""
        rng, person = self._rng, self._person(lambda person: person.glides and person.ohs)
        glide = pick(person.glides, rng)[::-1]
        ending = part_of(glide, rng.uniform(0.15, 0.35), rng.uniform(0.75, 0.95))
        ending = self._sustain([ending], [self._between(0.13, 0.32)], prosody.response)
        release = self._air(unit_power(part_of(glide, 0.55, 0.95)))[: round(self._between(0.025, 0.07) * RATE)]
        release = release * np.linspace(1, 0.4, len(release)) * self._between(0.15, 0.5)
        opening = self._sustain([pick(person.ohs, rng)], [self._between(0.06, 0.15)], prosody.response)
        opening = faded(opening, 0.015, 0.015) * self._between(0.4, 1.1)
        closure = np.zeros(round(self._between(0.025, 0.07) * RATE))
        return self._finish(np.r_[opening, closure, cross_faded(release, ending, 0.012)])

    def retuned(self, word: np.ndarray, stretch: tuple[float, float] = (0.6, 1.4)) -> np.ndarray:
        """A whole word, with the melody and the pace of talk. Its length changes by a factor within `stretch`."""
        melody = pick([prosody.response, prosody.response, prosody.hesitation], self._rng)
        return faded(self._sustain([word], [len(word) / RATE * self._between(*stretch)], melody), 0.01, 0.02)

    def _between(self, least: float, most: float) -> float:
        """A length or a factor, drawn evenly on a log scale."""
        return float(np.exp(self._rng.uniform(np.log(least), np.log(most))))

    def _person(self, has: Callable[[Person], object]) -> Person:
        """Each bank is drawn equally often, however many clips it has."""
        able = [own for people in self._banks if (own := list(filter(has, people)))]
        return pick(pick(able, self._rng), self._rng)

    def _piece(self, sounds: Sequence[np.ndarray]) -> np.ndarray:
        """Half of the pieces of a long sound have its real onset."""
        sound, length = pick(sounds, self._rng), round(_LONGEST_PIECE * RATE)
        start = self._rng.integers(max(len(sound) - length, 1)) * self._rng.integers(2)
        return unit_power(sound[start : start + length])

    def _nasal(self, person: Person) -> np.ndarray:
        if person.nasals:
            return self._piece(person.nasals)
        return unit_power(close_lips(self._piece(person.closed_vowels or person.vowels), self._rng))

    def _any_nasal(self) -> np.ndarray:
        return self._nasal(self._person(lambda person: person.nasals or person.closed_vowels))

    def _sustain(self, pieces: Sequence[np.ndarray], lengths: Sequence[float], melody: Melody) -> np.ndarray:
        """Join the pieces under one melody, and hold each for its length in seconds."""
        rng, sound, edges = self._rng, np.empty(0, np.float32), [0.0]
        for piece, length in zip(pieces, lengths, strict=True):
            # A steady sound that is too long is cut, which keeps more of it real than squeezing would.
            kept = np.pad(piece, (0, max(_SHORTEST_PIECE - len(piece), 0)), "reflect")[: round(2 * length * RATE)]
            sound = cross_faded(sound, kept * rng.uniform(0.45, 1.1), 0.03) if len(sound) else kept
            edges.append(len(sound) / RATE)
        manner = prosody.Manner(rng.uniform(-4, 1.5), 1, 0.2)
        stretches = np.minimum(np.array(lengths) / np.diff(edges), _MOST_STRETCH)
        contour = melody(0, edges[-1], manner, rng)
        return unit_power(prosody.reshape(sound, np.array(edges), stretches, [contour], manner, rng))

    def _two_syllables(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        lengths = [self._between(0.11, 0.28), self._between(0.16, 0.42)]
        sound = self._sustain([first, second], lengths, prosody.response)
        return self._finish(self._aspirate(sound, self._rng.uniform(0.33, 0.52)))

    def _aspirate(self, sound: np.ndarray, place: float, air: tuple[float, float] = (-32, -12)) -> np.ndarray:
        """An h at this share of its length: the voice dips, and air passes through the same vocal tract.

        `air` is the range of its level in decibels.
        """
        rng, position = self._rng, np.linspace(0, 1, len(sound))
        dip = np.exp(-(((position - place) / rng.uniform(0.07, 0.17)) ** rng.choice([2, 4])))
        return sound * (1 - dip * rng.uniform(0.6, 1)) + self._air(sound) * dip * 10 ** (rng.uniform(*air) / 20)

    def _air(self, sound: np.ndarray) -> np.ndarray:
        noise = self._rng.standard_normal(len(sound))
        tract = librosa.lpc(signal.lfilter([1, -0.95], 1, sound + 1e-3 * noise), order=14)
        return unit_power(signal.lfilter([1], tract, noise))

    def _finish(self, sound: np.ndarray) -> np.ndarray:
        """A breathy voice, a swell or a decay, another length of vocal tract, and soft edges."""
        rng = self._rng
        sound = sound + self._air(sound) * 10 ** (rng.uniform(-55, -20) / 20)
        decibels = np.interp(np.linspace(0, 1, len(sound)), [0, 0.35, 1], [rng.uniform(-6, 1), 0, rng.uniform(-9, 2)])
        sound = soxr.resample(sound * 10 ** (decibels / 20), RATE * rng.uniform(0.92, 1.08), RATE)
        return faded(sound, rng.uniform(0.008, 0.05), rng.uniform(0.02, 0.09))
