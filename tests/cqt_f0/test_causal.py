import numpy as np
import pytest
from scipy import signal

from cqt_f0.causal import DESCRIPTORS, Spectra, describe
from cqt_f0.contour import pitch_contour


def voice(hertz, rate):
    phase = 2 * np.pi * np.cumsum(hertz) / rate
    return (0.1 * sum(np.sin(n * phase) / n for n in range(1, 8))).astype(np.float32)


def descriptors(samples, rate):
    return dict(zip(DESCRIPTORS, describe(Spectra(rate).push(samples))[1].mean(axis=0), strict=True))


@pytest.mark.parametrize("rate", [8000, 11_025, 44_100])
@pytest.mark.parametrize("hertz", [85, 220, 400])
def test_pitch_and_loudness_at_any_rate(rate, hertz):
    found, usual = (descriptors(gain * voice(np.full(r, hertz), r), r) for gain, r in ((0.1, rate), (1, 16_000)))
    assert found["f0"] == pytest.approx(12 * np.log2(hertz / 27.5), abs=0.2)
    assert found["loudness"] == pytest.approx(usual["loudness"] - 20, abs=0.1)


def test_slopes_follow_a_filter_and_noise_has_no_pitch():
    noise = np.random.default_rng(0).normal(size=160_000)
    flat, falling = descriptors(noise, 16_000), descriptors(signal.lfilter([1], [1, -0.99], noise), 16_000)
    assert flat["f0"] < 1
    assert falling["slope500-1500"] - flat["slope500-1500"] == pytest.approx(-9, abs=1.5)


def test_the_contour_follows_a_glide():
    contour = pitch_contour(voice(np.geomspace(100, 300, 16_000), 16_000), range(5, 120))
    assert np.allclose(contour[:90], np.geomspace(100, 300, 101)[5:95], rtol=0.01)
    assert np.isnan(contour[100:]).all()
