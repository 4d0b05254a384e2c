"""Splits recordings into folds so that no dialogue, or no speaker, is on both sides."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from sklearn.model_selection import GroupKFold

from annotate.errors import InputError

Speakers = Mapping[str, Iterable[str]]


def read_speakers(path: Path) -> Speakers:
    """A CSV file in which each row has a recording's name, then its speakers' ids."""
    speakers: dict[str, list[str]] = {}
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        for name, *ids in filter(None, csv.reader(file)):
            speakers.setdefault(name.strip(), []).extend(filter(None, map(str.strip, ids)))
    return speakers


def group_by_speakers(names: Sequence[str], speakers: Speakers) -> np.ndarray:
    """A number for each recording, shared by all that are linked through a chain of common speakers."""
    groups, first_heard = DisjointSet(range(len(names))), dict[str, int]()
    for position, name in enumerate(names):
        ids = speakers.get(name, ())
        if not ids or isinstance(ids, str):
            raise InputError(f"{name}: has no list of speakers; each row of the table is recording,speaker,speaker")
        for speaker in ids:
            groups.merge(position, first_heard.setdefault(speaker, position))
    return np.array([groups[position] for position in range(len(names))])


def split(groups: np.ndarray, folds: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """The training and test positions of each fold."""
    available = len(set(groups))
    if not 2 <= folds <= available:
        raise InputError(
            f"the number of folds must be from 2 up to the {available} separate dialogues or speaker groups"
        )
    return list(GroupKFold(folds).split(groups, groups=groups))
