"""Audio that a program hands over as an array."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from annotate.audio.stream import BLOCK_SAMPLES, Stream
from annotate.support.errors import InputError

_SCALED_TYPES = (np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32)


@dataclass(frozen=True, eq=False)
class Samples:
    values: np.ndarray  # (channels, samples), as floats or integers
    rate: int

    def __str__(self) -> str:
        """What messages call it, where they would give a file's name."""
        return "the array of audio"

    @classmethod
    def of(cls, audio: ArrayLike, rate: float | None) -> Samples:
        """Take one channel (samples,), or several in either order of axes. The longer axis is time.

        soundfile and scipy give (samples, channels), while librosa and torchaudio give (channels, samples).
        """
        if rate is None:
            raise InputError("audio that is an array needs its sample rate, as in rate=16000")
        if not isinstance(rate, int | float | np.number) or not float(rate).is_integer():
            raise InputError(f"the sample rate must be a whole number of hertz, not {rate!r}")
        try:
            values = np.asarray(audio)
        except ValueError as error:
            raise InputError("the channels of an array of audio must be equally long") from error
        if values.dtype.kind not in "fiu" or values.ndim not in (1, 2):
            raise InputError(
                f"audio must be a path, or numbers of shape (samples,) or (samples, channels), "
                f"not {values.dtype} of shape {values.shape}"
            )
        if not values.size:
            raise InputError("the array of audio is empty")
        values = np.atleast_2d(values)
        return cls(values.T if len(values) > values.shape[1] else values, int(rate))

    def stream(self) -> Stream:
        return Stream(self.rate, len(self.values), self.values.shape[1] / self.rate, self._blocks())

    def _blocks(self) -> Iterator[np.ndarray]:
        for first in range(0, self.values.shape[1], BLOCK_SAMPLES):
            yield to_floats(self.values[:, first : first + BLOCK_SAMPLES])


def to_floats(samples: np.ndarray) -> np.ndarray:
    """As float32. Integers of up to 32 bits fill the range from -1 to 1, as they would in a file."""
    if samples.dtype.type not in _SCALED_TYPES:
        with np.errstate(over="ignore"):  # what is too large becomes infinite, and is refused with a message
            return samples.astype(np.float32, order="C")
    half_range = 2.0 ** (8 * samples.itemsize - 1)
    floats = np.multiply(samples, np.float32(1 / half_range), order="C", dtype=np.float32)
    return floats - 1 if samples.dtype.kind == "u" else floats
