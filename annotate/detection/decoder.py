"""From any scorer's log-likelihoods to each frame's label.

One speaker has one chain, and two have two coupled ones. In a group, each is coupled with everyone else.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from annotate.detection.group import frames_near_talk, partner_tables
from annotate.labels.spans import SILENCE, SPEECH, is_token
from chmm import Transitions, forward_backward, viterbi
from chmm.joint import couple
from chmm.topology import STATES_PER_LABEL, replace_short

# Internal labels. A label from a file cannot clash with them, since its outer white space is stripped.
PRE_FILLER, PRE_FEEDBACK = " pre-filler", " pre-feedback"
_BLOCK_FRAMES = 200_000  # bounds the memory for every state's posteriors
_FORGOTTEN_FRAMES = 3000  # what lies further off has no bearing on a frame
_LARGEST_SCALE = 100
_LARGEST_BIAS = 1e6

Inference = Callable[[Transitions, Sequence[np.ndarray]], list[np.ndarray]]


def _posteriors(chain: Transitions, tables: Sequence[np.ndarray]) -> list[np.ndarray]:
    return forward_backward(chain, tables).posteriors


@dataclass(frozen=True, eq=False)
class Decoder:
    """Evidence is one table (frames, states) for each speaker, with `STATES_PER_LABEL` states for each label."""

    labels: tuple[str, ...]  # silence, speech, the tokens, then any internal ones
    single: Transitions
    joint_matrix: np.ndarray | None  # None decodes the speakers separately
    shortest_token: int  # frames
    scale: float  # evidence counts this much: neighbouring frames are far from independent
    biases: np.ndarray  # (labels,), added to each frame's scaled evidence: the calibrated log priors
    coupled_posteriors: bool = True  # slow, and not needed where tokens come from the best path
    faintest_odds: float | None = None  # of a token in single frames, for a near miss that the posteriors do not show

    def __post_init__(self) -> None:
        if self.labels[:2] != (SILENCE, SPEECH) or not all(isinstance(label, str) for label in self.labels):
            raise ValueError("the labels must begin with silence and speech")
        if self.single.states != len(self.labels) * STATES_PER_LABEL or self.biases.shape != (len(self.labels),):
            raise ValueError("the labels do not fit the states")
        if not 0 < self.scale <= _LARGEST_SCALE or np.abs(self.biases).max() > _LARGEST_BIAS:
            raise ValueError("the scale or the biases of the evidence are out of range")

    @cached_property
    def joint(self) -> Transitions | None:
        return None if self.joint_matrix is None else couple(self.single, self.joint_matrix)

    @property
    def tokens(self) -> list[int]:
        """The positions in `labels` of those that mark tokens."""
        internal = (PRE_FILLER, PRE_FEEDBACK)
        return [number for number, label in enumerate(self.labels) if is_token(label) and label not in internal]

    def weigh(self, log_likelihoods: np.ndarray) -> np.ndarray:
        """Turn a scorer's table into evidence, in place."""
        log_likelihoods *= np.float32(self.scale)
        log_likelihoods += np.repeat(self.biases, STATES_PER_LABEL).astype(np.float32)
        return log_likelihoods

    def _infer(
        self, infer: Inference, evidence: Sequence[np.ndarray], *, coupled: bool, may_skip: bool = True
    ) -> Iterator[np.ndarray]:
        """Each speaker's result of `infer`. No joint chain is ever of more than two.

        In a group it `may_skip` a speaker's long silences, where the result is then 0.
        """
        if not coupled or not self.joint or len(evidence) == 1:
            for table in evidence:
                yield from infer(self.single, [table])
        elif len(evidence) == 2:
            yield from infer(self.joint, evidence)
        else:
            for table, everyone_else in zip(evidence, partner_tables(evidence), strict=True):
                frames = frames_near_talk(table) if may_skip else np.arange(len(table))
                near_talk = infer(self.joint, [table[frames], everyone_else[frames]])[0]
                whole = np.zeros((len(table), *near_talk.shape[1:]), near_talk.dtype)
                whole[frames] = near_talk
                yield whole

    def decode(self, evidence: Sequence[np.ndarray], lengths: Sequence[int] | None = None) -> list[np.ndarray]:
        """For each speaker, every frame's position in `labels` on the best path. None is an internal label.

        Several recordings may be laid end to end, with their `lengths` in frames.
        """
        paths = self._infer(
            lambda chain, tables: viterbi(chain, tables, lengths), evidence, coupled=True, may_skip=lengths is None
        )
        return [self._public(path // STATES_PER_LABEL, table) for path, table in zip(paths, evidence, strict=True)]

    def _public(self, track: np.ndarray, evidence: np.ndarray) -> np.ndarray:
        """Replace the internal labels by those that they stand for, and tokens that are too short by speech."""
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
        """For each speaker, the probability (frames, tokens) of each token label."""
        membership = np.arange(self.single.states)[:, None] // STATES_PER_LABEL == self.tokens
        results = [np.empty((len(table), len(self.tokens)), np.float32) for table in evidence]
        for first in range(0, len(evidence[0]), _BLOCK_FRAMES):
            before = min(first, _FORGOTTEN_FRAMES)
            block = [table[first - before : first + _BLOCK_FRAMES + _FORGOTTEN_FRAMES] for table in evidence]
            found = self._infer(_posteriors, block, coupled=self.coupled_posteriors)
            for result, states in zip(results, found, strict=True):
                result[first : first + _BLOCK_FRAMES] = states[before:][:_BLOCK_FRAMES] @ membership.astype(np.float32)
        return results

    def stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        arrays = {"start": self.single.start, "transitions": self.single.matrix, "biases": self.biases}
        if self.joint_matrix is not None:
            arrays["joint_transitions"] = self.joint_matrix
        names = "labels", "shortest_token", "scale", "coupled_posteriors", "faintest_odds"
        return {name: getattr(self, name) for name in names}, arrays

    @classmethod
    def restore(cls, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> Decoder:
        decoder = cls(
            tuple(header["labels"]),
            Transitions(arrays["start"], arrays["transitions"]),
            arrays.get("joint_transitions"),
            int(header["shortest_token"]),
            float(header["scale"]),
            arrays["biases"],
            bool(header["coupled_posteriors"]),
            None if header.get("faintest_odds") is None else float(header["faintest_odds"]),
        )
        _ = decoder.joint  # built now, so that a damaged matrix is found on loading
        return decoder
