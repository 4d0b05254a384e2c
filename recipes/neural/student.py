"""A network that never heard the parliament corpus, from which the learning curve starts.

It learns from the isolated clips, and from the English speech as the shipped model labels it. It borrows that
model's decoder. It needs no synthetic speech, so it is built in minutes.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import soundfile
import soxr
import torch

from annotate import Detector
from recipes.neural import material
from recipes.neural.anchoring import with_anchors
from recipes.neural.build import ENCODER, LAYERS, load_material
from recipes.neural.export import to_scorer
from recipes.neural.finetune import Schedule, finetune
from recipes.neural.network import Network
from recipes.simulator import RATE
from recipes.workspace import Workspace

_SCHEDULE = Schedule({"english": 76, "clips": 20, "nothing": 4}, steps=400)
_VERSIONS = 2  # of each piece of English, besides the original


def _english(workspace: Workspace, teacher: Detector) -> Iterator[material.Material]:
    train, rng = workspace.data / "train", np.random.default_rng(0)
    for path in sorted([*train.glob("calls*/*.flac"), *train.glob("unlabelled/*.opus")]):
        for channel in soxr.resample(*soundfile.read(path, dtype="float32", always_2d=True), RATE).T:
            samples = np.ascontiguousarray(channel)
            tokens = teacher.annotate(samples, rate=RATE, names=["A"]).tokens("A")
            for piece, spans in material.cut(samples, tokens, seconds=30):
                yield from material.from_monologue(piece, spans, _VERSIONS, rng)


def build_student(workspace: Workspace) -> Detector:
    """Trained now, unless the workspace has it."""
    path = workspace.folder / "student.chmm"
    if not path.exists():
        teacher = Detector.load()
        sources = {kind: load_material(workspace, kind) for kind in ("clips", "nothing")}
        sources["english"] = material.join(_english(workspace, teacher))
        torch.manual_seed(_SCHEDULE.seed)
        network = Network(ENCODER, LAYERS, len(material.LABELS))
        scorer = to_scorer(finetune(network, sources, _SCHEDULE, path.with_suffix(".checkpoint")))
        student = replace(teacher, scorer=scorer, training={}, origin={})
        with_anchors(workspace, student, parliament=False, simulated=False).save(path)
    return Detector.load(path)
