"""Isolates each person's voice in their own microphone's channel."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from annotate.speakers.backgrounds import background_shares
from annotate.speakers.cancelling import cancel_leaks
from annotate.speakers.crosstalk import leak_shares
from annotate.speakers.knobs import undo_knobs
from annotate.speakers.sound import Sound


class Isolated(NamedTuple):
    sound: Sound  # the very one that was given, if it needed no cleaning
    leak_share: np.ndarray  # (frames,): how much of its power is not its owner's, from 0 to 1


def isolate(sounds: Sequence[Sound]) -> list[Isolated]:
    """Bring each channel to one gain, subtract the others' voices, and mark what is still not its owner's."""
    sounds = undo_knobs(sounds)
    if len(sounds) == 1:
        shares = [np.zeros_like(sounds[0].activity.power)]
    else:
        sounds, left = zip(*cancel_leaks(sounds), strict=True)
        shares = list(map(np.maximum, leak_shares(sounds, left), background_shares(sounds)))
    for sound, share in zip(sounds, shares, strict=True):
        share[~sound.usable] = 1
    return list(map(Isolated, sounds, shares))
