"""Labelled stretches of time for one or two speakers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import numpy as np

    from annotate.labels.scheme import Scheme
    from annotate.support.files import PathLike

SPEAKERS = ("A", "B")
SILENCE, SPEECH, FILLER, FEEDBACK = "", "speech", "filler", "feedback"
UNSURE = "?"  # in a reference: neither train nor score here
STANDARD_LABELS = (SPEECH, FILLER, FEEDBACK, UNSURE)
FRAME_RATE = 100


class Span(NamedTuple):
    start: float
    end: float
    label: str
    confidence: float | None = None

    @property
    def frames(self) -> slice:
        return slice(max(0, round(self.start * FRAME_RATE)), max(0, round(self.end * FRAME_RATE)))

    @property
    def duration(self) -> float:
        return self.end - self.start

    @property
    def place(self) -> tuple[int, int]:
        """In milliseconds, which every format keeps. It identifies a span within its tier."""
        return round(self.start * 1000), round(self.end * 1000)


Tiers = Mapping[str, Sequence[Span]]


class Mark(NamedTuple):
    """A person's word on one token."""

    start: float
    end: float
    label: str
    verdict: str  # accepted or rejected; empty if the token only has notes so far
    reason: str = ""  # for rejecting it
    form: str = ""
    subtype: str = ""
    note: str = ""

    @property
    def span(self) -> Span:
        return Span(self.start, self.end, self.label)


ACCEPTED, REJECTED = "accepted", "rejected"
NOTES = ("form", "subtype", "note")


def is_token(label: str) -> bool:
    """Every label but speech and silence marks tokens, which are counted as events."""
    return label not in (SILENCE, SPEECH, UNSURE)


def frame_mask(spans: Iterable[Span], frames: int) -> "np.ndarray":
    import numpy as np  # label files are read and converted without it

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
    checked: Mapping[str, Sequence[tuple[float, float]]]  # for each speaker whose labels a model made
    marks: Mapping[str, Sequence[Mark]] = field(default_factory=dict)


@dataclass(frozen=True)
class Annotation:
    """`tiers` holds each speaker's spans, in order and without overlaps. Silence is left out."""

    tiers: Tiers
    duration: float
    provenance: Provenance | None = None  # None for a person's work
    media: Sequence[Path] = ()  # the audio, which an ELAN file links to
    open_ended: bool = False  # the file did not say where the recording ends, so `duration` is the last label's end

    @classmethod
    def load(cls, path: "PathLike", scheme: "Scheme | None" = None) -> "Annotation":
        from annotate.storage.label_file import LabelFile

        return LabelFile(Path(path), scheme).annotation

    def save(self, path: "PathLike", *, overwrite: bool = False) -> None:
        """Write the format that the suffix names, and beside it the sidecar if a model made these labels."""
        from annotate.storage import saving

        saving.write(self, Path(path), overwrite=overwrite)

    def add_to(self, path: "PathLike", *, overwrite: bool = False) -> None:
        """Add these tiers to a TextGrid or an ELAN file. `overwrite` replaces only the tiers that chmm put there."""
        from annotate.storage import saving

        saving.add(self, Path(path), overwrite=overwrite)

    def tokens(self, speaker: str) -> list[Span]:
        return [span for span in self.tiers[speaker] if is_token(span.label)]

    def marks(self, speaker: str) -> Sequence[Mark]:
        return self.provenance.marks.get(speaker, ()) if self.provenance else ()

    @property
    def marks_speech(self) -> bool:
        return any(span.label == SPEECH for spans in self.tiers.values() for span in spans)
