"""Finds who talks when in a mix. Each step has a module of its own, and they are called here in order."""

from typing import NamedTuple

import numpy as np

from annotate.speakers.recording import Recording
from annotate.speakers.voices import pieces, traits
from annotate.speakers.voices.bystanders import find_bystanders
from annotate.speakers.voices.comparing import Judge
from annotate.speakers.voices.decoding import decode
from annotate.speakers.voices.grouping import group
from annotate.speakers.voices.model import Networks, shipped_model
from annotate.speakers.voices.talk import NOBODY, Talk
from annotate.speakers.voices.windows import FRAMES_PER_MOMENT, MOMENTS_A_SECOND, Windows, segment

_HALF_LOUD = 0.01  # a moment with this share of the level counts half
_LEAST_LOUDNESS = 1e-4


class Heard(NamedTuple):
    """All that the networks make of a mix."""

    windows: Windows
    traits: traits.Traits
    power: np.ndarray  # (moments,), against the level

    @property
    def loudness(self) -> np.ndarray:
        """(moments,): how much each counts, from 0 to 1."""
        return np.maximum(self.power / (self.power + _HALF_LOUD), _LEAST_LOUDNESS)


def find_voices(recording: Recording, count: int | None = None) -> Talk:
    """Who talks in each frame of a recording that is a mix. Voices are numbered as they first speak.

    With a `count` there are just so many, though some may never talk. Without it, they are counted.
    """
    assert recording.mix
    is_too_short = recording.frames < MOMENTS_A_SECOND * FRAMES_PER_MOMENT
    if count == 1 or is_too_short or not recording.speakers[recording.mix.position].speaking.any():
        return Talk.monologue(recording.frames, count or 1)
    networks, judge = shipped_model()
    talk = tell_apart(listen(recording, networks), judge, count)
    return Talk(count or talk.voices, *(np.repeat(own, FRAMES_PER_MOMENT)[: recording.frames] for own in talk[1:]))


def listen(recording: Recording, networks: Networks) -> Heard:
    assert recording.mix
    speaker = recording.speakers[recording.mix.position]
    signal, activity = speaker.voice
    power = np.pad(activity.power / activity.level, (0, -recording.frames % FRAMES_PER_MOMENT))
    by_moment = power.reshape(-1, FRAMES_PER_MOMENT).mean(axis=1)
    return Heard(
        segment(networks.segmentation, signal, activity.level, len(by_moment)),
        traits.measure(networks.voiceprints, signal, activity.level, recording.mix.sides, len(by_moment)),
        by_moment,
    )


def tell_apart(heard: Heard, judge: Judge, count: int | None) -> Talk:
    """Who talks in each moment. Of the participants, there are `count` at most."""
    windows, cuts = heard.windows, pieces.cut(heard.windows)
    if len(cuts) < 2:
        return Talk.monologue(len(heard.power))
    described = pieces.describe(cuts, heard.traits, heard.loudness)

    def attempt(groups: int | None) -> tuple[Talk, np.ndarray]:
        voices = group(described, windows, judge, groups)
        talk = decode(windows, heard.traits, heard.loudness, described, voices)
        return talk, find_bystanders(talk, windows, heard.power)

    talk, is_bystander = attempt(None)
    if count and np.count_nonzero(~is_bystander) != count:
        talk, is_bystander = attempt(count + int(np.count_nonzero(is_bystander)))
        if np.count_nonzero(~is_bystander) > count:
            talk, is_bystander = attempt(count)
    return talk.of(np.array([voice for voice in _in_order_of_appearance(talk) if not is_bystander[voice]]))


def _in_order_of_appearance(talk: Talk) -> np.ndarray:
    """A voice that the second pass gave nothing to is left out."""
    by_moment = np.column_stack([talk.lead, talk.second]).ravel()
    present, firsts = np.unique(by_moment[by_moment != NOBODY], return_index=True)
    return present[np.argsort(firsts)]
