"""Whether the default model's confidences say how often its tokens are true, on real speech."""

from itertools import pairwise

import numpy as np
from sklearn.metrics import roc_auc_score

from annotate import Detector
from annotate.detection.candidates import confidences
from annotate.detection.thresholds import REVIEW_THRESHOLD
from annotate.labels.spans import FILLER
from annotate.learning.calibration import judge
from annotate.learning.training_data import load_examples
from recipes.tables import DEV_SETS, print_header, print_row
from recipes.workspace import Workspace

_BINS = 10
_SHOWN = (REVIEW_THRESHOLD, 0.1, 0.4, 0.7, 0.9, 0.97, 1.01)


def calibration_error(chances: np.ndarray, is_true: np.ndarray) -> float:
    """The mean gap between the confidence and the share of true tokens, over bins of equal width."""
    bins = np.minimum((chances * _BINS).astype(int), _BINS - 1)
    return float(np.abs(np.bincount(bins, chances - is_true)).sum() / len(chances))


def report(workspace: Workspace, detector: Detector | None = None) -> None:
    detector, judged = detector or Detector.load(), []
    for name in DEV_SETS:
        for example in load_examples(workspace.data / "dev" / name, detector.scorer.extract):
            pairs = judge(detector.decoder, example, detector.scorer.score_features(example.features))
            # The dialogues' transcripts omit most fillers, so they cannot say which are false.
            judged += [(own, is_true) for own, is_true in pairs if (name, own.label) != ("dialogues", FILLER)]
    chances = confidences([candidate for candidate, _ in judged], detector.confidence_weights)
    is_true = np.array([is_true for _, is_true in judged])

    print_header("Confidence", "Tokens", "Mean confidence", "Share that is true")
    for low, high in pairwise(_SHOWN):
        if (chosen := (chances >= low) & (chances < high)).any():
            print_row(f"{low} to {min(high, 1)}", chosen.sum(), chances[chosen].mean(), is_true[chosen].mean())
    print_header("Threshold", "Tokens", "Expected calibration error", "AUC of true against false")
    for name, threshold in (("default", detector.threshold), ("`review`", REVIEW_THRESHOLD)):
        chosen = chances >= threshold
        error = calibration_error(chances[chosen], is_true[chosen])
        print_row(name, chosen.sum(), error, roc_auc_score(is_true[chosen], chances[chosen]))
