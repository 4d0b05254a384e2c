"""Predictions for a stretch of frames, and their files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from annotate.labels.history import History, Provenance
from annotate.labels.spans import PROPOSED, SPEECH, Span
from annotate.storage.annotation import Annotation
from annotate.support.files import PathLike, require_output
from annotate.support.tables import keep_other_table, render_table
from annotate.support.writing import write_together
from annotate.turns.transcripts import PAIR
from chmm.dyad import Dyad
from chmm.topology import runs
from chmm.turns import HORIZON, RATE

_SECONDS_AHEAD = HORIZON // RATE
_DECISION_TIER = "turns"


class Pause(NamedTuple):
    """A silence of both speakers, and the prediction of who speaks after it.

    Attributes
    ----------
    start : float
        When the silence began, in seconds.
    decided : float
        The time in seconds up to which the audio had been heard.
    speaker : str
        Who spoke before it.
    hold : float
        That speaker's share, from 0 to 1, of the activity that is expected in the next second.

    Examples
    --------
    >>> Pause(start=3.15, decided=3.4, speaker="A", hold=0.2).decision
    'shift'
    """

    start: float
    decided: float
    speaker: str
    hold: float

    @property
    def decision(self) -> str:
        """Either "hold", if the same speaker is expected to go on, or "shift"."""
        return "hold" if self.hold > 1 / 2 else "shift"


def require_forecast_path(path: Path, *, overwrite: bool) -> None:
    require_output(path, "the name", (".csv", ".TextGrid", ".eaf"), overwrite=overwrite)


@dataclass(frozen=True, eq=False)
class Forecast:
    """What a turn-taking model predicts for some consecutive frames of 50 ms. Its length is their number.

    Attributes
    ----------
    first : int
        The number of its first frame, counted from the start of the dialogue.
    activity : Dyad of arrays of shape (frames,)
        Whether each speaker is talking.
    coming : Dyad of arrays of shape (frames, 60)
        Each speaker's chance of talking in each of the next 60 frames.
    pauses : list of Pause
        Those that were decided in these frames.
    speakers : sequence of str
        The two speakers' names.

    Examples
    --------
    >>> from annotate.turns import TurnModel
    >>> forecast = TurnModel.load().predict("session.wav")
    >>> a, b = forecast.coming
    >>> a.shape == (len(forecast), 60)
    True
    """

    first: int
    activity: Dyad
    coming: Dyad
    pauses: Sequence[Pause]
    speakers: Sequence[str] = PAIR

    def __len__(self) -> int:
        return len(self.activity)

    @property
    def times(self) -> np.ndarray:
        """The end of each frame in seconds, of shape (frames,)."""
        return (self.first + 1 + np.arange(len(self))) / RATE

    def annotation(self) -> Annotation:
        """Each speaker's activity, and a further tier "turns" with hold or shift over each pause."""
        end, tiers = (self.first + len(self)) / RATE, {}
        for speaker, active in zip(self.speakers, self.activity, strict=True):
            starts, stops, speaking = runs(active)
            edges = zip((starts[speaking] + self.first).tolist(), (stops[speaking] + self.first).tolist(), strict=True)
            tiers[speaker] = [Span(start / RATE, stop / RATE, SPEECH, status=PROPOSED) for start, stop in edges]
        onsets = np.sort([end, *(span.start for spans in tiers.values() for span in spans)])
        decisions = [Span(p.start, float(onsets[np.searchsorted(onsets, p.decided)]), p.decision) for p in self.pauses]
        provenance = Provenance({"kind": "turns"}, histories=dict.fromkeys(tiers, History(by_model=True)))
        return Annotation(tiers, end, provenance, other_tiers={_DECISION_TIER: decisions})

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the predictions to a file.

        Parameters
        ----------
        path : str or path
            A .csv file gets a row for each frame. A .TextGrid or .eaf file gets `annotation`.
        overwrite : bool, optional
            Whether to replace a file that exists.

        Examples
        --------
        >>> from annotate.turns import TurnModel
        >>> TurnModel.load().predict("session.wav").save("turns.csv")
        >>> open("turns.csv").readline().split(",")[:3]
        ['time', 'A_speaking', 'B_speaking']
        """
        path = Path(path)
        require_forecast_path(path, overwrite=overwrite)
        if path.suffix.lower() != ".csv":
            self.annotation().save(path, overwrite=overwrite)
            return
        contents = self._table()
        keep_other_table(path, contents)
        write_together({path: contents})

    def _table(self) -> bytes:
        """An hour has 72,000 rows, so the numbers are formatted directly, and only the names go through `csv`."""
        header = ["time", *(f"{speaker}_speaking" for speaker in self.speakers)]
        header += [f"{speaker}_second_{n + 1}" for speaker in self.speakers for n in range(_SECONDS_AHEAD)]
        endings = [","] * len(self)
        for pause in self.pauses:
            endings[round(pause.decided * RATE) - 1 - self.first] = _csv_line([pause.speaker, pause.decision])
        by_second = [side.reshape(len(self), _SECONDS_AHEAD, RATE).mean(axis=2) for side in self.coming]
        rows = np.column_stack([self.times, *self.activity, *by_second]).tolist()
        layout = "%.2f,%d,%d" + ",%.3f" * (len(self.speakers) * _SECONDS_AHEAD) + ",%s\n"
        lines = (layout % (*row, ending) for row, ending in zip(rows, endings, strict=True))
        return (_csv_line([*header, "pause_after", "decision"]) + "\n" + "".join(lines)).encode()


def _csv_line(cells: Sequence[str]) -> str:
    return render_table([], cells, ".csv").decode().rstrip("\r\n")
