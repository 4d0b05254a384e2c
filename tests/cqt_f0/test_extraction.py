import librosa
import numpy as np
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import cqt_f0
from cqt_f0.activity import find_units


def test_mfccs_agree_with_librosa(speech):
    bands = librosa.filters.mel(sr=16_000, n_fft=400, n_mels=26, htk=True, norm=1)
    _, emphasis = scipy.signal.freqz([1, -0.97], worN=201, include_nyquist=True)
    spectra = librosa.stft(speech, n_fft=400, hop_length=160, window="hamming") * emphasis[:, None]
    power = np.abs(spectra) ** 2 / np.sum(scipy.signal.get_window("hamming", 400) ** 2)
    ours = cqt_f0.mfcc(speech, 16_000, floor=1e-7)
    theirs = librosa.feature.mfcc(S=np.log(bands @ power + 1e-7), n_mfcc=13).T[: len(ours)]
    assert np.abs(ours - theirs).max() < 1e-3


def test_deltas_agree_with_librosa():
    x = np.random.default_rng(0).normal(size=(50, 3))
    assert_allclose(cqt_f0.deltas(x), librosa.feature.delta(x, width=9, axis=0, mode="nearest"), atol=1e-6)


def test_rasta_is_the_published_filter_and_removes_an_offset():
    x = np.random.default_rng(0).normal(size=(1500, 2))
    published = scipy.signal.lfilter([0.2, 0.1, 0, -0.1, -0.2], [1, -0.98], x, axis=0)
    assert_allclose(cqt_f0.rasta(x)[1000:-2], published[1002:], atol=1e-5)
    assert_allclose(cqt_f0.rasta(x + 7), cqt_f0.rasta(x), atol=1e-4)


@pytest.fixture(scope="module")
def long_speech(speech):
    samples = np.tile(speech, 3)
    return samples, cqt_f0.find_activity(cqt_f0.frame_power(samples)), cqt_f0.features(samples, 16_000)


@given(first=st.floats(0, 1, exclude_max=True), length=st.integers(1, 1500))
def test_any_block_equals_that_part_of_the_whole(long_speech, first, length):
    samples, activity, whole = long_speech
    frames = range(len(whole))[int(first * len(whole)) :][:length]
    assert_allclose(cqt_f0.feature_block(samples, activity, frames), whole[frames], atol=2e-4)


@pytest.mark.parametrize("gain", [1e-3, 30])
def test_gain_changes_nothing(speech, gain):
    assert_allclose(cqt_f0.features(speech * gain, 16_000), cqt_f0.features(speech, 16_000), atol=2e-3)


@pytest.mark.parametrize(
    "samples", [np.zeros(16_000), np.full(16_000, 0.3), np.random.default_rng(0).normal(size=16_000)]
)
def test_silence_and_steady_noise_have_no_units(samples):
    assert not cqt_f0.find_activity(cqt_f0.frame_power(samples.astype(np.float32))).speaking.any()
    assert np.isfinite(cqt_f0.features(samples, 16_000)).all()


def test_units_bridge_short_pauses_and_drop_clicks():
    audible = np.repeat([False, True, False, True, False, True, False, True], [5, 30, 19, 10, 20, 3, 40, 3500])
    assert find_units(audible).tolist() == [[5, 64], [127, 3127], [3127, 3627]]
