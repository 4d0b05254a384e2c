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


class Levelled(NamedTuple):
    """A recording's distinct channels, each at one gain, and what kind of microphone each is."""

    sounds: list[Sound]
    kinds: list[Microphone]

    @classmethod
    def of(cls, sounds: Sequence[Sound]) -> Levelled:
        # Against its own level, a dead channel's hiss would be a voice that never stops.
        live = [channel for channel, sound in enumerate(sounds) if not sound.is_dead]
        turned = dict(zip(live, undo_knobs([sounds[channel] for channel in live]) if live else [], strict=True))
        levelled = [turned.get(channel, sound) for channel, sound in enumerate(sounds)]
        return cls(levelled, judge_microphones(levelled))


def isolate(channels: Levelled) -> list[Isolated]:
    """Subtract the others' voices from each channel, and mark what is still not its owner's."""
    isolated = [Isolated(sound, np.zeros_like(sound.activity.power)) for sound in channels.sounds]
    live = [channel for channel, kind in enumerate(channels.kinds) if kind is not Microphone.DEAD]
    if len(live) > 1:
        cancelled = cancel_leaks([channels.sounds[channel] for channel in live])
        for position, channel in enumerate(live):
            # What subtraction leaves of such a channel would set its level, and pass for a voice.
            if channels.kinds[channel] is Microphone.ONLY_LEAKS:
                cancelled[position] = Cancelled(channels.sounds[channel], None)
        cleaned, left = zip(*cancelled, strict=True)
        for channel, sound, leak_share in zip(live, cleaned, leak_shares(cleaned, left), strict=True):
            isolated[channel] = Isolated(sound, leak_share)

    personal = [own for own, kind in zip(isolated, channels.kinds, strict=True) if kind is Microphone.PERSONAL]
    if len(personal) > 1:
        voices = [own.sound for own in personal]
        for own, background in zip(personal, background_shares(voices, find_lulls(voices)), strict=True):
            np.maximum(own.leak_share, background, out=own.leak_share)
    for sound, leak_share in isolated:
        leak_share[~sound.usable] = 1
    return isolated
