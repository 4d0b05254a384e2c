"""Counts of right and wrong answers, and the precision, recall and F that follow from them."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from annotate.labels.spans import is_token

MEASURES = ("frame", "event", "collar", "form")


class Key(NamedTuple):
    label: str
    measure: str


SPEAKER_FRAME = Key("speaker", "frame")


@dataclass(frozen=True)
class Counts:
    """How well one label was found, by one measure. Counts add up with +.

    Parameters
    ----------
    hits, true, found : int
        The frames or tokens that both sides have, that the reference has, and that were detected.
    spot_hits, spot_found : int
        The same for time in which a person checked only a model's proposals, and did not listen for more. What was
        missed there is not known, so these count for precision alone.

    Examples
    --------
    >>> counts = Counts(hits=6, true=8, found=12)
    >>> counts.precision, counts.recall, counts.f
    (0.5, 0.75, 0.6)
    """

    hits: int = 0
    true: int = 0
    found: int = 0
    spot_hits: int = 0
    spot_found: int = 0

    def __add__(self, other: Counts) -> Counts:
        return Counts(*(ours + theirs for ours, theirs in zip(vars(self).values(), vars(other).values(), strict=True)))

    @property
    def precision(self) -> float:
        """The share of what was detected that is right."""
        return (self.hits + self.spot_hits) / max(self.found + self.spot_found, 1)

    @property
    def recall(self) -> float:
        """The share of the reference that was detected. It is NaN if only proposals were checked."""
        return math.nan if self.spot_found and not self.true else self.hits / max(self.true, 1)

    @property
    def f(self) -> float:
        """The harmonic mean of precision and recall."""
        if not self.spot_found:
            return 2 * self.hits / max(self.true + self.found, 1)
        return 2 * self.precision * self.recall / ((self.precision + self.recall) or 1)


Scores = dict[Key, Counts]


def add_up(parts: Iterable[Scores]) -> Scores:
    totals: Scores = defaultdict(Counts)
    for scores in parts:
        for key, counts in scores.items():
            totals[key] += counts
    return dict(totals)


def pool(parts: Iterable[Scores]) -> Scores:
    """The totals worth reporting, tokens first. A token label that no reference uses keeps only its events."""

    def is_worth_reporting(key: Key, counts: Counts) -> bool:
        is_in_reference = counts.true or counts.spot_hits
        return bool(is_in_reference or (key.measure == "event" and (counts.found or counts.spot_found)))

    def order(key: Key) -> tuple[object, ...]:
        return key == SPEAKER_FRAME, not is_token(key.label), key.label, MEASURES.index(key.measure)

    totals = add_up(parts)
    return {key: totals[key] for key in sorted(totals, key=order) if is_worth_reporting(key, totals[key])}


def as_row(key: Key, counts: Counts) -> dict[str, Any]:
    """For a table. A rate that is not known is left empty."""
    rates = {"f": counts.f, "precision": counts.precision, "recall": counts.recall}
    known = {name: None if math.isnan(rate) else rate for name, rate in rates.items()}
    return {**key._asdict(), **known, "true": counts.true, "found": counts.found + counts.spot_found}
