"""Rows of results as CSV or JSON."""

import csv
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from annotate.errors import InputError
from annotate.files import replacing, require_writable

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_text(value: Any) -> Any:
    """A spreadsheet would run a label such as `=A1` as a formula. An apostrophe keeps it text."""
    return f"'{value}" if isinstance(value, str) and value.lstrip("'").startswith(_FORMULA_STARTS) else value


def require_table_path(path: Path, *, overwrite: bool) -> None:
    if path.suffix.lower() not in (".csv", ".json"):
        raise InputError(f"{path}: a table's name must end in .csv or .json")
    require_writable(path, overwrite=overwrite)


def write_table(path: Path, rows: Sequence[Mapping[str, Any]], *, overwrite: bool) -> None:
    require_table_path(path, overwrite=overwrite)
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        if path.suffix.lower() == ".json":
            json.dump(rows, file, indent=1, ensure_ascii=False)
        else:
            writer = csv.writer(file)
            writer.writerow(rows[0] if rows else [])
            writer.writerows(map(as_text, row.values()) for row in rows)
