import numpy as np
import pytest
import soundfile
import soxr

import annotate
from annotate import InputError
from annotate.audio.arrays import to_floats
from annotate.turns import TurnModel


@pytest.mark.parametrize("dtype", ["float64", "float32", "int16", "int32"])
def test_an_array_gives_the_labels_of_its_file(detector, session_wav, dtype):
    samples, rate = soundfile.read(session_wav, dtype=dtype)
    before, expected = samples.copy(), detector.annotate(session_wav).tiers
    assert detector.annotate(samples, rate=rate).tiers == expected
    assert detector.annotate(samples.T, rate=float(rate)).tiers == expected
    assert detector.annotate(samples[:, 0], partner=samples[:, 1], rate=rate).tiers == expected
    assert np.array_equal(samples, before)


def test_arrays_and_files_mix_at_any_rate(session_wav, tmp_path):
    samples = soxr.resample(soundfile.read(session_wav, dtype="float32")[0], 16_000, 44_100)
    soundfile.write(tmp_path / "both.wav", samples, 44_100, "FLOAT")
    soundfile.write(tmp_path / "a.wav", samples[:, 0], 44_100, "FLOAT")
    detector = annotate.Detector.load()
    mixed = detector.annotate(tmp_path / "a.wav", partner=[samples[:, 1]], rate=44_100)
    assert mixed.tiers == detector.annotate(tmp_path / "both.wav").tiers


def test_everything_that_takes_audio_takes_an_array(session_wav):
    (samples, rate), grid = soundfile.read(session_wav), session_wav.with_suffix(".TextGrid")
    model, labels = TurnModel.load(), annotate.Annotation.load(grid)
    assert model.predict(samples, rate=rate).pauses == model.predict(session_wav).pauses != []
    assert model.predict(samples[:, 0], partner=samples[:, 1], rate=rate).pauses == model.predict(session_wav).pauses
    from_array, from_file = (
        annotate.report.build(grid, audio=samples, rate=rate),
        annotate.report.build(grid, audio=session_wav),
    )
    assert from_array.tables == from_file.tables
    for draw, more in ((annotate.plots.labels, [labels]), (annotate.plots.f0_spectrum, [])):
        images = (
            picture.axes[1].images[0].get_array()
            for picture in (draw(samples, *more, rate=rate), draw(session_wav, *more))
        )
        assert np.array_equal(*images)


@pytest.mark.parametrize(
    ("audio", "rate", "cause"),
    [
        (np.zeros(99), None, "needs its sample rate"),
        (np.zeros(99), 16, "16 Hz is outside"),
        (np.zeros(99), 22050.5, "whole number"),
        (np.zeros(0), 16_000, "is empty"),
        (np.zeros((2, 2, 99)), 16_000, r"of shape \(2, 2, 99\)"),
        (np.zeros(99, complex), 16_000, "not complex128"),
        ([[0.0] * 9, [0.0] * 8], 16_000, "equally long"),
        (np.full(99, np.nan), 16_000, "not finite"),
        (np.full(99, 1e300), 16_000, "not finite"),
        (np.zeros((99, 40)), 16_000, "limit is 26"),
        ("x.wav", 16_000, "give a rate only with an array"),
    ],
)
def test_what_is_wrong_with_an_array_is_named(audio, rate, cause):
    with pytest.raises(InputError, match=cause):
        annotate.Detector.load("classic").annotate(audio, rate=rate)


def test_integers_are_scaled_as_in_a_file():
    assert (
        to_floats(np.uint8([0, 128, 192])).tolist() == to_floats(np.int16([-32768, 0, 16384])).tolist() == [-1, 0, 0.5]
    )
