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
    """A trained turn-taking model. Running it needs no torch.

    Parameters
    ----------
    encoding : Encoding
        Which features it takes, and in what form.
    networks : sequence of Network
        Their outputs are averaged.
    onset_threshold : float, default 0.5
        An utterance is predicted to be long if the speaker's mean output at its onset is above this.

    Examples
    --------
    >>> import numpy as np
    >>> from chmm import Dyad
    >>> from chmm.turns import Conversation, Settings
    >>> from chmm.turns.training import train  # training needs torch
    >>> a_speaks = np.arange(400) % 100 < 45
    >>> conversation = Conversation(Dyad(a_speaks, np.roll(a_speaks, 50), rate=20))
    >>> predictor = train([conversation], ["activity"], Settings(hidden=4, epochs=1))
    >>> predictor.encoding.features
    ['activity']
    """

    encoding: Encoding
    networks: Sequence[Network]
    onset_threshold: float = 0.5

    def __post_init__(self) -> None:
        fitting = (self.encoding.width, self.networks[0].outputs, self.encoding.symbol_counts)
        if any((network.width, network.outputs, network.symbol_counts) != fitting for network in self.networks):
            raise ValueError("the networks do not fit the features")

    def stream(self) -> FrameStream:
        """Start a `FrameStream`, to predict a dialogue as its frames arrive."""
        return FrameStream(self)

    def predict(self, conversation: Conversation, *, strict: bool = True) -> Dyad:
        """Predict a whole dialogue.

        Parameters
        ----------
        conversation : Conversation
            It must have the features that the model was trained on.
        strict : bool, default True
            If false, features are standardised over the whole conversation, as in the paper. That looks ahead.

        Returns
        -------
        Dyad of float32, shape (frames, 60)
            In each frame, each speaker's chance of being active in each of the next 60 frames of 50 ms.

        Examples
        --------
        >>> import numpy as np
        >>> from chmm import Dyad
        >>> from chmm.turns import Conversation, Settings
        >>> from chmm.turns.training import train  # training needs torch
        >>> a_speaks = np.arange(400) % 100 < 45
        >>> conversation = Conversation(Dyad(a_speaks, np.roll(a_speaks, 50), rate=20))
        >>> predictor = train([conversation], ["activity"], Settings(hidden=4, epochs=1))
        >>> predictor.predict(conversation).a.shape
        (400, 60)
        """
        return FrameStream(self, strict=strict).push(conversation)

    def score(self, conversations: Iterable[Conversation], *, strict: bool = True) -> dict[str, float]:
        """Score the model on the four tasks.

        Parameters
        ----------
        conversations : iterable of Conversation
            Their events are pooled.
        strict : bool, default True
            If false, follow the published protocol, which looks ahead in standardising and in deciding a pause.

        Returns
        -------
        dict of str to float
            The weighted F of each of `TASKS`, or NaN if it has no events, and the mean cross-entropy as "loss".

        Examples
        --------
        >>> import numpy as np
        >>> from chmm import Dyad
        >>> from chmm.turns import Conversation, Settings
        >>> from chmm.turns.training import train  # training needs torch
        >>> a_speaks = np.arange(400) % 100 < 45
        >>> conversation = Conversation(Dyad(a_speaks, np.roll(a_speaks, 50), rate=20))
        >>> predictor = train([conversation], ["activity"], Settings(hidden=4, epochs=1))
        >>> list(predictor.score([conversation]))
        ['pause 50', 'pause 500', 'overlap', 'onset', 'loss']
        """
        pairs = ((conversation.activity, self.predict(conversation, strict=strict)) for conversation in conversations)
        return tasks.score(pairs, self.onset_threshold, strict=strict)

    def stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """The model as JSON values and named arrays, from which `restore` makes it again."""
        header = asdict(self.encoding) | {"networks": len(self.networks), "onset_threshold": self.onset_threshold}
        arrays: dict[str, np.ndarray] = {}
        for number, network in enumerate(self.networks):
            arrays |= {f"{number}-{name}": array for name, array in network.weights.items()}
        return header, arrays

    @classmethod
    def restore(cls, header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Predictor:
        """Make a model from what `stored` returned."""
        networks = []
        for number in range(header["networks"]):
            prefix = f"{number}-"
            weights = {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
            networks.append(Network(weights))
        widths = {str(name): int(width) for name, width in dict(header["widths"]).items()}
        encoding = Encoding(widths, list(header["standardised"]), dict(header["vocabularies"]))
        predictor = cls(encoding, networks, float(header["onset_threshold"]))
        predictor.stream()  # so that a damaged encoding is found on loading
        return predictor


class FrameStream:
    """Predicts as a dialogue's frames arrive. How they are grouped into calls changes nothing.

    Parameters
    ----------
    predictor : Predictor
        The model.
    strict : bool, default True
        If false, features are standardised over all the frames of each call, and then the grouping does matter.

    Examples
    --------
    >>> import numpy as np
    >>> from chmm import Dyad
    >>> from chmm.turns import Conversation, FrameStream, Settings
    >>> from chmm.turns.training import train  # training needs torch
    >>> a_speaks = np.arange(400) % 100 < 45
    >>> conversation = Conversation(Dyad(a_speaks, np.roll(a_speaks, 50), rate=20))
    >>> predictor = train([conversation], ["activity"], Settings(hidden=4, epochs=1))
    >>> stream = FrameStream(predictor)
    >>> earlier, later = stream.push(conversation[:7]), stream.push(conversation[7:])
    >>> np.array_equal(later.a, predictor.predict(conversation).a[7:])
    True
    """

    def __init__(self, predictor: Predictor, *, strict: bool = True) -> None:
        self._encoder = Encoder(predictor.encoding, strict=strict)
        self._members = [(network, network.start()) for network in predictor.networks]

    def push(self, frames: Conversation) -> Dyad:
        """Predict from the next frames.

        Parameters
        ----------
        frames : Conversation
            Any number of frames, which follow those of the last call.

        Returns
        -------
        Dyad of float32, shape (frames, 60)
            In each of them, each speaker's chance of being active in each of the next 60 frames of 50 ms.
        """
        inputs = self._encoder.encode(frames)
        outputs = (network.run(inputs, state) for network, state in self._members)
        mean = reduce(np.add, outputs) / len(self._members)
        return Dyad(mean[0], mean[1], RATE)
