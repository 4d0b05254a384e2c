"""What each part of the decoder adds to the default network, and whether F0 cepstra would help it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import cqt_f0
from annotate import Annotation, Detector
from annotate.audio.source import Source
from annotate.detection import mixture_scorer as classic
from annotate.detection.encoder import FRAMES_PER_STEP
from annotate.detection.network_scorer import Embedding, NetworkScorer
from annotate.labels.names import LETTERS
from annotate.labels.spans import FRAME_RATE
from annotate.learning.references import read_references
from annotate.learning.training_data import Example, load_example, load_examples, mask_spans
from annotate.metrics.counts import Scores, pool
from annotate.metrics.scoring import compare
from annotate.speakers.recording import Recording
from chmm.runtime import parallel_map
from chmm.topology import STATES_PER_LABEL, UNKNOWN
from recipes import classic as classic_recipe
from recipes.neural.assemble import assemble
from recipes.neural.build import held_out_examples
from recipes.neural.network import HEAD_WIDTH
from recipes.tables import f_scores, print_header, print_row
from recipes.workspace import Workspace

_EVERY = 3  # of the training recordings, for the new heads
_KEYS = {
    "parliament": ("filler event", "filler frame"),
    "dialogues": ("feedback event", "feedback frame", "speech frame"),
    "meetings": ("filler event", "feedback event"),
    "simulated": ("filler event", "feedback event"),
}


def _best_label_per_frame(scorer: NetworkScorer, example: Example) -> Scores:
    tracks = [
        table[:, ::STATES_PER_LABEL][:, : len(scorer.outputs)].argmax(axis=1)
        for table in scorer.score_features(example.features)
    ]
    tiers = {
        speaker: sorted(
            span for n, label in enumerate(scorer.outputs) if label for span in mask_spans(track == n, label)
        )
        for speaker, track in zip(LETTERS, tracks, strict=False)
    }
    return compare(example.reference, Annotation(tiers, example.frames / FRAME_RATE))


def _with_f0(scorer: NetworkScorer, recording: Recording) -> list[Embedding]:
    """The embedding, followed by the 18 F0 features of the classic model."""
    return [
        own._replace(
            values=np.hstack([own.values, f0.values[own.heard[::FRAMES_PER_STEP], cqt_f0.F0_COLUMNS]], dtype=np.float16)
        )
        for own, f0 in zip(scorer.extract(recording), classic.extract(recording), strict=True)
    ]


def _refit(detector: Detector, train: Sequence[Example], columns: np.ndarray, seed: int) -> Callable[[Example], Scores]:
    """Scores from a new small head on those columns, through the shipped decoder."""
    scorer = detector.scorer
    assert isinstance(scorer, NetworkScorer)
    pairs = [pair for example in train for pair in zip(example.features, example.tracks(scorer.outputs), strict=True)]
    x = np.concatenate([own.values[::3, columns] for own, _ in pairs], dtype=np.float32)
    y = np.concatenate([track[own.heard[::FRAMES_PER_STEP]][::3] for own, track in pairs])
    head = make_pipeline(
        StandardScaler(), MLPClassifier((32,), batch_size=512, tol=0.01, n_iter_no_change=4, random_state=seed)
    )
    head.fit(x[y != UNKNOWN], y[y != UNKNOWN])

    def score(example: Example) -> Scores:
        tables = [
            scorer.table(
                np.log(head.predict_proba(own.values[:, columns].astype(np.float32)) + 1e-9), own.heard, own.frames
            )
            for own in example.features
        ]
        return compare(example.reference, detector.label(tables, example.frames / FRAME_RATE))

    return score


def report(workspace: Workspace) -> None:
    shipped = Detector.load()
    scorer = shipped.scorer
    assert isinstance(scorer, NetworkScorer)
    load = partial(load_examples, extract=partial(_with_f0, scorer), all_checked=False)
    tests = {
        name: load(workspace.recorded("test") if name == "simulated" else workspace.data / "dev" / name)
        for name in _KEYS
    }

    def measure(score: Callable[[Example], Scores]) -> list[float]:
        return [f for name, keys in _KEYS.items() for f in f_scores(pool(map(score, tests[name])), keys)]

    def plain(example: Example) -> Example:
        return replace(
            example, features=[own._replace(values=own.values[:, : scorer.encoder.width]) for own in example.features]
        )

    print_header("System", *(f"{name} {key}" for name, keys in _KEYS.items() for key in keys))
    print_row("Network alone", *measure(lambda example: _best_label_per_frame(scorer, plain(example))))
    held_out = held_out_examples(workspace, scorer, parliament=True)
    decoders = {
        "+ durations": assemble(scorer, held_out, coupling="none", pre_labels=False),
        "+ partner": assemble(scorer, held_out, pre_labels=False),
        "+ pre-labels": assemble(scorer, held_out, pre_labels=True),
    }
    for name, detector in decoders.items():
        print_row(name, *measure(lambda example: plain(example).score(detector)))  # noqa: B023

    def example_for_heads(pair: tuple[Source, Annotation]) -> Example:
        return load_example(*pair, partial(_with_f0, scorer))

    references = read_references(classic_recipe.corpus(workspace), None, all_checked=False)
    train, width = parallel_map(example_for_heads, references[::_EVERY]), scorer.encoder.width
    heads = {
        "New head": np.r_[:HEAD_WIDTH],
        "New head with F0 cepstra": np.r_[:HEAD_WIDTH, width : width + cqt_f0.F0_COLUMNS.stop],
    }
    for name, columns in heads.items():
        print_row(name, *np.mean([measure(_refit(shipped, train, columns, seed)) for seed in range(3)], axis=0))
