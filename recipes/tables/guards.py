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
from annotate.labels.spans import FRAME_RATE, SPEECH
from annotate.learning.alignment import misalignment
from annotate.learning.fingerprints import fingerprint, same_recording
from annotate.learning.training_data import fingerprint_of
from annotate.speakers.recording import Recording
from annotate.support.progress import map_with_progress
from recipes.tables import DEV_SETS, print_header, print_row
from recipes.workspace import Workspace

Tiers = Mapping[str, Sequence[Span]]
Conversion = Callable[[np.ndarray, int], tuple[np.ndarray, int]]

_JOINED_CLIPS = 50  # of parliament: about ten minutes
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


def _joined(files: Sequence[_File]) -> _File:
    """Mono files end to end."""
    starts = np.cumsum([0, *(len(file.powers[0]) for file in files[:-1])]) / FRAME_RATE
    spans = [span for file, start in zip(files, starts, strict=True) for span in _moved(file.tiers, start)["A"]]
    speaking, powers = np.hstack([file.speaking for file in files]), np.hstack([file.powers for file in files])
    return _File({"A": spans}, list(speaking), list(powers))


def _tokens_only(file: _File) -> _File:
    return file._replace(tiers={who: [s for s in spans if s.label != SPEECH] for who, spans in file.tiers.items()})


def _print_alignment_row(name: str, files: Sequence[_File]) -> None:
    def count(tiers_of_each: Sequence[Tiers], words: str) -> int:
        """The files for which a cause is named, and has these words."""
        causes = (misalignment(t, file.speaking, file.powers) for t, file in zip(tiers_of_each, files, strict=True))
        return sum(cause is not None and words in cause for cause in causes)

    given = [file.tiers for file in files]
    swapped = [dict(zip(tiers, reversed(list(tiers.values())), strict=True)) for tiers in given]
    swaps = count(swapped, "--channels 2,1") if len(files[0].speaking) == 2 else ""
    delays = [count([_moved(t, delay) for t in given], "s later" if delay > 0 else "s earlier") for delay in _DELAYS]
    print_row(name, len(files), count(given, ""), swaps, *delays, count([*given[1:], given[0]], ""))


def _survives(entry: Entry) -> list[bool]:
    """Whether each of the conversions of a file is still the same recording."""
    original = fingerprint_of(Recording.read(entry.source))
    audio = soundfile.read(entry.source.files[0], dtype="float32", always_2d=True)
    with tempfile.TemporaryDirectory() as folder:
        for name, convert in _CONVERSIONS.items():
            soundfile.write(Path(folder, name), *convert(*audio))
        return [same_recording(original, fingerprint_of(Recording.load(Path(folder, name)))) for name in _CONVERSIONS]


def report(workspace: Workspace) -> None:
    folders = {f"dev {name}": workspace.data / "dev" / name for name in DEV_SETS}
    folders |= {"train parliament": workspace.data / "train" / "parliament", "simulated": workspace.recorded("test")}
    entries = {name: labelled_recordings(folder) for name, folder in folders.items()}
    sets = {name: map_with_progress(_read, own, "Reading") for name, own in entries.items()}

    delays = (f"{delay:+g} s" for delay in _DELAYS)
    print_header("Labels", "Files", "False alarms", "Swapped", *delays, "Another file's")
    for name, files in sets.items():
        _print_alignment_row(name, files)
        if "parliament" in name:
            groups = range(0, len(files) - _JOINED_CLIPS + 1, _JOINED_CLIPS)
            _print_alignment_row(f"{name}, joined", [_joined(files[first:][:_JOINED_CLIPS]) for first in groups])
        else:
            _print_alignment_row(f"{name}, tokens only", list(map(_tokens_only, files)))

    print_header("Fingerprints of", "Pairs", "Taken for the same")
    prints = [fingerprint(file.powers) for files in sets.values() for file in files]
    different = [same_recording(*pair) for pair in itertools.combinations(prints, 2)]
    print_row("different recordings", len(different), sum(different))
    copies = map_with_progress(_survives, (entry for own in entries.values() for entry in own), "Converting")
    for name, matches in zip(_CONVERSIONS, np.sum(copies, axis=0), strict=True):
        print_row(name, len(copies), matches)
