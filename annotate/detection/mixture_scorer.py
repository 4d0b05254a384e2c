"""Features, a linear projection, and one Gaussian mixture for each state."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

import cqt_f0
from annotate.speakers.recording import Recording
from chmm import GaussianMixtures
from chmm.runtime import parallel_map
from chmm.topology import STATES_PER_LABEL

FEATURES = cqt_f0.MFCC_COLUMNS.stop
_BLOCK_FRAMES = 30_000


class Features(NamedTuple):
    values: np.ndarray  # (frames, FEATURES)
    speaking: np.ndarray  # (frames,)


def _by_block(recording: Recording, columns: int, finish: Callable[[Features], np.ndarray]) -> list[np.ndarray]:
    """For each channel, `finish` applied to its features. Only a block of features for each core exists at once."""
    results = [np.empty((recording.frames, columns), np.float32) for _ in recording.tracks]
    speaking = recording.speaking

    def fill(job: tuple[int, int]) -> None:
        channel, first = job
        frames = range(first, min(first + _BLOCK_FRAMES, recording.frames))
        values = cqt_f0.feature_block(recording.tracks[channel], recording.activities[channel], frames)
        results[channel][first : frames.stop] = finish(Features(values, speaking[channel][first : frames.stop]))

    firsts = range(0, recording.frames, _BLOCK_FRAMES)
    parallel_map(fill, [(channel, first) for first in firsts for channel in range(len(results))])
    return results


def extract(recording: Recording) -> list[Features]:
    channels = _by_block(recording, FEATURES, lambda features: features.values)
    return [Features(*channel) for channel in zip(channels, recording.speaking, strict=True)]


@dataclass(frozen=True, eq=False)
class MixtureScorer:
    kind: ClassVar[str] = "classic"
    centre: np.ndarray  # (FEATURES,)
    projection: np.ndarray  # (FEATURES, D)
    mixtures: GaussianMixtures
    gate: float  # by which silence is favoured in frames where the speaker is not heard

    def __post_init__(self) -> None:
        if self.centre.shape != (FEATURES,) or self.projection.shape != (FEATURES, self.mixtures.means.shape[2]):
            raise ValueError("the projection does not fit the features and the mixtures")

    @property
    def states(self) -> int:
        return len(self.mixtures.means)

    def _score(self, features: Features) -> np.ndarray:
        table = self.mixtures.log_likelihoods((features.values - self.centre) @ self.projection)
        table[:, :STATES_PER_LABEL] += np.float32(self.gate) * ~features.speaking[:, None]
        return table

    extract = staticmethod(extract)

    def score_features(self, channels: Sequence[Features]) -> list[np.ndarray]:
        return [self._score(features) for features in channels]

    def score_recording(self, recording: Recording) -> list[np.ndarray]:
        return _by_block(recording, self.states, self._score)

    def stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        mixtures = {name: getattr(self.mixtures, name) for name in ("weights", "means", "variances")}
        return {"gate": self.gate}, {"centre": self.centre, "projection": self.projection, **mixtures}

    @classmethod
    def restore(cls, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> "MixtureScorer":
        mixtures = GaussianMixtures(arrays["weights"], arrays["means"], arrays["variances"])
        return cls(arrays["centre"], arrays["projection"], mixtures, float(header["gate"]))
