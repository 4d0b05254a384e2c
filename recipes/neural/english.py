"""The real English talk of the training data: calls and descriptions, which nobody has labelled."""

from collections.abc import Iterator

import numpy as np
import soundfile
import soxr

from annotate import Detector
from recipes.neural import pseudo_labels
from recipes.neural.teacher import transcribe
from recipes.simulator import RATE
from recipes.splicing.spontaneous import Monologue
from recipes.workspace import Workspace

_HELD_OUT = "bank"  # these calls have the most voices and the fewest tokens


def labelled_tracks(workspace: Workspace, network: Detector) -> Iterator[Monologue]:
    """Each channel that is not held out, with model-made labels for which `network` is one of the two judges."""
    train = workspace.data / "train"
    for path in sorted([*train.glob("calls*/*.flac"), *train.glob("unlabelled/*.opus")]):
        if not path.name.startswith(_HELD_OUT):
            channels = soxr.resample(*soundfile.read(path, dtype="float32", always_2d=True), RATE).T
            for number, samples in enumerate(map(np.ascontiguousarray, channels)):
                words = transcribe(samples, workspace.folder / "words" / f"{path.stem}-{number}.json")
                yield samples, pseudo_labels.label(samples, words, network)
