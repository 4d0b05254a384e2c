"""A conversation's speakers, with their audio at 16 kHz on one clock."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from annotate.audio.source import AudioLike, Partners, Source
from annotate.audio.tracks import Track, read_tracks
from annotate.labels.names import LETTERS, checked_names, require_few_enough, require_voices
from annotate.speakers.clocks import Clock
from annotate.speakers.crosstalk import ONLY_LEAK, group_copies
from annotate.speakers.isolating import Levelled, isolate
from annotate.speakers.microphones import Microphone
from annotate.speakers.mix import Mix, clearest, hearing_everyone, mixed_channels
from annotate.speakers.sound import Sound
from annotate.speakers.synchronising import on_the_labels_clock, synchronise
from annotate.support.errors import InputError, counted, naming
from chmm.runtime import parallel_map
from cqt_f0 import Activity, Signal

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
    is_idle: bool = False  # nobody talks into this microphone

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
    mix: Mix | None = None  # if people may share a track. `annotate.speakers.voices` tells them apart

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
        require_voices(source.voices, names)
        with naming(source.audio):
            require_few_enough(len(parts))
        files = parallel_map(lambda part: read_tracks(*part, files=len(parts)), parts)
        tracks, clocks = files[0], list[Clock]()
        if source.partners:
            audio = [audio for audio, _ in parts]
            tracks = [_only_track(*pair) for pair in zip(audio, files, strict=True)]
            if not source.started_together:
                tracks, clocks = synchronise(source, tracks)
        tracks = on_the_labels_clock(source, tracks)
        for track in tracks:
            track.lengthen(max(map(len, tracks)))
        speakers, mix = _arrange(source, names, _analyse_each(tracks))
        is_spelled_out = bool(source.partners or source.channels or names)
        return cls(speakers, max(track.seconds for track in tracks), is_spelled_out, source.name, clocks, mix)

    @classmethod
    def of_tracks(cls, tracks: Sequence[Signal], duration: float) -> Recording:
        """From equally long signals at 16 kHz, each of which is known to be one speaker's."""
        sounds = parallel_map(Sound.of, tracks)
        return cls(_speakers(LETTERS, sounds, Levelled.of(sounds)), duration)

    def only_mix(self) -> Recording:
        """Without the microphones that nobody talks into."""
        assert self.mix
        return replace(self, speakers=[self.speakers[self.mix.position]], mix=self.mix._replace(position=0))

    @property
    def names(self) -> list[str]:
        return [speaker.name for speaker in self.speakers]

    @property
    def frames(self) -> int:
        """How many frames of 10 ms it has."""
        return len(self.speakers[0].leak_share)


def _analyse_each(tracks: Sequence[Track]) -> list[Sound]:
    return parallel_map(lambda track: Sound.of(track, track.recorded), tracks)


def _arrange(source: Source, names: Sequence[str], sounds: Sequence[Sound]) -> tuple[list[Speaker], Mix | None]:
    """A speaker for each microphone. Channels that hold one mix count as one microphone."""
    groups = group_copies(sounds)
    copies = [[sounds[channel] for channel in group] for group in groups]
    distinct = [group[clearest(group)] for group in copies]
    channels = Levelled.of(distinct)
    mixed = mixed_channels(source, channels.kinds)
    if not mixed:
        _account_for_channels(source, names, groups)
        return _speakers(names or LETTERS, distinct, channels), None

    hearing = [channel for channel, kind in enumerate(channels.kinds) if kind is not Microphone.DEAD]
    sides = [sound for channel in hearing for sound in copies[channel]]
    if len(mixed) == 1:
        speakers = _speakers(names if len(names) == len(distinct) else LETTERS, distinct, channels)
        return speakers, Mix(mixed[0], sides, channels=1)
    heard = [hearing_everyone([distinct[channel] for channel in mixed], [channels.kinds[channel] for channel in mixed])]
    return _speakers(names or LETTERS, heard, Levelled.of(heard)), Mix(0, sides, len(mixed))


def _account_for_channels(source: Source, names: Sequence[str], groups: Sequence[Sequence[int]]) -> None:
    """Each group of copies is to be one speaker. Name the copies, and refuse names that do not fit."""
    for group in groups:
        if len(group) > 1:
            channels = " and ".join(str(channel + 1) for channel in group)
            logger.warning("%s: channels %s carry the same mix, so they are treated as one", source.audio, channels)
    if names and len(names) != len(groups):
        raise InputError(
            f"{source.audio}: has {counted(len(groups), 'channel')} with a sound of its own, "
            f"but {counted(len(names), 'name')}; give a name for each, or choose with --channels"
        )


def _speakers(names: Sequence[str], sounds: Sequence[Sound], channels: Levelled) -> list[Speaker]:
    speakers = []
    for name, sound, own, kind in zip(names, sounds, isolate(channels), channels.kinds, strict=False):
        cleaned, is_idle = None if own.sound is sound else own.sound, kind in (Microphone.DEAD, Microphone.ONLY_LEAKS)
        speakers.append(Speaker(name, sound.signal, sound.activity, own.leak_share, cleaned, is_idle))
    return speakers


def _only_track(audio: object, tracks: Sequence[Track]) -> Track:
    if len(tracks) == 1:
        return tracks[0]
    sounds = _analyse_each(tracks)
    if len(group_copies(sounds)) > 1:
        raise InputError(f"{audio}: has {len(tracks)} channels; say which to use of each file, as in --channels 1,1")
    return tracks[clearest(sounds)]
