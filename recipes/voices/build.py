"""Builds annotate/models/voices.chmm."""

from collections.abc import Iterable

import numpy as np

from annotate.speakers.recording import Recording
from annotate.speakers.voices.comparing import Judge
from annotate.speakers.voices.finding import listen
from annotate.speakers.voices.model import Networks
from annotate.support.model_file import Contents
from cqt_f0 import SAMPLE_RATE
from recipes.voices import mixes, training
from recipes.voices.export import SEGMENTATION, export_segmentation, export_voiceprints
from recipes.voices.judging import Lesson, train_judge
from recipes.workspace import LICENCE, Workspace

JUDGE_MIXES = range(600)


def _lessons(material: mixes.Material, networks: Networks) -> Iterable[Lesson]:
    for mix in (*mixes.monologues(material), *(mixes.made_up(material, number) for number in JUDGE_MIXES)):
        recording = Recording.load(mix.samples, rate=SAMPLE_RATE)
        if recording.mix:  # two ears may be far enough apart to pass for two people's microphones
            yield Lesson(listen(recording, networks), mix.talking)


def contents(segmentation: bytes, voiceprints: bytes, judge: Judge) -> Contents:
    record = {"segmentation": SEGMENTATION, "steps": training.STEPS, "mixes": len(JUDGE_MIXES), "licence": LICENCE}
    weights = {name: array.astype(np.float32) for name, array in judge._asdict().items()}
    return Contents(
        {"kind": "voices", "training": record}, {"segmentation": segmentation, "voiceprints": voiceprints} | weights
    )


def build(workspace: Workspace) -> Contents:
    train = workspace.data / "train"
    workspace.folder.mkdir(parents=True, exist_ok=True)
    segmentation = export_segmentation()
    voiceprints = export_voiceprints(training.train(train, workspace.folder / "voices.checkpoint"))
    lessons = list(_lessons(mixes.Material.load(train), Networks.open(segmentation, voiceprints)))
    return contents(segmentation, voiceprints, train_judge(lessons))
