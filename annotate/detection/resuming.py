"""Tells whether an output that exists is what a folder run would write now."""

from pathlib import Path
from typing import NamedTuple

from annotate.audio.source import Source
from annotate.detection.detector import Detector, describe_run
from annotate.storage.label_file import LabelFile
from annotate.support.errors import InputError, describe

_OPTIONS = ("channels", "names", "voices", "threshold", "transcript")


class Existing(NamedTuple):
    path: Path
    difference: str  # from what this run would write, as in "was made by another model"; empty if there is none
    is_stale: bool = False  # it is known to be another run's output


def find_existing(
    path: Path, detector: Detector, source: Source, threshold: float | None, *, add: bool
) -> Existing | None:
    """None if the recording is still to be done. With `add`, so it is while the file has no tiers of chmm's."""
    if not path.is_file():
        return None
    try:
        file = LabelFile(path)
        if add and not file.made_by_model:
            return None
        if not file.provenance.model:
            return Existing(path, "was not made by chmm")
        difference = _difference(file, detector, source, threshold)
        return Existing(path, difference, is_stale=bool(difference))
    except (InputError, OSError) as error:
        if add:  # adding reports the cause
            return None
        return Existing(path, f"cannot be checked ({describe(error).removeprefix(f'{path}: ')})")


def _difference(file: LabelFile, detector: Detector, source: Source, threshold: float | None) -> str:
    model, run = file.provenance.model, file.provenance.run
    if model.get("sha256") != detector.identity["sha256"]:
        return f"was made by another model ({model.get('name', 'unnamed')}, {str(model.get('sha256'))[:8]})"
    if "audio" not in run:
        return "does not say which audio and options it was made with"
    wanted = describe_run(source, threshold)
    if run["audio"] != wanted["audio"]:
        return "was made from other audio, which has since been replaced"
    changed = [f"--{name}" for name in _OPTIONS if run.get(name) != wanted.get(name)]
    return f"was made with another {' and '.join(changed)}" if changed else ""
