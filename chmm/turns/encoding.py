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
_LEAST_VARIANCE = 1e-8
_MOST_DEVIATIONS = 8.0  # standardised values are clipped to this
_TEXT_KINDS = "OU"  # numpy's codes for objects and strings

# A standardised column's running moments, after Welford.
_COUNT, _MEAN, _SQUARES = range(3)
_MOMENTS = 3

# The history of a speaker, in each frame: how fresh their silence is and how fresh their speech is on each of the
# `_RUN_SCALES`, the length of their last spurt of speech, and their share of the time on each of the `_MEMORY_SCALES`.
_RUN_SCALES = (2.0, 8.0, 32.0)  # frames
_MEMORY_SCALES = (20.0, 100.0, 600.0)
_SPURT_COLUMN = 2 * len(_RUN_SCALES)
_FIRST_SHARE_COLUMN = _SPURT_COLUMN + 1
_HISTORY_WIDTH = _FIRST_SHARE_COLUMN + len(_MEMORY_SCALES)
_TYPICAL_LOG_SPURT = 4  # dividing by it brings a spurt of 2.7 s to 1
# What is remembered of a speaker from one frame to the next.
_WAS_ACTIVE, _RUN, _LAST_SPURT, _FIRST_SHARE = range(4)


class Inputs(NamedTuple):
    """Both speakers' frames as a network takes them."""

    values: np.ndarray  # float32 (2, frames, width)
    symbols: np.ndarray  # int32 (2, frames, vocabularies)


@kernel
def _standardise_by_past(x: np.ndarray, moments: np.ndarray) -> None:
    """Standardise `x` (2, frames, D) in place by the frames so far, and move their `moments` (2, D, 3) on."""
    for speaker in range(2):
        for frame in range(x.shape[1]):
            for column in range(x.shape[2]):
                own = moments[speaker, column]
                value = x[speaker, frame, column]
                step = value - own[_MEAN]
                own[_COUNT] += 1
                own[_MEAN] += step / own[_COUNT]
                own[_SQUARES] += step * (value - own[_MEAN])
                variance = own[_SQUARES] / own[_COUNT]
                x[speaker, frame, column] = (value - own[_MEAN]) / np.sqrt(variance + _LEAST_VARIANCE)


@kernel
def _summarise_past(active: np.ndarray, memory: np.ndarray, history: np.ndarray) -> None:
    """Fill the zeroed `history` (2, frames, width) from `active` (2, frames), and move each speaker's `memory` on."""
    for speaker in range(2):
        own = memory[speaker]
        for frame in range(active.shape[1]):
            row = history[speaker, frame]
            is_active = 1 if active[speaker, frame] else 0
            if is_active != own[_WAS_ACTIVE]:
                if not is_active:
                    own[_LAST_SPURT] = own[_RUN]
                own[_WAS_ACTIVE] = is_active
                own[_RUN] = 0
            own[_RUN] += 1

            first_run_column = is_active * len(_RUN_SCALES)
            for index, scale in enumerate(_RUN_SCALES):
                row[first_run_column + index] = np.exp((1 - own[_RUN]) / scale)
            row[_SPURT_COLUMN] = np.log1p(own[_LAST_SPURT]) / _TYPICAL_LOG_SPURT
            for index, scale in enumerate(_MEMORY_SCALES):
                share = _FIRST_SHARE + index
                own[share] += (is_active - own[share]) / scale
                row[_FIRST_SHARE_COLUMN + index] = 2 * own[share]  # 1 for half of the time


def _vocabulary(conversations: Sequence[Conversation], name: str) -> list[str]:
    """The texts of one feature that are common enough to get an embedding of their own."""
    seen: Counter[str] = Counter()
    for conversation in conversations:
        seen.update(text for text in conversation.feature(name).ravel().tolist() if text)
    return sorted(text for text, sightings in seen.most_common(_MOST_SYMBOLS) if sightings >= _FEWEST_SIGHTINGS)


@dataclass(frozen=True)
class Encoding:
    """Which features a network takes, and in what form."""

    widths: Mapping[str, int]  # of the numeric features
    standardised: Sequence[str]  # those of them that are not bool
    vocabularies: Mapping[str, Sequence[str]]  # of the text features

    @classmethod
    def fit(cls, conversations: Sequence[Conversation], features: Sequence[str]) -> Encoding:
        """Learn the form of the named `features` from training dialogues."""
        widths, standardised, vocabularies = {}, [], {}
        for name in features:
            if name == HISTORY:
                widths[name] = _HISTORY_WIDTH
                continue
            first = conversations[0].feature(name)
            if first.dtype.kind in _TEXT_KINDS:
                vocabularies[name] = _vocabulary(conversations, name)
            else:
                widths[name] = int(np.prod(first.shape[2:]))
                if first.dtype != bool:
                    standardised.append(name)
        return cls(widths, standardised, vocabularies)

    @property
    def features(self) -> list[str]:
        return [*self.widths, *self.vocabularies]

    @property
    def width(self) -> int:
        """The numeric values of one speaker in one frame."""
        return sum(self.widths.values())

    @property
    def symbol_counts(self) -> list[int]:
        """The rows of each embedding: no symbol, the unknown one, and the vocabulary."""
        return [UNKNOWN_SYMBOL + 1 + len(vocabulary) for vocabulary in self.vocabularies.values()]

    @cached_property
    def numbers(self) -> dict[str, dict[str, int]]:
        """For each text feature, the symbol of each text in its vocabulary."""
        return {
            name: {text: number for number, text in enumerate(vocabulary, UNKNOWN_SYMBOL + 1)}
            for name, vocabulary in self.vocabularies.items()
        }


class Encoder:
    """Encodes one dialogue's frames in order. Unless `strict`, it standardises by all the frames of each call."""

    def __init__(self, encoding: Encoding, *, strict: bool = True) -> None:
        self._encoding, self._strict = encoding, strict
        self._moments = {name: np.zeros((2, encoding.widths[name], _MOMENTS)) for name in encoding.standardised}
        self._memory = np.zeros((2, _FIRST_SHARE + len(_MEMORY_SCALES)))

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
            elif name in self._moments and len(frames) > 0:
                self._standardise(x, self._moments[name])
        no_columns = np.empty((2, len(frames), 0), np.float32)  # there may be no numeric feature at all
        return Inputs(np.concatenate([no_columns, *given.values()], axis=2), symbols)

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
