"""Neiberg and Gustafson's scorer: F0 cepstra and MFCCs, a projection, and a Gaussian mixture for each state."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

import cqt_f0
from annotate.detection.details import Scored
from annotate.speakers.recording import Recording
from annotate.support.progress import map_with_progress
from chmm import GaussianMixtures
from chmm.topology import STATES_PER_LABEL

FEATURES = cqt_f0.MFCC_COLUMNS.stop
_BLOCK_FRAMES = 30_000
_LARGEST_WEIGHT = 1e12  # beyond this, projecting would overflow


class Features(NamedTuple):
    values: np.ndarray  # (frames, FEATURES)
    speaking: np.ndarray  # (frames,)


def _by_block(recording: Recording, columns: int, finish: Callable[[Features], np.ndarray]) -> list[np.ndarray]:
    """For each speaker, `finish` applied to their features. Only a block of features for each core exists at once."""
    results = [np.empty((recording.frames, columns), np.float32) for _ in recording.speakers]

    def fill(job: tuple[int, int]) -> None:
        position, first = job
        speaker, frames = recording.speakers[position], range(first, min(first + _BLOCK_FRAMES, recording.frames))
        values = cqt_f0.feature_block(speaker.voice.signal, speaker.voice.activity, frames)
        results[position][first : frames.stop] = finish(Features(values, speaker.speaking[first : frames.stop]))

    firsts = range(0, recording.frames, _BLOCK_FRAMES)
    map_with_progress(fill, [(position, first) for first in firsts for position in range(len(results))], "Listening")
    return results


def extract(recording: Recording) -> list[Features]:
    values = _by_block(recording, FEATURES, lambda features: features.values)
    return [Features(own, speaker.speaking) for own, speaker in zip(values, recording.speakers, strict=True)]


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
        if max(np.abs(self.centre).max(), np.abs(self.projection).max(initial=0)) > _LARGEST_WEIGHT:
            raise ValueError("the projection is out of range")

    @property
    def states(self) -> int:
        return len(self.mixtures.means)

    def _score(self, features: Features) -> np.ndarray:
        table = self.mixtures.log_likelihoods((features.values - self.centre) @ self.projection)
        table[:, :STATES_PER_LABEL] += np.float32(self.gate) * ~features.speaking[:, None]
        return table

    def extract(self, recording: Recording) -> list[Features]:
        return extract(recording)

    def score_features(self, channels: Sequence[Features]) -> list[Scored]:
        return [Scored(self._score(features)) for features in channels]

    def score_recording(self, recording: Recording) -> list[Scored]:
        return [Scored(table) for table in _by_block(recording, self.states, self._score)]

    def stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        mixtures = {name: getattr(self.mixtures, name) for name in ("weights", "means", "variances")}
        return {"gate": self.gate}, {"centre": self.centre, "projection": self.projection, **mixtures}

    @classmethod
    def restore(cls, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> MixtureScorer:
        mixtures = GaussianMixtures(arrays["weights"], arrays["means"], arrays["variances"])
        return cls(arrays["centre"], arrays["projection"], mixtures, float(header["gate"]))
