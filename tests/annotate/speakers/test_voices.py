"""The steps of telling voices apart, on made-up inputs whose right answers are known."""

import numpy as np
import pytest
import soundfile

from annotate.detection.dividing import divide
from annotate.speakers.sound import Sound
from annotate.speakers.voices import pieces, traits
from annotate.speakers.voices.bystanders import find_bystanders
from annotate.speakers.voices.comparing import Sample, compare, unit_length
from annotate.speakers.voices.decoding import decode
from annotate.speakers.voices.model import shipped_model
from annotate.speakers.voices.signatures import sign
from annotate.speakers.voices.spectra import log_mels
from annotate.speakers.voices.talk import NOBODY, Talk
from annotate.speakers.voices.windows import Windows, segment
from chmm.topology import STATES_PER_LABEL

SILENT, FIRST, SECOND, BOTH = 0, 1, 2, 4  # among a window's classes


def one_window(classes):
    return Windows(np.arange(len(classes))[None], np.eye(7, dtype=np.float32)[classes][None])


def made_up_traits(voices, seed=0):
    """Each voice's colour is a little different, under noise that is far larger along a few directions."""
    rng = np.random.default_rng(seed)
    colours = 0.1 * rng.normal(size=(len(voices), 8)) + 5 * rng.normal(size=(len(voices), 2)) @ rng.normal(size=(2, 8))
    colours += 0.3 * rng.normal(size=(3, 8))[voices]
    return traits.Traits(np.ones((len(voices), 4), np.float32), np.float32(colours), np.empty((len(voices), 0)))


@pytest.mark.parametrize("seed", range(3))
def test_shared_seconds_agree_with_brute_force(seed):
    rng = np.random.default_rng(seed)
    windows = Windows(np.array([0, 7, 15])[:, None] + np.arange(20), rng.dirichlet(np.ones(7), (3, 20)))
    voices, expected = rng.integers(-1, 4, 35), np.zeros((4, 3, 3))
    for window, position in np.ndindex(3, 20):
        if (voice := voices[windows.moments[window, position]]) >= 0:
            expected[voice, window] += windows.classes[window, position, 1:4] * 0.04
    np.testing.assert_allclose(windows.shared_seconds(voices, 4), expected)


@pytest.mark.parametrize("moments", [25, 250, 251, 777])
def test_the_windows_cover_every_moment(moments):
    noise = np.random.default_rng(0).normal(size=moments * 640).astype(np.float32)
    windows = segment(shipped_model()[0].segmentation, noise, 1.0, moments)
    np.testing.assert_allclose(windows.average(windows.classes.sum(axis=2)), np.ones(moments), atol=1e-3)


def test_voiceprints_do_not_depend_on_the_blocks():
    noise, network = np.random.default_rng(0).normal(size=1100 * 640).astype(np.float32), shipped_model()[0].voiceprints
    at_once = network.run(None, {"spectra": log_mels(noise, range(4400), 1.0)[None]})[0][0]
    by_block = traits.measure(network, noise, 1.0, [], 1100).prints
    np.testing.assert_allclose(by_block, at_once, atol=2e-3 * np.abs(at_once).max())


def test_directions_show_a_delay_and_not_a_gain():
    noise = np.random.default_rng(0).normal(size=64_000).astype(np.float32)

    def directions(other):
        sides = [Sound.of(noise), Sound.of(other)]
        return traits.measure(shipped_model()[0].voiceprints, noise, 1.0, sides, 100).directions.mean(axis=0)

    np.testing.assert_allclose(directions(noise / 3), np.repeat([1, 0, 0], 32), atol=0.01)
    in_phase, a_quarter_turn, _ = directions(np.roll(noise, 1)).reshape(3, 32)
    assert in_phase[0] > 0.99
    assert in_phase[-1] < -0.9
    assert a_quarter_turn.min() > 0


def test_pieces_end_at_pauses_and_leave_out_overlaps():
    classes = np.repeat([FIRST, SILENT, FIRST, BOTH, SECOND, SILENT, SECOND], [10, 8, 60, 5, 10, 10, 2])
    cut = [(own[0], own[-1] + 1) for own in pieces.cut(one_window(classes))]
    assert cut == [(0, 10), (18, 48), (48, 78), (83, 93)]


@pytest.mark.parametrize(("minutes", "sampled"), [(9, 9), (30, 10), (100, 20), (600, 40)])
def test_people_are_counted_from_all_over_a_long_recording(minutes, sampled):
    chosen = pieces.choose_sample(np.split(np.arange(minutes * 1500), minutes * 60))  # of a second each
    assert len(chosen) == pytest.approx(sampled * 60, rel=0.1)
    assert np.diff(np.r_[0, chosen, minutes * 60]).max() <= 15 * minutes / sampled


def test_a_signature_is_its_piece_s_own_whatever_the_gain(session_wav):
    samples, (networks, _) = soundfile.read(session_wav, dtype="float32")[0].sum(axis=1), shipped_model()
    cuts = [np.arange(40, 75), np.arange(210, 240), np.arange(114, 139), np.arange(171, 193)]  # A, B, A, B

    def signatures(gain, order):
        return unit_length(
            sign(networks.signatures, networks.signature_bands, gain * samples, [cuts[n] for n in order])
        )

    usual = signatures(1, [0, 1, 2, 3])
    np.testing.assert_allclose(signatures(0.01, [3, 0, 2, 1]), usual[[3, 0, 2, 1]], atol=0.02)
    assert (usual @ usual.T - np.eye(4)).argmax(axis=1).tolist() == [2, 3, 0, 1]


