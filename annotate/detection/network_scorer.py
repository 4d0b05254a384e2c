"""The encoder's embedding, one linear layer, and its label probabilities spread over the decoder's states."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from annotate.detection.decoder import PRE_FEEDBACK, PRE_FILLER
from annotate.detection.encoder import FRAMES_PER_STEP, Encoder
from annotate.detection.network_inputs import listen
from annotate.labels.spans import SILENCE, SPEECH
from annotate.speakers.recording import Recording
from chmm.topology import STATES_PER_LABEL

_LEAST_LOG_PROBABILITY = -14.0
# The network does not predict the internal labels. They sound like the labels that they replace.
_SOUNDS_LIKE = {PRE_FILLER: (SILENCE, SPEECH), PRE_FEEDBACK: (SPEECH,)}


class Embedding(NamedTuple):
    values: np.ndarray  # float16 (steps, width)
    heard: np.ndarray  # the frames that the steps stand for
    frames: int

    def between(self, first: int, stop: int) -> "Embedding":
        """The steps that lie wholly within these frames."""
        begin, end = np.searchsorted(self.heard, [first, stop])
        steps = range(-(-begin // FRAMES_PER_STEP), end // FRAMES_PER_STEP)
        heard = self.heard[steps.start * FRAMES_PER_STEP : steps.stop * FRAMES_PER_STEP]
        return Embedding(self.values[steps.start : steps.stop], heard - first, stop - first)


def log_softmax(logits: np.ndarray) -> np.ndarray:
    """Over the first axis, which is far faster for a few long rows."""
    shifted = logits - logits.max(axis=0)
    return shifted - np.log(np.exp(shifted).sum(axis=0))


@dataclass(frozen=True, eq=False)
class NetworkScorer:
    kind: ClassVar[str] = "neural"
    encoder: Encoder
    head: np.ndarray  # (width + 1, labels that are not internal); the last row is the offset
    labels: tuple[str, ...]  # the decoder's

    def __post_init__(self) -> None:
        if self.head.shape != (self.encoder.width + 1, len(self.outputs)):
            raise ValueError("the last layer does not fit the network and the labels")

    @property
    def outputs(self) -> list[str]:
        return [label for label in self.labels if label not in _SOUNDS_LIKE]

    @property
    def states(self) -> int:
        return len(self.labels) * STATES_PER_LABEL

    def logits(self, embedding: np.ndarray) -> np.ndarray:
        return embedding.astype(np.float32, copy=False) @ self.head[:-1] + self.head[-1]

    def table(self, logits: np.ndarray, heard: np.ndarray, frames: int) -> np.ndarray:
        log_probabilities = np.full((len(self.outputs), frames), _LEAST_LOG_PROBABILITY, np.float32)
        log_probabilities[self.labels.index(SILENCE)] = 0
        if len(heard):
            at = (np.arange(len(heard)) + 0.5) / FRAMES_PER_STEP - 0.5
            by_frame = np.array([np.interp(at, np.arange(len(logits)), column) for column in logits.T], np.float32)
            log_probabilities[:, heard] = np.maximum(log_softmax(by_frame), _LEAST_LOG_PROBABILITY)
        sources = [[self.labels.index(like) for like in _SOUNDS_LIKE.get(label, (label,))] for label in self.labels]
        by_label = np.column_stack([np.logaddexp.reduce(log_probabilities[rows]) for rows in sources])
        return np.repeat(by_label, STATES_PER_LABEL, axis=1)

    def extract(self, recording: Recording) -> list[Embedding]:
        channels = listen(recording)
        values = self.encoder.run(channels, lambda embedding: embedding.astype(np.float16))
        return [Embedding(own, channel.heard, recording.frames) for own, channel in zip(values, channels, strict=True)]

    def score_features(self, channels: Sequence[Embedding]) -> list[np.ndarray]:
        return [self.table(self.logits(values), heard, frames) for values, heard, frames in channels]

    def score_recording(self, recording: Recording) -> list[np.ndarray]:
        channels = listen(recording)
        logits = self.encoder.run(channels, self.logits)
        return [self.table(own, channel.heard, recording.frames) for own, channel in zip(logits, channels, strict=True)]

    def stored(self) -> tuple[dict[str, Any], dict[str, Any]]:
        return {"labels": self.labels}, {
            "network": self.encoder.network,
            "bands": self.encoder.bands,
            "head": self.head,
        }

    @classmethod
    def restore(cls, header: dict[str, Any], arrays: dict[str, Any]) -> "NetworkScorer":
        encoder = Encoder(arrays["network"], arrays["bands"])
        return cls(encoder, arrays["head"].astype(np.float32), tuple(header["labels"]))
