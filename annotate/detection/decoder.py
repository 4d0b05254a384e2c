"""From any scorer's log-likelihoods to each frame's label, through one chain or two coupled ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from annotate.labels.spans import SILENCE, SPEECH, is_token
from chmm import Transitions, forward_backward, viterbi
from chmm.coupled import couple
from chmm.topology import STATES_PER_LABEL, replace_short

# Internal labels. A label from a file cannot clash with them, since its outer white space is stripped.
PRE_FILLER, PRE_FEEDBACK = " pre-filler", " pre-feedback"
_BLOCK_FRAMES = 200_000  # bounds the memory for every state's posteriors
_FORGOTTEN_FRAMES = 3000  # what lies further off has no bearing on a frame


@dataclass(frozen=True, eq=False)
class Decoder:
    """Evidence is one table (frames, states) for each channel, with `STATES_PER_LABEL` states for each label."""

    labels: tuple[str, ...]  # silence, speech, the tokens, then any internal ones
    single: Transitions
    joint_matrix: np.ndarray | None  # None decodes the channels separately
    shortest_token: int  # frames
    scale: float  # evidence counts this much: neighbouring frames are far from independent
    biases: np.ndarray  # (labels,), added to each frame's scaled evidence: the calibrated log priors
    coupled_posteriors: bool = True  # slow, and not needed where tokens come from the best path

    def __post_init__(self) -> None:
        if self.labels[:2] != (SILENCE, SPEECH) or not all(isinstance(label, str) for label in self.labels):
            raise ValueError("the labels must begin with silence and speech")
        if self.single.states != len(self.labels) * STATES_PER_LABEL or self.biases.shape != (len(self.labels),):
            raise ValueError("the labels do not fit the states")
        if not 0 < self.scale <= 100:
            raise ValueError("the scale of the evidence is out of range")

    @cached_property
    def joint(self) -> Transitions | None:
        return None if self.joint_matrix is None else couple(self.single, self.joint_matrix)

    @property
    def tokens(self) -> list[int]:
        internal = (PRE_FILLER, PRE_FEEDBACK)
        return [number for number, label in enumerate(self.labels) if is_token(label) and label not in internal]

    def weigh(self, log_likelihoods: np.ndarray) -> np.ndarray:
        """Turn a scorer's table into evidence, in place."""
        log_likelihoods *= np.float32(self.scale)
        log_likelihoods += np.repeat(self.biases, STATES_PER_LABEL).astype(np.float32)
        return log_likelihoods

    def _chains(
        self, evidence: Sequence[np.ndarray], *, coupled: bool = True
    ) -> list[tuple[Transitions, Sequence[np.ndarray]]]:
        if coupled and self.joint and len(evidence) == 2:
            return [(self.joint, evidence)]
        return [(self.single, [table]) for table in evidence]

    def decode(self, evidence: Sequence[np.ndarray], lengths: Sequence[int] | None = None) -> list[np.ndarray]:
        """For each channel, every frame's position in `labels` on the best path. None is internal."""
        paths = [path for chain, tables in self._chains(evidence) for path in viterbi(chain, tables, lengths)]
        return [self._public(path // STATES_PER_LABEL, table) for path, table in zip(paths, evidence, strict=True)]

    def _public(self, track: np.ndarray, evidence: np.ndarray) -> np.ndarray:
        track, speech = track.astype(np.int8), self.labels.index(SPEECH)
        if PRE_FEEDBACK in self.labels:
            track[track == self.labels.index(PRE_FEEDBACK)] = speech
        if PRE_FILLER in self.labels:
            before_filler = track == self.labels.index(PRE_FILLER)
            track[before_filler] = self.speech_or_silence(evidence[before_filler])
        return replace_short(track, self.tokens, self.shortest_token, by=speech)

    def speech_or_silence(self, evidence: np.ndarray) -> np.ndarray:
        """The labels of some frames if only those two models had a say."""
        return viterbi(self._speech_and_silence, [evidence[:, : 2 * STATES_PER_LABEL]])[0] // STATES_PER_LABEL

    @cached_property
    def _speech_and_silence(self) -> Transitions:
        matrix = self.single.matrix[: 2 * STATES_PER_LABEL, : 2 * STATES_PER_LABEL]
        return Transitions(np.full(len(matrix), 1 / len(matrix)), matrix / matrix.sum(axis=1, keepdims=True))

    def token_posteriors(self, evidence: Sequence[np.ndarray]) -> list[np.ndarray]:
        """For each channel, the probability (frames, tokens) of each token label."""
        membership = np.arange(self.single.states)[:, None] // STATES_PER_LABEL == self.tokens
        results = [np.empty((len(table), len(self.tokens)), np.float32) for table in evidence]
        for first in range(0, len(evidence[0]), _BLOCK_FRAMES):
            before = min(first, _FORGOTTEN_FRAMES)
            block = [table[first - before : first + _BLOCK_FRAMES + _FORGOTTEN_FRAMES] for table in evidence]
            chains = self._chains(block, coupled=self.coupled_posteriors)
            found = (x for chain, tables in chains for x in forward_backward(chain, tables).posteriors)
            for result, states in zip(results, found, strict=True):
                result[first : first + _BLOCK_FRAMES] = states[before:][:_BLOCK_FRAMES] @ membership.astype(np.float32)
        return results

    def stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        arrays = {"start": self.single.start, "transitions": self.single.matrix, "biases": self.biases}
        if self.joint_matrix is not None:
            arrays["joint_transitions"] = self.joint_matrix
        return {
            name: getattr(self, name) for name in ("labels", "shortest_token", "scale", "coupled_posteriors")
        }, arrays

    @classmethod
    def restore(cls, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> "Decoder":
        decoder = cls(
            tuple(header["labels"]),
            Transitions(arrays["start"], arrays["transitions"]),
            arrays.get("joint_transitions"),
            int(header["shortest_token"]),
            float(header["scale"]),
            arrays["biases"],
            bool(header["coupled_posteriors"]),
        )
        _ = decoder.joint  # built now, so that a damaged matrix is found on loading
        return decoder
