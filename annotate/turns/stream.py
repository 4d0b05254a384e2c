"""Predicts turn-taking as audio or frames arrive."""

import numpy as np
from numpy.typing import ArrayLike

from annotate.labels.spans import SPEAKERS
from annotate.support.errors import InputError
from annotate.turns.forecast import Forecast, Pause
from annotate.turns.groups import group_of, with_columns
from annotate.turns.voice import HEARD_LIVE, Listener
from chmm.dyad import Dyad
from chmm.turns import RATE, Conversation, Predictor
from chmm.turns.events import pause_decisions
from chmm.turns.tasks import NEXT_SECOND

PAUSE_SECONDS = 0.25


class Stream:
    """One dialogue. Later input never changes an earlier output, and neither does the size of the chunks."""

    def __init__(self, predictor: Predictor, rate: int | None = None, *, pause: float = PAUSE_SECONDS) -> None:
        if not 1 / RATE <= pause <= 10:
            raise InputError(f"a pause must last from {1 / RATE} to 10 seconds, not {pause}")
        self._features, self._frames = predictor.encoding.features, predictor.stream()
        if rate is not None and (others := [name for name in self._features if group_of(name) not in HEARD_LIVE]):
            raise InputError(
                f"the model needs {others[0]}, which live audio does not give; use push_frames, with no rate"
            )
        self._listener = None if rate is None else Listener([rate, rate])
        self._recent, self._count = np.zeros((2, round(pause * RATE)), bool), 0

    def push(self, samples: ArrayLike) -> Forecast:
        """Audio of shape (samples, 2), as floats or integers. Returns the 50 ms frames that it completes, if any."""
        audio = np.asarray(samples)
        if self._listener is None:
            raise InputError("to push audio, give the stream its sample rate")
        if audio.ndim != 2 or audio.shape[1] != 2:
            raise InputError(f"audio must have shape (samples, 2), with a speaker in each column, not {audio.shape}")
        if audio.dtype in (np.int16, np.int32):
            audio = audio / -float(np.iinfo(audio.dtype).min)
        if not np.abs(audio).max(initial=0) <= 2.0**32:
            raise InputError("audio must be finite")
        return self.push_frames(self._listener.push(audio.T))

    def push_frames(self, frames: Conversation | Dyad) -> Forecast:
        """Any number of 50 ms frames: a Dyad of voice activity, or a Conversation with more features."""
        frames = Conversation(frames) if isinstance(frames, Dyad) else with_columns(frames, self._features)
        coming, first = self._frames.push(frames), self._count
        self._count += len(frames)
        return Forecast(first, frames.activity, coming, self._pauses(frames.activity, coming, first))

    def _pauses(self, activity: Dyad, coming: Dyad, first: int) -> list[Pause]:
        length = self._recent.shape[1]
        active = np.hstack([self._recent, [activity.a, activity.b]])
        self._recent = active[:, -length:]
        pauses = []
        for own in np.flatnonzero(active[:, :-length].any(axis=1) & ~active[:, length:].all(axis=1)):
            for frame in (pause_decisions(active[own], active[1 - own], length) - length - 1).tolist():
                expected, heard = [float(side[frame, NEXT_SECOND].sum()) for side in coming], first + frame + 1
                pauses.append(
                    Pause((heard - length) / RATE, heard / RATE, SPEAKERS[own], expected[own] / sum(expected))
                )
        return sorted(pauses)
