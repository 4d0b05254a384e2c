"""Recognises a recording after it was copied or converted, from a short text that is safe to share.

A fingerprint is the recording's length in frames, then one or two outlines, joined by colons. An outline is the
loudness at 160 evenly spaced times, one letter for each. It holds no spectrum, so neither words nor voices can be had
from it. An excerpt of a recording is another recording.
"""

import string
from collections.abc import Sequence

import numpy as np

_POINTS = 160
_LETTERS = string.ascii_letters  # from the quietest point to the loudest
_LEAST_BLUR = 12  # frames to either side of a point, since lossy formats move the sound by a few
_LENGTH_TOLERANCE = 25  # frames, which lossy formats may add
_SHIFTS = 7
_LEAST_CORRELATION = 0.92
_FEW_ENOUGH_TO_COMPARE = 8  # of the recordings of a like length, only so many of the most alike are compared closely


def _outline(power: np.ndarray) -> str:
    """The amplitude under a triangular window at each point, scaled to fill the range of the letters."""
    amplitude = np.sqrt(power)
    spacing = len(power) / _POINTS
    reach = max(1.5 * spacing, _LEAST_BLUR)
    loudness = np.zeros(_POINTS)
    for point in range(_POINTS if len(power) else 0):
        centre = (point + 0.5) * spacing
        frames = np.arange(max(0, int(centre - reach)), min(len(power), int(centre + reach) + 1))
        loudness[point] = np.average(amplitude[frames], weights=np.maximum(reach - np.abs(frames - centre), 0))
    loudness -= loudness.min()
    levels = np.round(loudness / (loudness.max() or 1) * (len(_LETTERS) - 1)).astype(int)
    return "".join(_LETTERS[level] for level in levels)


def fingerprint(powers: Sequence[np.ndarray]) -> str:
    """The fingerprint of a recording, from each channel's `Activity.power` (frames,)."""
    channels = np.array(powers, float)
    outlines = [_outline(channels.sum(axis=0))]  # survives mixing down to mono
    if len(channels) > 1:
        energies = channels.sum(axis=1, keepdims=True)
        balanced = channels / np.where(energies > 0, energies, 1)
        outlines.append(_outline(balanced.sum(axis=0)))  # survives a change in one channel's gain
    return ":".join([str(channels.shape[1]), *outlines])


def _correlation(first: str, first_frames: int, second: str, second_frames: int) -> float:
    """How closely two outlines rise and fall together. A flat one, as of digital silence, is like no other.

    The longer recording may have its extra frames at either end, so the best of the shifts between is taken.
    """
    first_levels, second_levels = ([_LETTERS.index(letter) for letter in outline] for outline in (first, second))
    points = (np.arange(_POINTS) + 0.5) / _POINTS
    changes, best = np.diff(first_levels), 0.0
    for shift in np.linspace(0, second_frames - first_frames, _SHIFTS):
        other_changes = np.diff(np.interp(points * first_frames + shift, points * second_frames, second_levels))
        if scale := np.linalg.norm(changes) * np.linalg.norm(other_changes):
            best = max(best, float(changes @ other_changes / scale))
    return best


def same_recording(first: str, second: str) -> bool:
    """Whether two fingerprints are of one recording, whatever its format, rate, gain and order of channels."""
    (first_frames, *first_outlines), (second_frames, *second_outlines) = first.split(":"), second.split(":")
    if abs(int(first_frames) - int(second_frames)) > _LENGTH_TOLERANCE:
        return False
    return first == second or any(
        _correlation(one, int(first_frames), other, int(second_frames)) >= _LEAST_CORRELATION
        for one, other in zip(first_outlines, second_outlines, strict=False)
    )


class FingerprintIndex:
    """Many fingerprints, among which a recording is found without comparing it closely with each."""

    def __init__(self, fingerprints: Sequence[str]) -> None:
        self._fingerprints = fingerprints
        self._frames = np.array([int(text.partition(":")[0]) for text in fingerprints], int)
        self._shapes = np.array([_shapes(text) for text in fingerprints], np.float32).reshape(-1, 2, _POINTS)

    def find(self, wanted: str, before: int | None = None) -> int | None:
        """The position of the first fingerprint of the same recording, among all or those `before` a position."""
        near = np.flatnonzero(np.abs(self._frames[:before] - int(wanted.partition(":")[0])) <= _LENGTH_TOLERANCE)
        if len(near) > _FEW_ENOUGH_TO_COMPARE:
            likeness = np.einsum("nop,op->no", self._shapes[near], _shapes(wanted)).max(axis=1)
            near = np.sort(near[np.argsort(-likeness)[:_FEW_ENOUGH_TO_COMPARE]])
        return next(
            (position for position in near.tolist() if same_recording(self._fingerprints[position], wanted)), None
        )


def _shapes(text: str) -> np.ndarray:
    """(2, points): the outlines, centred and of length 1, so that their products are correlations."""
    outlines = text.split(":")[1:]
    levels = np.array(
        [[_LETTERS.index(letter) for letter in outline] for outline in (outlines[0], outlines[-1])], np.float32
    )
    levels -= levels.mean(axis=1, keepdims=True)
    return levels / np.maximum(np.linalg.norm(levels, axis=1, keepdims=True), 1)
