"""Turns a conversation's features into the network's numbers and symbols, all at once or a few frames at a time."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from chmm.runtime import kernel
from chmm.turns.conversation import ACTIVITY, HISTORY, Conversation

NO_SYMBOL, UNKNOWN_SYMBOL = 0, 1
_FEWEST_SIGHTINGS = 2  # rarer symbols train the embedding of the unknown one
_MOST_SYMBOLS = 20_000
_RUN_SCALES = (2.0, 8.0, 32.0)  # frames
_MEMORY_SCALES = (20.0, 100.0, 600.0)
_HISTORY_WIDTH = 2 * len(_RUN_SCALES) + 1 + len(_MEMORY_SCALES)
_LEAST_VARIANCE = 1e-8
_MOST_DEVIATIONS = 8.0


class Inputs(NamedTuple):
    values: np.ndarray  # float32 (2, frames, width)
    symbols: np.ndarray  # int32 (2, frames, vocabularies)


@kernel
def _standardise_by_past(x: np.ndarray, moments: np.ndarray) -> None:
    """In place, by Welford's running count, mean and sum of squares in `moments` (2, D, 3)."""
    for speaker in range(2):
        for frame in range(x.shape[1]):
            for column in range(x.shape[2]):
                own, value = moments[speaker, column], x[speaker, frame, column]
                step = value - own[1]
                own[0] += 1
                own[1] += step / own[0]
                own[2] += step * (value - own[1])
                x[speaker, frame, column] = (value - own[1]) / np.sqrt(own[2] / own[0] + _LEAST_VARIANCE)


@kernel
def _summarise_past(active: np.ndarray, memory: np.ndarray, history: np.ndarray) -> None:
    """How long each speaker's speech or silence has lasted, their last spurt's length, and their share of the time.

    A row of `memory` holds the last frame's activity, the current run, the last spurt, and the shares.
    """
    scales = len(_RUN_SCALES)
    for speaker in range(2):
        own = memory[speaker]
        for frame in range(active.shape[1]):
            now, row = 1 if active[speaker, frame] else 0, history[speaker, frame]
            if now != own[0]:
                own[2] = own[2] if now else own[1]
                own[0], own[1] = now, 0
            own[1] += 1
            for index, scale in enumerate(_RUN_SCALES):
                row[now * scales + index] = np.exp((1 - own[1]) / scale)
            row[2 * scales] = np.log1p(own[2]) / 4
            for index, scale in enumerate(_MEMORY_SCALES):
                own[3 + index] += (now - own[3 + index]) / scale
                row[2 * scales + 1 + index] = 2 * own[3 + index]


@dataclass(frozen=True)
class Encoding:
    widths: Mapping[str, int]  # of the numeric features
    standardised: Sequence[str]
    vocabularies: Mapping[str, Sequence[str]]

    @classmethod
    def fit(cls, conversations: Sequence[Conversation], features: Sequence[str]) -> "Encoding":
        widths, standardised, vocabularies = {}, [], {}
        for name in features:
            if name == HISTORY:
                widths[name] = _HISTORY_WIDTH
                continue
            first = conversations[0].feature(name)
            if first.dtype.kind in "OU":
                seen = Counter(text for c in conversations for text in c.feature(name).ravel().tolist() if text)
                vocabularies[name] = sorted(
                    text for text, n in seen.most_common(_MOST_SYMBOLS) if n >= _FEWEST_SIGHTINGS
                )
            else:
                widths[name] = int(np.prod(first.shape[2:]))
                standardised += [name] * (first.dtype != bool)
        return cls(widths, standardised, vocabularies)

    @property
    def features(self) -> list[str]:
        return [*self.widths, *self.vocabularies]

    @property
    def width(self) -> int:
        return sum(self.widths.values())

    @property
    def symbol_counts(self) -> list[int]:
        return [UNKNOWN_SYMBOL + 1 + len(vocabulary) for vocabulary in self.vocabularies.values()]

    @cached_property
    def numbers(self) -> dict[str, dict[str, int]]:
        return {
            name: {text: number for number, text in enumerate(vocabulary, UNKNOWN_SYMBOL + 1)}
            for name, vocabulary in self.vocabularies.items()
        }


class Encoder:
    """Encodes one dialogue's frames in order. Unless `strict`, it standardises by all the frames of each call."""

    def __init__(self, encoding: Encoding, *, strict: bool = True) -> None:
        self._encoding, self._strict = encoding, strict
        self._moments = {name: np.zeros((2, encoding.widths[name], 3)) for name in encoding.standardised}
        self._memory = np.zeros((2, 3 + len(_MEMORY_SCALES)))

    def encode(self, frames: Conversation) -> Inputs:
        # All are checked before any state moves on, so that a refused call changes nothing.
        given = {name: self._checked(frames, name, width) for name, width in self._encoding.widths.items()}
        symbols = np.full((2, len(frames), len(self._encoding.vocabularies)), NO_SYMBOL, np.int32)
        for column, (name, numbers) in enumerate(self._encoding.numbers.items()):
            texts = frames.feature(name)
            said = texts.astype(bool)
            symbols[said, column] = [numbers.get(text, UNKNOWN_SYMBOL) for text in texts[said]]
        for name, x in given.items():
            if name == HISTORY:
                _summarise_past(frames.feature(ACTIVITY), self._memory, x)
            elif name in self._moments and len(frames):
                self._standardise(x, self._moments[name])
        return Inputs(np.concatenate([np.empty((2, len(frames), 0), np.float32), *given.values()], axis=2), symbols)

    @staticmethod
    def _checked(frames: Conversation, name: str, width: int) -> np.ndarray:
        if name == HISTORY:
            return np.zeros((2, len(frames), width), np.float32)
        x = frames.feature(name).astype(np.float32, order="C")
        if x.size != 2 * len(frames) * width or not np.isfinite(x).all():
            raise ValueError(f"the feature {name!r} must have {width} finite values for each frame")
        return x.reshape(2, len(frames), width)

    def _standardise(self, x: np.ndarray, moments: np.ndarray) -> None:
        if self._strict:
            _standardise_by_past(x, moments)
        else:
            x -= x.mean(axis=1, keepdims=True, dtype=float)
            x /= np.sqrt(x.var(axis=1, keepdims=True) + _LEAST_VARIANCE)
        np.clip(x, -_MOST_DEVIATIONS, _MOST_DEVIATIONS, out=x)
