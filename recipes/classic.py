"""Builds the `classic` model: the paper's system on the parliament corpus and simulated dialogues."""

from dataclasses import replace
from pathlib import Path

import annotate
from recipes.workspace import LICENCE, Workspace


def corpus(workspace: Workspace) -> list[Path]:
    return [workspace.data / "train" / "parliament", workspace.recorded("train")]


def build(workspace: Workspace) -> annotate.Detector:
    detector = annotate.train(corpus(workspace), annotate.Classic())
    return replace(detector, training={**detector.training, "licence": LICENCE})
