"""Two speakers' frames on one clock."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

_POOLS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "mean": lambda groups: groups.mean(axis=1),
    "max": lambda groups: groups.max(axis=1),
    "last": lambda groups: groups[:, -1],
}


@dataclass(frozen=True, eq=False)
class Dyad:
    """One array for each of two speakers, with time as the first axis.

    It unpacks into its two arrays, its length is the number of frames, and ``dyad[start:stop]`` slices by frame.

    Parameters
    ----------
    a, b : ndarray, shape (frames, ...)
        Each speaker's frames. They must be equally many.
    rate : int, default 100
        Frames a second.

    Examples
    --------
    >>> import numpy as np
    >>> from chmm import Dyad
    >>> dyad = Dyad(np.array([1, 1, 0, 0]), np.array([0, 0, 0, 1]), rate=20)
    >>> len(dyad)
    4
    >>> a, b = dyad[1:]
    >>> a, b
    (array([1, 0, 0]), array([0, 0, 1]))
    """

    a: np.ndarray
    b: np.ndarray
    rate: int = 100

    def __post_init__(self) -> None:
        object.__setattr__(self, "a", np.asarray(self.a))
        object.__setattr__(self, "b", np.asarray(self.b))
        if self.a.shape[:1] != self.b.shape[:1] or self.a.ndim == 0:
            raise ValueError(f"both speakers need equally many frames, not {self.a.shape} and {self.b.shape}")
        if self.rate <= 0:
            raise ValueError(f"the frame rate must be positive, not {self.rate}")

    def __len__(self) -> int:
        return len(self.a)

    def __iter__(self) -> Iterator[np.ndarray]:
        return iter((self.a, self.b))

    def __getitem__(self, frames: slice) -> Dyad:
        consecutive = isinstance(frames, slice) and frames.step in (None, 1)
        if not consecutive:
            raise TypeError("a Dyad takes a slice of consecutive frames; use .a, .b or .at_rate() for anything else")
        return self.map(lambda side: side[frames])

    @property
    def duration(self) -> float:
        """The length in seconds.

        Examples
        --------
        >>> import numpy as np
        >>> from chmm import Dyad
        >>> Dyad(np.zeros(50), np.zeros(50), rate=20).duration
        2.5
        """
        return len(self) / self.rate

    def map(self, function: Callable[[np.ndarray], np.ndarray]) -> Dyad:
        """Apply a function to each speaker's array.

        Parameters
        ----------
        function : callable
            From one array of shape (frames, ...) to another.

        Returns
        -------
        Dyad
            The two results, at the same rate.

        Examples
        --------
        >>> import numpy as np
        >>> from chmm import Dyad
        >>> Dyad(np.array([0.9, 0.2]), np.array([0.1, 0.7])).map(lambda chances: chances > 0.5)
        Dyad(a=array([ True, False]), b=array([False,  True]), rate=100)
        """
        return Dyad(function(self.a), function(self.b), self.rate)

    def swap(self) -> Dyad:
        """Exchange the speakers.

        Returns
        -------
        Dyad
            The same arrays, with `b` first.

        Examples
        --------
        >>> import numpy as np
        >>> from chmm import Dyad
        >>> Dyad(np.array([1, 2]), np.array([3, 4])).swap()
        Dyad(a=array([3, 4]), b=array([1, 2]), rate=100)
        """
        return Dyad(self.b, self.a, self.rate)

    def between(self, start: float, end: float) -> Dyad:
        """Slice by time.

        Parameters
        ----------
        start, end : float
            Seconds. Each is rounded to the nearest frame, and may lie beyond either end.

        Returns
        -------
        Dyad
            A view of the frames from `start` up to `end`.

        Examples
        --------
        >>> import numpy as np
        >>> from chmm import Dyad
        >>> Dyad(np.arange(100), np.arange(100), rate=10).between(2.0, 2.3).a
        array([20, 21, 22])
        """
        first = max(0, round(start * self.rate))
        stop = max(0, round(end * self.rate))
        return self[first:stop]

    def at_rate(self, rate: int, *, pool: Literal["mean", "max", "last"] = "mean") -> Dyad:
        """Change the frame rate, by repeating frames or by pooling groups of them.

        Parameters
        ----------
        rate : int
            The new frames a second: a multiple or a divisor of the present rate.
        pool : {"mean", "max", "last"}, default "mean"
            How a group of frames becomes one at a lower rate. An unfinished last group is dropped.

        Returns
        -------
        Dyad
            Arrays of shape (frames * rate // self.rate, ...).

        Examples
        --------
        >>> import numpy as np
        >>> from chmm import Dyad
        >>> dyad = Dyad(np.array([0, 1, 1, 1, 0]), np.zeros(5), rate=100)
        >>> dyad.at_rate(50).a
        array([0.5, 1. ])
        >>> dyad.at_rate(50, pool="max").a
        array([1, 1])
        >>> dyad.at_rate(200).a
        array([0, 0, 1, 1, 1, 1, 1, 1, 0, 0])
        """
        is_multiple = rate > 0 and rate % self.rate == 0
        is_divisor = rate > 0 and self.rate % rate == 0
        if is_multiple:
            a, b = (np.repeat(side, rate // self.rate, axis=0) for side in self)
        elif is_divisor:
            a, b = (_POOLS[pool](_in_groups(side, self.rate // rate)) for side in self)
        else:
            raise ValueError(f"{rate} frames a second is neither a multiple nor a divisor of {self.rate}")
        return Dyad(a, b, rate)


def _in_groups(frames: np.ndarray, size: int) -> np.ndarray:
    """From (frames, ...) to (whole groups, size, ...)."""
    count = len(frames) // size
    return frames[: count * size].reshape(count, size, *frames.shape[1:])
