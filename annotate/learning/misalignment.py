"""Says why labels do not fit their audio: in one recording, or throughout a corpus.

Training is refused on the result, so a cause is named only if it fits well, far better than the labels as they stand,
and by more than chance. A short recording seldom shows that much. But a fault tends to run through a corpus, so the
evidence of its recordings is also added up, and judged by the same rule.
"""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from annotate.labels.spans import FRAME_RATE
from annotate.learning.alignment import DELAYS, Evidence, Trial, together
from annotate.support.errors import InputError

_SHORTEST_DELAY = 15  # frames; people and aligners place edges less exactly than the audio does
_GOOD_FIT = 0.75
_LEAST_GAIN = 0.12  # in mean fit
_LEAST_SPREAD = 0.25  # of the gain between claims, which a few of them would understate
_STANDARD_ERRORS = 3.0
_FEWEST_CLAIMS = 6
# Some delay or other puts a few tokens on sound. Pauses, which only a file that marks speech has, pin it down.
_FEWEST_TOKENS_TO_DELAY = 15

FITS_NOTHING = "the labels fit nothing in this audio; check that they belong to it, and begin where it does"

Recordings = Mapping[Path, Evidence]  # by the path of a file of each


class _Cause(NamedTuple):
    clause: str
    trials: Mapping[Path, Trial]  # for each recording, of this cause's remedy alone


def misalignments(evidence: Mapping[Path, Evidence | None]) -> dict[Path, str]:
    """Why labels do not fit their audio, as a clause for each folder or file at fault.

    `evidence` is given by the path of each recording's labels or audio. A cause that runs through the corpus, or
    through one of its folders, is named once for that folder, and not again for the files that it explains.
    """
    unexplained = {path: own for path, own in evidence.items() if own}
    causes: dict[Path, str] = {}
    for folder, paths in _groups(list(unexplained)):
        members = {path: unexplained[path] for path in paths if path in unexplained}
        if len(members) > 1 and (cause := _find_cause(members)):
            causes[folder] = f"across these recordings, {cause.clause}{_exception(cause)}"
            for path in _improved(cause.trials):
                del unexplained[path]
    for path, own in unexplained.items():
        if cause := _find_cause({path: own}):
            causes[path] = cause.clause
        elif own.fits_nothing:
            causes[path] = FITS_NOTHING
    return causes


def require_aligned(evidence: Mapping[Path, Evidence | None]) -> None:
    """Refuse labels that do not fit their audio, and name the widest cause."""
    for place, clause in misalignments(evidence).items():
        raise InputError(f"{place}: {clause}")


def _groups(paths: Sequence[Path]) -> Iterator[tuple[Path, Sequence[Path]]]:
    """Each folder that holds several of the files at any depth, and those files. Outer folders come first."""
    within: dict[Path, list[Path]] = defaultdict(list)
    for path in paths:
        for folder in path.parents:
            within[folder].append(path)
    for folder, members in sorted(within.items(), key=lambda item: len(item[0].parts)):
        if folder == Path(os.path.commonpath(members)):  # any other only repeats a folder inside it
            yield folder, members


def _find_cause(recordings: Recordings) -> _Cause | None:
    return next(filter(None, _try_causes(recordings)), None)


def _try_causes(recordings: Recordings) -> Iterator[_Cause | None]:
    # Speakers are told by their channels, so only recordings with the same layout can share a speaker's fault.
    layouts: dict[tuple[int, int], dict[Path, Evidence]] = defaultdict(dict)
    for path, own in recordings.items():
        layouts[len(own.names), len(own.channels[0].gains)][path] = own
    # A recording that is alone with its layout is judged by itself, and does not speak for a corpus.
    alike = [group for group in layouts.values() if len(group) > 1 or len(recordings) == 1]
    yield from map(_wrong_channels, alike)
    yield _wrong_time("the labels", {path: together(own.steady_delays) for path, own in recordings.items()})
    yield _wrong_time("the labels", {path: together(own.delays) for path, own in recordings.items()})
    for group in alike:
        if len(names := _names(group)) > 1:  # each speaker's own file may begin at a different time
            for speaker, name in enumerate(names):
                yield _wrong_time(f"the labels of {name}", {path: own.delays[speaker] for path, own in group.items()})


