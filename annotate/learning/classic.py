"""Trains the paper's system: PCA, a left-to-right model for each label, label bigrams, then the coupling."""

from collections.abc import Sequence

import numpy as np
from sklearn.decomposition import PCA

from annotate.detection.decoder import Decoder
from annotate.detection.detector import Detector
from annotate.detection.mixture_scorer import FEATURES, MixtureScorer
from annotate.labels.spans import FRAME_RATE
from annotate.learning.calibration import fit_confidence
from annotate.learning.priors import calibrate_priors
from annotate.learning.settings import Classic, FeatureSet
from annotate.learning.training_data import Example, label_set
from annotate.learning.transitions import Channels, add_pre_labels, fit_joint_matrix, fit_single_chain
from annotate.support.progress import map_with_progress
from chmm import GaussianMixtures
from chmm.spread import variance_floor
from chmm.topology import UNKNOWN, LabelModel, fit_label_model, runs
from cqt_f0 import F0_COLUMNS, MFCC_COLUMNS

_PRINCIPAL_COMPONENTS = ((F0_COLUMNS, 10), (MFCC_COLUMNS, 15))
_PCA_FRAMES = 200_000
_EVIDENCE_SCALE = 0.25
_VARIANCE_FLOOR = 0.01  # of all the data's variance
_GATE = 12.0  # in log-likelihood
_LEAST_SPREAD = 1e-3


def _fit_projection(sample: np.ndarray, features: FeatureSet) -> np.ndarray:
    identity = np.eye(FEATURES)
    if features != "pca":
        return identity[:, {"f0": F0_COLUMNS, "mfcc": MFCC_COLUMNS, "both": slice(None)}[features]]
    parts = []
    for columns, kept in _PRINCIPAL_COMPONENTS:
        # Unscaled, the deltas are so small that PCA would drop them all.
        spread = sample[:, columns].std(axis=0) + _LEAST_SPREAD
        enough = np.resize(sample[:, columns] / spread, (max(len(sample), kept), len(spread)))
        with np.errstate(invalid="ignore"):  # constant features explain 0 / 0 of the variance
            pca = PCA(kept, svd_solver="covariance_eigh").fit(enough)
        parts.append(identity[:, columns] / spread @ pca.components_.T)
    return np.hstack(parts)


def _fit_label_models(
    examples: Sequence[Example], recordings: Sequence[Channels], labels: int, settings: Classic
) -> tuple[MixtureScorer, np.ndarray]:
    """The scorer, and each state's chance (labels, STATES_PER_LABEL) of lasting one more frame."""
    channels = [
        (features.values, track)
        for example, tracks in zip(examples, recordings, strict=True)
        for features, track in zip(example.features, tracks, strict=True)
    ]
    step = 1 + sum(np.count_nonzero(track != UNKNOWN) for _, track in channels) // _PCA_FRAMES
    sample = np.concatenate([features[track != UNKNOWN][::step] for features, track in channels], dtype=float)
    centre = sample.mean(axis=0).astype(np.float32)
    projection = _fit_projection(sample, settings.features).astype(np.float32)
    floor = variance_floor((sample - centre) @ projection, share=_VARIANCE_FLOOR)

    segments: list[list[np.ndarray]] = [[] for _ in range(labels)]
    for features, track in channels:
        projected = (features - centre) @ projection
        for start, stop, label in zip(*runs(track), strict=True):
            if label != UNKNOWN:
                segments[label].append(projected[start:stop])

    def fit_label(own: list[np.ndarray]) -> LabelModel:
        # A corpus may mark no silence or no speech. A model of all its sounds then stands in, and seldom wins.
        own = own or [segment for others in segments for segment in others]
        return fit_label_model(own, floor=floor, components=settings.components)

    models = map_with_progress(fit_label, segments, "Fitting the labels")
    parameters = (np.concatenate([getattr(m.hmm, name) for m in models]) for name in ("weights", "means", "variances"))
    scorer = MixtureScorer(centre, projection, GaussianMixtures(*parameters), _GATE if settings.gate else 0.0)
    return scorer, np.array([model.stays for model in models])


def fit(examples: Sequence[Example], settings: Classic) -> Detector:
    labels = label_set(examples)
    recordings = [example.tracks(labels) for example in examples]
    if settings.pre_labels:
        labels = add_pre_labels(labels, recordings)
    scorer, stays = _fit_label_models(examples, recordings, len(labels), settings)
    scored = map_with_progress(lambda e: scorer.score_features(e.features), examples, "Scoring the recordings")
    tables = [[table for table, _ in speakers] for speakers in scored]
    single = fit_single_chain(labels, recordings, stays)
    joint_matrix = fit_joint_matrix(single, recordings, tables, settings.coupling)
    shortest = round(settings.shortest_token * FRAME_RATE)
    decoder = Decoder(
        tuple(labels), single, joint_matrix, shortest, _EVIDENCE_SCALE, np.zeros(len(labels)), coupled_posteriors=False
    )
    decoder = calibrate_priors(decoder, recordings, tables)
    return Detector(scorer, decoder, fit_confidence(decoder, zip(examples, scored, strict=True)), None, {})