def test_groups_of_one_voice_lie_closer_than_those_of_two():
    voices = np.repeat([0, 0, 1], 400)
    windows = one_window(np.full(len(voices), FIRST))
    described = pieces.describe(pieces.cut(windows), made_up_traits(voices), np.ones(len(voices), np.float32))
    cues = compare(Sample(described, np.ones((24, 1)), windows), np.repeat([0, 1, 2], 8))
    np.testing.assert_allclose(cues, cues.transpose(1, 0, 2), atol=1e-5)
    colours = [3, 6]  # their distance, and the gap between them
    assert (cues[0, 2, colours] > 2 * cues[0, 1, colours]).all()


@pytest.mark.parametrize("seed", range(3))
def test_the_second_pass_finds_a_change_that_the_windows_missed(seed):
    voices = np.repeat([0, 1, 0, 1, 0], [400, 400, 110, 20, 70])
    windows, heard = one_window(np.full(1000, FIRST)), made_up_traits(voices, seed)
    cuts, loudness = pieces.cut(windows), np.ones(1000, np.float32)
    by_piece = np.array([np.bincount(voices[own]).argmax() for own in cuts])
    talk = decode(windows, heard, loudness, pieces.describe(cuts, heard, loudness), by_piece)
    assert np.count_nonzero(talk.lead != voices) <= 4


def test_a_word_under_other_talk_is_the_second_voice_s_response():
    voices = np.repeat([1, 0], [200, 300])
    windows = one_window(np.repeat([SECOND, FIRST, BOTH, FIRST], [200, 100, 10, 190]))
    heard, cuts, loudness = made_up_traits(voices), pieces.cut(windows), np.ones(500, np.float32)
    by_piece = voices[[own[0] for own in cuts]]
    talk = decode(windows, heard, loudness, pieces.describe(cuts, heard, loudness), by_piece)
    assert talk.lead[295:315].tolist() == [0] * 20
    assert np.flatnonzero(talk.second == 1).tolist() == np.flatnonzero(talk.is_response).tolist() == [*range(300, 310)]


def test_renumbering_keeps_who_talks_with_whom():
    talk = Talk(3, np.int8([0, 1, 2, NOBODY]), np.int8([2, NOBODY, 0, NOBODY]), np.zeros(4, bool))
    renumbered = talk.of(np.array([2, 0, 1]))
    assert (renumbered.lead.tolist(), renumbered.second.tolist()) == ([1, 2, 0, NOBODY], [0, NOBODY, 1, NOBODY])


def test_whoever_talks_under_a_voice_that_is_left_out_takes_the_floor():
    talk = Talk(3, np.int8([0, 1, 1, 0]), np.int8([1, 2, NOBODY, 2]), np.ones(4, bool)).of(np.array([0, 2]))
    assert [own.tolist() for own in talk[1:]] == [[0, 1, NOBODY, 0], [NOBODY] * 3 + [1], [False] * 3 + [True]]


@pytest.mark.parametrize(
    ("overlap", "alone", "silent", "power", "expected"),
    [
        pytest.param(30, 25, 5, 0.03, True, id="a television"),
        pytest.param(30, 25, 5, 0.3, False, id="someone loud who interrupts"),
        pytest.param(10, 10, 30, 0.03, False, id="a faint listener"),
        pytest.param(2, 25, 5, 0.03, False, id="faint short answers"),
        pytest.param(90, 100, 5, 0.03, False, id="faint long turns"),
    ],
)
def test_only_a_voice_that_takes_no_part_is_left_out(overlap, alone, silent, power, expected):
    classes = np.tile(np.repeat([FIRST, BOTH, SECOND, SILENT], [100, overlap, alone, silent]), 10)
    talk = Talk.monologue(len(classes), 2)._replace(lead=np.int8(classes == SECOND))
    powers = np.select([classes == SILENT, classes == SECOND], [1e-5, power], 1)
    assert find_bystanders(talk, one_window(classes), powers).tolist() == [False, expected]


@pytest.mark.parametrize(
    ("heard", "second", "is_response", "expected"),
    [
        ("filler", NOBODY, False, ["filler", "", ""]),
        ("feedback", NOBODY, False, ["feedback", "", ""]),
        ("", NOBODY, False, ["", "", ""]),
        ("speech", 2, False, ["speech", "", "speech"]),
        ("speech", 2, True, ["speech", "", "feedback"]),
        ("feedback", 1, False, ["speech", "feedback", ""]),
        ("filler", 1, False, ["filler", "speech", ""]),
    ],
)
def test_what_is_heard_in_a_mix_goes_to_one_person(heard, second, is_response, expected):
    labels = ["", "speech", "feedback", "filler"]
    table = np.float32([[0 if label == heard else -8 for label in labels]]).repeat(STATES_PER_LABEL, axis=1)
    tables = divide(table, Talk(3, np.int8([0]), np.int8([second]), np.array([is_response])), labels, [2, 3])
    assert [labels[own.argmax() // STATES_PER_LABEL] for own in tables] == expected


def test_a_change_of_speaker_does_not_cut_a_token_in_two():
    labels, heard = ["", "speech", "feedback", "filler"], np.repeat([1, 2, 1], 30)
    table = np.where(np.eye(4)[heard], 0, np.float32(-8)).repeat(STATES_PER_LABEL, axis=1)
    talk = Talk.monologue(90, 2)._replace(lead=np.int8(np.arange(90) >= 40))
    first, second = (own.argmax(axis=1) // STATES_PER_LABEL for own in divide(table, talk, labels, [2, 3]))
    assert (first.tolist(), second.tolist()) == ([1] * 30 + [0] * 60, [0] * 30 + [2] * 30 + [1] * 30)
