"""Audio as every decoder hands it over: a block at a time."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

BLOCK_SAMPLES = 1 << 16


class Stream(NamedTuple):
    rate: int
    channels: int
    seconds: float  # as the header has it; 0 if it does not say
    blocks: Iterator[np.ndarray]  # float32 (channels, samples)
    layout: Sequence[int] = ()  # the channels of each stream, if the file has several
