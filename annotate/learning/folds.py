"""Splits recordings into folds so that no dialogue, or no speaker, is on both sides."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from annotate.labels.names import fold
from annotate.support.errors import InputError

Speakers = Mapping[str, Iterable[str]]


def group_by_speakers(names: Sequence[str], speakers: Speakers) -> np.ndarray:
    """A number for each recording, shared by all that are linked through a chain of common speakers.

    Ids that differ only in case or spacing, such as Anna and anna, are one person.
    """
    from scipy.cluster.hierarchy import DisjointSet

    groups, first_heard = DisjointSet(range(len(names))), dict[str, int]()
    for position, name in enumerate(names):
        ids = speakers.get(name, ())
        if not ids or isinstance(ids, str):
            raise InputError(f"{name}: has no list of speakers; give it rows in the table of speakers")
        for speaker in ids:
            groups.merge(position, first_heard.setdefault(fold(str(speaker)), position))
    return np.array([groups[position] for position in range(len(names))])


def split(groups: np.ndarray, folds: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """The training and test positions of each fold."""
    from sklearn.model_selection import GroupKFold

    available = len(set(groups))
    if not 2 <= folds <= available:
        raise InputError(
            f"the number of folds must be from 2 up to the {available} separate dialogues or speaker groups"
        )
    return list(GroupKFold(folds).split(groups, groups=groups))
