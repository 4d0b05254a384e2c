import librosa
import numpy as np
import pytest
from numpy.testing import assert_allclose

import cqt_f0
from cqt_f0 import bank


def test_agrees_with_librosa(speech):
    ours = np.sqrt(cqt_f0.constant_q(speech, 16_000))
    theirs = np.abs(librosa.cqt(speech, sr=16_000, hop_length=160, fmin=60, n_bins=81, filter_scale=0.97)).T[
        : len(ours)
    ]
    assert np.linalg.norm(ours - theirs) / np.linalg.norm(theirs) < 0.03


def test_agrees_with_the_definition_at_the_full_rate():
    noise = np.random.default_rng(0).normal(size=100_000)
    frames = [0, 5, 300, 511, 512, 624]
    expected = np.empty((len(frames), 81))
    for column, hertz in enumerate(cqt_f0.FREQUENCIES):
        length = bank.Q * 16_000 / hertz
        offsets = np.arange(-int(length / 2), int(length / 2) + 1)
        window = np.cos(np.pi * offsets / length) ** 2
        wave = window * np.exp(2j * np.pi * hertz * offsets / 16_000) * np.sqrt(length) / window.sum()
        expected[:, column] = [abs(np.pad(noise, 3000)[3000 + 160 * frame + offsets] @ wave) for frame in frames]
    assert_allclose(np.sqrt(cqt_f0.constant_q(noise, 16_000)[frames]), expected, atol=0.01)


@pytest.mark.parametrize("rate", [16_000, 22_050, 48_000])
@pytest.mark.parametrize("semitone", [0, 11, 12, 23, 24, 47, 48, 80])
def test_a_tone_peaks_in_its_bin(rate, semitone):
    power = cqt_f0.constant_q(np.sin(2 * np.pi * 60 * 2 ** (semitone / 12) * np.arange(rate) / rate), rate)
    assert power.shape == (100, 81)
    assert power[50].argmax() == semitone


@pytest.mark.parametrize(("samples", "frames"), [(0, 0), (1, 1), (160, 1), (161, 2)])
def test_very_short_signals(samples, frames):
    assert cqt_f0.constant_q(np.ones(samples), 16_000).shape == (frames, 81)
    assert cqt_f0.features(np.ones(samples), 16_000).shape == (frames, 57)


@pytest.mark.parametrize(("samples", "message"), [(np.zeros((9, 2)), "one channel"), ([np.nan], "finite")])
def test_refuses_unusable_samples(samples, message):
    with pytest.raises(ValueError, match=message):
        cqt_f0.constant_q(samples, 16_000)
