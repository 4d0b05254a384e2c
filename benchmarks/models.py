"""HMMs of many sizes, against the fastest peer at each job."""

from functools import partial

import numpy as np

import chmm
from benchmarks import peers
from benchmarks.material import Material, random_hmm
from benchmarks.timing import against_fastest, best_time, header, row

# States, Gaussians, whether sparse, sequences, and frames in each
_CASES = (
    (3, 1, False, 1, 50_000),
    (3, 1, False, 3000, 30),
    (18, 4, True, 1000, 30),
    (48, 8, False, 1, 3000),
    (200, 1, False, 1, 2000),
    (198, 32, True, 4, 100),
)
_SLOW = 0.4  # seconds, past which a peer gets no more runs than it needs


def our_jobs(model: chmm.GMMHMM, batch: np.ndarray) -> peers.Jobs:
    data = np.concatenate(batch), [batch.shape[1]] * len(batch)
    return {
        "decode": partial(model.decode, *data),
        "posteriors": partial(model.posteriors, *data),
        "fit": partial(model.fit, batch, 1),
    }


def run(material: Material) -> None:
    header("States x Gaussians", "Frames", "Viterbi", "Posteriors", "Baum-Welch iteration")
    for states, components, sparse, sequences, frames in _CASES:
        model = random_hmm(states, components, sparse=sparse)
        batch = np.array([model.sample(frames, seed=seed).frames for seed in range(sequences)], np.float32)
        theirs = {name: prepare(model, batch) for name, prepare in peers.HMM_PEERS.items()}
        cells = [
            against_fastest(
                best_time(job),
                {
                    name: best_time(jobs[kind], budget=_SLOW, compiles=name == "dynamax")
                    for name, jobs in theirs.items()
                },
            )
            for kind, job in our_jobs(model, batch).items()
        ]
        row(f"{states} x {components}, {'sparse' if sparse else 'dense'}", f"{sequences} x {frames}", *cells)
