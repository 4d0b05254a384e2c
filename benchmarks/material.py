"""Inputs for the timings."""

from pathlib import Path

import numpy as np
import soundfile
import soxr

import chmm
from chmm.topology import join_labels

LABELS, COMPONENTS, DIMENSIONS = 6, 4, 25


def paper_sized_hmm() -> chmm.GMMHMM:
    """18 states x 4 Gaussians x 25 dimensions, with states that overlap about as much as real ones."""
    rng = np.random.default_rng(0)
    chain = join_labels([], np.full((LABELS, 3), 0.9), np.ones((LABELS, LABELS), bool))
    shape = chain.states, COMPONENTS, DIMENSIONS
    weights = rng.dirichlet(np.full(COMPONENTS, 5), chain.states)
    return chmm.GMMHMM(chain.start, chain.matrix, weights, rng.normal(0, 0.3, shape), rng.uniform(0.7, 1.4, shape))


def write_dialogue(source: Path, path: Path, seconds: float, *, rate: int = 16_000, subtype: str | None = None) -> Path:
    """The two-channel `source`, repeated to that length."""
    samples, original = soundfile.read(source, dtype="float32")
    samples = soxr.resample(samples, original, rate).clip(-1, 1)
    with soundfile.SoundFile(path, "w", rate, 2, subtype) as file:
        for written in range(0, round(seconds * rate), len(samples)):
            file.write(samples[: round(seconds * rate) - written])
    return path
