"""Personal microphones under the troubles of real recordings. The voices are synthetic, so the truth is known."""

from typing import NamedTuple

import numpy as np
import pytest
from scipy import ndimage, signal

from annotate.speakers.filtering import EARLY_TAPS, LATE_TAPS, filtered, in_pieces, response_of
from annotate.speakers.microphones import Microphone, judge_microphones
from annotate.speakers.recording import Recording
from annotate.speakers.sound import Sound

RATE, HOP, SECONDS, LEVEL = 16_000, 160, 48, 0.02
PERSONAL, SHARED, ONLY_LEAKS, DEAD = Microphone


class Talk(NamedTuple):
    voices: np.ndarray  # (people, samples)
    turns: np.ndarray  # (people, frames)
    responses: np.ndarray  # (people, frames): short and soft, under someone else's turn


def gain(decibels):
    return 10 ** (decibels / 20)


def voice(seconds, rng):
    """Syllables with a wandering pitch."""
    times = np.arange(round(seconds * RATE)) / RATE
    hertz = rng.uniform(100, 220) * 2 ** (0.2 * np.sin(rng.uniform(3, 6) * times))
    source = signal.sawtooth(2 * np.pi * np.cumsum(hertz) / RATE) + 0.2 * rng.normal(size=len(times))
    syllables = 0.15 + np.abs(np.sin(rng.uniform(9, 14) * times))
    return LEVEL * source * syllables / np.std(source * syllables)


def conversation(people):
    """Turns of 3 s with pauses of 1 s, and in each turn a response from the next person."""
    rng = np.random.default_rng(people)
    voices, masks = np.zeros((people, SECONDS * RATE)), np.zeros((2, people, SECONDS * 100), bool)
    for turn, start in enumerate(range(0, SECONDS, 4)):
        for kind, (at, seconds, decibels) in enumerate([(start + 0.5, 3, 0), (start + 2, 0.4, -6)]):
            person = (turn + kind) % people
            voices[person, round(at * RATE) :][: round(seconds * RATE)] = gain(decibels) * voice(seconds, rng)
            masks[kind, person, round(at * 100) : round((at + seconds) * 100)] = True
    return Talk(voices, *masks)


@pytest.fixture(scope="module")
def talk():
    return conversation(2)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def room(samples, rng, delay=80):
    response = rng.normal(size=2400) * gain(-150 * np.arange(2400) / RATE)
    response *= 0.6 / np.linalg.norm(response)
    response[0] = 1
    return signal.oaconvolve(samples, np.r_[np.zeros(delay), response / np.linalg.norm(response)])[: len(samples)]


def hiss(shape, rng, decibels=-45):
    return rng.normal(0, LEVEL * gain(decibels), shape)


def lapels(voices, leak, rng):
    heard = voices + hiss(voices.shape, rng)
    for talker, listener in np.argwhere(~np.eye(len(voices), dtype=bool)):
        heard[listener] += gain(leak) * room(voices[talker], rng, rng.integers(50, 130))
    return heard


