"""Where a recording's audio is: one file or array, or one for each speaker."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from annotate.audio.arrays import Samples
from annotate.support.errors import InputError
from annotate.support.files import PathLike

Audio = Path | Samples
AudioLike = PathLike | ArrayLike  # as the API takes it
Partners = AudioLike | Sequence[AudioLike] | None

_CHECKSUM_DIGITS = 16


class Source(NamedTuple):
    name: str  # the path within its folder, without the suffix unless two would then be alike
    audio: Audio
    partners: Sequence[Audio] = ()  # the other speakers' audio, if each has their own
    channels: Sequence[int] = ()  # each speaker's, counted from 1; by default all that there are
    names: Sequence[str] = ()  # the speakers', in the same order; by default A, B, C and so on
    voices: int | None = None  # how many people speak in a mix, if the user says
    started_together: bool = False  # take the files as they are, and do not look for an offset or a drift
    offsets: Sequence[float] = ()  # when each file starts on the labels' clock, if a label file says so
    transcript: Path | None = None  # or a diarisation

    @classmethod
    def given(
        cls,
        audio: AudioLike,
        *,
        rate: float | None = None,
        partner: Partners = None,
        channels: Sequence[int] = (),
        names: Sequence[str] = (),
        voices: int | None = None,
    ) -> Source:
        """From the arguments that the API's functions share. `rate` is that of any arrays among them."""
        first, *others = (_as_audio(part, rate) for part in (audio, *_each_partner(partner)))
        if rate is not None and all(isinstance(part, Path) for part in (first, *others)):
            raise InputError(f"{first}: a file states its own sample rate, so give a rate only with an array")
        return cls(first.stem if isinstance(first, Path) else "audio", first, others, channels, names, voices)

    @property
    def files(self) -> list[Path]:
        return [part for part in (self.audio, *self.partners) if isinstance(part, Path)]

    def parts(self) -> list[tuple[Audio, Sequence[int]]]:
        """Each file or array to read, and the channels that were chosen of it."""
        if not self.partners:
            return [(self.audio, self.channels)]
        everyone = (self.audio, *self.partners)
        if len(self.channels) not in (0, len(everyone)):
            raise InputError(f"with a file for each speaker, give {len(everyone)} channels: one of each file, in order")
        return [(part, self.channels[position : position + 1]) for position, part in enumerate(everyone)]

    def checksums(self) -> list[str]:
        """Of each file's contents, so that a file that has been replaced can be told from one that has been moved."""
        return list(map(checksum, self.files))


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:_CHECKSUM_DIGITS]


def _as_audio(audio: AudioLike, rate: float | None) -> Audio:
    return Path(audio) if isinstance(audio, str | os.PathLike) else Samples.of(audio, rate)


def _each_partner(partner: Partners) -> Sequence[AudioLike]:
    """A list is of several partners, unless it is a list of samples."""
    if partner is None:
        return ()
    if isinstance(partner, list | tuple) and not any(isinstance(item, int | float | np.number) for item in partner[:1]):
        return partner
    return [partner]  # type: ignore[list-item]
