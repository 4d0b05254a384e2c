"""Decides which of an adapted model's specialists labels a recording, if any does.

A recording's *profile* is the mean of its embedding over all steps of all channels. It follows the language, the
voices and the microphones. Its *traits* are the ways in which that profile departs from speech in general, each
weighed by how unusual it is. Its *likeness* to a kind of speech is the cosine between their traits. So every trait
that the two do not share counts against it, and speech cannot pass by having much of a single one that they do.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

# Hardly any recording of another kind passes this; docs/accuracy.md has the counts.
_LEAST_LIKENESS = 0.36
_LEAST_PROJECTION = 0.4  # the same limit for a `Projection`
_NEAR_TIE = 0.25
_RIDGE = 0.3  # the variance of a direction that the anchors do not cover, against that of an average one


@dataclass(frozen=True, eq=False)
class Anchors:
    """Statistics of the embedding over speech of many kinds, which adapting compares a corpus with.

    Each set of axes `A` stands for the matrix `A.T @ A`, of which it keeps the largest part.
    """

    mean: np.ndarray  # (width,)
    recording_axes: np.ndarray  # (axes, width): the covariance of recordings' profiles
    step_axes: np.ndarray  # (axes, width + 1): the second moments of single steps, each followed by a 1

    def traits(self, profiles: np.ndarray) -> np.ndarray:
        """The traits (n, width) of some profiles (n, width)."""
        return (profiles - self.mean) @ self._trait_scale

    @cached_property
    def _trait_scale(self) -> np.ndarray:
        """It plays down what varies from step to step, which is what was said, and between any two recordings."""
        return whitening(np.vstack([self.step_axes[:, :-1], self.recording_axes]), _RIDGE)


def whitening(axes: np.ndarray, ridge: float) -> np.ndarray:
    """The inverse square root (size, size) of `axes.T @ axes`, with `ridge` times its mean diagonal added to that."""
    axes = axes.astype(float)
    _, spreads, directions = np.linalg.svd(axes, full_matrices=False)
    added = ridge * np.square(axes).sum() / axes.shape[1]
    shrinking = (spreads**2 + added) ** -0.5 - added**-0.5
    return np.eye(axes.shape[1]) * added**-0.5 + (directions.T * shrinking) @ directions


class Kinds(NamedTuple):
    """The kinds of speech in a corpus. Without any, there was nothing to tell it from, and every recording passes."""

    centres: np.ndarray  # (kinds, width): each one's mean profile

    def likeness(self, profile: np.ndarray, anchors: Anchors | None) -> float:
        """A profile's likeness to the nearest kind, from -1 to 1."""
        if anchors is None or not len(self.centres):
            return 1.0
        traits = anchors.traits(np.vstack([profile, self.centres]))
        traits /= np.maximum(np.linalg.norm(traits, axis=1, keepdims=True), np.finfo(float).tiny)
        return float(np.max(traits[1:] @ traits[0]))


class Projection(NamedTuple):
    """All that a file of format 2 says about a corpus. It sees one direction, so it lets some unlike speech pass."""

    weights: np.ndarray  # (width + 1,): maps a profile to about 1 in the corpus, and about 0 for speech in general

    def likeness(self, profile: np.ndarray, _anchors: Anchors | None) -> float:
        return float(profile @ self.weights[:-1] + self.weights[-1])


class Specialist(NamedTuple):
    """A head for recordings like those of one corpus."""

    head: np.ndarray  # (width + 1, outputs); the last row is the offset
    gate: Kinds | Projection

    def fits(self, width: int) -> bool:
        """Whether its gate takes profiles of this width."""
        if isinstance(self.gate, Kinds):
            return self.gate.centres.shape[1:] == (width,)
        return self.gate.weights.shape == (width + 1,)


def choose(specialists: Sequence[Specialist], profile: np.ndarray, anchors: Anchors | None) -> int | None:
    """The position of the specialist that a recording with this profile (width,) is most like, if it is like any."""
    # The two types of gate have different scales. A `Projection` is older and less sure, so it gets what is left.
    for gate_type, least in ((Kinds, _LEAST_LIKENESS), (Projection, _LEAST_PROJECTION)):
        likenesses = {
            position: specialist.gate.likeness(profile, anchors)
            for position, specialist in enumerate(specialists)
            if isinstance(specialist.gate, gate_type)
        }
        if likenesses and (best := max(likenesses.values())) >= least:
            # Of two that learned from the same kind of speech, the later one started from the earlier, and knows more.
            return max(position for position, own in likenesses.items() if own >= max(least, best - _NEAR_TIE))
    return None


def store_specialists(specialists: Sequence[Specialist]) -> dict[str, np.ndarray]:
    """Their arrays for a model file. Those with a `Projection` are the earliest, and are stored as in format 2."""
    gates = [specialist.gate for specialist in specialists]
    arrays = {f"specialist_centres_{n}": gate.centres for n, gate in enumerate(gates) if isinstance(gate, Kinds)}
    if specialists:
        arrays["specialist_heads"] = np.array([specialist.head for specialist in specialists])
    if projections := [gate.weights for gate in gates if isinstance(gate, Projection)]:
        arrays["specialist_likenesses"] = np.array(projections)
    return arrays


def restore_specialists(arrays: dict[str, Any]) -> tuple[Specialist, ...]:
    """The inverse of `store_specialists`."""
    heads = [head.astype(np.float32) for head in arrays.get("specialist_heads", ())]
    earliest = [Projection(weights.astype(np.float32)) for weights in arrays.get("specialist_likenesses", ())]
    later = [Kinds(arrays[f"specialist_centres_{n}"].astype(np.float32)) for n in range(len(earliest), len(heads))]
    return tuple(Specialist(head, gate) for head, gate in zip(heads, earliest + later, strict=True))
