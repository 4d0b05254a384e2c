"""Cuts tokens out of their recordings, into audio files with an index."""

import csv
import io
import math
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
import soundfile

from annotate.audio.source import AudioLike, Partners
from annotate.corpus.label_sets import each_annotation
from annotate.corpus.people import read_people
from annotate.labels.names import fold
from annotate.labels.scheme import Scheme
from annotate.report import tokens
from annotate.report.measures import DIGITS, Row
from annotate.report.recordings import hear, sources_for
from annotate.support.errors import InputError
from annotate.support.files import PathLike, decode, require_writable
from annotate.support.progress import map_with_progress
from annotate.support.tables import for_excel, keep_other_table
from annotate.support.writing import write_together
from cqt_f0 import SAMPLE_RATE

INDEX = "index.csv"
_COLUMNS = ("file", "start_in_clip", "end_in_clip", *tokens.COLUMNS)
_MOST_CONTEXT = 60  # seconds
_LONGEST_NAME = 40  # characters of each part of a clip's name, which stays within 255 bytes for Latin and Cyrillic
_CLIP_NAME = re.compile(r"\d{5,}_[\w-]*\.wav")


def cut_clips(
    labels: PathLike,
    audio: AudioLike,
    out: PathLike,
    *,
    context: float = 0.5,
    only_labels: Collection[str] = (),
    only_forms: Collection[str] = (),
    only_people: Collection[str] = (),
    checked_only: bool = False,
    speakers: PathLike | None = None,
    rate: float | None = None,
    partner: Partners = None,
    scheme: Scheme | None = None,
    overwrite: bool = False,
) -> list[Row]:
    """Write each token as a wav file at 16 kHz, from its speaker's own channel, and list them in index.csv.

    Parameters
    ----------
    labels : str or path
        A label file, or a folder of them.
    audio : str, path or array of shape (samples, channels)
        The recording, or their folder.
    out : str or path
        The folder to write in.
    context : float, optional
        The seconds to keep on each side of a token.
    only_labels, only_forms, only_people : collection of str, optional
        Which tokens to take, by default all. A person is an id from `speakers`, or a tier's name.
    checked_only : bool, optional
        Whether to leave out the proposals that nobody has checked.
    speakers : str or path, optional
        A table of who speaks in each recording.
    rate : int, optional
        The sample rate in hertz, if `audio` is an array.
    partner : str, path or array, or a list of these, optional
        The other speakers' audio, if each has their own.
    scheme : Scheme, optional
        How the files are laid out, if not in chmm's own way.
    overwrite : bool, optional
        Whether to replace the clips of an earlier run, which are then deleted.

    Returns
    -------
    list of dict
        The rows of the index.

    Examples
    --------
    >>> import annotate
    >>> rows = annotate.cut_clips("corpus/", "corpus/", "clips/", only_labels=["filler"])
    >>> len(rows), rows[0]["file"]
    (12, '00001_talk0_A_filler.wav')
    """
    path, folder, scheme = Path(labels), Path(out), scheme or Scheme()
    if not 0 <= context <= _MOST_CONTEXT:
        raise InputError(f"the context must be from 0 to {_MOST_CONTEXT} seconds")
    if folder.is_file():
        raise InputError(f"{folder}: is a file; clips go in a folder")
    require_writable(folder / INDEX, overwrite=overwrite)
    annotations = dict(each_annotation(path, scheme))
    people = read_people(Path(speakers), scheme.encoding) if speakers else {}
    rows = [
        row for row in tokens.token_rows(annotations, people) if not checked_only or row["verdict"] != tokens.UNCHECKED
    ]
    for wanted, columns in ((only_labels, ["label"]), (only_forms, ["form"]), (only_people, ["person", "speaker"])):
        rows = _filtered(rows, [wanted] if isinstance(wanted, str) else wanted, columns)

    by_recording, earlier = defaultdict(list), _earlier_clips(folder)
    for number, row in enumerate(rows, 1):
        parts = (row["recording"], row["speaker"], row["form"] or row["label"])
        row["file"] = "_".join([f"{number:05}", *map(_safe, parts)]) + ".wav"
        require_writable(folder / row["file"], overwrite=overwrite)
        by_recording[row["recording"]].append(row)
    sources = sources_for(by_recording, path, audio, scheme, rate, partner)

    def cut(name: str) -> None:
        tracks = hear(sources[name], annotations[name]).tracks
        for row in by_recording[name]:
            first = max(math.floor((row["start"] - context) * SAMPLE_RATE), 0)
            samples = tracks[row["speaker"]][first : math.ceil((row["end"] + context) * SAMPLE_RATE)]
            write_together({folder / row["file"]: _wav(samples)})
            row.update({f"{edge}_in_clip": round(row[edge] - first / SAMPLE_RATE, DIGITS) for edge in ("start", "end")})

    map_with_progress(cut, by_recording, "Cutting the clips")
    rows = [{column: row[column] for column in _COLUMNS} for row in rows]
    keep_other_table(folder / INDEX, index := for_excel(rows, _COLUMNS))
    write_together({folder / INDEX: index})
    for name in earlier - {row["file"] for row in rows}:
        (folder / name).unlink(missing_ok=True)
    return rows


def _filtered(rows: list[Row], wanted: Collection[str], columns: Sequence[str]) -> list[Row]:
    """A value that no token has is most likely a slip, so it is refused."""
    present = {fold(row[column]): row[column] for row in rows for column in columns if row[column]}
    if absent := [value for value in wanted if fold(value) not in present]:
        known = ", ".join(list(present.values())[:10]) or "none"
        raise InputError(f"no token has the {columns[0]} {absent[0]!r}; those that they have are {known}")
    chosen = set(map(fold, wanted))
    return [row for row in rows if not chosen or any(fold(row[column]) in chosen for column in columns)]


def _safe(text: str) -> str:
    return re.sub(r"\W+", "-", text).encode()[-_LONGEST_NAME:].decode(errors="ignore").strip("-")


def _earlier_clips(folder: Path) -> set[str]:
    if not (folder / INDEX).exists():
        return set()
    listed = (row[0] for row in csv.reader(io.StringIO(decode(folder / INDEX).text, newline=None)) if row)
    return set(filter(_CLIP_NAME.fullmatch, listed))


def _wav(samples: np.ndarray) -> bytes:
    fits_integers = np.abs(samples).max(initial=0) <= 1
    soundfile.write(buffer := io.BytesIO(), samples, SAMPLE_RATE, "PCM_16" if fits_integers else "FLOAT", format="WAV")
    return buffer.getvalue()
