"""Two speakers' frames on one clock."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np


@dataclass(frozen=True, eq=False)
class Dyad:
    """Arrays `a` and `b` of one shape, with time as the first axis and `rate` frames a second.

    It unpacks into its two arrays, and `dyad[start:stop]` slices by frame.
    """

    a: np.ndarray
    b: np.ndarray
    rate: int = 100

    def __post_init__(self) -> None:
        object.__setattr__(self, "a", np.asarray(self.a))
        object.__setattr__(self, "b", np.asarray(self.b))
        if self.a.shape != self.b.shape or not self.a.ndim:
            raise ValueError(f"both speakers need frames of one shape, not {self.a.shape} and {self.b.shape}")
        if self.rate <= 0:
            raise ValueError(f"the frame rate must be positive, not {self.rate}")

    def __len__(self) -> int:
        return len(self.a)

    def __iter__(self) -> Iterator[np.ndarray]:
        return iter((self.a, self.b))

    def __getitem__(self, frames: slice) -> "Dyad":
        if not isinstance(frames, slice) or frames.step not in (None, 1):
            raise TypeError("a Dyad takes a slice of consecutive frames; use .a, .b or .at_rate() for anything else")
        return self.map(lambda side: side[frames])

    @property
    def duration(self) -> float:
        return len(self) / self.rate

    def map(self, function: Callable[[np.ndarray], np.ndarray]) -> "Dyad":
        return Dyad(function(self.a), function(self.b), self.rate)

    def swap(self) -> "Dyad":
        return Dyad(self.b, self.a, self.rate)

    def between(self, start: float, end: float) -> "Dyad":
        """The frames from `start` to `end` seconds."""
        return self[max(0, round(start * self.rate)) : max(0, round(end * self.rate))]

    def at_rate(self, rate: int, *, pool: Literal["mean", "max", "last"] = "mean") -> "Dyad":
        """Repeat frames for a multiple of the rate, or pool them for a divisor, dropping an unfinished last group."""
        if rate <= 0 or (rate % self.rate and self.rate % rate):
            raise ValueError(f"{rate} frames a second is neither a multiple nor a divisor of {self.rate}")
        if rate >= self.rate:
            a, b = (np.repeat(side, rate // self.rate, axis=0) for side in self)
            return Dyad(a, b, rate)
        size = self.rate // rate
        count = len(self) // size
        groups = (side[: count * size].reshape(count, size, *side.shape[1:]) for side in self)
        a, b = (group[:, -1] if pool == "last" else getattr(group, pool)(axis=1) for group in groups)
        return Dyad(a, b, rate)
