"""The banks of real sound, and which of their people are kept out of training."""

import csv
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import soundfile

from cqt_f0 import SAMPLE_RATE

# Designs are chosen on the validation part. The test part is only ever measured.
Part = Literal["train", "validation", "test"]
_ROTA: tuple[Part, ...] = ("train", "train", "train", "validation", "train", "train", "train", "test")


class Clip(NamedTuple):
    samples: np.ndarray
    label: str
    speaker: str
    part: Part


def bank_clips(train: Path, bank: str) -> Iterator[tuple[dict[str, str], np.ndarray]]:
    """Each row of a bank's index, and its samples."""
    samples, rate = soundfile.read(train / "banks" / f"{bank}.opus", dtype="float32")
    assert rate == SAMPLE_RATE
    with (train / "banks" / f"{bank}.csv").open() as file:
        for row in csv.DictReader(file):
            yield row, samples[round(float(row["start"]) * rate) : round(float(row["end"]) * rate)]


@cache
def _divided(train: Path, bank: str) -> list[Clip]:
    """People take turns in the rota. Where a bank names nobody, the clips of each label do."""
    clips, people, seen = [], dict[str, int](), Counter[str]()
    for row, samples in bank_clips(train, bank):
        turn = people.setdefault(row["speaker"], len(people)) if row["speaker"] else seen[row["label"]]
        seen[row["label"]] += 1
        clips.append(Clip(samples, row["label"], row["speaker"], _ROTA[turn % len(_ROTA)]))
    return clips


def read_bank(train: Path, bank: str, part: Part) -> list[Clip]:
    return [clip for clip in _divided(train, bank) if clip.part == part]
