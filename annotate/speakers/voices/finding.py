"""Finds who talks when in a mix. Each step has a module of its own, and they are called here in order."""

from typing import NamedTuple

import numpy as np

from annotate.speakers.recording import Recording
from annotate.speakers.voices.bystanders import find_bystanders
from annotate.speakers.voices.comparing import Judge, Sample, unit_length
from annotate.speakers.voices.decoding import decode
from annotate.speakers.voices.grouping import extended, group
from annotate.speakers.voices.model import Networks, shipped_model
from annotate.speakers.voices.pieces import Pieces, choose_sample, cut, describe
from annotate.speakers.voices.signatures import sign
from annotate.speakers.voices.talk import NOBODY, Talk
from annotate.speakers.voices.traits import Traits, measure
from annotate.speakers.voices.windows import FRAMES_PER_MOMENT, MOMENTS_A_SECOND, Windows, segment

_HALF_LOUD = 0.01  # a moment with this share of the level counts half
_LEAST_LOUDNESS = 1e-4


class Heard(NamedTuple):
    """All that the networks make of a mix."""

    windows: Windows
    traits: Traits
    power: np.ndarray  # (moments,), against the level
    pieces: Pieces
    sampled: np.ndarray  # the numbers of the pieces that are in the sample
    sample: Sample


def find_voices(recording: Recording, count: int | None = None) -> Talk:
    """Who talks in each frame of a recording that is a mix. Voices are numbered as they first speak.

    With a `count` there are just so many, though some may never talk. Without it, they are counted.
    """
    assert recording.mix
    is_too_short = recording.frames < MOMENTS_A_SECOND * FRAMES_PER_MOMENT
    if count == 1 or is_too_short or not recording.speakers[recording.mix.position].speaking.any():
        return Talk.monologue(recording.frames, count or 1)
    networks, judge = shipped_model()
    heard = listen(recording, networks)
    if not heard:
        return Talk.monologue(recording.frames, count or 1)
    talk = tell_apart(heard, judge, count)
    return Talk(count or talk.voices, *(np.repeat(own, FRAMES_PER_MOMENT)[: recording.frames] for own in talk[1:]))


def listen(recording: Recording, networks: Networks) -> Heard | None:
    """None if there is too little talk to hold two voices."""
    assert recording.mix
    signal, activity = recording.speakers[recording.mix.position].voice
    by_frame = np.pad(activity.power / activity.level, (0, -recording.frames % FRAMES_PER_MOMENT))
    power = by_frame.reshape(-1, FRAMES_PER_MOMENT).mean(axis=1)
    windows = segment(networks.segmentation, signal, activity.level, len(power))
    cuts = cut(windows)
    if len(cuts) < 2:
        return None
    traits = measure(networks.voiceprints, signal, activity.level, recording.mix.sides, len(power))
    pieces, sampled = describe(cuts, traits, loudness_of(power)), choose_sample(cuts)
    signatures = sign(networks.signatures, networks.signature_bands, signal, [cuts[number] for number in sampled])
    return Heard(
        windows, traits, power, pieces, sampled, Sample(pieces.only(sampled), unit_length(signatures), windows)
    )


def loudness_of(power: np.ndarray) -> np.ndarray:
    """How much each moment counts, from 0 to 1."""
    return np.maximum(power / (power + _HALF_LOUD), _LEAST_LOUDNESS)


def tell_apart(heard: Heard, judge: Judge, count: int | None) -> Talk:
    """Who talks in each moment. Of the participants, there are `count` at most."""

    def attempt(groups: int | None) -> tuple[Talk, np.ndarray]:
        voices = extended(heard.pieces, heard.sampled, group(heard.sample, judge, groups))
        talk = decode(heard.windows, heard.traits, loudness_of(heard.power), heard.pieces, voices)
        return talk, find_bystanders(talk, heard.windows, heard.power)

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
