import numpy as np
import pytest
import scipy.fft
from numpy.testing import assert_allclose

import cqt_f0

UNIT = np.array([[15, 85]])


def semitones(hertz, reference):
    return 12 * np.log2(hertz / reference)


@pytest.mark.parametrize("hertz", [70, 110, 187, 240, 420])
def test_finds_the_pitch_of_a_steady_voice(voiced, hertz):
    means = cqt_f0.mean_f0(cqt_f0.constant_q(voiced(np.full(16_000, hertz)), 16_000), UNIT)
    assert abs(semitones(means[50], hertz)) < 0.6
    assert means[0] == means[-1] == 240


def test_summing_harmonics_finds_a_fundamental_that_is_not_the_strongest(voiced):
    samples = 0.3 * voiced(np.full(16_000, 120), [1]) + voiced(np.full(16_000, 120), [2, 3])
    power = cqt_f0.constant_q(samples, 16_000)
    assert power[50].argmax() == 24
    assert cqt_f0.frame_f0(power)[50] == pytest.approx(120)


def test_follows_a_glide(voiced):
    hertz = 100 * 2 ** np.linspace(0, 1, 16_000)
    found = cqt_f0.frame_f0(cqt_f0.constant_q(voiced(hertz), 16_000))
    assert np.abs(semitones(found, hertz[::160]))[10:90].max() < 0.7


def test_the_mean_is_weighted_by_power():
    power = np.zeros((2, 81))
    power[0, 12], power[1, 24] = 3, 1
    assert_allclose(cqt_f0.mean_f0(power, np.array([[0, 2]])), 60 * 2 ** (15 / 12))


@pytest.mark.parametrize("shift", [-3, 2.5, 7])
def test_a_transposed_contour_has_nearly_the_same_cepstrum(voiced, shift):
    def cepstra(contour):
        power = cqt_f0.constant_q(voiced(170 * 2 ** (contour / 12)), 16_000)
        return cqt_f0.f0_cepstra(power / power.max(), UNIT, floor=1e-3)[15:85]

    rise = np.linspace(-3, 3, 16_000)
    original = cepstra(rise)
    assert np.linalg.norm(cepstra(rise + shift) - original) < 0.1 * np.linalg.norm(cepstra(-rise) - original)


def test_outside_speech_the_cepstrum_is_that_of_the_17_bins_around_240_hz():
    power = np.random.default_rng(0).uniform(1, 9, (5, 81))
    expected = scipy.fft.dct(np.log(power[:, 16:33]), norm="ortho")[:, :6]
    assert_allclose(cqt_f0.f0_cepstra(power, np.empty((0, 2), int)), expected, atol=1e-5)
