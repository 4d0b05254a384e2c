"""The table that says who speaks in each recording: recording,speaker,id and any more columns, or recording,A,B."""

from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from annotate.corpus.finding import AUDIO_SUFFIXES, key
from annotate.formats.kinds import LABEL_SUFFIXES
from annotate.labels.scheme import fold
from annotate.labels.spans import SPEAKERS
from annotate.storage.label_file import naming
from annotate.support.errors import InputError
from annotate.support.files import require_readable
from annotate.support.tables import Row, read_rows

_LAYOUTS = ({"recording", "speaker", "id"}, {"recording", "a"})


class Person(NamedTuple):
    id: str
    details: Mapping[str, str]


People = Mapping[str, Mapping[str, Person]]  # for each recording and speaker


def _records(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    for rows in read_rows(path):
        for place, (_, header) in enumerate(rows[:50]):
            if any(layout <= set(map(fold, header)) for layout in _LAYOUTS):
                return _named(header, rows[place + 1 :])
    raise InputError("must begin with the line recording,speaker,id or recording,A,B")


def _named(header: list[str], rows: list[Row]) -> Iterator[tuple[int, dict[str, str]]]:
    names = [fold(name) if any(fold(name) in known for known in (*_LAYOUTS, {"b"})) else name for name in header]
    for line, cells in rows:
        if any(cells[len(names) :]):
            raise InputError(f"line {line}: has {len(cells)} values for {len(names)} columns")
        yield line, {name: cell for name, cell in zip(names, cells + [""] * len(names), strict=False) if name}


def read_people(path: Path) -> People:
    require_readable(path)
    people: dict[str, dict[str, Person]] = {}
    with naming(path):
        for line, record in _records(path):
            name = key(record.pop("recording").replace("\\", "/"))
            suffix = PurePosixPath(name).suffix
            own = people.setdefault(name.removesuffix(suffix * (suffix.lower() in AUDIO_SUFFIXES | LABEL_SUFFIXES)), {})
            if "id" in record and "speaker" in record:
                ids = {record.pop("speaker").upper(): record.pop("id")}
            else:
                ids = {speaker: person for speaker in SPEAKERS if (person := record.pop(speaker.lower(), ""))}
            for speaker, person in ids.items():
                if (
                    speaker not in SPEAKERS
                    or not person
                    or own.setdefault(speaker, Person(person, record)).id != person
                ):
                    raise InputError(f"line {line}: each of a recording's speakers, A and B, must have one id")
    return people


def speakers_of(people: People, name: str) -> Mapping[str, Person]:
    """A recording in a subfolder may be listed by its bare name."""
    return people.get(key(name)) or people.get(key(name).rpartition("/")[2], {})
