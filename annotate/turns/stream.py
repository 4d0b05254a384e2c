"""Predicts turn-taking as audio or frames arrive."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from annotate.audio.arrays import to_floats
from annotate.audio.tracks import LOUDEST
from annotate.labels.names import checked_names
from annotate.support.errors import InputError
from annotate.turns.forecast import Forecast, Pause
from annotate.turns.groups import groups_of, with_columns
from annotate.turns.transcripts import PAIR
from annotate.turns.voice import Listener
from chmm.dyad import Dyad
from chmm.turns import RATE, Conversation, Predictor
from chmm.turns.events import pause_decisions
from chmm.turns.tasks import NEXT_SECOND

PAUSE_SECONDS = 0.25
_LONGEST_PAUSE = 10


class Stream:
    """One dialogue as it unfolds. `TurnModel.stream` makes one, and describes the parameters.

    Later input never changes an earlier output, and neither does the size of the chunks.

    Examples
    --------
    >>> import numpy as np
    >>> from annotate.turns import TurnModel
    >>> stream = TurnModel.load().stream(16000)
    >>> [len(stream.push(np.zeros((400, 2)))) for _ in range(4)]
    [0, 1, 0, 1]
    """

    def __init__(
        self, predictor: Predictor, rate: int | None = None, *, pause: float = PAUSE_SECONDS, names: Sequence[str] = ()
    ) -> None:
        if not 1 / RATE <= pause <= _LONGEST_PAUSE:
            raise InputError(f"a pause must last from {1 / RATE} to {_LONGEST_PAUSE} seconds, not {pause}")
        self._speakers = checked_names(names or PAIR)
        if len(self._speakers) != len(PAIR):
            raise InputError("turn-taking is for two speakers, so give two names")
        self._features, self._frames = predictor.encoding.features, predictor.stream()
        not_live = [name for name, group in groups_of(self._features).items() if not group.is_live]
        if rate is not None and not_live:
            raise InputError(
                f"the model needs {not_live[0]}, which live audio does not give; use push_frames, with no rate"
            )
        self._listener = None if rate is None else Listener([rate] * len(PAIR))
        self._recent, self._count = np.zeros((len(PAIR), round(pause * RATE)), bool), 0

    def push(self, samples: ArrayLike) -> Forecast:
        """Hear some more audio.

        Parameters
        ----------
        samples : array of shape (samples, 2)
            Floats or integers at the stream's rate, with a speaker in each column. Any length will do.

        Returns
        -------
        Forecast
            For the 50 ms frames that these samples complete, which may be none.

        Examples
        --------
        >>> import soundfile
        >>> from annotate.turns import TurnModel
        >>> samples, rate = soundfile.read("session.wav")
        >>> len(TurnModel.load().stream(rate).push(samples[:rate]))
        20
        """
        audio = np.asarray(samples)
        if self._listener is None:
            raise InputError("to push audio, give the stream its sample rate")
        if audio.ndim != 2 or audio.shape[1] != len(PAIR):
            raise InputError(f"audio must have shape (samples, 2), with a speaker in each column, not {audio.shape}")
        channels = to_floats(audio.T)
        if not np.abs(channels).max(initial=0) <= LOUDEST:
            raise InputError("audio must be finite")
        return self.push_frames(self._listener.push(channels))

    def push_frames(self, frames: Conversation | Dyad) -> Forecast:
        """Go on with frames of your own, in place of audio.

        Parameters
        ----------
        frames : Dyad of arrays of shape (frames,), or Conversation
            Who talks in each of any number of 50 ms frames. A Conversation carries more features too.

        Returns
        -------
        Forecast
            For these frames.

        Examples
        --------
        >>> from annotate.turns import TurnModel
        >>> from chmm import Dyad
        >>> a_then_nobody = Dyad([1] * 20 + [0] * 10, [0] * 30, rate=20)
        >>> pause, = TurnModel.load().stream().push_frames(a_then_nobody).pauses
        >>> pause.speaker, pause.start, pause.decided
        ('A', 1.0, 1.25)
        """
        frames = Conversation(frames) if isinstance(frames, Dyad) else with_columns(frames, self._features)
        coming, first = self._frames.push(frames), self._count
        self._count += len(frames)
        return Forecast(first, frames.activity, coming, self._pauses(frames.activity, coming, first), self._speakers)

    def _pauses(self, activity: Dyad, coming: Dyad, first: int) -> list[Pause]:
        """The pauses that reach their length within these frames, of which `first` is the first one's number."""
        length = self._recent.shape[1]
        active = np.hstack([self._recent, [activity.a, activity.b]])
        self._recent = active[:, -length:]
        may_have_stopped = active[:, :-length].any(axis=1) & ~active[:, length:].all(axis=1)
        pauses = []
        for own in np.flatnonzero(may_have_stopped):
            for frame in (pause_decisions(active[own], active[1 - own], length) - length - 1).tolist():
                expected, heard = [float(side[frame, NEXT_SECOND].sum()) for side in coming], first + frame + 1
                hold = expected[own] / sum(expected)
                pauses.append(Pause((heard - length) / RATE, heard / RATE, self._speakers[own], hold))
        return sorted(pauses)
