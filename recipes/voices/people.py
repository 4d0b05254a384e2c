"""The real voices of the training data, each as one stretch of talk without its long pauses."""

import zlib
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr

from cqt_f0 import SAMPLE_RATE, find_activity, frame_power
from cqt_f0.clock import HOP
from recipes.banks import bank_clips

_BANKS = ("read-native", "read-learners", "words-english", "words-arabic", "acted")
_NOT_TALK = ("grunting", "death", "damage", "shouting")
_MARGIN_FRAMES = 4  # of pause on each side of a unit
_FEWEST_SECONDS = 4
_HELD_OUT_ONE_IN = 10


class Person(NamedTuple):
    name: str
    units: list[np.ndarray]  # inter-pausal units, scaled so that loud vowels have a power of 1

    @property
    def seconds(self) -> float:
        return sum(map(len, self.units)) / SAMPLE_RATE

    @property
    def is_held_out(self) -> bool:
        return zlib.crc32(self.name.encode()) % _HELD_OUT_ONE_IN == 0


def _units(clip: np.ndarray) -> list[np.ndarray]:
    activity = find_activity(frame_power(clip))
    edges = np.maximum(activity.units + np.array([-_MARGIN_FRAMES, _MARGIN_FRAMES]), 0) * HOP
    return [clip[start:stop] / np.float32(np.sqrt(activity.level)) for start, stop in edges]


def load_people(train: Path) -> list[Person]:
    """The parliament corpus does not name its speakers, so each of its speeches counts as one person's."""
    units = defaultdict[str, list[np.ndarray]](list)
    for bank in _BANKS:
        for row, clip in bank_clips(train, bank):
            if row["label"] not in _NOT_TALK:
                units[row["speaker"]] += _units(clip)
    for path in sorted((train / "parliament").glob("*.opus")):
        speech = path.stem.rpartition("_")[0]
        units[f"parliament-{speech}"] += _units(soundfile.read(path, dtype="float32")[0])
    people = (Person(name, own) for name, own in units.items())
    return [person for person in people if person.seconds >= _FEWEST_SECONDS]


def read_channels(path: Path) -> np.ndarray:
    """(channels, samples) at 16 kHz, each scaled so that its loud vowels have a power of 1."""
    channels = soxr.resample(*soundfile.read(path, dtype="float32", always_2d=True), SAMPLE_RATE).T.copy()
    return np.array([own / np.float32(np.sqrt(find_activity(frame_power(own)).level)) for own in channels])


def load_talkers(train: Path) -> list[list[Person]]:
    """People who talk freely and at length, and whom the voice network never hears, grouped by their recording."""
    paths = [*train.glob("calls/*.flac"), *train.glob("calls-mono/bank*.flac"), *train.glob("unlabelled/*.opus")]
    return [[Person(path.stem, _units(own)) for own in read_channels(path)] for path in sorted(paths)]
