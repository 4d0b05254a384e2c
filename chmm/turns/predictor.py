"""A trained turn-taking model: how it encodes its features, and one network or the mean of several."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import reduce
from typing import Any

import numpy as np

from chmm.dyad import Dyad
from chmm.turns import tasks
from chmm.turns.conversation import RATE, Conversation
from chmm.turns.encoding import Encoder, Encoding
from chmm.turns.network import Network


@dataclass(frozen=True, eq=False)
class Predictor:
    encoding: Encoding
    networks: Sequence[Network]
    onset_threshold: float = 0.5

    def __post_init__(self) -> None:
        shapes = {(n.width, n.outputs, *n.symbol_counts) for n in self.networks}
        if shapes != {(self.encoding.width, self.networks[0].outputs, *self.encoding.symbol_counts)}:
            raise ValueError("the networks do not fit the features")

    def stream(self) -> "FrameStream":
        return FrameStream(self)

    def predict(self, conversation: Conversation, *, strict: bool = True) -> Dyad:
        """Each speaker's chance (frames, 60) of being active in each of the next 60 frames.

        Unless `strict`, features are standardised over the whole conversation, as in the paper. That looks ahead.
        """
        return FrameStream(self, strict=strict).push(conversation)

    def score(self, conversations: Iterable[Conversation], *, strict: bool = True) -> dict[str, float]:
        """Weighted F on the four tasks, and the loss."""
        pairs = ((c.activity, self.predict(c, strict=strict)) for c in conversations)
        return tasks.score(pairs, self.onset_threshold, strict=strict)

    def stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        arrays = {f"{n}-{name}": x for n, network in enumerate(self.networks) for name, x in network.weights.items()}
        return asdict(self.encoding) | {"networks": len(self.networks), "onset_threshold": self.onset_threshold}, arrays

    @classmethod
    def restore(cls, header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> "Predictor":
        networks = [
            Network({name.removeprefix(f"{n}-"): x for name, x in arrays.items() if name.startswith(f"{n}-")})
            for n in range(header["networks"])
        ]
        widths = {str(name): int(width) for name, width in dict(header["widths"]).items()}
        encoding = Encoding(widths, list(header["standardised"]), dict(header["vocabularies"]))
        predictor = cls(encoding, networks, float(header["onset_threshold"]))
        predictor.stream()  # so that a damaged encoding is found on loading
        return predictor


class FrameStream:
    """Predicts as a dialogue's frames arrive. How they are grouped into calls changes nothing."""

    def __init__(self, predictor: Predictor, *, strict: bool = True) -> None:
        self._encoder = Encoder(predictor.encoding, strict=strict)
        self._members = [(network, network.start()) for network in predictor.networks]

    def push(self, frames: Conversation) -> Dyad:
        inputs = self._encoder.encode(frames)
        mean = reduce(np.add, (network.run(inputs, state) for network, state in self._members)) / len(self._members)
        return Dyad(mean[0], mean[1], RATE)
