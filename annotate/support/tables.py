"""Rows of values, to and from the files of spreadsheets."""

import codecs
import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from annotate.support.backups import keep_backup
from annotate.support.errors import InputError
from annotate.support.files import require_output
from annotate.support.writing import write_together

_COMMENT = "# "
_NOT_PLAIN_TEXT = ("=", "+", "-", "@", "\t", "\r", _COMMENT)
_SEPARATORS = "\t;,|"
_CHARACTERS_SEARCHED = 100_000  # for a separator, or for the headings
_HEADINGS = re.compile(rb"\W*[^\r\n:]*")  # a table's first line, or JSON up to its first value


class Row(NamedTuple):
    line: int
    cells: list[str]


def as_text(value: Any) -> Any:
    """A spreadsheet would run a label such as `=A1` as a formula. An apostrophe keeps it text."""
    needs_apostrophe = isinstance(value, str) and value.lstrip("'").startswith(_NOT_PLAIN_TEXT)
    return f"'{value}" if needs_apostrophe else value


def from_text(cell: str) -> str:
    """Undo `as_text`."""
    return cell[1:] if cell.startswith("'") and as_text(cell[1:]) == cell else cell


def read_rows(text: str) -> Iterator[list[Row]]:
    """The rows that are not empty or comments, once for each separator that the file might use."""
    for separator in _SEPARATORS:
        if separator not in text[:_CHARACTERS_SEARCHED]:
            continue
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
        try:
            rows = [Row(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
        except csv.Error as error:
            raise InputError(f"line {reader.line_num}: a quotation mark is not closed ({error})") from error
        yield [row for row in rows if any(row.cells) and not row.cells[0].startswith(_COMMENT)]


def split_at_tabs(text: str) -> list[Row]:
    """The rows of a program that quotes nothing, as ELAN and Audacity do not."""
    lines = io.StringIO(text if "\t" in text[:_CHARACTERS_SEARCHED] else "", newline=None)
    return [Row(n, [cell.strip() for cell in line.split("\t")]) for n, line in enumerate(lines, 1) if line.strip()]


def render_table(rows: Sequence[Mapping[str, Any]], columns: Iterable[str], suffix: str) -> bytes:
    """The contents of a .csv, .tsv or .json file."""
    if suffix.lower() == ".json":
        return json.dumps(rows, indent=1, ensure_ascii=False).encode()
    text, columns = io.StringIO(), list(columns)
    writer = csv.writer(text, delimiter="\t" if suffix.lower() == ".tsv" else ",")
    writer.writerow(map(as_text, columns))
    writer.writerows([as_text(row.get(column)) for column in columns] for row in rows)
    return text.getvalue().encode()


def for_excel(rows: Sequence[Mapping[str, Any]], columns: Iterable[str]) -> bytes:
    """A .csv file. Excel misreads all but ASCII in one that has no byte order mark, and R passes over the mark."""
    contents = render_table(rows, columns, ".csv")
    return contents if contents.isascii() else codecs.BOM_UTF8 + contents


def columns_of(rows: Iterable[Mapping[str, Any]]) -> list[str]:
    """Every column that any row has, in the order in which they first appear."""
    return list({column: None for row in rows for column in row})


def require_table_path(path: Path, *, overwrite: bool) -> None:
    require_output(path, "a table's name", (".csv", ".tsv", ".json"), overwrite=overwrite)


def keep_other_table(path: Path, contents: bytes) -> None:
    """Back up the file at `path`, unless it begins as these `contents` do and so is an earlier result of their kind."""
    if not path.exists():
        return
    expected = _HEADINGS.findall(contents, 0, _CHARACTERS_SEARCHED)[0]
    with path.open("rb") as file:
        is_same_kind = file.read(len(expected)) == expected
    if not is_same_kind:
        keep_backup(path)


def write_table(path: Path, rows: Sequence[Mapping[str, Any]], *, overwrite: bool) -> None:
    require_table_path(path, overwrite=overwrite)
    contents = render_table(rows, columns_of(rows), path.suffix)
    keep_other_table(path, contents)
    write_together({path: contents})
