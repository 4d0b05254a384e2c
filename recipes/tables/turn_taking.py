"""Turn-taking on Map Task: the paper's rows, the improved model and the shipped one."""

import json
import tarfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from annotate import Annotation, Span
from annotate.corpus.pairing import labelled_recordings
from annotate.labels.spans import SPEECH, UNSURE
from annotate.metrics.counts import pool
from annotate.metrics.scoring import compare
from annotate.turns import TurnModel
from annotate.turns.conversations import Splits, TurnCorpus
from chmm.runtime import parallel_map
from chmm.turns import IMPROVED, PAPER, TASKS
from chmm.turns.experiments import mean
from chmm.turns.tasks import LOSS
from chmm.turns.training import train
from recipes.tables import print_header, print_row
from recipes.workspace import Workspace

_SEEDS = 3
_PAPER = replace(PAPER, epochs=10)
_EVERYTHING = ["activity", "history", "words", "noises", "role"]
_ROWS = {
    "Voice activity": (["activity"], _PAPER),
    "Words": (["words"], _PAPER),
    "Both": (["activity", "words"], replace(_PAPER, epochs=25)),
    "Improved": (_EVERYTHING, IMPROVED),
    "Voice activity, MAE": (["activity"], replace(_PAPER, loss="mae")),
    "POS": (["pos"], _PAPER),
    "Words and POS": (["words", "pos"], _PAPER),
}


def maptask(workspace: Workspace) -> Path:
    if not (folder := workspace.folder / "maptask").exists():
        with tarfile.open(workspace.data / "timing" / "maptask.tar.xz") as archive:
            archive.extractall(workspace.folder, filter="data")
    return folder


def _run(workspace: Workspace, splits: Splits, row: str, seed: int) -> dict[str, float]:
    """No feature here is standardised, so one training serves both protocols."""
    path = workspace.folder / "turns" / f"{row} {seed}.json"
    if not path.exists():
        predictor = train(splits.training, *_ROWS[row], seed=seed)
        strict = {f"strict {name}": value for name, value in predictor.score(splits.test).items()}
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(predictor.score(splits.test, strict=False) | strict))
    return json.loads(path.read_text())


def _all_as_speech(annotation: Annotation) -> Annotation:
    tiers = {
        speaker: [Span(s.start, s.end, UNSURE if s.label == UNSURE else SPEECH) for s in spans]
        for speaker, spans in annotation.tiers.items()
    }
    return replace(annotation, tiers=tiers)


def report_shipped(workspace: Workspace) -> None:
    model = TurnModel.load()
    print_header("Shipped model", *TASKS, LOSS)
    for name, scores in model.evaluate(maptask(workspace)).items():
        print_row(name, *scores.values())
    pairs = [
        (Annotation.load(labels), model.predict(source.files[0]).annotation())
        for source, labels, _ in labelled_recordings(workspace.data / "dev" / "dialogues")
    ]
    print_header("Causal detector", "F", "Precision", "Recall")
    for name, convert in (("Tokens count as speech", _all_as_speech), ("Tokens count against it", lambda a: a)):
        counts = pool(compare(convert(reference), heard) for reference, heard in pairs)[SPEECH, "frame"]  # type: ignore[index]
        print_row(name, counts.f, counts.precision, counts.recall)


def report(workspace: Workspace) -> None:
    corpus = TurnCorpus(maptask(workspace))
    splits = corpus.split(corpus.conversations([*_EVERYTHING, "pos"]))
    jobs = [(row, seed) for row in _ROWS for seed in range(_SEEDS)]
    results = dict(zip(jobs, parallel_map(lambda job: _run(workspace, splits, *job), jobs), strict=True))
    columns = [*TASKS, LOSS, "strict pause 50", "strict pause 500"]
    print_header("Features", *columns, "Largest SD")
    for row in _ROWS:
        runs = [results[row, seed] for seed in range(_SEEDS)]
        spread = max(float(np.std([run[task] for run in runs], ddof=1)) for task in TASKS)
        print_row(row, *(mean(runs)[column] for column in columns), spread)
    report_shipped(workspace)
