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
_OWN_LEAD_IN = 50  # frames. So little speech before a token does not take the floor, as in "oh, yeah"


class Setting(NamedTuple):
    """The talk around a token. With nobody else to hear, nothing is known: in a mix, the speech may be anyone's."""

    holder: int = NOBODYS  # of the floor, as the token began
    is_in_own_turn: bool = False  # it is deep in the speaker's own speech, or next to it while the floor is theirs


class Floor(NamedTuple):
    """One speaker's view of it. Each array holds, for every frame, the last one so far in which there was talk."""

    own: np.ndarray  # their speech; -1 before any
    others: np.ndarray | None  # anyone else's speech or tokens; None if there is nobody else

    def setting(self, start: int, stop: int) -> Setting:
        """That of a token over these frames."""
        if self.others is None:
            return Setting()
        earlier = start - _OWN_LEAD_IN
        holder = PARTNERS if self.others[start] > (self.own[earlier] if earlier >= 0 else -1) else OWN
        if holder == OWN:
            return Setting(holder, self._speaks(start - _UNIT_GAP, stop + _UNIT_GAP))
        return Setting(holder, all(self._speaks(frame - _UNIT_GAP, frame) for frame in (earlier, start)))

    def _speaks(self, first: int, last: int) -> bool:
        """Whether they speak in any frame from `first` to `last`, which may lie outside the recording."""
        return last >= 0 and bool(self.own[min(last, len(self.own) - 1)] >= max(first, 0))


def _last_true(mask: np.ndarray) -> np.ndarray:
    return np.maximum.accumulate(np.where(mask, np.arange(len(mask), dtype=np.int32), -1))


def floors(tracks: Sequence[np.ndarray]) -> Iterator[Floor]:
    """For each speaker, from every frame's label (frames,) of each. A speaker whose partners never talk has none."""
    talkers = np.sum([track != _SILENCE for track in tracks], axis=0, dtype=np.int8)
    for track in tracks:
        others_talk = talkers > (track != _SILENCE)
        yield Floor(_last_true(track == _SPEECH), _last_true(others_talk) if others_talk.any() else None)
