"""Makes a recursion over time parallel, without changing its result.

Sequences are cut into short stretches, which run side by side in vector lanes and threads. A stretch needs the
scores at the end of the one before it. A chain soon forgets how it began, so these are first guessed from a short
run-up; any stretch whose guess then differs from what its predecessor really ends with is run again. A chain
that never forgets ends up being run in order, a stretch at a time. (The idea is Maleki, Musuvathi and Mytkowicz's
rank convergence.) Only the scores at the joins are kept, so memory does not grow with frames times joint states.
"""

from dataclasses import dataclass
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
_PARALLEL_ROUNDS = 6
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
    direction: int = 1

    @classmethod
    def cut(cls, a: np.ndarray, b: np.ndarray, sequence_lengths: np.ndarray) -> "Stretches":
        # Little evidence is cut finer, so that it still fills the lanes.
        size = min(max(-(-len(a) // LANES), _SHORTEST_STRETCH), STRETCH_FRAMES)
        pieces = -(-sequence_lengths // size)
        sequence = np.repeat(np.arange(len(pieces)), pieces)
        piece = np.arange(len(sequence)) - (np.cumsum(pieces) - pieces)[sequence]
        origins = np.cumsum(sequence_lengths) - sequence_lengths
        firsts = origins[sequence] + sequence_lengths[sequence] * piece // pieces[sequence]
        return cls(a, b, firsts, np.diff(firsts, append=len(a)), piece == 0)

    def __len__(self) -> int:
        return len(self.firsts)

    @property
    def closes(self) -> np.ndarray:
        return np.roll(self.opens, -1)

    def reversed(self) -> "Stretches":
        lasts = self.firsts + self.lengths - 1
        return Stretches(self.a, self.b, lasts[::-1], self.lengths[::-1], self.closes[::-1], direction=-1)

    def workspace(self, steps: int) -> tuple[np.ndarray, np.ndarray]:
        """A trellis for that many steps, and the kernels' scratch rows."""
        a_states, b_states = self.a.shape[1], self.b.shape[1]
        rows = a_states * b_states + 1
        return lane_table(steps + 1, rows), lane_table(a_states + b_states + 1 + rows)

    @property
    def where(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, int]:
        return self.a, self.b, self.firsts, self.lengths, self.direction

    def share_out(self, chosen: np.ndarray, edges: Edges) -> list[np.ndarray]:
        """Whole batches of stretches of like length, end to end, for each thread."""
        chosen = chosen[np.argsort(-self.lengths[chosen], kind="stable")]
        steps = self.lengths[chosen[::LANES]]
        work = int(steps.sum()) * (len(edges.sources) + _STEP_OVERHEAD)
        threads = max(1, min(CORES, len(steps), work // _EDGE_STEPS_PER_THREAD))
        return [chosen[np.arange(len(chosen)) // LANES % threads == thread] for thread in range(threads)]

    def sweep(
        self, edges: Edges, maximise: bool, joins: Joins, chosen: np.ndarray, workspace: tuple[np.ndarray, np.ndarray]
    ) -> None:
        """Run these stretches from their entries. The workspace's trellis is left with the last batch of them."""
        trellis.sweep(edges, maximise, *self.where, chosen, *joins, *workspace)

    def _run(self, edges: Edges, maximise: bool, joins: Joins, chosen: np.ndarray) -> None:
        shares = self.share_out(chosen, edges)
        parallel_map(lambda share: self.sweep(edges, maximise, joins, share, self.workspace(1)), shares)

    def solve(self, edges: Edges, *, maximise: bool) -> Joins:
        """The scores at every join, as one pass through each sequence in order would find them."""
        entries = np.zeros((len(self), len(edges.offsets) - 1), np.float32)
        entries[:, -1] = IMPOSSIBLE
        joins = Joins(entries, entries.copy(), np.zeros(len(self)))
        followers = np.flatnonzero(~self.opens)

        run_up = np.minimum(self.lengths, _RUN_UP_FRAMES)
        tails = Stretches(
            self.a, self.b, self.firsts + self.direction * (self.lengths - run_up), run_up, self.opens, self.direction
        )
        tails._run(edges, maximise, joins, followers - 1)
        entries[followers] = joins.exits[followers - 1]
        entries[self.opens] = IMPOSSIBLE
        entries[self.opens, -1] = 0

        pending, wrong = np.arange(len(self)), np.zeros(len(self), bool)
        sequence = np.cumsum(self.opens)
        for attempt in range(1, len(self) + _PARALLEL_ROUNDS + 1):
            self._run(edges, maximise, joins, pending)
            affected = pending[~self.closes[pending]] + 1
            wrong[pending] = False
            wrong[affected] = ~np.isclose(entries[affected], joins.exits[affected - 1], 1e-5, 1e-4).all(axis=1)
            pending = np.flatnonzero(wrong)
            if not len(pending):
                break
            if attempt >= _PARALLEL_ROUNDS and len(pending) > LANES:
                # Guessing is not working, so run only what is certain: the first wrong stretch of each sequence.
                pending = pending[np.diff(sequence[pending], prepend=0) > 0]
            entries[pending] = joins.exits[pending - 1]
        return joins
