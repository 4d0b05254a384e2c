"""Hosts and responses from real, unscripted talk.

Among read speech alone, a spliced token lets the network conclude that whoever talks freely gives no feedback.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from annotate.labels.spans import FEEDBACK, SPEECH, Span
from recipes.simulator import RATE
from recipes.splicing.cutting import faded, pitch_of
from recipes.splicing.hosts import Host, hosts_of
from recipes.splicing.reshaping import Reshaper, pick
from recipes.splicing.stock import Sound, Stock

Monologue = tuple[np.ndarray, list[Span]]  # one speaker's samples, and their tokens

_VERSIONS = 12  # of each real response
_DRAWLED = {FEEDBACK: 600, SPEECH: 300}  # so many sounds of each label
_LEAST_SECONDS = 0.15


def _samples_of(span: Span) -> slice:
    return slice(max(round(span.start * RATE), 0), max(round(span.end * RATE), 0))


def talkers(monologues: Sequence[Monologue]) -> list[Host]:
    """A host for each monologue, who says only what lies outside its spans."""
    plain = [samples.copy() for samples, _ in monologues]
    for samples, (_, spans) in zip(plain, monologues, strict=True):
        for span in spans:
            samples[_samples_of(span)] = 0
    return hosts_of(enumerate(plain))


def _responses(monologues: Sequence[Monologue], reshaper: Reshaper) -> Iterator[Sound]:
    for samples, spans in monologues:
        for span in (span for span in spans if span.label == FEEDBACK and span.duration > _LEAST_SECONDS):
            word = faded(samples[_samples_of(span)], 0.005, 0.01)
            for version in (word, word, *(reshaper.retuned(word) for _ in range(_VERSIONS - 2))):
                yield Sound(version, FEEDBACK, span.form, pitch_of(version))


def enriched(stock: Stock, monologues: Sequence[Monologue], reshaper: Reshaper, rng: np.random.Generator) -> Stock:
    """The stock with the monologues' responses, and with words that are drawn out as a doubtful "okay" is."""
    sounds = [*stock.sounds, *_responses(monologues, reshaper)]
    for label, count in _DRAWLED.items():
        words = [
            sound
            for sound in sounds
            if sound.label == label and sound.form != "mm-hm" and _LEAST_SECONDS < len(sound.samples) / RATE < 0.7
        ]
        for word in (pick(words, rng) for _ in range(count)):
            sounds.append(word._replace(samples=reshaper.retuned(word.samples, stretch=(1.3, 2.4))))
    return Stock(sounds)
