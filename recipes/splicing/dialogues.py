"""Speaks a script with real speech for its words and sounds from the stock for its tokens.

A token is seldom in the voice of the speech around it. So plain words from the stock are spliced in just as often,
and a change of voice is no cue.
"""

from collections.abc import Iterator
from itertools import groupby

import numpy as np
import soxr

from annotate.labels.spans import FEEDBACK, FILLER, SPEECH, UNSURE
from recipes.simulator import RATE, script
from recipes.simulator.acoustics import decibels
from recipes.simulator.delivery import Utterance
from recipes.simulator.script import Script, Unit, Word
from recipes.simulator.staging import Dialogue, place
from recipes.splicing.cutting import faded
from recipes.splicing.hosts import Host
from recipes.splicing.reshaping import pick
from recipes.splicing.stock import Sound, Stock

_LONGEST_PHRASE = 2.5  # seconds; more teaches little for the time that it takes
_DOUBLED, _CLIPPED = 0.1, 0.2  # the shares of fillers that are said twice, and that are cut short
_TOUCHING = 0.55  # the share of neighbours that have no gap between them
_OVERLAP = round(0.015 * RATE)


class _Speaker:
    def __init__(self, host: Host, stock: Stock, rng: np.random.Generator) -> None:
        self._host, self._stock, self._rng = host, stock, rng

    def say(self, unit: Unit) -> Utterance:
        rng, pieces, words, end = self._rng, [], list[Word](), 0
        for sound in self._sounds(unit):
            if words and words[-1].label == sound.label != SPEECH:
                start = end + round(rng.uniform(0.02, 0.14) * RATE)
            else:
                gap = -_OVERLAP if rng.random() < _TOUCHING else round(rng.uniform(0, 0.18) * RATE)
                start = end + gap if words else 0
            end = start + len(sound.samples)
            pieces.append((start, sound.samples))
            words.append(Word(max(start / RATE, words[-1].end if words else 0), end / RATE, sound.form, sound.label))
        samples = np.zeros(end, np.float32)
        for start, piece in pieces:
            samples[start : start + len(piece)] += piece
        return Utterance(samples, words)

    def _sounds(self, unit: Unit) -> Iterator[Sound]:
        for is_plain, group in groupby(
            unit, key=lambda word: word.label == SPEECH and word.text not in script.FEEDBACK
        ):
            words = list(group)
            if is_plain:
                yield from self._phrase(words)
            else:
                yield from (sound for word in words for sound in self._token(word))

    def _phrase(self, words: list[Word]) -> Iterator[Sound]:
        if self._rng.random() < (0.6 if len(words) == 1 else 0.3):
            yield self._from_stock(SPEECH)
            words = words[1:]
        if words:
            seconds = min(words[-1].end - words[0].start, _LONGEST_PHRASE)
            yield Sound(self._host.say(seconds, self._rng), SPEECH, "", 0)
        if len(words) > 2 and self._rng.random() < 0.3:
            yield self._from_stock(SPEECH)

    def _token(self, word: Word) -> Iterator[Sound]:
        if word.label == FILLER:
            yield (filler := self._filler(self._from_stock(FILLER)))
            if self._rng.random() < _DOUBLED:
                again = soxr.resample(filler.samples, RATE * self._rng.uniform(0.93, 1.07), RATE)
                yield self._filler(pick([filler._replace(samples=again), self._from_stock(FILLER)], self._rng))
        elif word.label == FEEDBACK:
            yield self._from_stock(FEEDBACK)
        elif word.text in script.FEEDBACK:  # within a sentence, or at its end
            sound = self._from_stock(FEEDBACK)
            yield sound._replace(label=word.label if sound.form == "other" else UNSURE, form="")
        else:
            yield self._from_stock(SPEECH)

    def _filler(self, sound: Sound) -> Sound:
        if sound.form != "uh" or self._rng.random() > _CLIPPED:
            return sound
        start = faded(sound.samples[: round(self._rng.uniform(0.1, 0.2) * RATE)], 0.001, 0.025)
        return sound._replace(samples=start * np.std(sound.samples))

    def _from_stock(self, label: str) -> Sound:
        sound = self._stock.near(self._host.pitch, label, self._rng)
        return sound._replace(samples=sound.samples * np.float32(decibels(-7, 3, self._rng)))


def splice(lines: Script, hosts: list[Host], stock: Stock, rng: np.random.Generator) -> Dialogue:
    speakers = [_Speaker(pick(hosts, rng), stock, rng) for _ in lines]
    cues = [(unit, side, speakers[side].say(unit)) for side, units in enumerate(lines) for unit in units]
    return place(cues, ("spliced", "spliced"), rng)
