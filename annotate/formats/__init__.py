"""Reads and writes label files together with their sidecars. The suffix names the format."""

from annotate.formats.kinds import LABEL_SUFFIXES, require_label_path
from annotate.formats.reading import LabelFile
from annotate.formats.writing import add, require_addable, write

__all__ = ["LABEL_SUFFIXES", "LabelFile", "add", "require_addable", "require_label_path", "write"]
