"""Decides whether a recording's channels are its speakers, or hold a mix in which the voices are yet to be found."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from annotate.audio.source import Source
from annotate.speakers.microphones import Microphone
from annotate.speakers.sound import Sound

_CLEARLY_LOUDER = 2  # in power


class Mix(NamedTuple):
    """A track in which several people may be heard."""

    position: int  # of that track among the recording's speakers. Any others are microphones that nobody talks into
    sides: Sequence[Sound]  # the channels that hear it, whose differences tell where a voice comes from
    channels: int  # how many of those have a sound of their own


def clearest(sounds: Sequence[Sound]) -> int:
    """Of channels that hear the same, the first, unless another is clearly louder."""
    levels = [sound.activity.level for sound in sounds]
    return levels.index(max(levels)) if max(levels) > _CLEARLY_LOUDER * levels[0] else 0


def mixed_channels(source: Source, kinds: Sequence[Microphone]) -> list[int]:
    """Those of the distinct channels, of these `kinds`, that hold the mix. There are none if each is a speaker."""
    with_voices = [channel for channel, kind in enumerate(kinds) if kind in (Microphone.SHARED, Microphone.PERSONAL)]
    said_whose_is_which = bool(source.partners or source.channels) and not source.voices
    has_too_few = (source.voices or 0) > max(len(with_voices), 1)
    is_mix = has_too_few or Microphone.SHARED in kinds or len(kinds) == 1
    return (with_voices or [0]) if is_mix and not said_whose_is_which else []


def hearing_everyone(sounds: Sequence[Sound], kinds: Sequence[Microphone]) -> Sound:
    """One sound for the channels of a mix. Either side of a stereo pair will do, and a sum would colour it."""
    if list(kinds) == [Microphone.SHARED] * 2:
        return sounds[clearest(sounds)]
    return Sound.of(_Sum(sounds))


@dataclass(frozen=True, eq=False)
class _Sum:
    """Channels added together, each at the level of the loudest. It is worked out as it is read."""

    sounds: Sequence[Sound]

    def __len__(self) -> int:
        return len(self.sounds[0].signal)

    def __getitem__(self, samples: slice) -> np.ndarray:
        levels = np.array([sound.activity.level for sound in self.sounds])
        gains = np.sqrt(levels.max() / levels).astype(np.float32)
        return gains @ np.array([sound.signal[samples] for sound in self.sounds])
