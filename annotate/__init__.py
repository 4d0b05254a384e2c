"""Finds fillers and feedback in recordings of conversation; trains, scores and cross-validates detectors.

The package is built in layers, each of which imports only from those below it. `docs/architecture.md` lists them.

Examples
--------
>>> import annotate
>>> labels = annotate.Detector.load().annotate("session.wav")
>>> [token.label for token in labels.tokens("B")]
['feedback', 'feedback', 'filler']
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from annotate import plots as plots
    from annotate import report as report
    from annotate import turns as turns
    from annotate.detection.batch import annotate_folder as annotate_folder
    from annotate.detection.detector import Detector as Detector
    from annotate.labels.scheme import Scheme as Scheme
    from annotate.labels.spans import Span as Span
    from annotate.learning.cross_validation import crossval as crossval
    from annotate.learning.settings import Adapt as Adapt
    from annotate.learning.settings import Classic as Classic
    from annotate.learning.training import train as train
    from annotate.learning.validation import validate as validate
    from annotate.metrics.evaluation import evaluate as evaluate
    from annotate.report.clips import cut_clips as cut_clips
    from annotate.storage.annotation import Annotation as Annotation
    from annotate.storage.conversion import convert as convert
    from annotate.support.errors import InputError as InputError

# Imported on first use, so that `chmm --help` and `chmm annotate` do not wait for what they do not need.
_HOMES = {
    "Adapt": "learning.settings",
    "Annotation": "storage.annotation",
    "Classic": "learning.settings",
    "Detector": "detection.detector",
    "InputError": "support.errors",
    "Scheme": "labels.scheme",
    "Span": "labels.spans",
    "annotate_folder": "detection.batch",
    "convert": "storage.conversion",
    "crossval": "learning.cross_validation",
    "cut_clips": "report.clips",
    "evaluate": "metrics.evaluation",
    "train": "learning.training",
    "validate": "learning.validation",
}
_MODULES = ("plots", "report", "turns")
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"annotate.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'annotate' has no attribute {name!r}")
    return getattr(import_module(f"annotate.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*_HOMES, *_MODULES]
