"""Who had the floor when a token began, from all the speakers' best paths.

The coupled chain sees what the partner is doing now, and forgets it as soon as both are silent. But "yeah" is feedback
because the partner spoke last, however long ago. And one vote in a transition is lost against the evidence of all of a
token's frames, which are far from independent. So the floor is weighed once for each token, in its confidence.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from annotate.labels.spans import FRAME_RATE
from annotate.labels.tiers import UNIT_GAP

PARTNERS, NOBODYS, OWN = 1, 0, -1
_SILENCE, _SPEECH = 0, 1  # the first two labels of every decoder
_UNIT_GAP = round(UNIT_GAP * FRAME_RATE)
_OWN_LEAD_IN = 10  # frames. The path often gives the start of a token to speech


class Floor(NamedTuple):
    """One speaker's view of it. Each array holds, for every frame, the last one so far in which there was talk."""

    own: np.ndarray  # their speech; -1 before any
    others: np.ndarray | None  # anyone else's speech or tokens; None if there is nobody else

    def holder(self, start: int) -> int:
        """Whose it was at this frame."""
        if self.others is None:
            return NOBODYS
        return PARTNERS if self.others[start] > self.own[max(start - _OWN_LEAD_IN, 0)] else OWN

    def is_within_speech(self, start: int, stop: int) -> bool:
        """Whether these frames share their unit with the speaker's own speech."""
        return bool(self.own[min(stop + _UNIT_GAP, len(self.own) - 1)] >= max(start - _UNIT_GAP, 0))


def _last_true(mask: np.ndarray) -> np.ndarray:
    return np.maximum.accumulate(np.where(mask, np.arange(len(mask), dtype=np.int32), -1))


def floors(tracks: Sequence[np.ndarray]) -> Iterator[Floor]:
    """For each speaker, from every frame's label (frames,) of each. A speaker whose partners never talk has none."""
    talkers = np.sum([track != _SILENCE for track in tracks], axis=0, dtype=np.int8)
    for track in tracks:
        others_talk = talkers > (track != _SILENCE)
        yield Floor(_last_true(track == _SPEECH), _last_true(others_talk) if others_talk.any() else None)
