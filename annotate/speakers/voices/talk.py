"""Who talks in each frame of a mix."""

from typing import NamedTuple

import numpy as np

NOBODY = -1


class Talk(NamedTuple):
    """Voices are numbered from 0. It does not say whether anyone talks at all, which a scorer judges better."""

    voices: int
    lead: np.ndarray  # (frames,): who holds the floor, or would be the one to talk in a pause; NOBODY in a background
    second: np.ndarray  # (frames,): who talks at the same time, or NOBODY
    is_response: np.ndarray  # (frames,): whether the second voice says no more there than a word

    @classmethod
    def monologue(cls, frames: int, voices: int = 1) -> Talk:
        """All of it is the first voice's."""
        return cls(voices, np.zeros(frames, np.int8), np.full(frames, NOBODY, np.int8), np.zeros(frames, bool))

    @property
    def has_background(self) -> bool:
        return bool((self.lead == NOBODY).any())

    def of(self, voices: np.ndarray) -> Talk:
        """The talk of only these voices, which are numbered anew in the order given."""
        numbers = np.full(self.voices + 1, NOBODY, np.int8)  # the last is where NOBODY points
        numbers[voices] = np.arange(len(voices))
        lead, second = numbers[self.lead], numbers[self.second]
        is_overlap = (lead != NOBODY) & (second != NOBODY)
        return Talk(
            len(voices),
            np.where(lead == NOBODY, second, lead),
            np.where(is_overlap, second, np.int8(NOBODY)),
            self.is_response & is_overlap,
        )
