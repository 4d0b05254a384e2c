"""Who speaks when: the dialogues as users' equipment would record them, real mixes, and made-up ones."""

import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np

import annotate
from annotate import Annotation, Detector, Scheme
from annotate.labels.names import LETTERS
from annotate.labels.spans import FRAME_RATE, SPEECH
from annotate.learning.training_data import mask_spans
from annotate.metrics.counts import SPEAKER_FRAME, Scores, pool
from annotate.metrics.scoring import compare
from chmm.runtime import parallel_map
from cqt_f0 import SAMPLE_RATE
from recipes.tables import f_scores, print_header, print_row
from recipes.voices import mixes
from recipes.workspace import Workspace

_SEEDS = (0, 1, 2)
_KEYS = ("feedback event", "speaker frame", "filler event")
_NEW_MIXES = range(1000, 1100)  # which the judge of voices was not trained on


def _annotated(audio: Path, scheme: Scheme, references: Path | None = None) -> tuple[Scores, list[int]]:
    """The scores, if there are references, and each recording's number of tiers."""
    with tempfile.TemporaryDirectory() as out:
        written, _, failures = annotate.annotate_folder(audio, out, scheme=scheme)
        assert not failures, failures
        scores = annotate.evaluate(references, out, any_order=True) if references else {}
        return scores, [len(Annotation.load(Path(path)).tiers) for path in written]


def _range(values: Iterable[float]) -> str:
    low, *_, high = sorted(f"{value:.3f}" for value in values)
    return low if low == high else f"{low} to {high}"


def _print_conditions(workspace: Workspace) -> None:
    dev, folders = workspace.data / "dev", [workspace.folder / "conditions" / str(seed) for seed in _SEEDS]
    for seed, folder in zip(_SEEDS, folders, strict=True):
        if not folder.exists():
            script = workspace.data.parent / "tools" / "conditions.py"
            command = [sys.executable, script, dev / "dialogues", dev / "parliament", folder, "--seed", seed]
            subprocess.run(list(map(str, command)), check=True)
    print_header("Condition", *_KEYS)
    for condition in sorted(path.name for path in folders[0].iterdir()):
        scheme = Scheme(pair=["_A", "_B"] if any((folders[0] / condition).glob("audio/*_B.wav")) else [])
        scores = [_annotated(f / condition / "audio", scheme, f / condition / "reference")[0] for f in folders]
        print_row(condition, *map(_range, zip(*(f_scores(own, _KEYS) for own in scores), strict=True)))


def _print_real_mixes(dev: Path) -> None:
    print_header("Real mixes", "speaker frame", "Voices found")
    for audio, references in (("room", "room"), ("meetings", "meetings-by-speaker")):
        scores, counts = _annotated(dev / audio, Scheme(), dev / references)
        print_row(audio, scores[SPEAKER_FRAME].f, ", ".join(map(str, counts)))
    counts = _annotated(dev / "parliament", Scheme())[1]
    print_row("parliament", "", f"1 in {counts.count(1)} of {len(counts)} clips")


def _print_made_up_mixes(train: Path) -> None:
    material, detector = mixes.Material.load(train), Detector.load()

    def try_mix(number: int) -> tuple[int, int, Scores, Scores]:
        _, samples, talking = mixes.made_up(material, number)
        tiers = {
            name: mask_spans(own, SPEECH) for name, own in zip(LETTERS, talking[talking.any(axis=1)], strict=False)
        }
        reference = Annotation(tiers, talking.shape[1] / FRAME_RATE)
        counted, given = (detector.annotate(samples, rate=SAMPLE_RATE, voices=count) for count in (None, len(tiers)))
        return len(tiers), len(counted.tiers), *(compare(reference, own, any_order=True) for own in (counted, given))  # type: ignore[return-value]

    by_people = defaultdict(list)
    for people, *result in parallel_map(try_mix, _NEW_MIXES):
        by_people[people].append(result)
    print_header("People", "Mixes", "Too few found", "Too many", "speaker frame", "With `--voices`")
    for people, results in sorted(by_people.items()):
        found, *scores = zip(*results, strict=True)
        errors = np.subtract(found, people)
        frames = [pool(own)[SPEAKER_FRAME].f if people > 1 else "" for own in scores]
        print_row(people, len(found), np.count_nonzero(errors < 0), np.count_nonzero(errors > 0), *frames)


def report(workspace: Workspace) -> None:
    _print_real_mixes(workspace.data / "dev")
    _print_conditions(workspace)
    _print_made_up_mixes(workspace.data / "train")
