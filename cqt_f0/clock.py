"""The one sample rate and frame rate. Frame t is centred on sample `t * HOP`, with silence beyond the ends."""

import math
from collections.abc import Callable
from typing import Protocol

import numpy as np
import soxr
from numpy.typing import ArrayLike

SAMPLE_RATE = 16_000
FRAME_RATE = 100
HOP = SAMPLE_RATE // FRAME_RATE  # samples from one frame to the next
SEMITONES_PER_OCTAVE = 12
_CHUNK_FRAMES = 512  # small enough for the processor's cache


class Signal(Protocol):
    """One channel of float32 samples at 16 kHz: an array, or anything that slices like one."""

    def __len__(self) -> int: ...

    def __getitem__(self, samples: slice, /) -> np.ndarray: ...


def to_signal(samples: ArrayLike, rate: float) -> np.ndarray:
    """Check one channel of samples at `rate` hertz, and bring it to float32 at 16 kHz."""
    signal = np.asarray(samples, np.float32)
    if signal.ndim != 1:
        raise ValueError(f"samples must be one channel, of shape (samples,), not {signal.shape}")
    if not rate > 0:
        raise ValueError(f"the sample rate must be positive, not {rate}")
    if not np.isfinite(signal).all():
        raise ValueError("samples must be finite")
    return signal if rate == SAMPLE_RATE else soxr.resample(signal, rate, SAMPLE_RATE)


def frame_count(signal: Signal) -> int:
    """An unfinished last hop counts as a frame."""
    return math.ceil(len(signal) / HOP)


def excerpt(signal: Signal, start: int, stop: int) -> np.ndarray:
    """Samples `start` to `stop`, which may reach beyond either end."""
    inside = signal[max(start, 0) : max(stop, 0)]
    length = stop - start
    if len(inside) == length:
        return inside
    silence_before = min(max(-start, 0), length)
    silence_after = length - silence_before - len(inside)
    return np.pad(inside, (silence_before, silence_after))


def framewise(
    transform: Callable[[np.ndarray], np.ndarray], signal: Signal, frames: range, *, margin: int, columns: int
) -> np.ndarray:
    """Apply `transform` a chunk at a time. It gets whole hops with `margin` more samples on each side."""
    result = np.empty((len(frames), columns), np.float32)
    for first in range(0, len(frames), _CHUNK_FRAMES):
        chunk = frames[first : first + _CHUNK_FRAMES]
        samples = excerpt(signal, chunk.start * HOP - margin, chunk.stop * HOP + margin)
        result[first : first + len(chunk)] = transform(samples)
    return result


def windows(samples: np.ndarray, length: int, hop: int, count: int) -> np.ndarray:
    """A view (count, length) of overlapping windows. Numpy checks that it stays inside `samples`."""
    samples = np.ascontiguousarray(samples)
    return np.ndarray((count, length), samples.dtype, samples, strides=(hop * samples.itemsize, samples.itemsize))


def cosine_basis(points: int, coefficients: int) -> np.ndarray:
    """The first columns of the orthonormal DCT-II."""
    basis = np.sqrt(2 / points) * np.cos(np.pi * np.outer(np.arange(points) + 0.5, np.arange(coefficients)) / points)
    basis[:, 0] /= np.sqrt(2)
    return basis.astype(np.float32)
