"""Who talks in each frame of a mix."""

from typing import NamedTuple

import numpy as np

NOBODY = -1


class Talk(NamedTuple):
    """Voices are numbered from 0. It does not say whether anyone talks at all, which a scorer judges better."""

    voices: int
    lead: np.ndarray  # (frames,): who holds the floor, or would be the one to talk in a pause
    second: np.ndarray  # (frames,): who talks at the same time, or NOBODY
    is_response: np.ndarray  # (frames,): whether the second voice says no more there than a word

    @classmethod
    def monologue(cls, frames: int, voices: int = 1) -> Talk:
        """All of it is the first voice's."""
        return cls(voices, np.zeros(frames, np.int8), np.full(frames, NOBODY, np.int8), np.zeros(frames, bool))

    def renumbered(self, order: np.ndarray) -> Talk:
        """The same talk, in which voice number n is the one that had the number `order[n]`."""
        numbers = np.r_[np.argsort(order), NOBODY].astype(np.int8)
        return self._replace(lead=numbers[self.lead], second=numbers[self.second])
