"""A conversation's speakers, with their audio at 16 kHz on one clock."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from annotate.audio.source import AudioLike, Partners, Source
from annotate.audio.tracks import Track, read_tracks
from annotate.labels.names import LETTERS, checked_names, require_few_enough
from annotate.speakers.clocks import Clock
from annotate.speakers.crosstalk import ONLY_LEAK, group_copies, leak_shares
from annotate.speakers.synchronising import synchronise
from annotate.support.errors import InputError, counted, naming
from chmm.runtime import parallel_map
from cqt_f0 import Activity, Signal, find_activity, frame_power

_CLEARLY_LOUDER = 2  # in power

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Speaker:
    name: str
    track: Signal  # the audio in which they are heard best
    activity: Activity  # the track's power and its inter-pausal units
    leak_share: np.ndarray  # (frames,): how much of the track's power other people's voices account for

    @cached_property
    def speaking(self) -> np.ndarray:
        """(frames,): whether each frame lies in an inter-pausal unit, and is not just someone else's voice."""
        return self.activity.speaking & (self.leak_share <= ONLY_LEAK)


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
        activities = _analyse_each(tracks)
        distinct = _without_copies(source.audio, tracks, activities)
        if names and len(names) != len(distinct):
            raise InputError(
                f"{source.audio}: has {counted(len(distinct), 'channel')} with a sound of its own, "
                f"but {counted(len(names), 'name')}; give a name for each, or choose with --channels"
            )
        recorded = [track.recorded for track in distinct]
        speakers = _speakers(names or LETTERS, distinct, [activities[track] for track in distinct], recorded)
        is_spelled_out = bool(source.partners or source.channels or names)
        return cls(speakers, max(track.seconds for track in activities), is_spelled_out, source.name, clocks)

    @classmethod
    def of_tracks(cls, tracks: Sequence[Signal], duration: float) -> Recording:
        """From equally long signals at 16 kHz, each of which is known to be one speaker's."""
        activities = parallel_map(lambda track: find_activity(frame_power(track)), tracks)
        return cls(_speakers(LETTERS, tracks, activities), duration)

    @property
    def names(self) -> list[str]:
        return [speaker.name for speaker in self.speakers]

    @property
    def frames(self) -> int:
        """How many frames of 10 ms it has."""
        return len(self.speakers[0].leak_share)


def _analyse(track: Track) -> Activity:
    """The silence that pads a track is not its recorder's, and says nothing about its noise."""
    power = frame_power(track)
    recorded = find_activity(power[track.recorded])
    return recorded._replace(power=power, units=recorded.units + track.recorded.start)


def _analyse_each(tracks: Sequence[Track]) -> dict[Track, Activity]:
    return dict(zip(tracks, parallel_map(_analyse, tracks), strict=True))


def _speakers(
    names: Sequence[str], tracks: Sequence[Signal], activities: Sequence[Activity], recorded: Sequence[slice] = ()
) -> list[Speaker]:
    leaks = leak_shares(activities, recorded)
    return [Speaker(*parts) for parts in zip(names, tracks, activities, leaks, strict=False)]


def _without_copies(audio: object, tracks: Sequence[Track], activities: dict[Track, Activity]) -> list[Track]:
    """One track for each sound: the first, unless one of its copies is clearly louder."""
    kept = []
    for group in group_copies([activities[track] for track in tracks]):
        if len(group) > 1:
            channels = " and ".join(str(channel + 1) for channel in group)
            logger.warning("%s: channels %s carry the same mix, so they are treated as one", audio, channels)
        first, loudest = (
            tracks[group[0]],
            max((tracks[channel] for channel in group), key=lambda t: activities[t].level),
        )
        kept.append(loudest if activities[loudest].level > _CLEARLY_LOUDER * activities[first].level else first)
    return kept


def _only_track(audio: object, tracks: Sequence[Track]) -> Track:
    distinct = _without_copies(audio, tracks, _analyse_each(tracks)) if len(tracks) > 1 else tracks
    if len(distinct) > 1:
        raise InputError(f"{audio}: has {len(tracks)} channels; say which to use of each file, as in --channels 1,1")
    return distinct[0]
