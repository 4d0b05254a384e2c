"""The paper's sizes: ten minutes of frames, and 18 states x 4 Gaussians x 25 dimensions."""

from functools import partial

import numpy as np

import chmm
import cqt_f0
from benchmarks import peers
from benchmarks.material import LENGTHS, Material, random_hmm
from benchmarks.models import our_jobs
from benchmarks.timing import against, best_time, duration, header, once, row

_FRAMES = 60_000
SECONDS: dict[str, float] = {}  # the peers' times for ten minutes, from which `annotation` adds up their chain


def run(material: Material) -> None:
    hmm = random_hmm()
    coupled = chmm.CoupledHMM(hmm, np.kron(hmm.transitions, hmm.transitions))
    features = coupled.sample(_FRAMES, seed=0).frames
    header("Job", "chmm", "Peers")
    for title, kind, sequences in (("Baum-Welch iteration", "fit", 60), ("Emissions and Viterbi", "decode", 1)):
        batch = np.array(np.split(features.a, sequences))
        ours = best_time(our_jobs(hmm, batch)[kind])
        row(
            title,
            duration(ours),
            against(
                ours, {n: best_time(p(hmm, batch)[kind], compiles=n == "dynamax") for n, p in peers.HMM_PEERS.items()}
            ),
        )
    ours, SECONDS["joint"] = (
        best_time(lambda: coupled.decode(features)),
        once(peers.hmmlearn_coupled_viterbi(coupled, features)),
    )
    row(
        "Emissions and coupled Viterbi, 324 states",
        duration(ours),
        against(ours, {"hmmlearn's kernel": SECONDS["joint"]}),
    )
    for states, dimensions in ((3, 4), (6, 12)):
        rng = np.random.default_rng(0)
        shape, sticky = (states, 1, dimensions), 0.9 * np.eye(states) + 0.1 / states
        own = chmm.GMMHMM(sticky.mean(axis=0), sticky, np.ones(shape[:2]), rng.normal(size=shape), np.ones(shape))
        pair = chmm.CoupledHMM(own)
        streams = pair.sample(_FRAMES, seed=0).frames
        ours = best_time(partial(pair.fit, [streams], 1, symmetric=False, emissions=True))
        title = f"Coupled Baum-Welch iteration with emissions, two chains of {states} states in {dimensions} dimensions"
        row(title, duration(ours), against(ours, {"hmmlearn": best_time(peers.hmmlearn_coupled_fit(pair, streams))}))
    SECONDS["emissions"] = best_time(partial(peers.hmmlearn_model(hmm)._compute_log_likelihood, features.a))
    for length, seconds in LENGTHS.items():
        samples, clock = material.repeated(seconds).sum(axis=1), best_time if seconds < 3600 else once
        for (name, jobs), function in zip(
            peers.feature_jobs(samples).items(), (cqt_f0.constant_q, cqt_f0.mfcc), strict=True
        ):
            ours, theirs = (
                best_time(partial(function, samples, 16_000)),
                {peer: clock(job) for peer, job in jobs.items()},
            )
            row(f"One channel's {name}, {length}", duration(ours), against(ours, theirs))
            if seconds == 600:
                SECONDS[name] = theirs["librosa"]
