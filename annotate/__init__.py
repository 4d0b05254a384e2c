"""Finds fillers and feedback in recordings; trains, scores and cross-validates detectors."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from annotate.batch import annotate_folder as annotate_folder
    from annotate.conversion import convert as convert
    from annotate.detector import Detector as Detector
    from annotate.errors import InputError as InputError
    from annotate.inventory import validate as validate
    from annotate.labels import Annotation as Annotation
    from annotate.labels import Span as Span
    from annotate.scheme import Scheme as Scheme
    from annotate.scoring import evaluate as evaluate
    from annotate.settings import Adapt as Adapt
    from annotate.settings import Classic as Classic
    from annotate.training import train as train
    from annotate.validation import crossval as crossval

# Imported on first use, so that `chmm --help` and `chmm annotate` do not wait for what they do not need.
_HOMES = {
    "Adapt": "settings",
    "Annotation": "labels",
    "Classic": "settings",
    "Detector": "detector",
    "InputError": "errors",
    "Scheme": "scheme",
    "Span": "labels",
    "annotate_folder": "batch",
    "convert": "conversion",
    "crossval": "validation",
    "evaluate": "scoring",
    "train": "training",
    "validate": "inventory",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in ("plots", "report", "turns"):
        return import_module(f"annotate.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'annotate' has no attribute {name!r}")
    return getattr(import_module(f"annotate.{_HOMES[name]}"), name)
