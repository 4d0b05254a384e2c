"""Moves labels onto the clock of an ELAN file, in which each recording may have an offset of its own."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from annotate.labels.history import CLOCKS, VOICES_FOUND, History
from annotate.labels.labelling import Labelling
from annotate.labels.names import owner_of_words
from annotate.labels.origins import Origins
from annotate.labels.spans import Span
from annotate.labels.tiers import TOUCHING

logger = logging.getLogger(__name__)


def onto_clock(labelling: Labelling, origins: Origins, path: Path) -> Labelling:
    """The labels as they lie beside their recordings in the file at `path`, which can hold nothing before its zero."""
    if not any(origins.by_file.values()) and not origins.zero:
        return labelling
    first = _shift(labelling, origins, labelling.media[0]) if labelling.media else 0
    shifts, run = dict.fromkeys(labelling.tiers, first), dict(labelling.provenance.run)
    if len(labelling.media) == len(labelling.tiers) > 1 and VOICES_FOUND not in run:
        clocks = list(run.get(CLOCKS) or [{"offset": 0, "drift": 0}] * len(shifts))
        for position, (speaker, file) in enumerate(zip(labelling.tiers, labelling.media, strict=True)):
            shift = _shift(labelling, origins, file)
            # A file that has been moved by its sound is on the first one's clock already.
            if shift != first and not any(clocks[position].values()):
                logger.warning("%s: %s's labels are moved by the offset that it gives %s", path, speaker, file.name)
                shifts[speaker], clocks[position] = shift, {"offset": round(shift - first, 3), "drift": 0}
                run[CLOCKS] = clocks
    if any(spans and spans[0].start + shifts[name] < origins.zero for name, spans in labelling.tiers.items()):
        logger.warning("%s: its offsets hide the start of the recording, so the labels there are left out", path)

    def moved(spans: Sequence[Span], speaker: str | None) -> list[Span]:
        return _moved(spans, shifts.get(speaker or "", first), origins.zero)

    def moved_history(history: History, speaker: str) -> History:
        lists = {name: moved(spans, speaker) for name, spans in vars(history).items() if name != "by_model"}
        return History(history.by_model, **lists)

    histories = {speaker: moved_history(own, speaker) for speaker, own in labelling.provenance.histories.items()}
    return replace(
        labelling,
        tiers={speaker: moved(spans, speaker) for speaker, spans in labelling.tiers.items()},
        duration=max(round(labelling.duration + max(shifts.values(), default=first), 6), origins.zero),
        provenance=replace(labelling.provenance, histories=histories, run=run),
        other_tiers={name: moved(spans, owner_of_words(name)) for name, spans in labelling.other_tiers.items()},
    )


def _shift(labelling: Labelling, origins: Origins, recording: Path) -> float:
    """Labels that were read from another ELAN file have that one's offsets in them."""
    return origins.offset(recording) - labelling.origins.offset(recording)


def _moved(spans: Sequence[Span], shift: float, earliest: float) -> list[Span]:
    moved = (replace(s, start=max(round(s.start + shift, 6), earliest), end=round(s.end + shift, 6)) for s in spans)
    return [span for span in moved if span.duration > TOUCHING]
