"""The reader and the writer for each suffix, imported when they are needed."""

from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name

from annotate.formats.document import Document
from annotate.labels.spans import Annotation
from annotate.support.errors import InputError
from annotate.support.files import require_writable

_KINDS = {
    ".TextGrid": ("textgrid:read", "textgrid:render"),
    ".eaf": ("elan:read", "elan_writing:render"),
    ".csv": ("table:read", "rows:render_spreadsheet"),
    ".tsv": ("table:read", "rows:render_spreadsheet"),
    ".txt": ("table:read", "rows:render_audacity"),
    ".json": ("rows:read_json", "rows:render_json"),
    ".rttm": ("nist:read_rttm", "nist:render_rttm"),
    ".ctm": ("nist:read_ctm", None),
}
_BY_SUFFIX = {suffix.lower(): pair for suffix, pair in _KINDS.items()}
LABEL_SUFFIXES = frozenset(_BY_SUFFIX)
GENERAL_SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".json"})  # such a file may hold anything
WRITTEN_SUFFIXES = tuple(suffix for suffix, (_, writer) in _KINDS.items() if writer)


def reader(path: Path) -> Callable[[Path], Document]:
    if path.suffix.lower() not in _BY_SUFFIX:
        raise InputError(f"{path}: a label file's name must end in one of {', '.join(_KINDS)}")
    return resolve_name(f"annotate.formats.{_BY_SUFFIX[path.suffix.lower()][0]}")


def writer(path: Path) -> Callable[[Annotation, Path], bytes]:
    _, name = _BY_SUFFIX.get(path.suffix.lower(), (None, None))
    if not name:
        raise InputError(f"{path}: the name of a label file to write must end in one of {', '.join(WRITTEN_SUFFIXES)}")
    return resolve_name(f"annotate.formats.{name}")


def require_label_path(path: Path, *, overwrite: bool) -> None:
    require_writable(path, overwrite=overwrite)
    writer(path)
