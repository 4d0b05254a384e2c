"""Judges which channels are one person's microphone."""

from collections.abc import Sequence
from enum import Enum
from itertools import combinations

import numpy as np

from annotate.speakers.crosstalk import WIDEST_PANNING
from annotate.speakers.excerpts import LEAST_LEAD, delays, excerpt_powers, spread_over
from annotate.speakers.sound import Sound

# Powers are against each channel's own level, so that its gain makes no difference.
_LOUD = 10 ** (-10 / 10)
_LOUDER, _FAR_LOUDER = 10 ** (5 / 10), 10 ** (10 / 10)
_NEARER_SHARE = 0.25  # of a channel's loud excerpts; a room makes a few of them louder in either of a stereo pair
_MOST_EXCERPTS = 32  # of a channel, whose delays are measured
_FEWEST_LEADS = 2


class Microphone(Enum):
    PERSONAL = "personal"  # someone is clearly nearer to it than to any other
    SHARED = "shared"  # it may hold anyone: it hears what another hears, or is the only one with a voice of its own
    ONLY_LEAKS = "only leaks"  # all that it hears is nearer to some other microphone
    DEAD = "dead"  # silence, hiss or hum


def judge_microphones(sounds: Sequence[Sound]) -> list[Microphone]:
    """What kind of microphone each of a recording's distinct channels is.

    A talker is nearer to the microphone that hears them louder, against its own level, or a millisecond sooner. So
    lapels are personal however close they sit and whatever their gains, and both sides of a stereo recorder are shared.
    It goes by the frames' powers, and reads a few seconds of audio only where those leave a doubt.

    Parameters
    ----------
    sounds : sequence of Sound
        From `Sound.of`, equally long and on one clock.
    """
    kinds = [Microphone.DEAD] * len(sounds)
    live = [channel for channel, sound in enumerate(sounds) if not sound.is_dead]
    if not live:
        return kinds
    comparison = _Comparison(sounds)
    groups = {channel: {channel} for channel in live}
    for a, b in combinations(live, 2):
        if b not in groups[a] and not comparison.is_often_nearer(a, b) and not comparison.is_often_nearer(b, a):
            joined = groups[a] | groups[b]
            groups |= dict.fromkeys(joined, joined)

    rivals = {channel: [other for other in live if other not in groups[channel]] for channel in live}
    with_voice = [channel for channel in live if comparison.is_ever_nearest(channel, rivals[channel])] or live
    for channel in live:
        if groups[channel].isdisjoint(with_voice):
            kinds[channel] = Microphone.ONLY_LEAKS
        else:
            is_personal = len(groups[channel]) == 1 and len(with_voice) > 1
            kinds[channel] = Microphone.PERSONAL if is_personal else Microphone.SHARED
    return kinds


class _Comparison:
    """Compares channels in the excerpts in which one of them is loud."""

    def __init__(self, sounds: Sequence[Sound]) -> None:
        self._sounds, self._powers = sounds, excerpt_powers(sounds)
        self._levels = np.array([sound.activity.level for sound in sounds])

    def is_often_nearer(self, channel: int, rival: int) -> bool:
        if self._is_often_louder(channel, [rival]):
            return True
        sample = spread_over(np.flatnonzero(self._powers[channel] > _LOUD), _MOST_EXCERPTS)
        return sum(self._leads(channel, [rival], number) for number in sample) > _NEARER_SHARE * len(sample)

    def is_ever_nearest(self, channel: int, rivals: list[int]) -> bool:
        """A single word is enough if it is far louder, since a listener may say little else."""
        if self._is_often_louder(channel, rivals):
            return True
        loud, is_louder = self._louder(channel, rivals, _FAR_LOUDER)
        if not rivals or is_louder.all(axis=0).any():
            return True
        rivalry = self._powers[rivals][:, loud].max(axis=0) / self._powers[channel, loud]
        leads = 0
        for at in np.argsort(rivalry)[:_MOST_EXCERPTS]:
            leads += self._leads(channel, np.compress(~is_louder[:, at], rivals).tolist(), loud[at])
            if leads == _FEWEST_LEADS:
                return True
        return False

    def _is_often_louder(self, channel: int, rivals: list[int]) -> bool:
        loud, is_louder = self._louder(channel, rivals, _LOUDER)
        return bool(np.count_nonzero(is_louder.all(axis=0)) > _NEARER_SHARE * len(loud))

    def _louder(self, channel: int, rivals: list[int], margin: float) -> tuple[np.ndarray, np.ndarray]:
        """A channel's loud excerpts, and (rivals, those excerpts): whether it is louder by this margin."""
        loud = np.flatnonzero(self._powers[channel] > _LOUD)
        # The level of a far fainter channel may be only that of a leak, so its power is taken as it was recorded.
        relative = self._levels[rivals] / self._levels[channel]
        scales = np.where(relative < 1 / WIDEST_PANNING, relative, 1)[:, None]
        return loud, self._powers[channel, loud] > margin * scales * self._powers[rivals][:, loud]

    def _leads(self, channel: int, rivals: list[int], number: int) -> bool:
        """Whether some rivals hear this excerpt's sound, and all of those hear it clearly later."""
        lags = delays(self._sounds[channel], [self._sounds[rival] for rival in rivals], number)
        lags = lags[~np.isnan(lags)]
        return len(lags) > 0 and bool(lags.min() >= LEAST_LEAD)
