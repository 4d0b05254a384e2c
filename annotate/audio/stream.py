"""Audio as files and arrays hand it over: a block at a time."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from annotate.support.errors import InputError

BLOCK_SAMPLES = 1 << 16
MAX_HOURS = 24


class Stream(NamedTuple):
    rate: int
    channels: int
    seconds: float  # as the header has it; 0 if it does not say
    blocks: Iterator[np.ndarray]  # float32 (channels, samples)
    layout: Sequence[int] = ()  # the channels of each stream, if the file has several
    late_start: Callable[[], float] = float  # the seconds of silence that were put first, once the blocks are read


def require_short_enough(audio: object, seconds: float) -> None:
    if seconds > MAX_HOURS * 3600:
        raise InputError(f"{audio}: is longer than the limit of {MAX_HOURS} hours; split it")
