"""Finds fillers and feedback in recordings; trains, scores and cross-validates detectors."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from annotate.detection.batch import annotate_folder as annotate_folder
    from annotate.detection.detector import Detector as Detector
    from annotate.labels.scheme import Scheme as Scheme
    from annotate.labels.spans import Annotation as Annotation
    from annotate.labels.spans import Span as Span
    from annotate.learning.cross_validation import crossval as crossval
    from annotate.learning.settings import Adapt as Adapt
    from annotate.learning.settings import Classic as Classic
    from annotate.learning.training import train as train
    from annotate.learning.validation import validate as validate
    from annotate.metrics.scoring import evaluate as evaluate
    from annotate.storage.conversion import convert as convert
    from annotate.support.errors import InputError as InputError

# Imported on first use, so that `chmm --help` and `chmm annotate` do not wait for what they do not need.
_HOMES = {
    "Adapt": "learning.settings",
    "Annotation": "labels.spans",
    "Classic": "learning.settings",
    "Detector": "detection.detector",
    "InputError": "support.errors",
    "Scheme": "labels.scheme",
    "Span": "labels.spans",
    "annotate_folder": "detection.batch",
    "convert": "storage.conversion",
    "crossval": "learning.cross_validation",
    "evaluate": "metrics.scoring",
    "train": "learning.training",
    "validate": "learning.validation",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in ("plots", "report", "turns"):
        return import_module(f"annotate.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'annotate' has no attribute {name!r}")
    return getattr(import_module(f"annotate.{_HOMES[name]}"), name)
