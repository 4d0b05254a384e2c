"""Gives a trained model what adapting and cross-validation need: its anchors, and fingerprints of what it heard.

The anchors sum up ten minutes of each of several kinds of training speech. Neither changes what the model finds.
"""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import soundfile

from annotate import Detector
from annotate.audio.source import Source
from annotate.corpus.pairing import labelled_recordings
from annotate.detection.network_scorer import Embedding, NetworkScorer
from annotate.labels.spans import FRAME_RATE
from annotate.learning.anchors import summarise
from annotate.learning.repeats import HEARD
from annotate.learning.training_data import fingerprint_of
from annotate.speakers.recording import Recording
from annotate.support.progress import map_with_progress
from recipes.neural.supplies import SYNTHETIC_DIALOGUES
from recipes.simulator import RATE, acoustics
from recipes.simulator.staging import Dialogue
from recipes.workspace import Workspace

_SECONDS = 10  # of each stretch
_STRETCHES = 60  # of each kind of speech
_DIALOGUES = 24  # enough for that many stretches


def _evenly[Item](items: Sequence[Item], count: int) -> list[Item]:
    positions = np.linspace(0, len(items), min(count, len(items)), endpoint=False)
    return [items[int(position)] for position in positions]


def _recording(samples: np.ndarray) -> Recording:
    """From samples (samples,) or (samples, channels)."""
    tracks = np.ascontiguousarray(np.atleast_2d(samples.T), np.float32)
    return Recording.of_tracks(list(tracks), len(samples) / RATE)


def _simulated(paths: Sequence[Path], *, mixed: bool) -> Iterable[Recording]:
    for path in _evenly(paths, _DIALOGUES):
        dialogue, rng = Dialogue.load(path), np.random.default_rng(int(path.stem))
        yield _recording(acoustics.mix_down(dialogue, rng)[0] if mixed else acoustics.record(dialogue, rng))


def _excerpts(paths: Sequence[Path]) -> Iterable[Recording]:
    """Stretches from all over some long files."""
    for path in paths:
        last = soundfile.info(path).frames - _SECONDS * RATE
        for start in np.linspace(0, last, _STRETCHES // len(paths)).astype(int):
            yield _recording(soundfile.read(path, _SECONDS * RATE, start, dtype="float32")[0])


def _stretches(scorer: NetworkScorer, recording: Recording) -> list[list[Embedding]]:
    channels, count = scorer.extract(recording), max(1, round(recording.duration / _SECONDS))
    edges = np.linspace(0, recording.duration * FRAME_RATE, count + 1).astype(int).tolist()
    return [[channel.between(first, stop) for channel in channels] for first, stop in itertools.pairwise(edges)]


def _fingerprint(source: Source) -> str:
    return fingerprint_of(Recording.read(source))


def with_anchors(workspace: Workspace, detector: Detector, *, parliament: bool) -> Detector:
    """The detector with new anchors, and with the fingerprints of what it heard in its training record.

    `parliament` says whether it was trained on that corpus. If not, its anchors know nothing of it either.
    """
    scorer, train = detector.scorer, workspace.data / "train"
    assert isinstance(scorer, NetworkScorer)
    heard = [entry.source for entry in labelled_recordings(train / "parliament")] if parliament else []
    dialogues = workspace.dry("train", SYNTHETIC_DIALOGUES)
    kinds = [
        (Recording.read(source) for source in _evenly(heard, _STRETCHES)),
        _simulated(dialogues[::2], mixed=False),
        _simulated(dialogues[1::2], mixed=True),
        (Recording.load(path) for path in sorted(train.glob("calls*/*.flac"))),
        _excerpts(sorted((train / "unlabelled").glob("*.opus"))),
        _excerpts([train / "banks" / "read-native.opus"]),
        _excerpts([train / "banks" / "read-learners.opus"]),
    ]
    stretches = []
    for recordings in kinds:
        by_recording = map_with_progress(partial(_stretches, scorer), recordings, "Anchoring")
        stretches += _evenly([stretch for own in by_recording for stretch in own], _STRETCHES)
    training = {**detector.training, HEARD: map_with_progress(_fingerprint, heard, "Taking fingerprints")}
    return replace(detector, scorer=replace(scorer, anchors=summarise(scorer, stretches)), training=training)
