"""The dynamic-programming kernels. Each runs up to 16 stretches of time at once, one in each vector lane.

Scores are logarithms, shifted at every frame so that the best is 0. So nothing underflows however unlikely the
data, and float32 is as good in the tenth hour as in the first. A joint state's evidence is summed on the spot from
the two speakers' tables `a` and `b`; a single chain has a `b` of one column of zeros.

A `trellis` is (steps + 1, states + 1, LANES): row 0 holds the scores just before the stretches, and the last state
is the one outside the sequence (see `Transitions`).
"""

import numpy as np

from chmm.runtime import inlined, kernel
from chmm.simd import LANES, Vector, any_above, exp, load, log, maximum, splat, store
from chmm.transitions import Edges

IMPOSSIBLE = -1e30  # finite, so that a difference of two is not NaN
_NEGLIGIBLE = 1e-12  # a posterior too small to be worth sharing out
_MANY_EDGES = 6  # for each state
# A score below the first counts as a chance of exactly 0: the second, a little over its exponential, is subtracted.
_FAINTEST_SCORE, _FAINTEST_CHANCE = -60, 1e-26
_SAFE_SUM = 1e-17  # what was too faint to add cannot show in a sum above this


@inlined
def _best_arrival(edges: Edges, scores: np.ndarray, state: int) -> Vector:
    """The score of the best single edge into `state`."""
    best = splat(IMPOSSIBLE)
    for edge in range(edges.offsets[state], edges.offsets[state + 1]):
        best = maximum(load(scores, edges.sources[edge]) + edges.log_weights[edge], best)
    return best


@inlined
def _to_chances(edges: Edges, scores: np.ndarray, chances: np.ndarray) -> bool:
    """With many edges, one exponential for each state saves one for each edge. Returns whether it was done."""
    if len(edges.sources) < _MANY_EDGES * len(scores):
        return False
    for state in range(len(scores)):
        chance = exp(maximum(load(scores, state), _FAINTEST_SCORE))
        store(chances, state, maximum(chance - _FAINTEST_CHANCE, 0))
    return True


@inlined
def _summed_chances(edges: Edges, chances: np.ndarray, state: int) -> Vector:
    """The chance of arriving in `state`. It is summed in two halves, so that no addition waits for the one before."""
    first, stop = edges.offsets[state], edges.offsets[state + 1]
    half = (stop - first) >> np.uint32(1)
    lower = upper = splat(0)
    for edge in range(first, first + half):
        lower = lower + load(chances, edges.sources[edge]) * edges.weights[edge]
        upper = upper + load(chances, edges.sources[edge + half]) * edges.weights[edge + half]
    for edge in range(first + half + half, stop):
        lower = lower + load(chances, edges.sources[edge]) * edges.weights[edge]
    return lower + upper


@inlined
def _is_safe(total: Vector) -> bool:
    """Whether every lane is large enough that the faint chances left out of it do not matter."""
    return not any_above(0 - total, -_SAFE_SUM)


@inlined
def _total_arrival(edges: Edges, scores: np.ndarray, state: int) -> Vector:
    """The score of all the edges into `state` together. It is slower than `_summed_chances`, but always safe."""
    best = _best_arrival(edges, scores, state)
    total = splat(0)
    for edge in range(edges.offsets[state], edges.offsets[state + 1]):
        total = total + exp(load(scores, edges.sources[edge]) + edges.log_weights[edge] - best)
    return best + log(maximum(total, 1))


@kernel
def arrive(edges: Edges, scores: np.ndarray, scratch: np.ndarray, arrived: np.ndarray) -> None:
    """Take each row of `scores` (stretches, states + 1) through one transition, with no evidence."""
    before, now = scratch[0], scratch[1]
    for first in range(0, len(scores), LANES):
        lanes = min(LANES, len(scores) - first)
        for lane in range(lanes):
            for state in range(len(now)):
                before[state, lane] = scores[first + lane, state]
        for state in range(len(now)):
            store(now, state, _total_arrival(edges, before, state))
            for lane in range(lanes):
                arrived[first + lane, state] = now[state, lane]