def automatic_gain(channels):
    loudness = np.sqrt(ndimage.uniform_filter1d(channels**2, RATE // 2).clip(0))
    return channels * ndimage.uniform_filter1d(LEVEL / np.maximum(loudness, LEVEL / 8), RATE // 4)


def stereo_pair(voices, rng):
    return np.array([room(a, rng, 0) + gain(-1.5) * room(b, rng, 6) for a, b in (voices, voices[::-1])])


def load(channels):
    return Recording.load(np.float32(channels).T, rate=RATE)


def assert_finds_who_speaks(channels, talk, skipped=0):
    speakers = load(channels).speakers
    assert len(speakers) == len(talk.voices)
    for speaker, turns, responses in zip(speakers, talk.turns, talk.responses, strict=True):
        speaking = speaker.speaking[skipped * 100 :]
        listens = talk.turns.any(axis=0) & ~ndimage.binary_dilation(turns | responses, iterations=10)
        assert speaking[turns].mean() > 0.95
        assert speaking[responses].mean() > 0.7
        assert speaking[listens].mean() < 0.1
        assert not speaker.speaking[: skipped * 100].any()


@pytest.mark.parametrize(("people", "leak", "gains"), [(2, -4, 1), (2, -8, [[1], [0.1]]), (6, -12, 1)])
def test_a_response_is_uncovered_under_a_strong_leak(rng, people, leak, gains):
    talk = conversation(people)
    assert_finds_who_speaks(lapels(talk.voices, leak, rng) * gains, talk)


def test_automatic_gain(talk, rng):
    assert_finds_who_speaks(automatic_gain(lapels(talk.voices, -16, rng)), talk)


def test_a_microphone_that_is_muted_while_its_owner_waits(talk, rng):
    channels = lapels(talk.voices, -15, rng)
    for start in (0, 8, 16, 24, 32, 40):
        channels[1, start * RATE : round((start + 1.4) * RATE)] = 0
    assert_finds_who_speaks(channels, talk)


@pytest.mark.parametrize("turned", [slice(None, 23 * RATE), slice(23 * RATE, None)])
@pytest.mark.parametrize("channels", [1, 2])
def test_a_turned_knob_is_undone_for_the_models_only(talk, rng, channels, turned):
    steady = lapels(talk.voices, -15, rng)[:channels]
    recorded = steady.copy()
    recorded[-1, turned] *= gain(-18)
    speaker = load(recorded).speakers[-1]
    in_turn = talk.turns[channels - 1]
    early, late = (speaker.voice.activity.power[half][in_turn[half]].mean() for half in np.split(np.arange(4800), 2))
    assert early == pytest.approx(late, rel=0.5)
    assert np.array_equal(speaker.track[:], np.float32(recorded[-1]))
    assert np.array_equal(speaker.activity.power, Sound.of(np.float32(recorded[-1])).activity.power)


def test_a_quieter_second_person_in_a_mix_is_not_a_knob(talk, rng):
    mix = talk.voices.sum(axis=0) * np.repeat([1, gain(-15)], SECONDS * RATE // 2)
    (speaker,) = load([mix + hiss(len(mix), rng)]).speakers
    assert speaker.cleaned is None
    assert not speaker.leak_share.any()


@pytest.mark.parametrize("leak", [-90, -28])
def test_clean_channels_are_left_as_they_are(talk, rng, leak):
    assert [speaker.cleaned for speaker in load(lapels(talk.voices, leak, rng)).speakers] == [None, None]


def tone(rng):
    return LEVEL * gain(15) * np.sin(2 * np.pi * 1000 * np.arange(20 * RATE) / RATE)


def bang(rng):
    return LEVEL * gain(32) * (3 * rng.normal(size=RATE) * np.exp(-np.arange(RATE) / 1280)).clip(-1, 1)


@pytest.mark.parametrize("disturbance", [tone, bang])
def test_a_tone_or_a_bang_is_nobodys_voice_and_sets_no_level(talk, rng, disturbance):
    channels, lead = lapels(talk.voices, -15, rng), disturbance(rng)
    assert_finds_who_speaks(np.hstack([[lead, lead], channels]), talk, skipped=len(lead) // RATE)
    before, middle = np.split(channels[0], [19 * RATE + RATE // 2])
    plain, disturbed = (load([x]).speakers[0].activity for x in (channels[0], np.r_[before, lead, middle]))
    assert disturbed.level == pytest.approx(plain.level, rel=0.1)


def test_a_listeners_only_word_is_not_a_bang(talk, rng):
    voices = talk.voices * [[1], [0]]
    voices[1, 5 * RATE : 5 * RATE + RATE // 2] = voice(0.5, rng)
    assert load(lapels(voices, -25, rng)).speakers[1].speaking[505:545].all()


@pytest.mark.parametrize("people", [2, 3])
def test_a_television_is_not_a_participant(rng, people):
    talk = conversation(people)
    television = gain(-16) * np.concatenate([voice(2, rng) * (np.arange(2 * RATE) > 4000) for _ in range(SECONDS // 2)])
    channels = lapels(talk.voices, -30, rng) + [room(television, rng, 0) for _ in range(people)]
    assert_finds_who_speaks(channels, talk)


def kinds(channels):
    return judge_microphones([Sound.of(np.float32(channel)) for channel in channels])


def test_lapels_are_personal_however_close_and_whatever_their_gain(talk, rng):
    close = lapels(talk.voices, -3, rng)
    for channels in talk.voices, close, close * [[1], [0.05]], automatic_gain(lapels(talk.voices, -16, rng)):
        assert kinds(channels) == [PERSONAL, PERSONAL]


def test_a_listener_who_says_one_word_has_a_personal_microphone(talk, rng):
    voices = talk.voices * [[1], [0]]
    voices[1, 5 * RATE : 5 * RATE + RATE // 2] = voice(0.5, rng)
    assert kinds(lapels(voices, -10, rng)) == [PERSONAL, PERSONAL]


def test_a_stereo_pair_and_a_lone_microphone_are_shared(talk, rng):
    pair = stereo_pair(talk.voices, rng)
    assert kinds(pair) == kinds(pair * [[1], [0.5]]) == [SHARED, SHARED]
    assert kinds(pair[:1]) == [SHARED]


def test_dead_channels_and_those_with_only_leaks(talk, rng):
    near, length = lapels(talk.voices, -15, rng), SECONDS * RATE
    far = gain(-10) * sum(room(own, rng, 150) for own in talk.voices) + hiss(length, rng)
    assert kinds([*near, far, hiss(length, rng), np.zeros(length)]) == [PERSONAL, PERSONAL, ONLY_LEAKS, DEAD, DEAD]
    assert kinds([near[0], hiss(length, rng)]) == [SHARED, DEAD]
    assert kinds([near[0], 0.01 * near[0]]) == [SHARED, ONLY_LEAKS]


def test_filtering_in_pieces_is_convolution(rng):
    samples, taps = rng.normal(size=3 * RATE), rng.normal(size=EARLY_TAPS + LATE_TAPS)
    expected = np.convolve(samples, taps)[EARLY_TAPS:][: len(samples)]
    assert np.allclose(filtered(in_pieces(samples), response_of(taps)), expected)
