"""Adapting a model that never heard the parliament corpus to more and more of it."""

import time

import numpy as np

from annotate.detection.network_scorer import NetworkScorer
from annotate.labels.spans import FRAME_RATE
from annotate.learning.adaptation import adapt
from annotate.learning.training_data import load_examples
from annotate.metrics.counts import pool
from recipes.neural.build import build
from recipes.tables import f_scores, print_header, print_row
from recipes.workspace import Workspace

_KEYS = ("filler event", "filler frame", "filler collar")
_DRAWS = {2: 10, 5: 10, 15: 5, 60: 2}  # for each amount in minutes


def report(workspace: Workspace) -> None:
    start = build(workspace, "first")
    assert isinstance(start.scorer, NetworkScorer)
    corpora = (workspace.data / split / "parliament" for split in ("train", "dev"))
    train, dev = (load_examples(corpus, start.scorer.extract) for corpus in corpora)
    print_header("Minutes", "Draws", "Adapted", *_KEYS, "Worst event F", "Worst loss", "Seconds")
    unadapted = f_scores(pool(example.score(start) for example in dev), _KEYS)
    print_row(0, "", "", *unadapted, unadapted[0], "", "")
    for minutes, draws in _DRAWS.items():
        results, adapted, seconds = [], 0, 0.0
        for draw in range(draws):
            shuffled = [train[index] for index in np.random.default_rng(draw).permutation(len(train))]
            count = np.searchsorted(np.cumsum([example.frames for example in shuffled]), minutes * 60 * FRAME_RATE)
            began = time.perf_counter()
            detector, check = adapt(start, shuffled[: count + 1])
            seconds += time.perf_counter() - began
            adapted += check.replaced
            results.append(f_scores(pool(example.score(detector) for example in dev), _KEYS))
        worst_event_f = min(f[0] for f in results)
        worst_loss = max(0.0, float(np.max(np.subtract(unadapted, results))))  # of any draw, by any measure
        print_row(minutes, draws, adapted, *np.mean(results, axis=0), worst_event_f, worst_loss, round(seconds / draws))
