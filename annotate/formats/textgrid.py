"""Praat's TextGrids."""

import csv
import tempfile
from pathlib import Path

from praatio import textgrid

from annotate.errors import InputError
from annotate.formats.document import Document, Tier
from annotate.labels import Annotation, Span


def _values(path: Path) -> list[str]:
    """Praat's own parser reads the file. Its short text form then gives every value in one go, a line each."""
    import parselmouth  # GPL, so it is loaded only to read

    try:
        grid = parselmouth.read(str(path))
    except parselmouth.PraatError as error:
        cause = str(error).splitlines()[0] if path.stat().st_size else "The file is empty."
        raise InputError(f"{path}: Praat cannot read it as a TextGrid: {cause}") from error
    if not isinstance(grid, parselmouth.TextGrid):
        raise InputError(f"{path}: holds a Praat {grid.class_name}, not a TextGrid")
    parselmouth.praat.run('Text writing preferences: "UTF-8"')
    with tempfile.TemporaryDirectory() as folder:
        short = Path(folder, "short.TextGrid")
        grid.save_as_short_text_file(str(short))
        with short.open(encoding="utf-8") as file:
            return [value for row in list(csv.reader(file))[3:] for value in row]


def read(path: Path) -> Document:
    values = iter(_values(path))
    _, end, has_tiers = next(values), float(next(values)), next(values) == "<exists>"
    tiers = []
    for _ in range(int(next(values)) if has_tiers else 0):
        kind, name, _, _, count = (next(values) for _ in range(5))
        entries = [[next(values) for _ in range(3 if kind == "IntervalTier" else 2)] for _ in range(int(count))]
        if kind == "IntervalTier":
            tiers.append(Tier(name, [Span(float(start), float(stop), text) for start, stop, text in entries]))
    return Document(tiers, end)


def write(annotation: Annotation, path: Path) -> None:
    grid = textgrid.Textgrid(0, float(annotation.duration))
    for speaker, spans in annotation.tiers.items():
        entries = [(float(span.start), float(span.end), span.label) for span in spans]
        grid.addTier(textgrid.IntervalTier(speaker, entries, 0, float(annotation.duration)))
    grid.save(str(path), "long_textgrid", includeBlankSpaces=True, minimumIntervalLength=None)
