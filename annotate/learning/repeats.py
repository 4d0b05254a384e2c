"""Finds recordings that a corpus has twice, or that a model has already been trained on.

Either would put the same speech on both sides of a test.
"""

import logging
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from annotate.labels.spans import FRAME_RATE
from annotate.learning.fingerprints import FingerprintIndex
from annotate.support.errors import InputError

HEARD = "heard"  # in a model's record of its training: the fingerprints of the recordings

logger = logging.getLogger(__name__)


class Identity(NamedTuple):
    name: str
    fingerprint: str
    frames: int


def find_copies(recordings: Sequence[Identity]) -> dict[int, str]:
    """The position of each recording that repeats an earlier one, and a message that says so."""
    index, copies = FingerprintIndex([recording.fingerprint for recording in recordings]), {}
    for position, recording in enumerate(recordings):
        original = index.find(recording.fingerprint, before=position)
        if original is not None:
            copies[position] = f"{recording.name}: not used, as it is a copy of {recordings[original].name}"
    return copies


def without_copies(recordings: Sequence[Identity]) -> list[int]:
    """The positions of the recordings to use. The others are named."""
    copies = find_copies(recordings)
    for message in copies.values():
        logger.warning("%s", message)
    return [position for position in range(len(recordings)) if position not in copies]


def require_unheard(model: str, training: Mapping[str, Any], recordings: Sequence[Identity]) -> None:
    """Refuse to test a model on recordings that its record of `training` shows it to have learned from."""
    index = FingerprintIndex(training.get(HEARD, []))
    heard = [recording.name for recording in recordings if index.find(recording.fingerprint) is not None]
    if HEARD not in training and "data" in training:  # the first release kept only the amounts
        minutes = round(sum(recording.frames for recording in recordings) / FRAME_RATE / 60, 2)
        if (training["data"]["recordings"], training["data"]["minutes"]) == (len(recordings), minutes):
            heard = [recording.name for recording in recordings]
        else:
            logger.warning(
                "The model %s does not say what it was trained on; its scores hold only if not on these", model
            )
    if heard:
        raise InputError(
            f"the model {model} was trained on {len(heard)} of these recordings, such as {heard[0]}, so its scores "
            "would be too high; leave those out, or start from a model that has not heard them"
        )
