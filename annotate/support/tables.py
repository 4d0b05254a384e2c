"""Rows of values, to and from the files of spreadsheets."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from annotate.support.errors import InputError
from annotate.support.files import read_text, require_output, write_together

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_SEPARATORS = "\t;,|"


class Row(NamedTuple):
    line: int
    cells: list[str]


def as_text(value: Any) -> Any:
    """A spreadsheet would run a label such as `=A1` as a formula. An apostrophe keeps it text."""
    return f"'{value}" if isinstance(value, str) and value.lstrip("'").startswith(_FORMULA_STARTS) else value


def from_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and as_text(cell[1:]) == cell else cell


def read_rows(path: Path) -> Iterator[list[Row]]:
    """The rows that are not empty or comments, once for each separator that the file might use."""
    text = read_text(path)
    for separator in (separator for separator in _SEPARATORS if separator in text[:100_000]):
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
        rows = (Row(reader.line_num, [cell.strip() for cell in cells]) for cells in reader)
        try:
            yield [row for row in rows if any(row.cells) and not row.cells[0].startswith("# ")]
        except csv.Error as error:
            raise InputError(f"line {reader.line_num}: a quotation mark is not closed ({error})") from error


def render_table(rows: Sequence[Mapping[str, Any]], columns: Iterable[str], suffix: str) -> bytes:
    if suffix.lower() == ".json":
        return json.dumps(rows, indent=1, ensure_ascii=False).encode()
    writer = csv.writer(text := io.StringIO(), delimiter="\t" if suffix.lower() == ".tsv" else ",")
    writer.writerow(map(as_text, columns := list(columns)))
    writer.writerows([as_text(row.get(column)) for column in columns] for row in rows)
    return text.getvalue().encode()


def columns_of(rows: Iterable[Mapping[str, Any]]) -> list[str]:
    return list({column: None for row in rows for column in row})


def require_table_path(path: Path, *, overwrite: bool) -> None:
    require_output(path, "a table's name", (".csv", ".tsv", ".json"), overwrite=overwrite)


def write_table(path: Path, rows: Sequence[Mapping[str, Any]], *, overwrite: bool) -> None:
    require_table_path(path, overwrite=overwrite)
    write_together({path: render_table(rows, columns_of(rows), path.suffix)})
