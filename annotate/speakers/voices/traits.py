"""What sets one voice apart from another in each moment: its voiceprint, its colour, and where it comes from."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.fft

from annotate.speakers.sound import Sound
from annotate.speakers.voices.spectra import BANDS, log_mels
from annotate.speakers.voices.windows import FRAMES_PER_MOMENT, MOMENT_SAMPLES
from annotate.support.progress import map_with_progress
from cqt_f0 import SAMPLE_RATE, Signal
from cqt_f0.clock import excerpt
from cqt_f0.mel import mel_triangles

_BLOCK_MOMENTS = 500
_CONTEXT_MOMENTS = 8  # that the network looks to either side
_MOST_SIDES = 3
_DIRECTION_BANDS = 32
_TAPER = np.hanning(MOMENT_SAMPLES).astype(np.float32)
_TRIANGLES = mel_triangles(np.fft.rfftfreq(MOMENT_SAMPLES, 1 / SAMPLE_RATE), _DIRECTION_BANDS)
_BAND_MEANS = (_TRIANGLES / _TRIANGLES.sum(axis=0)).astype(np.float32)
_QUIET_BIN = np.float32(2e-4)  # some 60 dB below a bin of white noise at the channel's level


class Traits(NamedTuple):
    """Each is an array (moments, its own width)."""

    prints: np.ndarray  # from the network, which disregards the room and the microphone
    colours: np.ndarray  # the log-mels, which do not: each person's way to the microphone leaves its mark on them
    directions: np.ndarray  # how the channels differ. With one channel, it has no columns


def measure(network: Any, signal: Signal, level: float, sides: Sequence[Sound], moments: int) -> Traits:
    """The traits of a signal whose loud vowels have the power `level`, and which these channels hear."""

    def measure_block(first: int) -> Traits:
        stop = min(first + _BLOCK_MOMENTS, moments)
        heard = range(max(first - _CONTEXT_MOMENTS, 0), min(stop + _CONTEXT_MOMENTS, moments))
        spectra = log_mels(signal, range(heard.start * FRAMES_PER_MOMENT, heard.stop * FRAMES_PER_MOMENT), level)
        prints = network.run(None, {"spectra": spectra[None]})[0][0]
        colours = spectra.reshape(-1, FRAMES_PER_MOMENT, BANDS).mean(axis=1)
        own = slice(first - heard.start, stop - heard.start)
        parts = (prints[own], colours[own], _directions(sides[:_MOST_SIDES], first, stop))
        return Traits(*(part.astype(np.float16) for part in parts))

    blocks = map_with_progress(measure_block, range(0, moments, _BLOCK_MOMENTS), "Describing the voices")
    return Traits(*map(np.concatenate, zip(*blocks, strict=True)))


def _directions(sides: Sequence[Sound], first: int, stop: int) -> np.ndarray:
    """For each band, how each further channel differs from the first in phase and in power, from -1 to 1."""

    def spectra(side: Sound) -> np.ndarray:
        samples = excerpt(side.signal, first * MOMENT_SAMPLES, stop * MOMENT_SAMPLES).reshape(-1, MOMENT_SAMPLES)
        return scipy.fft.rfft(samples * (_TAPER / np.float32(side.activity.level**0.5)))

    columns = [np.empty((stop - first, 0), np.float32)]
    if len(sides) > 1:
        reference, *others = map(spectra, sides)
        for other in others:
            power, other_power = np.abs(reference) ** 2, np.abs(other) ** 2
            cross, total = 2 * reference * other.conj(), power + other_power + _QUIET_BIN
            columns += [(part / total) @ _BAND_MEANS for part in (cross.real, cross.imag, power - other_power)]
    return np.hstack(columns)
