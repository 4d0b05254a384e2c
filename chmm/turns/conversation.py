"""A dialogue at 20 frames a second."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from chmm.dyad import Dyad

RATE = 20  # frames a second
HORIZON = 60  # frames predicted
ACTIVITY = "activity"
HISTORY = "history"  # derived from the activity


@dataclass(frozen=True, eq=False)
class Conversation:
    """What a turn-taking network knows of a dialogue, at 20 frames a second.

    Its length is the number of frames, and ``conversation[start:stop]`` slices by frame.

    Parameters
    ----------
    activity : Dyad of bool, shape (frames,)
        Who speaks in each frame. Its rate must be 20.
    features : mapping of str to Dyad, optional
        Further inputs by name, with as many frames. A feature's type says how the network takes it:

        - bool, of shape (frames,) or (frames, D): as it is.
        - float, of shape (frames,) or (frames, D): standardised.
        - object, of shape (frames,), with text that is empty in most frames: through an embedding.
    name : str, optional
        What the dialogue is called.

    Examples
    --------
    >>> import numpy as np
    >>> from chmm import Dyad
    >>> from chmm.turns import Conversation
    >>> speaking = Dyad(np.array([1, 1, 0, 0]), np.array([0, 0, 0, 1]), rate=20)
    >>> words = Dyad(np.array(["", "so", "", ""], object), np.array(["", "", "", "yeah"], object), rate=20)
    >>> conversation = Conversation(speaking, {"words": words})
    >>> conversation[2:].activity.b
    array([False,  True])
    """

    activity: Dyad
    features: Mapping[str, Dyad] = field(default_factory=dict)
    name: str = ""

    def __post_init__(self) -> None:
        if self.activity.a.ndim != 1 or self.activity.rate != RATE:
            raise ValueError(f"the activity must be one value a frame, at {RATE} frames a second")
        if any(len(feature) != len(self) for feature in self.features.values()):
            raise ValueError("every feature must have as many frames as the activity")
        object.__setattr__(self, "activity", self.activity.map(lambda side: side.astype(bool, copy=False)))

    def __len__(self) -> int:
        return len(self.activity)

    def __getitem__(self, frames: slice) -> Conversation:
        features = {name: feature[frames] for name, feature in self.features.items()}
        return Conversation(self.activity[frames], features, self.name)

    def feature(self, name: str) -> np.ndarray:
        """Stack both speakers' frames of one feature.

        Parameters
        ----------
        name : str
            "activity", or a key of `features`.

        Returns
        -------
        ndarray, shape (2, frames, ...)
            A's frames, then B's.

        Examples
        --------
        >>> from chmm import Dyad
        >>> from chmm.turns import Conversation
        >>> Conversation(Dyad([1, 0], [0, 0], rate=20)).feature("activity")
        array([[ True, False],
               [False, False]])
        """
        if name == ACTIVITY:
            return np.array([*self.activity])
        if name not in self.features:
            raise ValueError(f"the feature {name!r} is missing")
        return np.array([*self.features[name]])


def concatenate(parts: Sequence[Conversation]) -> Conversation:
    """Lay parts of one dialogue end to end. The first gives the name, and says which features are kept."""

    def join(dyads: list[Dyad]) -> Dyad:
        return Dyad(np.concatenate([dyad.a for dyad in dyads]), np.concatenate([dyad.b for dyad in dyads]), RATE)

    features = {name: join([part.features[name] for part in parts]) for name in parts[0].features}
    return Conversation(join([part.activity for part in parts]), features, parts[0].name)
