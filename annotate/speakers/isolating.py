"""Isolates each person's voice in their own microphone's channel."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from annotate.speakers.backgrounds import background_shares, find_lulls
from annotate.speakers.cancelling import Cancelled, cancel_leaks
from annotate.speakers.crosstalk import leak_shares
from annotate.speakers.knobs import undo_knobs
from annotate.speakers.microphones import Microphone, judge_microphones
from annotate.speakers.sound import Sound


class Isolated(NamedTuple):
    sound: Sound  # the very one that was given, if it needed no cleaning
    leak_share: np.ndarray  # (frames,): how much of its power is not its owner's, from 0 to 1


def isolate(sounds: Sequence[Sound]) -> list[Isolated]:
    """Bring each channel to one gain, subtract the others' voices, and mark what is still not its owner's."""
    isolated = [Isolated(sound, np.zeros_like(sound.activity.power)) for sound in sounds]
    # Against its own level, a dead channel's hiss would be a voice that never stops.
    live = [channel for channel, sound in enumerate(sounds) if not sound.is_dead]
    for channel, own in zip(live, _isolate_live([sounds[channel] for channel in live]), strict=True):
        isolated[channel] = own
    for sound, leak_share in isolated:
        leak_share[~sound.usable] = 1
    return isolated


def _isolate_live(sounds: Sequence[Sound]) -> list[Isolated]:
    levelled = undo_knobs(sounds) if sounds else []
    if len(levelled) < 2:
        return [Isolated(sound, np.zeros_like(sound.activity.power)) for sound in levelled]
    kinds, cancelled = judge_microphones(levelled), cancel_leaks(levelled)
    for channel, kind in enumerate(kinds):
        if kind is Microphone.ONLY_LEAKS:  # what subtraction leaves would set its level, and pass for a voice
            cancelled[channel] = Cancelled(levelled[channel], None)
    cleaned, left = zip(*cancelled, strict=True)
    shares = leak_shares(cleaned, left)

    personal = [channel for channel, kind in enumerate(kinds) if kind is Microphone.PERSONAL]
    if len(personal) > 1:
        voices = [cleaned[channel] for channel in personal]
        for channel, background in zip(personal, background_shares(voices, find_lulls(voices)), strict=True):
            np.maximum(shares[channel], background, out=shares[channel])
    return list(map(Isolated, cleaned, shares, strict=True))
