"""Reads and writes Praat's TextGrids, and changes some tiers of one while the others stay exactly as they were."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from annotate.formats.document import Document, Edit, Tier, decimal
from annotate.formats.further_tiers import all_tiers
from annotate.formats.textgrid_parsing import INTERVALS, LEGACY_ENCODING, Grid, GridTier, parse
from annotate.labels.labelling import Labelling
from annotate.labels.spans import SILENCE, Span
from annotate.support.errors import InputError


def read(path: Path, encoding: str | None) -> Document:
    grid = parse(path.read_bytes(), encoding)
    if not (math.isfinite(grid.start) and grid.start <= grid.end):
        raise InputError(f"ends at {grid.end:g} s, before it starts at {grid.start:g} s")
    tiers = [Tier(t.name, t.entries, number) for number, t in enumerate(grid.tiers, 1) if t.kind == INTERVALS]
    points = [tier.name for tier in grid.tiers if tier.kind != INTERVALS and tier.entries]
    rewrite = partial(_rewrite, grid)
    return Document(
        tiers,
        grid.end,
        start=max(grid.start, 0),
        rewrite=rewrite,
        point_tiers=points,
        is_encoding_guessed=grid.encoding is None,
    )


def render(labelling: Labelling, path: Path) -> bytes:
    return _rewrite(Grid(labelling.start, labelling.duration, []), Edit({}, all_tiers(labelling, labelling.start)))


def _rewrite(grid: Grid, edit: Edit) -> bytes:
    written = [spans for spans in (*edit.changed.values(), *(tier.spans for tier in edit.added)) if spans]
    start = min([grid.start, *(spans[0].start for spans in written)])
    end = max([grid.end, *(spans[-1].end for spans in written)])
    if end <= start:  # Praat refuses a TextGrid without a length
        end = start + 1

    def filled(name: str, spans: Sequence[Span]) -> GridTier:
        return GridTier(INTERVALS, name, start, end, list(_without_gaps(spans, start, end)))

    tiers: list[GridTier | None] = list(grid.tiers)
    interval_places = [place for place, tier in enumerate(grid.tiers) if tier.kind == INTERVALS]
    for position, spans in edit.changed.items():
        place = interval_places[position]
        tiers[place] = None if spans is None else filled(grid.tiers[place].name, spans)
    for position, name in edit.renamed.items():
        tiers[interval_places[position]] = grid.tiers[interval_places[position]]._replace(name=name)
    tiers += [filled(tier.name, tier.spans) for tier in edit.added]
    edited = Grid(start, end, [tier for tier in tiers if tier])
    if grid.encoding != "utf-8":
        _require_room_for_characters(grid, edited)
    return "".join(_lines(edited)).encode(grid.encoding or LEGACY_ENCODING)


def _require_room_for_characters(old: Grid, new: Grid) -> None:
    """Where the encoding is not known, only the file's own bytes and ASCII are sure to be right in it."""

    def characters(grid: Grid) -> set[str]:
        return set("".join(tier.name + "".join(entry.label for entry in tier.entries) for tier in grid.tiers))

    added = sorted(characters(new) - characters(old))
    if unsafe := [character for character in added if not character.encode(old.encoding or "ascii", "ignore")]:
        raise InputError(f"is not in Unicode, so {unsafe[0]!r} cannot be added to it; save it as UTF-8 first")


def _without_gaps(spans: Sequence[Span], start: float, end: float) -> Iterator[Span]:
    for span in spans:
        if span.start > start:
            yield Span(start, span.start, SILENCE)
        yield span
        start = span.end
    if end > start:
        yield Span(start, end, SILENCE)


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _lines(grid: Grid) -> Iterator[str]:
    """The long text form. praatio cannot write tiers that share a name, which a user's file may have."""
    yield 'File type = "ooTextFile"\nObject class = "TextGrid"\n\n'
    yield f"xmin = {decimal(grid.start)} \nxmax = {decimal(grid.end)} \n"
    yield f"tiers? <exists> \nsize = {len(grid.tiers)} \nitem []: \n"
    for number, tier in enumerate(grid.tiers, 1):
        yield f'    item [{number}]:\n        class = "{tier.kind}" \n        name = {_quoted(tier.name)} \n'
        yield f"        xmin = {decimal(tier.start)} \n        xmax = {decimal(tier.end)} \n"
        yield f"        {'intervals' if tier.kind == INTERVALS else 'points'}: size = {len(tier.entries)} \n"
        for index, entry in enumerate(tier.entries, 1):
            if tier.kind == INTERVALS:
                yield (
                    f"        intervals [{index}]:\n            xmin = {decimal(entry.start)} \n"
                    f"            xmax = {decimal(entry.end)} \n            text = {_quoted(entry.label)} \n"
                )
            else:
                yield f"        points [{index}]:\n            number = {decimal(entry.start)} \n"
                yield f"            mark = {_quoted(entry.label)} \n"
