"""Finds which of a recording's speakers each tier of its labels belongs to."""

import numpy as np

from annotate.labels.labelling import Labelling
from annotate.labels.names import LETTERS, are_letters, fold
from annotate.labels.spans import UNSURE, frame_mask
from annotate.speakers.recording import Recording
from annotate.support.errors import InputError, counted

_USUAL_CHANNELS = 2  # a recording with no more than this needs no word on which is whose
_ORDER_BONUS = 0.05  # where the audio does not tell, tiers are in the order of the channels


def is_mix_of_several(labelling: Labelling, recording: Recording) -> bool:
    """Whether several people have labels, and the recording has one track for them all."""
    return recording.mix is not None and sum(map(bool, labelling.tiers.values())) > 1


def match_speakers(labelling: Labelling, recording: Recording) -> dict[str, int]:
    """For each tier, the position of its speaker in the recording. In a mix, all are in the one track.

    Tiers that have the recording's names go by those. Tiers A, B, C and so on go by the order of the channels. Tiers
    with other names go to the channels in which someone talks when they say so. An empty tier may go to none.
    """
    channels, names = len(recording.speakers), labelling.speakers
    if recording.mix and is_mix_of_several(labelling, recording):
        return dict.fromkeys(names, recording.mix.position)
    if channels == 1:
        return dict.fromkeys(names, 0)
    positions = {fold(name): position for position, name in enumerate(recording.names)}
    if not all(fold(name) in positions for name in names) and are_letters(names):
        positions = {fold(letter): position for position, letter in enumerate(LETTERS[:channels])}
    if not are_letters(names) and are_letters(recording.names):
        return by_sound(labelling, recording)

    if channels > _USUAL_CHANNELS and len(names) < channels and not recording.is_spelled_out:
        raise InputError(
            f"has {counted(len(names), 'speaker')}, and its audio {channels} channels; say whose is which, "
            "as in --channels 3,1"
        )
    for name in names:
        if fold(name) not in positions and labelling.tiers[name]:
            raise InputError(f"has labels for {name}, but the speakers of its audio are {', '.join(recording.names)}")
    return {name: positions[fold(name)] for name in names if fold(name) in positions}


def by_sound(labelling: Labelling, recording: Recording) -> dict[str, int]:
    from scipy.optimize import linear_sum_assignment

    names, channels = labelling.speakers, len(recording.speakers)
    if len(names) > channels:
        raise InputError(f"has {len(names)} speakers, but its audio only {channels} channels; choose with --tier")
    fits = _ORDER_BONUS * np.eye(len(names), channels)
    for row, name in enumerate(names):
        talking = frame_mask((span for span in labelling.tiers[name] if span.label != UNSURE), recording.frames)
        if talking.any():
            fits[row] += [speaker.speaking[talking].mean() for speaker in recording.speakers]
    rows, columns = linear_sum_assignment(fits, maximize=True)
    return {names[row]: int(column) for row, column in zip(rows, columns, strict=True)}
