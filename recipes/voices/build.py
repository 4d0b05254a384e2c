"""Builds annotate/models/voices.chmm."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from annotate.speakers.recording import Recording
from annotate.speakers.voices.comparing import Judge
from annotate.speakers.voices.finding import listen
from annotate.speakers.voices.model import Networks
from annotate.support.model_file import Contents
from cqt_f0 import SAMPLE_RATE
from recipes.voices import export, mixes, training
from recipes.voices.judging import Lesson, train_judge
from recipes.voices.network import VoiceNetwork
from recipes.workspace import LICENCE, Workspace

JUDGE_MIXES = range(600)


def _lessons(material: mixes.Material, networks: Networks) -> Iterable[Lesson]:
    for mix in (*mixes.monologues(material), *(mixes.made_up(material, number) for number in JUDGE_MIXES)):
        recording = Recording.load(mix.samples, rate=SAMPLE_RATE)
        # Two ears may be far enough apart to pass for two people's microphones.
        if recording.mix and (heard := listen(recording, networks)):
            yield Lesson(heard.sample, mix.talking)


def network_arrays(voiceprints: VoiceNetwork) -> dict[str, Any]:
    return {
        "segmentation": export.export_segmentation(),
        "voiceprints": export.export_voiceprints(voiceprints),
        "signatures": export.export_signatures(),
        "signature_bands": export.signature_bands(),
    }


def contents(networks: dict[str, Any], judge: Judge) -> Contents:
    sources = {"segmentation": export.SEGMENTATION, "signatures": export.SIGNATURES}
    record = sources | {"steps": training.STEPS, "mixes": len(JUDGE_MIXES), "licence": LICENCE}
    weights = {name: array.astype(np.float32) for name, array in judge._asdict().items()}
    return Contents({"kind": "voices", "training": record}, networks | weights)


def build(workspace: Workspace) -> Contents:
    train = workspace.data / "train"
    workspace.folder.mkdir(parents=True, exist_ok=True)
    networks = network_arrays(training.train(train, workspace.folder / "voices.checkpoint"))
    return contents(networks, train_judge(list(_lessons(mixes.Material.load(train), Networks.open(networks)))))
