"""Labelled stretches of time for one or two speakers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from annotate.files import PathLike

SPEAKERS = ("A", "B")
SILENCE, SPEECH, FILLER, FEEDBACK = "", "speech", "filler", "feedback"
UNSURE = "?"  # in a reference: neither train nor score here
FRAME_RATE = 100


class Span(NamedTuple):
    start: float
    end: float
    label: str
    confidence: float | None = None

    @property
    def frames(self) -> slice:
        return slice(max(0, round(self.start * FRAME_RATE)), max(0, round(self.end * FRAME_RATE)))


Tiers = Mapping[str, Sequence[Span]]


def is_token(label: str) -> bool:
    """Every label but speech and silence marks tokens, which are counted as events."""
    return label not in (SILENCE, SPEECH, UNSURE)


def frame_mask(spans: Iterable[Span], frames: int) -> np.ndarray:
    mask = np.zeros(frames, bool)
    for span in spans:
        mask[span.frames] = True
    return mask


@dataclass(frozen=True)
class Provenance:
    """What a model proposed and how much of it a person has checked. It is stored in the sidecar."""

    model: Mapping[str, str]
    proposals: Tiers
    near_misses: Tiers
    checked: Mapping[str, Sequence[tuple[float, float]]]


@dataclass(frozen=True)
class Annotation:
    """`tiers` holds each speaker's spans, in order and without overlaps. Silence is left out."""

    tiers: Tiers
    duration: float
    provenance: Provenance | None = None  # None for a person's work

    @classmethod
    def load(cls, path: PathLike) -> "Annotation":
        from annotate import formats

        return formats.read(Path(path))

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the label file, and beside it the sidecar if a model made these labels."""
        from annotate import formats

        formats.write(self, Path(path), overwrite=overwrite)

    def tokens(self, speaker: str) -> list[Span]:
        return [span for span in self.tiers[speaker] if is_token(span.label)]
