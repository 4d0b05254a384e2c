"""What a scorer must be able to do, and the scorers that there are. To add one, list it at the end of this file."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Protocol, Self

from annotate.detection.details import Scored
from annotate.detection.mixture_scorer import MixtureScorer
from annotate.detection.network_scorer import NetworkScorer
from annotate.speakers.recording import Recording


class Scorer(Protocol):
    """Judges how well each 10 ms frame of each speaker fits each of the decoder's states.

    Its result for a speaker is a table of log-likelihoods and, if it can tell them, the forms of the tokens.
    """

    kind: ClassVar[str]  # names the scorer in a model file

    @property
    def states(self) -> int: ...

    def score_recording(self, recording: Recording) -> list[Scored]:
        """Each speaker's scores. This is for annotating, and need not hold all the features at once."""
        ...

    def extract(self, recording: Recording) -> list[Any]:
        """Each speaker's features. Training computes these once, and scores them many times."""
        ...

    def score_features(self, channels: Sequence[Any], /) -> list[Scored]:
        """Each speaker's scores, from what `extract` gave."""
        ...

    def stored(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """What a model file keeps of it: values for JSON, and named arrays."""
        ...

    @classmethod
    def restore(cls, header: dict[str, Any], arrays: dict[str, Any]) -> Self:
        """Undo `stored`. Raises ValueError if the parts do not fit each other."""
        ...


_ALL: tuple[type[Scorer], ...] = (MixtureScorer, NetworkScorer)
SCORERS: Mapping[str, type[Scorer]] = {scorer.kind: scorer for scorer in _ALL}
