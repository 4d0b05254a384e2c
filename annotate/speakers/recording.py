"""One or two speakers' audio at 16 kHz, on one clock."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from annotate.audio.tracks import read_tracks
from annotate.speakers.crosstalk import ONLY_LEAK, leak_shares, same_mix
from annotate.support.errors import InputError
from annotate.support.files import PathLike
from chmm.runtime import parallel_map
from cqt_f0 import Activity, Signal, find_activity, frame_power

logger = logging.getLogger(__name__)


def speaker_files(
    path: PathLike, partner: PathLike | None, channels: Sequence[int]
) -> list[tuple[Path, Sequence[int]]]:
    """Each file to read, and its chosen channels."""
    if partner is None:
        return [(Path(path), channels)]
    if len(channels) not in (0, 2):
        raise InputError("with a partner's file, give two channels: one of the first file, then one of the second")
    return [(Path(path), channels[:1]), (Path(partner), channels[1:])]


@dataclass(frozen=True, eq=False)
class Recording:
    tracks: Sequence[Signal]  # speaker A, then B if there is one; equally long
    duration: float

    @classmethod
    def load(cls, path: PathLike, *, partner: PathLike | None = None, channels: Sequence[int] = ()) -> "Recording":
        """One file with a speaker on each of its `channels` (counted from 1), or one file for each speaker."""
        files = speaker_files(path, partner, channels)
        parts = parallel_map(lambda file: read_tracks(*file), files)
        length = max(len(track) for part in parts for track, _ in part)
        duration = max(seconds for part in parts for _, seconds in part)
        for track, _ in (pair for part in parts for pair in part):
            track.lengthen(length)
        recordings = [
            cls([track for track, _ in part], duration)._unless_doubled(file[0])
            for part, file in zip(parts, files, strict=True)
        ]
        if partner is None:
            return recordings[0]
        for recording, file in zip(recordings, files, strict=True):
            if len(recording.tracks) > 1:
                raise InputError(f"{file[0]}: has 2 channels; say which to use of each file, as in --channels 1,1")
        return cls([recording.tracks[0] for recording in recordings], duration)._unless_doubled(Path(path))

    def _unless_doubled(self, path: Path) -> "Recording":
        if len(self.tracks) < 2 or not same_mix(self.activities):
            return self
        logger.warning("%s: both channels carry the same mix, so it is treated as mono", path)
        a, b = self.activities
        return Recording([self.tracks[b.level > 2 * a.level]], self.duration)

    @cached_property
    def activities(self) -> list[Activity]:
        return parallel_map(lambda track: find_activity(frame_power(track)), self.tracks)

    @cached_property
    def leak_shares(self) -> list[np.ndarray]:
        return leak_shares(self.activities)

    @cached_property
    def speaking(self) -> list[np.ndarray]:
        """For each channel, the frames that lie in an inter-pausal unit and are not just the partner's voice."""
        return [own.speaking & (leak <= ONLY_LEAK) for own, leak in zip(self.activities, self.leak_shares, strict=True)]

    @property
    def frames(self) -> int:
        return len(self.activities[0].power)
