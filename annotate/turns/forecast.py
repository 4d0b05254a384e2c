"""Predictions for a stretch of frames, and their files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from annotate.labels.spans import SPEAKERS, SPEECH, Annotation, Provenance, Span
from annotate.storage import saving
from annotate.support.files import PathLike, require_output, write_together
from chmm.dyad import Dyad
from chmm.topology import runs
from chmm.turns import RATE


class Pause(NamedTuple):
    start: float
    decided: float  # the time up to which the audio had been heard
    speaker: str  # who spoke before it
    hold: float  # that speaker's share of the activity expected in the next second

    @property
    def decision(self) -> str:
        return "hold" if self.hold > 0.5 else "shift"


def require_forecast_path(path: Path, *, overwrite: bool) -> None:
    require_output(path, "the name", (".csv", ".TextGrid", ".eaf"), overwrite=overwrite)


@dataclass(frozen=True, eq=False)
class Forecast:
    first: int  # the number of its first frame
    activity: Dyad  # (frames,): who speaks
    coming: Dyad  # (frames, 60): the chance of speaking in each of the next 60 frames
    pauses: Sequence[Pause]

    def __len__(self) -> int:
        return len(self.activity)

    @property
    def times(self) -> np.ndarray:
        """The end of each frame, in seconds."""
        return (self.first + 1 + np.arange(len(self))) / RATE

    def annotation(self) -> Annotation:
        """Each speaker's activity, and a tier `turns` with hold or shift over each pause."""
        end = (self.first + len(self)) / RATE
        tiers = {}
        for speaker, active in zip(SPEAKERS, self.activity, strict=True):
            starts, stops, speaking = runs(active)
            edges = zip(*((edge[speaking] + self.first).tolist() for edge in (starts, stops)), strict=True)
            tiers[speaker] = [Span(start / RATE, stop / RATE, SPEECH) for start, stop in edges]
        onsets = np.sort([end, *(span.start for spans in tiers.values() for span in spans)])
        tiers["turns"] = [
            Span(p.start, float(onsets[np.searchsorted(onsets, p.decided)]), p.decision) for p in self.pauses
        ]
        return Annotation(tiers, end, Provenance({"kind": "turns"}, {}, {}, {speaker: [] for speaker in SPEAKERS}))

    def _table(self) -> bytes:
        seconds = [side.reshape(len(self), 3, RATE).mean(axis=2) for side in self.coming]
        header = [
            "time",
            *(f"{s}_speaking" for s in SPEAKERS),
            *(f"{s}_second_{n}" for s in SPEAKERS for n in (1, 2, 3)),
        ]
        endings = [",,"] * len(self)
        for pause in self.pauses:
            endings[round(pause.decided * RATE) - 1 - self.first] = f",{pause.speaker},{pause.decision}"
        rows = np.column_stack([self.times, *self.activity, *seconds]).tolist()
        line = "%.2f,%d,%d" + ",%.3f" * 6 + "%s\n"
        lines = (line % (*row, ending) for row, ending in zip(rows, endings, strict=True))
        return f"{','.join(header)},pause_after,decision\n{''.join(lines)}".encode()

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """A CSV with a row for each frame, or `annotation` as a TextGrid or an ELAN file."""
        path = Path(path)
        require_forecast_path(path, overwrite=overwrite)
        if path.suffix.lower() == ".csv":
            write_together({path: self._table()})
        else:
            saving.write(self.annotation(), path, overwrite=overwrite)
