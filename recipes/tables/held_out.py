"""The default model on people whom it never heard and on whom nothing was chosen: their noises, reading and tokens."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

import numpy as np

from annotate import Annotation, Detector
from annotate.metrics.counts import pool
from chmm.runtime import parallel_map
from recipes.banks import read_bank
from recipes.neural import held_out
from recipes.neural.supplies import Supplies
from recipes.simulator import RATE
from recipes.tables import f_scores, print_header, print_row
from recipes.workspace import Workspace

_NOISES = ("cough", "breath", "throat-clear", "sneeze", "laugh")
_KEYS = ("filler event", "filler collar", "filler form", "feedback event", "feedback collar", "feedback form")


def _count_tokens(annotate: Callable[[np.ndarray], Annotation], samples: np.ndarray) -> int:
    found = annotate(samples)
    return sum(len(found.tokens(speaker)) for speaker in found.speakers)


def report(workspace: Workspace, detector: Detector | None = None) -> None:
    detector, supplies = detector or Detector.load(), Supplies(workspace, "test")
    count = partial(_count_tokens, partial(detector.annotate, rate=RATE))

    print_header("Noise, each clip as a file", "Clips", "With a token")
    noises = [clip for bank in ("coughs-breaths", "noises") for clip in read_bank(supplies.train, bank, "test")]
    for kind in _NOISES:
        counts = parallel_map(count, [clip.samples for clip in noises if clip.label == kind])
        print_row(kind, len(counts), np.count_nonzero(counts))

    print_header("Reading, each person as a file", "People", "Minutes", "Tokens")
    for bank in ("read-native", "read-learners"):
        clips = defaultdict(list)
        for clip in read_bank(supplies.train, bank, "test"):
            clips[clip.speaker].append(clip.samples)
        readings = list(map(np.concatenate, clips.values()))
        print_row(bank, len(readings), round(sum(map(len, readings)) / RATE / 60), sum(parallel_map(count, readings)))

    print_header("Spliced dialogues", *_KEYS)
    scores = pool(example.score(detector) for example in held_out.spliced(supplies, detector.scorer.extract))
    print_row(f"{scores['filler', 'event'].true + scores['feedback', 'event'].true} tokens", *f_scores(scores, _KEYS))  # type: ignore[index]
