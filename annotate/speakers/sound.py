"""A channel's samples together with what was measured of them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from annotate.speakers.disturbances import find_disturbances
from cqt_f0 import HOP, Activity, Signal, find_activity, frame_power

_STEADY_RANGE = 4  # a channel whose level is within this factor of its noise holds only hiss


def is_only_hiss(activity: Activity) -> bool:
    return activity.level < _STEADY_RANGE * activity.noise


class Sound(NamedTuple):
    signal: Signal
    activity: Activity
    usable: np.ndarray  # (frames,): the recorder ran, and had no tone, bang or outage

    @classmethod
    def of(cls, signal: Signal, recorded: slice = slice(None)) -> Sound:
        """Measure a signal. Outside the `recorded` frames is padding, which says nothing about its noise."""
        power = frame_power(signal)
        usable = np.zeros(len(power), bool)
        usable[recorded] = True
        usable &= ~find_disturbances(signal, power)
        return cls(signal, find_activity(power, usable), usable)

    @property
    def is_dead(self) -> bool:
        """Whether it holds only silence or a steady noise."""
        return is_only_hiss(self.activity) or len(self.activity.units) == 0

    @property
    def usable_power(self) -> np.ndarray:
        """(frames,): the power, with silence in place of what is not usable."""
        return self.activity.power * self.usable

    def scaled(self, factors: np.ndarray) -> Sound:
        """The same sound with each frame's power multiplied by `factors` (frames,)."""
        activity = find_activity(self.activity.power * factors, self.usable)
        return Sound(_Scaled(self.signal, np.sqrt(factors)), activity, self.usable)


@dataclass(frozen=True, eq=False)
class _Scaled:
    """A signal whose gain changes from frame to frame. It is worked out as it is read, and so takes no room."""

    signal: Signal
    gains: np.ndarray  # (frames,)

    def __len__(self) -> int:
        return len(self.signal)

    def __getitem__(self, samples: slice) -> np.ndarray:
        start, _, _ = samples.indices(len(self))
        block = self.signal[samples]
        first, skipped = divmod(start, HOP)
        gains = self.gains[first : first + len(block) // HOP + 2].repeat(HOP)
        return block * gains[skipped : skipped + len(block)]
