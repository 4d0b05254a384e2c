"""The table that says who speaks in each recording.

It has the columns recording, speaker, id and any others, or the short form recording, A, B, C and so on.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from annotate.audio.suffixes import AUDIO_SUFFIXES
from annotate.corpus.finding import key
from annotate.formats.kinds import LABEL_SUFFIXES
from annotate.labels.names import LETTERS, fold, speaker_name
from annotate.support.errors import InputError, naming
from annotate.support.files import decode, require_readable
from annotate.support.tables import Row, read_rows

_LONG_FORM, _SHORT_FORM = {"recording", "speaker", "id"}, {"recording", "a"}
_TITLE_ROWS = 50  # a header is looked for among so many


class Person(NamedTuple):
    id: str
    details: Mapping[str, str]  # the table's other columns


People = Mapping[str, Mapping[str, Person]]  # for each recording, and each speaker's folded name


def read_people(path: Path, encoding: str | None = None) -> People:
    """Ids that differ only in case or spacing are one person, who keeps the first spelling."""
    require_readable(path)
    people: dict[str, dict[str, Person]] = {}
    spellings: dict[str, str] = {}
    with naming(path):
        for line, record in _records(path, encoding):
            speakers = people.setdefault(_recording_name(record.pop("recording")), {})
            for speaker, written in _take_ids(record).items():
                person = Person(spellings.setdefault(fold(written), written), record)
                if not speaker or not written or speakers.setdefault(fold(speaker), person).id != person.id:
                    raise InputError(f"line {line}: each of a recording's speakers must have a name and one id")
    return people


def speakers_of(people: People, name: str) -> Mapping[str, Person]:
    """A recording in a subfolder may be listed by its bare name."""
    return people.get(key(name)) or people.get(key(name).rpartition("/")[2], {})


def person_of(people: People, recording: str, speaker: str) -> Person | None:
    """None if the table lacks them. Without a table, each speaker of each recording is a person of their own."""
    return speakers_of(people, recording).get(fold(speaker)) if people else Person(f"{recording} {speaker}", {})


def _recording_name(cell: str) -> str:
    name = key(cell.replace("\\", "/"))
    suffix = PurePosixPath(name).suffix
    return name.removesuffix(suffix) if suffix.lower() in AUDIO_SUFFIXES | LABEL_SUFFIXES else name


def _take_ids(record: dict[str, str]) -> dict[str, str]:
    """Take each speaker's id out of a row, and leave the details."""
    if "speaker" in record and "id" in record:
        return {record.pop("speaker"): record.pop("id")}
    ids = {}
    for letter in LETTERS:
        column = next((name for name in record if speaker_name(name) == letter), None)
        if column is None:
            break
        ids[letter] = record.pop(column)
    return {letter: person for letter, person in ids.items() if person}


def _records(path: Path, encoding: str | None) -> Iterator[tuple[int, dict[str, str]]]:
    for rows in read_rows(decode(path, encoding).text):
        for place, (_, header) in enumerate(rows[:_TITLE_ROWS]):
            headings = set(map(fold, header))
            if headings >= _LONG_FORM or headings >= _SHORT_FORM:
                return _by_heading(header, rows[place + 1 :])
    raise InputError("must begin with the line recording,speaker,id or recording,A,B")


def _by_heading(header: list[str], rows: list[Row]) -> Iterator[tuple[int, dict[str, str]]]:
    names = [fold(name) if fold(name) in _LONG_FORM else name for name in header]
    for line, cells in rows:
        if any(cells[len(names) :]):
            raise InputError(f"line {line}: has {len(cells)} values for {len(names)} columns")
        padded = cells + [""] * len(names)
        yield line, {name: cell for name, cell in zip(names, padded, strict=False) if name}
