"""Finds the voices in a mix that take no part in the conversation, such as those of a television.

To drop a quiet participant would be far worse than to give a television a tier. So the voices must be faint, never
hold the floor, be heard in most of the others' pauses, and go on while the others talk.
"""

import numpy as np

from annotate.speakers.voices.talk import Talk
from annotate.speakers.voices.windows import MOMENTS_A_SECOND, Windows
from chmm.topology import runs

_FAINT = 10 ** (-9 / 10)  # of the loudest of those who talk much
_MUCH_TALK = 0.1  # of all of it
_LEVEL_QUANTILE = 0.75
_HOLDING_THE_FLOOR = 3 * MOMENTS_A_SECOND  # the length of the stretch in which a typical moment of the voice lies
_STILL_AUDIBLE = 10 ** (-10 / 10)  # of their level
_SHORTEST_PAUSE, _FEWEST_PAUSES = 5, 8  # moments, and pauses
_LEAST_OVERLAP = 0.75  # for each second in which they are heard alone


def find_bystanders(talk: Talk, windows: Windows, power: np.ndarray) -> np.ndarray:
    """(voices,): whether each is one. `talk` and `power` go by moments."""
    is_speech = windows.average(windows.classes[..., 0]) < 0.5
    leads = [is_speech & (talk.lead == voice) for voice in range(talk.voices)]
    levels = np.array([np.quantile(power[own], _LEVEL_QUANTILE) if own.any() else np.nan for own in leads])
    shares = np.sum(leads, axis=1) / max(is_speech.sum(), 1)
    is_faint = levels < _FAINT * levels.max(initial=0, where=shares > _MUCH_TALK)
    suspects = np.array([faint and not _holds_the_floor(own) for faint, own in zip(is_faint, leads, strict=True)])
    if not suspects.any():
        return suspects

    theirs, others = is_speech & suspects[talk.lead], is_speech & ~suspects[talk.lead]
    fill_the_pauses = _fills_pauses(power > _STILL_AUDIBLE * np.quantile(power[theirs], _LEVEL_QUANTILE), others)
    talk_on = windows.average(windows.overlap)[others].sum() > _LEAST_OVERLAP * theirs.sum()
    return suspects & fill_the_pauses & talk_on


def _fills_pauses(is_audible: np.ndarray, others: np.ndarray) -> bool:
    """Whether something is audible in most of the pauses of the `others`, and those are enough to tell."""
    starts, stops, talks = runs(others)
    is_pause = ~talks & (stops - starts >= _SHORTEST_PAUSE)
    filled = [
        is_audible[start:stop].mean() > 0.5 for start, stop in zip(starts[is_pause], stops[is_pause], strict=True)
    ]
    return sum(filled) >= max(_FEWEST_PAUSES, len(filled) / 2)


def _holds_the_floor(talks: np.ndarray) -> bool:
    starts, stops, values = runs(talks)
    lengths = (stops - starts)[values]
    return bool(np.average(lengths, weights=lengths) > _HOLDING_THE_FLOOR)
