"""Decides whether a recording's channels are its speakers, or hold a mix in which the voices are yet to be found."""

from collections.abc import Sequence
from typing import NamedTuple

from annotate.audio.source import Source
from annotate.speakers.microphones import Microphone
from annotate.speakers.sound import Sound

_CLEARLY_LOUDER = 2  # in power


class Mix(NamedTuple):
    """A track in which several people may be heard."""

    position: int  # of that track among the recording's speakers. Any others are microphones that nobody talks into
    sides: Sequence[Sound]  # the channels that hear it, whose differences tell where a voice comes from
    is_stereo: bool  # more than one of those has a sound of its own


def clearest(sounds: Sequence[Sound]) -> int:
    """Of channels that hear the same, the first, unless another is clearly louder."""
    levels = [sound.activity.level for sound in sounds]
    return levels.index(max(levels)) if max(levels) > _CLEARLY_LOUDER * levels[0] else 0


def mixed_channels(source: Source, kinds: Sequence[Microphone]) -> list[int]:
    """Those of the distinct channels, of these `kinds`, that hold the mix. There are none if each is a speaker."""
    with_voices = [channel for channel, kind in enumerate(kinds) if kind in (Microphone.SHARED, Microphone.PERSONAL)]
    if source.voices and source.voices > len(kinds):
        return with_voices or [0]
    if (source.partners or source.channels) and not source.voices:  # the user has said which is whose
        return []
    return with_voices if Microphone.SHARED in kinds else [0] if len(kinds) == 1 else []
