"""A labelled stretch of time, and the labels and statuses that chmm knows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np

SILENCE, SPEECH, FILLER, FEEDBACK = "", "speech", "filler", "feedback"
UNSURE = "?"  # in a reference: neither train nor score here
STANDARD_LABELS = (SPEECH, FILLER, FEEDBACK, UNSURE)

PROPOSED, ACCEPTED, EDITED, REJECTED = "proposed", "accepted", "edited", "rejected"
DETAILS = ("form", "subtype", "note")  # what a person can write about a token. A model proposes the first

FRAME_RATE = 100


@dataclass(frozen=True, slots=True)
class Span:
    """A stretch of one speaker's time, with its label and all that is known about it.

    A span unpacks into four values: `start`, `end`, `label` and `confidence`. Spans sort by time.

    Parameters
    ----------
    start, end : float
        In seconds from the start of the recording.
    label : str
        "speech", "filler", "feedback", "?" or a class of your own.
    confidence : float, optional
        The model's estimate, from 0 to 1, that this is a true token.
    form : str, optional
        What was said, such as "um" or "mm-hm". The default model proposes one for each of its tokens.
    subtype, note : str, optional
        Free text from a person.
    status : str, optional
        "proposed" if a model made it and nobody has checked it, "accepted" or "rejected" after review, "edited" if
        a person changed or added it in another program, and empty for a person's own labels.
    reason : str, optional
        Why a token was rejected.

    Examples
    --------
    >>> token = Span(1.0, 1.5, "filler", form="um")
    >>> start, end, label, confidence = token
    >>> label, token.duration, token.form, token.checked
    ('filler', 0.5, 'um', True)
    """

    start: float
    end: float
    label: str
    confidence: float | None = None
    form: str = ""
    subtype: str = ""
    note: str = ""
    status: str = ""
    reason: str = ""

    def __iter__(self) -> Iterator[Any]:
        return iter(self[:])

    def __getitem__(self, index: int | slice) -> Any:
        return (self.start, self.end, self.label, self.confidence)[index]

    def __len__(self) -> int:
        return len(self[:])

    def __lt__(self, other: Span) -> bool:
        return (self.start, self.end) < (other.start, other.end)

    @property
    def checked(self) -> bool:
        """Whether a person made or checked this span."""
        return self.status != PROPOSED

    @property
    def duration(self) -> float:
        """The length in seconds."""
        return self.end - self.start

    @property
    def frames(self) -> slice:
        """The 10 ms frames that it covers."""
        return slice(max(0, round(self.start * FRAME_RATE)), max(0, round(self.end * FRAME_RATE)))

    @property
    def place(self) -> tuple[int, int]:
        """The start and the end in milliseconds, which every format keeps. It identifies a span within its tier."""
        return round(self.start * 1000), round(self.end * 1000)

    @property
    def details(self) -> dict[str, Any]:
        """Those of the form, the subtype and the note that are not empty, by name."""
        return {name: getattr(self, name) for name in DETAILS if getattr(self, name)}


Tiers = Mapping[str, Sequence[Span]]


def is_token(label: str) -> bool:
    """Every label but speech, silence and ? marks tokens, which are counted as events."""
    return label not in (SILENCE, SPEECH, UNSURE)


def frame_mask(spans: Iterable[Span], frames: int) -> np.ndarray:
    """Whether any of the spans covers each frame, as booleans of shape (frames,)."""
    import numpy as np  # label files are read and converted without it

    mask = np.zeros(frames, bool)
    for span in spans:
        mask[span.frames] = True
    return mask
