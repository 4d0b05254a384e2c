"""How the recordings that an ELAN file links to lie against each other.

Each link has an origin: the time in that recording at which the document's own clock starts. Labels are read on the
clock of one of the recordings, which is the first sound file, or else the first video.
"""

import os
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple


class Origins(NamedTuple):
    zero: float = 0  # the origin of the recording whose clock the labels are on, in seconds
    by_file: Mapping[Path, float] = {}

    def of(self, recording: Path) -> float:
        """Its origin. It is known by its place or else by its name, and one that is not linked is like the first."""
        for spelled in (os.path.realpath, _name):
            for linked, origin in self.by_file.items():
                if spelled(linked) == spelled(recording):
                    return origin
        return self.zero

    def offset(self, recording: Path) -> float:
        """The time on the labels' clock at which the recording starts."""
        return round(self.zero - self.of(recording), 9)


def _name(path: Path) -> str:
    return unicodedata.normalize("NFC", path.name).casefold()
