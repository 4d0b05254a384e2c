"""Builds the `default` model in two stages.

The first network never hears the parliament corpus. It labels the unlabelled English speech for the second.
"""

import logging
from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import soundfile
import torch

from annotate import Annotation, Detector
from annotate.corpus.pairing import Entry, labelled_recordings
from annotate.detection.network_scorer import NetworkScorer
from annotate.learning.training import describe
from annotate.learning.training_data import Example, load_example, prepare
from annotate.speakers.recording import Recording
from annotate.support.writing import replacing
from chmm.runtime import parallel_map
from recipes.neural import material, pseudo_labels
from recipes.neural.anchoring import with_anchors
from recipes.neural.assemble import assemble
from recipes.neural.export import to_scorer
from recipes.neural.finetune import Schedule, finetune
from recipes.neural.material import LABELS, Material
from recipes.neural.network import Network
from recipes.simulator import RATE, acoustics
from recipes.simulator.responses import steady_sounds
from recipes.simulator.staging import Dialogue
from recipes.workspace import LICENCE, Workspace

ENCODER, LAYERS = "openai/whisper-tiny", 4
SCHEDULES = {
    "first": Schedule({"dialogues": 45, "replies": 15, "mixes": 25, "clips": 11, "nothing": 4}, steps=400),
    "default": Schedule(
        {"dialogues": 28, "replies": 12, "mixes": 18, "parliament": 24, "english": 8, "real_vowels": 7, "nothing": 3},
        steps=1800,
    ),
}
# Every so-manyth recording is kept from the network, for the decoder and the confidences.
_HELD_OUT_DIALOGUES, _HELD_OUT_CLIPS = 10, 8

logger = logging.getLogger(__name__)


def _split(items: list, every: int) -> tuple[list, list]:
    """Training, held out."""
    return [item for position, item in enumerate(items) if position % every], items[::every]


def _parliament(workspace: Workspace) -> tuple[list[Entry], list[Entry]]:
    return _split(labelled_recordings(workspace.data / "train" / "parliament"), _HELD_OUT_CLIPS)


def _training_dialogues(workspace: Workspace, split: str) -> list[Path]:
    return _split(workspace.dry(split), _HELD_OUT_DIALOGUES)[0]


def _render(workspace: Workspace, kind: str) -> Iterable[list[Material]]:
    seed = sum(kind.encode())

    def each(make: Callable[..., list[Material]], items: Iterable, run: Callable = parallel_map) -> Iterable:
        return run(lambda job: make(job[1], np.random.default_rng([seed, job[0]])), enumerate(items))

    clips = workspace.data / "train" / "clips"
    if kind == "dialogues":
        return each(material.from_dialogue, _training_dialogues(workspace, "train") * 3)
    if kind == "replies":
        return each(material.from_dialogue, _training_dialogues(workspace, "replies") * 3)
    if kind == "mixes":
        dialogues = _training_dialogues(workspace, "train") + _training_dialogues(workspace, "replies")
        return each(material.from_mix, dialogues * 2)
    if kind == "nothing":
        return each(lambda _, rng: material.from_nothing(rng), range(200))
    if kind == "english":
        teacher = _train(workspace, "first")
        paths = sorted((workspace.data / "train" / "unlabelled").glob("*.opus"))
        speech = (soundfile.read(path, dtype="float32")[0] for path in paths)
        pieces = [piece for x in speech for piece in material.cut(x, pseudo_labels.label(x, teacher), seconds=30)]
        return each(lambda piece, rng: material.from_monologue(piece[0], piece[1], 5, rng), pieces)
    if kind == "clips":
        return each(lambda _, rng: material.from_clips(clips, steady_sounds(clips)[1], rng), range(150), map)
    parliament = [
        (soundfile.read(entry.source.audio, dtype="float32")[0], Annotation.load(entry.labels).tokens("A"))
        for entry in _parliament(workspace)[0]
    ]
    if kind == "parliament":
        return each(lambda clip, rng: material.from_monologue(clip[0], clip[1], 2, rng), parliament)
    vowels = [
        x[round(s.start * RATE) : round(s.end * RATE)]
        for x, spans in parliament
        for s in spans
        if s.end - s.start > 0.25
    ]
    # One at a time: Praat's random state is shared.
    return each(lambda _, rng: material.from_clips(clips, vowels, rng), range(400), map)


def load_material(workspace: Workspace, kind: str) -> Material:
    path = workspace.folder / "material" / f"{kind}.npz"
    if not path.exists():
        logger.info("Rendering %s", kind)
        rendered = material.join(part for parts in _render(workspace, kind) for part in parts)
        with replacing(path) as temporary, temporary.open("wb") as file:
            np.savez(file, inputs=rendered.inputs, targets=rendered.targets)
    return Material(**np.load(path))


def held_out_examples(workspace: Workspace, scorer: NetworkScorer, *, parliament: bool) -> list[Example]:
    def simulated(job: tuple[int, Path]) -> Example:
        dialogue = Dialogue.load(job[1])
        samples = acoustics.record(dialogue, np.random.default_rng(job[0]))
        recording = Recording.of_tracks(list(samples.T.copy()), len(samples) / RATE)
        return prepare("simulated", recording, acoustics.reference(dialogue), scorer.extract)

    def real(entry: Entry) -> Example:
        return load_example(entry.source, Annotation.load(entry.labels), scorer.extract)

    paths = [path for split in ("train", "replies") for path in _split(workspace.dry(split), _HELD_OUT_DIALOGUES)[1]]
    return parallel_map(simulated, enumerate(paths)) + parallel_map(
        real, _parliament(workspace)[1] if parliament else []
    )


def _train(workspace: Workspace, name: str) -> Detector:
    path, schedule = workspace.folder / f"{name}.chmm", SCHEDULES[name]
    if not path.exists():
        sources = {kind: load_material(workspace, kind) for kind in schedule.shares}
        torch.manual_seed(schedule.seed)
        network = finetune(Network(ENCODER, LAYERS, len(LABELS)), sources, schedule, path.with_suffix(".checkpoint"))
        scorer = to_scorer(network)
        held_out = held_out_examples(workspace, scorer, parliament="parliament" in schedule.shares)
        minutes = {kind: round(len(source.targets) / 6000) for kind, source in sources.items()}
        record = {
            "encoder": ENCODER,
            "settings": asdict(schedule),
            "minutes": minutes,
            "calibration": describe(held_out),
        }
        replace(assemble(scorer, held_out), training=record | {"licence": LICENCE}).save(path)
    return Detector.load(path)


def build(workspace: Workspace, name: str) -> Detector:
    """The model of one of the `SCHEDULES`, trained and given its anchors now unless the workspace has it."""
    path = workspace.folder / f"{name}-anchored.chmm"
    if not path.exists():
        with_anchors(workspace, _train(workspace, name), parliament="parliament" in SCHEDULES[name].shares).save(path)
    return Detector.load(path)
