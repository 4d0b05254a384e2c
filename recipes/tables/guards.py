"""How often the two guards on a corpus are right: the check of labels against audio, and the fingerprints."""

import itertools
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr

from annotate import Annotation, Span
from annotate.corpus.pairing import Entry, labelled_recordings
from annotate.labels.spans import SPEECH
from annotate.learning.alignment import weigh
from annotate.learning.fingerprints import fingerprint, same_recording
from annotate.learning.misalignment import misalignments
from annotate.learning.training_data import fingerprint_of
from annotate.speakers.recording import Recording
from annotate.support.progress import map_with_progress
from recipes.tables import DEV_SETS, print_header, print_row
from recipes.tables.call_clips import write_call_clips
from recipes.workspace import Workspace

Tiers = Mapping[str, Sequence[Span]]
Conversion = Callable[[np.ndarray, int], tuple[np.ndarray, int]]

_CLIP_SECONDS = 10
_SIZES = (5, 20, 50)  # of the random corpora
_DRAWS = 200
_DELAYS = (0.25, 0.5, -0.5, 2.0)  # seconds
_CONVERSIONS: dict[str, Conversion] = {
    "copy.flac": lambda x, rate: (x, rate),
    "copy.mp3": lambda x, rate: (x, rate),
    "8 kHz.wav": lambda x, rate: (soxr.resample(x, rate, 8000), 8000),
    "44.1 kHz.wav": lambda x, rate: (soxr.resample(x, rate, 44_100), 44_100),
    "30 dB quieter, channels swapped.wav": lambda x, rate: (x[:, ::-1] * 10 ** (-30 / 20), rate),
    "50 ms of padding.wav": lambda x, rate: (np.pad(x, ((rate // 20, 0), (0, 0))), rate),
}


class _File(NamedTuple):
    tiers: Tiers
    speaking: list[np.ndarray]
    powers: list[np.ndarray]


def _read(entry: Entry) -> _File:
    speakers = Recording.read(entry.source).speakers
    speaking, powers = [own.speaking for own in speakers], [own.activity.power for own in speakers]
    return _File(Annotation.load(entry.labels).tiers, speaking, powers)


def _moved(tiers: Tiers, seconds: float) -> dict[str, list[Span]]:
    return {who: [Span(s.start + seconds, s.end + seconds, s.label) for s in tiers[who]] for who in tiers}


def _tokens_only(file: _File) -> _File:
    return file._replace(tiers={who: [s for s in spans if s.label != SPEECH] for who, spans in file.tiers.items()})


def _corpora(files: int) -> dict[int, list[Sequence[int]]]:
    """For each size, some corpora as positions among the files: each file alone, random draws, and the whole."""
    rng = np.random.default_rng(0)
    sizes = [size for size in _SIZES if size < files]
    draws = {size: [rng.choice(files, size, replace=False).tolist() for _ in range(_DRAWS)] for size in sizes}
    return {1: [[position] for position in range(files)], **draws, files: [range(files)]}


def _print_alignment_rows(name: str, files: Sequence[_File]) -> None:
    corpora = _corpora(len(files))

    def count(tiers_of_each: Sequence[Tiers], words: str) -> list[int]:
        """For each size, the corpora for which a cause is named, and has these words."""
        evidence = [weigh(tiers, file.speaking, file.powers) for tiers, file in zip(tiers_of_each, files, strict=True)]

        def is_named(corpus: Sequence[int]) -> bool:
            causes = misalignments({Path("corpus", str(position)): evidence[position] for position in corpus})
            return any(words in cause for cause in causes.values())

        return [sum(map(is_named, of_one_size)) for of_one_size in corpora.values()]

    given = [file.tiers for file in files]
    swapped = [dict(zip(tiers, reversed(list(tiers.values())), strict=True)) for tiers in given]
    swaps = count(swapped, "--channels 2,1") if len(files[0].speaking) == 2 else [""] * len(corpora)
    delays = [count([_moved(t, delay) for t in given], "s later" if delay > 0 else "s earlier") for delay in _DELAYS]
    columns = [count(given, ""), swaps, *delays, count([*given[1:], given[0]], "")]
    for row, (size, of_one_size) in enumerate(corpora.items()):
        print_row("" if row else name, size, len(of_one_size), *(column[row] for column in columns))


def _survives(entry: Entry) -> list[bool]:
    """Whether each of the conversions of a file is still the same recording."""
    original = fingerprint_of(Recording.read(entry.source))
    audio = soundfile.read(entry.source.files[0], dtype="float32", always_2d=True)
    with tempfile.TemporaryDirectory() as folder:
        for name, convert in _CONVERSIONS.items():
            soundfile.write(Path(folder, name), *convert(*audio))
        return [same_recording(original, fingerprint_of(Recording.load(Path(folder, name)))) for name in _CONVERSIONS]


def report(workspace: Workspace) -> None:
    folders = {"train parliament": workspace.data / "train" / "parliament"}
    folders |= {f"dev {name}": workspace.data / "dev" / name for name in DEV_SETS}
    entries = {name: labelled_recordings(folder) for name, folder in folders.items()}
    sets = {name: map_with_progress(_read, own, "Reading") for name, own in entries.items()}
    with tempfile.TemporaryDirectory() as folder:
        write_call_clips(workspace.data / "train" / "calls", Path(folder), _CLIP_SECONDS)
        calls = map_with_progress(_read, labelled_recordings(Path(folder)), "Reading")

    delays = (f"{delay:+g} s" for delay in _DELAYS)
    print_header("Labels", "Files", "Corpora", "False alarms", "Swapped", *delays, "Another file's")
    for name, files in {"train calls": calls, **sets}.items():
        _print_alignment_rows(name, files)
        if "parliament" not in name:  # which marks only tokens anyway
            _print_alignment_rows(f"{name}, tokens only", list(map(_tokens_only, files)))

    print_header("Fingerprints of", "Pairs", "Taken for the same")
    prints = [fingerprint(file.powers) for files in sets.values() for file in files]
    different = [same_recording(*pair) for pair in itertools.combinations(prints, 2)]
    print_row("different recordings", len(different), sum(different))
    copies = map_with_progress(_survives, (entry for own in entries.values() for entry in own), "Converting")
    for name, matches in zip(_CONVERSIONS, np.sum(copies, axis=0), strict=True):
        print_row(name, len(copies), matches)