@inlined
def _advance(
    edges: Edges, maximise: bool, a_states: int, b_states: int, scratch: np.ndarray, before: np.ndarray, now: np.ndarray
) -> None:
    """One frame. `scratch` holds both speakers' evidence, and gets the shift in the row after them."""
    states = a_states * b_states
    shift_row = a_states + b_states
    chances = scratch[shift_row + 1 :]
    shift = splat(IMPOSSIBLE)
    have_chances = not maximise and _to_chances(edges, before, chances)
    for i in range(a_states):
        for j in range(b_states):
            state = i * b_states + j
            if maximise:
                arrival = _best_arrival(edges, before, state)
            else:
                total = _summed_chances(edges, chances, state) if have_chances else splat(0)
                use_total = have_chances and _is_safe(total)
                arrival = log(total) if use_total else _total_arrival(edges, before, state)
            evidence = load(scratch, i) + load(scratch, a_states + j)
            score = maximum(evidence + arrival, IMPOSSIBLE)
            store(now, state, score)
            shift = maximum(score, shift)
    for state in range(states):
        store(now, state, load(now, state) - shift)
    store(now, states, IMPOSSIBLE)
    store(scratch, shift_row, shift)


@kernel
def sweep(
    edges: Edges,
    maximise: bool,
    a: np.ndarray,
    b: np.ndarray,
    firsts: np.ndarray,
    lengths: np.ndarray,
    direction: int,
    chosen: np.ndarray,
    entries: np.ndarray,
    exits: np.ndarray,
    gains: np.ndarray,
    trellis: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """Carry the `chosen` stretches' `entries` through them: Viterbi's recursion if `maximise`, else the forward one.

    The trellis is used as a ring, so two rows are enough where only the results are wanted: each stretch's last
    scores in `exits` (stretches, states + 1), and the sum of its shifts in `gains` (stretches,).
    """
    a_states, b_states, rows = a.shape[1], b.shape[1], trellis.shape[1]
    for first in range(0, len(chosen), LANES):
        batch = chosen[first : first + LANES]
        steps = 0
        for lane, stretch in enumerate(batch):
            steps = max(steps, lengths[stretch])
            gains[stretch] = 0
            for state in range(rows):
                trellis[0, state, lane] = entries[stretch, state]
        for step in range(steps):
            for lane, stretch in enumerate(batch):
                # A lane whose stretch has ended repeats its last frame, and its scores are ignored.
                frame = firsts[stretch] + direction * min(step, lengths[stretch] - 1)
                for i in range(a_states):
                    scratch[i, lane] = a[frame, i]
                for j in range(b_states):
                    scratch[a_states + j, lane] = b[frame, j]
            now = trellis[(step + 1) % len(trellis)]
            _advance(edges, maximise, a_states, b_states, scratch, trellis[step % len(trellis)], now)
            for lane, stretch in enumerate(batch):
                if step < lengths[stretch]:
                    gains[stretch] += scratch[a_states + b_states, lane]
                if step == lengths[stretch] - 1:
                    for state in range(rows):
                        exits[stretch, state] = now[state, lane]


@inlined
def _backtrace(
    edges: Edges, trellis: np.ndarray, firsts: np.ndarray, lengths: np.ndarray, closes: np.ndarray, path: np.ndarray
) -> None:
    """Fill `path` over consecutive stretches, last first. `closes` marks those that end their sequence.

    Choosing a predecessor again for the one best path is far cheaper than storing one for every state.
    """
    outside = trellis.shape[1] - 1
    for lane in range(len(firsts) - 1, -1, -1):
        state = outside if closes[lane] else path[firsts[lane] + lengths[lane]]
        for step in range(lengths[lane], 0, -1):
            best = -np.inf
            for edge in range(edges.offsets[state], edges.offsets[state + 1]):
                score = trellis[step, edges.sources[edge], lane] + edges.log_weights[edge]
                if score > best:
                    best, state = score, edges.sources[edge]
            path[firsts[lane] + step - 1] = state


@kernel
def trace(
    edges: Edges, where: tuple, joins: tuple, workspace: tuple, every: np.ndarray, closes: np.ndarray, path: np.ndarray
) -> None:
    """Fill `path`, sweeping `every` stretch again a batch at a time, last first."""
    a, b, firsts, lengths, direction = where
    entries, exits, gains = joins
    trellis, scratch = workspace
    maximise = np.bool_(True)  # for a plain True, numba would compile `sweep` once more
    last_batch = (len(every) - 1) // LANES * LANES
    for first in range(last_batch, -1, -LANES):
        batch = slice(first, first + LANES)
        sweep(edges, maximise, a, b, firsts, lengths, direction, every[batch], entries, exits, gains, trellis, scratch)
        _backtrace(edges, trellis, firsts[batch], lengths[batch], closes[batch], path)


@inlined
def _write_marginals(
    joint: np.ndarray,
    step: int,
    firsts: np.ndarray,
    lengths: np.ndarray,
    sums: np.ndarray,
    a: np.ndarray,
    b: np.ndarray,
) -> None:
    """Sum joint weights to each speaker's distribution, and write these to the frames at `step`."""
    a_states, b_states = a.shape[1], b.shape[1]
    for row in range(a_states + b_states):
        store(sums, row, 0)
    total = splat(0)
    for i in range(a_states):
        for j in range(b_states):
            weight = load(joint, i * b_states + j)
            store(sums, i, load(sums, i) + weight)
            store(sums, a_states + j, load(sums, a_states + j) + weight)
        total = total + load(sums, i)
    for row in range(a_states + b_states):
        store(sums, row, load(sums, row) / total)
    for lane in range(len(firsts)):
        if step < lengths[lane]:
            for i in range(a_states):
                a[firsts[lane] + step, i] = sums[i, lane]
            for j in range(b_states):
                b[firsts[lane] + step, j] = sums[a_states + j, lane]


@kernel
def marginalise(
    trellis: np.ndarray,
    firsts: np.ndarray,
    lengths: np.ndarray,
    joint: np.ndarray,
    scratch: np.ndarray,
    a: np.ndarray,
    b: np.ndarray,
) -> None:
    """Write each speaker's filtered distribution from a forward trellis."""
    for step in range(max(lengths)):
        for state in range(len(joint)):
            store(joint, state, exp(load(trellis[step + 1], state)))
        _write_marginals(joint, step, firsts, lengths, scratch, a, b)


@inlined
def _smooth(
    edges: Edges,
    trellis: np.ndarray,
    firsts: np.ndarray,
    lengths: np.ndarray,
    last_posteriors: np.ndarray,
    joints: np.ndarray,
    shares: np.ndarray,
    scratch: np.ndarray,
    a: np.ndarray,
    b: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Write each speaker's posteriors from a forward trellis, and add each edge's expected count to `counts`.

    Going back from `last_posteriors` (stretches, states + 1), a state's posterior is shared out among its
    predecessors in proportion to their forward scores. These are true probabilities, so they need no scaling.
    """
    states = trellis.shape[1] - 1
    now, before, chances = joints[0], joints[1], joints[2]
    for step in range(max(lengths) - 1, -1, -1):
        for lane in range(len(firsts)):
            if step == lengths[lane] - 1:
                for state in range(states):
                    now[state, lane] = last_posteriors[lane, state]
        _write_marginals(now, step, firsts, lengths, scratch, a, b)
        scores = trellis[step]
        have_chances = _to_chances(edges, scores, chances)
        for state in range(states + 1):
            store(before, state, 0)
        for state in range(states):
            posterior = load(now, state)
            if not any_above(posterior, _NEGLIGIBLE):
                continue
            first, stop = edges.offsets[state], edges.offsets[state + 1]
            total = splat(0)
            if have_chances:
                for edge in range(first, stop):
                    share = load(chances, edges.sources[edge]) * edges.weights[edge]
                    store(shares, edge - first, share)
                    total = total + share
            if not _is_safe(total):
                best, total = _best_arrival(edges, scores, state), splat(0)
                for edge in range(first, stop):
                    share = exp(load(scores, edges.sources[edge]) + edges.log_weights[edge] - best)
                    store(shares, edge - first, share)
                    total = total + share
                total = maximum(total, 1)
            scale = posterior / total
            for edge in range(first, stop):
                flow = load(shares, edge - first) * scale
                store(before, edges.sources[edge], load(before, edges.sources[edge]) + flow)
                store(counts, edge, load(counts, edge) + flow)
        now, before = before, now


@kernel
def smooth(
    edges: Edges,
    where: tuple,
    joins: tuple,
    workspace: tuple,
    chosen: np.ndarray,
    ends: tuple,
    tables: tuple,
    results: tuple,
) -> None:
    """Sweep and smooth the `chosen` stretches, whose firsts, lengths and last posteriors are in `ends`."""
    a, b, firsts, lengths, direction = where
    entries, exits, gains = joins
    trellis, scratch = workspace
    chosen_firsts, chosen_lengths, last_posteriors = ends
    joints, shares, lane_counts = tables
    own, partner, counts = results
    maximise = np.bool_(False)  # for a plain False, numba would compile `sweep` once more
    for first in range(0, len(chosen), LANES):
        batch = slice(first, first + LANES)
        sweep(edges, maximise, a, b, firsts, lengths, direction, chosen[batch], entries, exits, gains, trellis, scratch)
        for state in range(len(shares)):
            store(joints[0], state, 0)
            store(joints[1], state, 0)
        _smooth(
            edges,
            trellis,
            chosen_firsts[batch],
            chosen_lengths[batch],
            last_posteriors[batch],
            joints,
            shares,
            scratch,
            own,
            partner,
            lane_counts,
        )
        for edge in range(len(counts)):  # in double precision, since there may be millions of batches
            for lane in range(LANES):
                counts[edge] += lane_counts[edge, lane]
            store(lane_counts, edge, 0)