def _names(recordings: Recordings) -> list[str]:
    """What to call each channel's speaker: their name, if it is the same in all the recordings."""
    by_channel = zip(*(own.names for own in recordings.values()), strict=True)
    return [names[0] if len(set(names)) == 1 else f"speaker {n}" for n, names in enumerate(by_channel, 1)]


def _is_surely_better(trial: Trial) -> bool:
    """Whether the trial's one alternative fits well, and beats the given fit by much and by more than chance."""
    if trial.claims < _FEWEST_CLAIMS:
        return False
    given, gain = trial.given / trial.claims, trial.gains / trial.claims
    variance = max(trial.squared_gains / trial.claims - gain**2, _LEAST_SPREAD**2)
    standard_error = np.sqrt(variance / trial.claims)
    return bool(given + gain >= _GOOD_FIT and gain >= max(_LEAST_GAIN, _STANDARD_ERRORS * standard_error))


def _improved(trials: Mapping[Path, Trial]) -> list[Path]:
    return [path for path, trial in trials.items() if trial.gains > 0]


def _if_sure(clause: str, trials: Mapping[Path, Trial]) -> _Cause | None:
    # One long recording must not pass its own fault off as everyone's.
    is_shared = 2 * len(_improved(trials)) > sum(trial.claims > 0 for trial in trials.values())
    return _Cause(clause, trials) if is_shared and _is_surely_better(together(list(trials.values()))) else None


def _exception(cause: _Cause) -> str:
    """A clause about a folder or a file that the cause's remedy would surely spoil, if there is one."""
    for place, paths in (*_groups(list(cause.trials)), *((path, [path]) for path in cause.trials)):
        trial = together([cause.trials[path] for path in paths])
        if _is_surely_better(trial._replace(given=trial.given + float(trial.gains), gains=-trial.gains)):
            return f"; but some fit as they are, such as those of {place}"
    return ""


def _wrong_channels(recordings: Recordings) -> _Cause | None:
    from scipy.optimize import linear_sum_assignment  # slow to import

    speakers = [together(trials) for trials in zip(*(own.channels for own in recordings.values()), strict=True)]
    gains = np.array([trial.gains for trial in speakers], float)
    # A speaker stays on their channel in a tie, as one without labels always is.
    channels = linear_sum_assignment(gains + 1e-6 * np.eye(*gains.shape), maximize=True)[1].tolist()
    moved = [speaker for speaker, channel in enumerate(channels) if channel != speaker and speakers[speaker].claims]
    if not moved:
        return None
    names = _names(recordings)
    *most, last = (f"of {names[speaker]} fit channel {channels[speaker] + 1}" for speaker in moved)
    where = f"{', those '.join(most)} and those {last}" if most else last
    order = ",".join(str(channel + 1) for channel in channels)
    change = "swap the tiers" if len(channels) == 2 else "put the tiers in the order of the channels"
    remedy = f"{change}, or pass --channels {order}" if len(channels) > 1 else f"pass --channels {order}"
    trials = {path: together([own.channels[s].only(channels[s]) for s in moved]) for path, own in recordings.items()}
    return _if_sure(f"the labels {where}; {remedy}", trials)


def _wrong_time(whose: str, trials: Mapping[Path, Trial]) -> _Cause | None:
    total = together(list(trials.values()))
    if not total.pauses and total.claims < _FEWEST_TOKENS_TO_DELAY:
        return None
    # Tokens alone fit equally well anywhere within their sound, so the middle of the best delays is taken.
    best = np.flatnonzero(total.gains == total.gains.max())
    position = best[len(best) // 2]
    delay = int(DELAYS[position])
    if abs(delay) < _SHORTEST_DELAY:
        return None
    seconds = f"{abs(delay) / FRAME_RATE:.1f} s"
    fault, remedy = ("later", "earlier") if delay > 0 else ("earlier", "later")
    return _if_sure(
        f"{whose} are about {seconds} {fault} than the audio; move them {remedy}, or use the audio that was labelled",
        {path: trial.only(position) for path, trial in trials.items()},
    )
