"""A conversation's speakers, with their audio at 16 kHz on one clock."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from annotate.audio.source import AudioLike, Partners, Source
from annotate.audio.tracks import Track, read_tracks
from annotate.labels.names import LETTERS, checked_names, require_few_enough
from annotate.speakers.clocks import Clock
from annotate.speakers.crosstalk import ONLY_LEAK, group_copies
from annotate.speakers.isolating import isolate
from annotate.speakers.sound import Sound
from annotate.speakers.synchronising import synchronise
from annotate.support.errors import InputError, counted, naming
from chmm.runtime import parallel_map
from cqt_f0 import Activity, Signal

_CLEARLY_LOUDER = 2  # in power

logger = logging.getLogger(__name__)


class Voice(NamedTuple):
    signal: Signal
    activity: Activity


@dataclass(frozen=True, eq=False)
class Speaker:
    name: str
    track: Signal  # the audio in which they are heard best
    activity: Activity  # the track's power and its inter-pausal units
    leak_share: np.ndarray  # (frames,): how much of the power of `voice` is other people's voices, a tone or a bang
    cleaned: Sound | None = None  # the track at one gain and with leaks subtracted, if it needed either

    @property
    def voice(self) -> Voice:
        """What the models listen to. People listen to the track, as it was recorded."""
        return Voice(self.cleaned.signal, self.cleaned.activity) if self.cleaned else Voice(self.track, self.activity)

    @cached_property
    def speaking(self) -> np.ndarray:
        """(frames,): whether each frame lies in an inter-pausal unit, and is not just someone else's voice."""
        return self.voice.activity.speaking & (self.leak_share <= ONLY_LEAK)


@dataclass(frozen=True, eq=False)
class Recording:
    speakers: Sequence[Speaker]  # their tracks are equally long
    duration: float
    is_spelled_out: bool = False  # the user said which channel or file is whose
    name: str = "recording"  # for messages
    clocks: Sequence[Clock] = ()  # of each speaker's file against the first, if they were separate

    @classmethod
    def load(
        cls,
        audio: AudioLike,
        *,
        rate: float | None = None,
        partner: Partners = None,
        channels: Sequence[int] = (),
        names: Sequence[str] = (),
    ) -> Recording:
        """Read a recording from the arguments that `Detector.annotate` describes."""
        return cls.read(Source.given(audio, rate=rate, partner=partner, channels=channels, names=names))

    @classmethod
    def read(cls, source: Source) -> Recording:
        """Separate files are put on the first one's clock."""
        names, parts = checked_names(source.names), source.parts()
        with naming(source.audio):
            require_few_enough(len(parts))
        files = parallel_map(lambda part: read_tracks(*part, files=len(parts)), parts)
        tracks, clocks = files[0], list[Clock]()
        if source.partners:
            audio = [audio for audio, _ in parts]
            tracks = [_only_track(*pair) for pair in zip(audio, files, strict=True)]
            if not source.started_together:
                tracks, clocks = synchronise(audio, tracks)
        for track in tracks:
            track.lengthen(max(map(len, tracks)))
        sounds = _analyse_each(tracks)
        distinct = [sounds[channel] for channel in _without_copies(source.audio, sounds)]
        if names and len(names) != len(distinct):
            raise InputError(
                f"{source.audio}: has {counted(len(distinct), 'channel')} with a sound of its own, "
                f"but {counted(len(names), 'name')}; give a name for each, or choose with --channels"
            )
        speakers = _speakers(names or LETTERS, distinct)
        is_spelled_out = bool(source.partners or source.channels or names)
        return cls(speakers, max(track.seconds for track in tracks), is_spelled_out, source.name, clocks)

    @classmethod
    def of_tracks(cls, tracks: Sequence[Signal], duration: float) -> Recording:
        """From equally long signals at 16 kHz, each of which is known to be one speaker's."""
        return cls(_speakers(LETTERS, parallel_map(Sound.of, tracks)), duration)

    @property
    def names(self) -> list[str]:
        return [speaker.name for speaker in self.speakers]

    @property
    def frames(self) -> int:
        """How many frames of 10 ms it has."""
        return len(self.speakers[0].leak_share)


def _analyse_each(tracks: Sequence[Track]) -> list[Sound]:
    return parallel_map(lambda track: Sound.of(track, track.recorded), tracks)


def _speakers(names: Sequence[str], sounds: Sequence[Sound]) -> list[Speaker]:
    return [
        Speaker(name, sound.signal, sound.activity, own.leak_share, None if own.sound is sound else own.sound)
        for name, sound, own in zip(names, sounds, isolate(sounds), strict=False)
    ]


def _without_copies(audio: object, sounds: Sequence[Sound]) -> list[int]:
    """One channel for each sound: the first, unless one of its copies is clearly louder."""
    kept, levels = [], [sound.activity.level for sound in sounds]
    for group in group_copies(sounds):
        if len(group) > 1:
            channels = " and ".join(str(channel + 1) for channel in group)
            logger.warning("%s: channels %s carry the same mix, so they are treated as one", audio, channels)
        first, loudest = group[0], max(group, key=lambda channel: levels[channel])
        kept.append(loudest if levels[loudest] > _CLEARLY_LOUDER * levels[first] else first)
    return kept


def _only_track(audio: object, tracks: Sequence[Track]) -> Track:
    distinct = _without_copies(audio, _analyse_each(tracks)) if len(tracks) > 1 else [0]
    if len(distinct) > 1:
        raise InputError(f"{audio}: has {len(tracks)} channels; say which to use of each file, as in --channels 1,1")
    return tracks[distinct[0]]
