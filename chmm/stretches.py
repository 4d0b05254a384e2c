"""Makes a recursion over time parallel, without changing its result.

Sequences are cut into short stretches, which run side by side in vector lanes and threads. A stretch needs the
scores at the end of the one before it. A chain soon forgets how it began, so these are first guessed from a short
run-up; any stretch whose guess then differs from what its predecessor really ends with is run again. A chain
that never forgets ends up being run in order, a stretch at a time. (The idea is Maleki, Musuvathi and Mytkowicz's
rank convergence.) Only the scores at the joins are kept, so memory does not grow with frames times joint states.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from chmm import trellis
from chmm.runtime import CORES, parallel_map
from chmm.simd import LANES, lane_table
from chmm.transitions import Edges
from chmm.trellis import IMPOSSIBLE

STRETCH_FRAMES = 384
_SHORTEST_STRETCH = 32
_RUN_UP_FRAMES = 96
_PARALLEL_ROUNDS = 6  # of guessing, before a chain is taken to be one that never forgets
_RELATIVE_TOLERANCE, _ABSOLUTE_TOLERANCE = 1e-5, 1e-4  # within these, a guessed score was right
_OUTSIDE = -1  # the state outside the sequence comes last (see `Transitions`)
_STEP_OVERHEAD = 200  # what a step costs besides its edges, in edges
_EDGE_STEPS_PER_THREAD = 400_000  # less work than this is done before a thread could start


class Joins(NamedTuple):
    entries: np.ndarray  # (stretches, states + 1): the scores just before each stretch
    exits: np.ndarray  # the same, at its last frame
    gains: np.ndarray  # (stretches,): what was subtracted from the scores along it


@dataclass(frozen=True)
class Stretches:
    """Pieces of the evidence tables `a` and `b`, in the order that the recursion meets them."""

    a: np.ndarray
    b: np.ndarray
    firsts: np.ndarray
    lengths: np.ndarray
    opens: np.ndarray  # whether each one starts its sequence
    direction: int = 1  # -1 runs back in time

    @classmethod
    def cut(cls, a: np.ndarray, b: np.ndarray, sequence_lengths: np.ndarray) -> Stretches:
        """Cut each sequence into as few pieces as will do, all about equally long."""
        # Little evidence is cut finer, so that it still fills the lanes.
        frames_per_lane = math.ceil(len(a) / LANES)
        longest = min(max(frames_per_lane, _SHORTEST_STRETCH), STRETCH_FRAMES)

        # For each sequence:
        pieces = (sequence_lengths + longest - 1) // longest
        first_stretch = np.cumsum(pieces) - pieces
        first_frame = np.cumsum(sequence_lengths) - sequence_lengths

        # For each stretch:
        sequence = np.repeat(np.arange(len(pieces)), pieces)
        piece = np.arange(len(sequence)) - first_stretch[sequence]
        firsts = first_frame[sequence] + sequence_lengths[sequence] * piece // pieces[sequence]
        return cls(a, b, firsts, lengths=np.diff(firsts, append=len(a)), opens=piece == 0)

    def __len__(self) -> int:
        return len(self.firsts)

    @property
    def closes(self) -> np.ndarray:
        """Whether each one ends its sequence."""
        return np.roll(self.opens, -1)

    def reversed(self) -> Stretches:
        """The same stretches for the backward recursion: last first, and each from its last frame."""
        lasts = self.firsts + self.lengths - 1
        return Stretches(self.a, self.b, lasts[::-1], self.lengths[::-1], self.closes[::-1], direction=-1)

    def workspace(self, steps: int) -> tuple[np.ndarray, np.ndarray]:
        """A trellis for that many steps, and the kernels' scratch rows."""
        a_states, b_states = self.a.shape[1], self.b.shape[1]
        rows = a_states * b_states + 1
        scratch_rows = a_states + b_states + 1 + rows  # both speakers' evidence, the shift, and each state's chance
        return lane_table(steps + 1, rows), lane_table(scratch_rows)

    @property
    def where(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, int]:
        """What the kernels need to find the evidence of each stretch."""
        return self.a, self.b, self.firsts, self.lengths, self.direction

    def share_out(self, chosen: np.ndarray, edges: Edges) -> list[np.ndarray]:
        """Whole batches of stretches of like length, end to end, for each thread."""
        longest_first = chosen[np.argsort(-self.lengths[chosen], kind="stable")]
        batch_steps = self.lengths[longest_first[::LANES]]  # a batch takes as long as its first stretch
        work = int(batch_steps.sum()) * (len(edges.sources) + _STEP_OVERHEAD)
        threads = max(1, min(CORES, len(batch_steps), work // _EDGE_STEPS_PER_THREAD))
        batch = np.arange(len(longest_first)) // LANES
        return [longest_first[batch % threads == thread] for thread in range(threads)]

    def sweep(
        self, edges: Edges, maximise: bool, joins: Joins, chosen: np.ndarray, workspace: tuple[np.ndarray, np.ndarray]
    ) -> None:
        """Run these stretches from their entries. The workspace's trellis is left with the last batch of them."""
        trellis.sweep(edges, maximise, *self.where, chosen, *joins, *workspace)

    def _run(self, edges: Edges, maximise: bool, joins: Joins, chosen: np.ndarray) -> None:
        shares = self.share_out(chosen, edges)
        parallel_map(lambda share: self.sweep(edges, maximise, joins, share, self.workspace(1)), shares)

    def _guess_joins(self, edges: Edges, maximise: bool) -> Joins:
        """Entries that are exact where a sequence opens, and elsewhere come from a run-up that starts in any state."""
        entries = np.zeros((len(self), len(edges.offsets) - 1), np.float32)
        entries[:, _OUTSIDE] = IMPOSSIBLE
        joins = Joins(entries, entries.copy(), np.zeros(len(self)))

        run_up = np.minimum(self.lengths, _RUN_UP_FRAMES)
        tails = replace(self, firsts=self.firsts + self.direction * (self.lengths - run_up), lengths=run_up)
        followers = np.flatnonzero(~self.opens)
        tails._run(edges, maximise, joins, followers - 1)
        entries[followers] = joins.exits[followers - 1]

        entries[self.opens] = IMPOSSIBLE
        entries[self.opens, _OUTSIDE] = 0
        return joins

    def solve(self, edges: Edges, *, maximise: bool) -> Joins:
        """The scores at every join, as one pass through each sequence in order would find them."""
        joins = self._guess_joins(edges, maximise)
        entries, exits = joins.entries, joins.exits
        sequence = np.cumsum(self.opens)
        pending = np.arange(len(self))
        wrong = np.zeros(len(self), bool)
        for attempt in range(1, len(self) + _PARALLEL_ROUNDS + 1):
            self._run(edges, maximise, joins, pending)
            followers = pending[~self.closes[pending]] + 1
            agrees = np.isclose(entries[followers], exits[followers - 1], _RELATIVE_TOLERANCE, _ABSOLUTE_TOLERANCE)
            wrong[pending] = False
            wrong[followers] = ~agrees.all(axis=1)
            pending = np.flatnonzero(wrong)
            if len(pending) == 0:
                break
            if attempt >= _PARALLEL_ROUNDS and len(pending) > LANES:
                # Guessing is not working, so run only what is certain: the first wrong stretch of each sequence.
                first_in_sequence = np.diff(sequence[pending], prepend=0) > 0
                pending = pending[first_in_sequence]
            entries[pending] = exits[pending - 1]
        return joins
