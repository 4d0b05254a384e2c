"""What the network hears: log-mels at a fixed loudness, with the pauses shortened, and a flag for cross-talk."""

from dataclasses import dataclass

import numpy as np

from annotate.speakers.crosstalk import ONLY_LEAK
from annotate.speakers.recording import Recording, Speaker
from chmm.topology import runs
from cqt_f0 import Signal
from cqt_f0.activity import moving_mean
from cqt_f0.mel import WINDOW, band_power

_LEVEL = 0.01  # the power that every speaker is brought to
_MEL_FLOOR = 3e-7
_ABOVE_NOISE = 10 ** (6 / 10)
_BELOW_SPEECH = 10 ** (-38 / 10)
_SMOOTHING_FRAMES = 3
_LASTING_FRAMES, _LASTING_SHARE = 7, 0.7  # a sound lasts if it fills this share of so many frames
_MARGIN_FRAMES = 15  # of the pause on each side of a sound
_HANN = np.hanning(WINDOW + 1)[:-1].astype(np.float32)


def to_log_mel(power: np.ndarray) -> np.ndarray:
    """On Whisper's scale."""
    return np.log10(power + np.float32(_MEL_FLOOR)) / 4 + 1


@dataclass(frozen=True, eq=False)
class Channel:
    signal: Signal
    level: float
    leak_shares: np.ndarray
    heard: np.ndarray  # the frames worth the network's time, in order; all others are silence

    def inputs(self, positions: slice, bands: np.ndarray) -> np.ndarray:
        """(frames, mel bands + 1) for `heard[positions]`."""
        frames = self.heard[positions]
        starts, stops, _ = runs(frames - np.arange(len(frames)))
        stretches = (range(frames[start], frames[stop - 1] + 1) for start, stop in zip(starts, stops, strict=True))
        power = np.concatenate([band_power(self.signal, stretch, _HANN, bands) for stretch in stretches])
        return np.column_stack([to_log_mel(power * np.float32(_LEVEL / self.level)), np.sqrt(self.leak_shares[frames])])


def listen(recording: Recording) -> list[Channel]:
    """What the network gets to hear of each speaker."""
    return [
        Channel(s.voice.signal, s.voice.activity.level, s.leak_share, _frames_to_hear(s)) for s in recording.speakers
    ]


def _frames_to_hear(speaker: Speaker) -> np.ndarray:
    """The frames in and around any sound that is the speaker's own and lasts longer than a click."""
    activity = speaker.voice.activity
    threshold = max(activity.noise * _ABOVE_NOISE, activity.level * _BELOW_SPEECH)
    audible = (moving_mean(activity.power, _SMOOTHING_FRAMES) > threshold) & (speaker.leak_share <= ONLY_LEAK)
    lasting = moving_mean(audible.astype(np.float32), _LASTING_FRAMES) > _LASTING_SHARE
    near = moving_mean(lasting.astype(np.float32), 2 * _MARGIN_FRAMES + 1) > 0
    return np.flatnonzero(near)
