"""A dialogue at 20 frames a second."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from chmm.dyad import Dyad

RATE = 20
HORIZON = 60  # frames predicted
ACTIVITY = "activity"
HISTORY = "history"  # derived from the activity


@dataclass(frozen=True, eq=False)
class Conversation:
    """`activity` says who speaks in each frame. A feature's type says how the network takes it:

    bool    (frames,) or (frames, D), as it is
    float   (frames,) or (frames, D), standardised
    object  (frames,) of text, empty in most frames, through an embedding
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

    def __getitem__(self, frames: slice) -> "Conversation":
        return Conversation(self.activity[frames], {name: x[frames] for name, x in self.features.items()}, self.name)

    def feature(self, name: str) -> np.ndarray:
        """Both speakers' frames, stacked."""
        if name == ACTIVITY:
            return np.array([*self.activity])
        if name not in self.features:
            raise ValueError(f"the feature {name!r} is missing")
        return np.array([*self.features[name]])


def concatenate(parts: Sequence[Conversation]) -> Conversation:
    def join(dyads: list[Dyad]) -> Dyad:
        return Dyad(np.concatenate([dyad.a for dyad in dyads]), np.concatenate([dyad.b for dyad in dyads]), RATE)

    features = {name: join([part.features[name] for part in parts]) for name in parts[0].features}
    return Conversation(join([part.activity for part in parts]), features, parts[0].name)
