"""The encoder's embedding, one linear layer, and its label probabilities spread over the decoder's states.

Adapting never changes that layer, the general head. It adds a specialist: another head, which labels only the
recordings that sound like those it learned from. All other recordings get the labels that they got before.
"""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any, ClassVar, NamedTuple

import numpy as np

from annotate.detection.decoder import PRE_FEEDBACK, PRE_FILLER
from annotate.detection.details import DetailHead, Details, Scored
from annotate.detection.encoder import FRAMES_PER_STEP, Encoder
from annotate.detection.network_inputs import listen
from annotate.detection.specialists import Anchors, Specialist, choose, restore_specialists, store_specialists
from annotate.labels.spans import SILENCE, SPEECH
from annotate.speakers.recording import Recording
from chmm.topology import STATES_PER_LABEL

_LEAST_LOG_PROBABILITY = -14.0
# The network does not predict the internal labels. They sound like the labels that they replace.
_SOUNDS_LIKE = {PRE_FILLER: (SILENCE, SPEECH), PRE_FEEDBACK: (SPEECH,)}

logger = logging.getLogger(__name__)


class Embedding(NamedTuple):
    values: np.ndarray  # float16 (steps, width)
    heard: np.ndarray  # the frames that the steps stand for
    frames: int

    def between(self, first: int, stop: int) -> Embedding:
        """The steps that lie wholly within these frames."""
        begin, end = np.searchsorted(self.heard, [first, stop])
        steps = range(-(-begin // FRAMES_PER_STEP), end // FRAMES_PER_STEP)
        heard = self.heard[steps.start * FRAMES_PER_STEP : steps.stop * FRAMES_PER_STEP]
        return Embedding(self.values[steps.start : steps.stop], heard - first, stop - first)


def _apply(layer: np.ndarray, embedding: np.ndarray) -> np.ndarray:
    """Map an embedding (steps, width) through a linear layer (width + 1, columns), whose last row is the offset."""
    return embedding.astype(np.float32, copy=False) @ layer[:-1] + layer[-1]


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
    details: DetailHead
    anchors: Anchors | None = None
    specialists: tuple[Specialist, ...] = ()  # one for each time that the model was adapted, the latest last

    def __post_init__(self) -> None:
        width = self.encoder.width
        if any(head.shape != (width + 1, len(self.outputs)) for head in self.heads) or not self.details.fits(width):
            raise ValueError("the last layer does not fit the network and the labels")
        if not all(specialist.fits(width) for specialist in self.specialists):
            raise ValueError("a specialist does not fit the network")
        if self.anchors:
            rows = (self.anchors.mean.shape, self.anchors.recording_axes.shape[1:], self.anchors.step_axes.shape[1:])
            if rows != ((width,), (width,), (width + 1,)):
                raise ValueError("the anchors do not fit the network")

    @property
    def heads(self) -> list[np.ndarray]:
        """The general head, then those of the specialists."""
        return [self.head, *(specialist.head for specialist in self.specialists)]

    @property
    def outputs(self) -> list[str]:
        return [label for label in self.labels if label not in _SOUNDS_LIKE]

    @property
    def states(self) -> int:
        return len(self.labels) * STATES_PER_LABEL

    def logits(self, embedding: np.ndarray) -> np.ndarray:
        """The general head's logits (steps, outputs). Only a whole recording can choose a specialist's instead."""
        return _apply(self.head, embedding)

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

    def choose_head(self, channels: Sequence[Embedding]) -> int:
        """The position in `heads` of the one that labels the recording with these channels."""
        total = sum((channel.values.sum(axis=0, dtype=float) for channel in channels), np.zeros(self.encoder.width))
        return self._choose(total, sum(len(channel.values) for channel in channels))

    def _scored(self, logits: np.ndarray, detail_logits: np.ndarray, heard: np.ndarray, frames: int) -> Scored:
        return Scored(self.table(logits, heard, frames), Details(self.details.forms, detail_logits, heard))

    def score_features(self, channels: Sequence[Embedding]) -> list[Scored]:
        head = self.heads[self.choose_head(channels)] if self.specialists else self.head
        layers, count = np.hstack([head, self.details.layer]), len(self.outputs)
        logits = (_apply(layers, channel.values) for channel in channels)
        return [
            self._scored(own[:, :count], own[:, count:], channel.heard, channel.frames)
            for own, channel in zip(logits, channels, strict=True)
        ]

    def score_recording(self, recording: Recording) -> list[Scored]:
        channels, all_heads = listen(recording), np.hstack([*self.heads, self.details.layer])
        window_sums: list[tuple[np.ndarray, int]] = []

        def finish(window: np.ndarray) -> np.ndarray:
            """Every head's logits and one sum for each window are far less to keep than the embedding."""
            window_sums.append((window.sum(axis=0), len(window)))
            return _apply(all_heads, window)

        logits = self.encoder.run(channels, finish)
        sums, steps = zip(*window_sums, strict=True)
        chosen = self._choose(np.sum(sums, axis=0, dtype=float), sum(steps))
        if self.specialists and chosen == 0:
            logger.info("%s: unlike what the model was adapted to, so it is labelled as before", recording.name)
        columns = slice(chosen * len(self.outputs), (chosen + 1) * len(self.outputs))
        first_detail = len(self.heads) * len(self.outputs)
        return [
            self._scored(own[:, columns], own[:, first_detail:], channel.heard, recording.frames)
            for own, channel in zip(logits, channels, strict=True)
        ]

    def _choose(self, total: np.ndarray, steps: int) -> int:
        """The position in `heads` for a recording whose embedding sums to `total` (width,) over so many steps."""
        position = choose(self.specialists, total / steps, self.anchors) if steps else None
        return 0 if position is None else position + 1

    def stored(self) -> tuple[dict[str, Any], dict[str, Any]]:
        arrays = {"network": self.encoder.network, "bands": self.encoder.bands, "head": self.head}
        if self.anchors:
            arrays |= {f"anchor_{name}": array for name, array in asdict(self.anchors).items()}
        header, layers = self.details.stored()
        return {"labels": self.labels, **header}, arrays | layers | store_specialists(self.specialists)

    @classmethod
    def restore(cls, header: dict[str, Any], arrays: dict[str, Any]) -> NetworkScorer:
        encoder = Encoder(arrays["network"], arrays["bands"])
        names = [f"anchor_{field.name}" for field in fields(Anchors)]
        anchors = Anchors(*(arrays[name] for name in names)) if "anchor_mean" in arrays else None
        head, details = arrays["head"].astype(np.float32), DetailHead.restore(header, arrays, encoder.width)
        return cls(encoder, head, tuple(header["labels"]), details, anchors, restore_specialists(arrays))
