"""Gives a trained network its decoder and its confidences, from recordings that it was not trained on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from annotate.detection.decoder import Decoder
from annotate.detection.detector import Detector
from annotate.detection.network_scorer import NetworkScorer
from annotate.learning.calibration import fit_confidence
from annotate.learning.training_data import Example
from annotate.learning.transitions import fit_joint_matrix, fit_single_chain, label_stays

EVIDENCE_SCALE = 0.3
SHORTEST_TOKEN = 7
# On the validation recordings, this threshold gives the highest F. With these odds, `--threshold review` has its
# highest recall there while its precision stays above 0.4.
THRESHOLD = 0.35
FAINTEST_ODDS = 0.01


def assemble(scorer: NetworkScorer, held_out: Sequence[Example]) -> Detector:
    labels = scorer.labels
    recordings = [example.tracks(labels) for example in held_out]
    scored = [scorer.score_features(example.features) for example in held_out]
    tables = [[table for table, _ in speakers] for speakers in scored]
    single = fit_single_chain(labels, recordings, label_stays(recordings, len(labels)))
    joint = fit_joint_matrix(single, recordings, tables, "viterbi")
    decoder = Decoder(tuple(labels), single, joint, SHORTEST_TOKEN, EVIDENCE_SCALE, np.zeros(len(labels)))
    decoder = replace(decoder, faintest_odds=FAINTEST_ODDS)
    return Detector(scorer, decoder, fit_confidence(decoder, zip(held_out, scored, strict=True)), THRESHOLD, {})
