import numpy as np
import pytest
import soundfile

from annotate.speakers.recording import Recording


@pytest.fixture(scope="module")
def samples(session_wav):
    return soundfile.read(session_wav, dtype="float32")[0][:96_000]


@pytest.mark.parametrize(
    ("gain", "delay", "suffix"), [(1, 0, "wav"), (-1, 0, "wav"), (0.5, 0, "mp3"), (0.8, 12, "ogg")]
)
def test_the_same_mix_twice_is_mono(detector, samples, tmp_path, caplog, gain, delay, suffix):
    mix = samples.sum(axis=1)
    soundfile.write(path := tmp_path / f"x.{suffix}", np.column_stack([mix, gain * np.roll(mix, delay)]), 16_000)
    assert detector.annotate(path).provenance.run["conclusion"].startswith("one microphone")
    assert detector.annotate(path, channels=[1, 2]).speakers == ["A"]
    assert "same mix" in caplog.text


def test_strong_cross_talk_is_not_the_same_mix(samples, tmp_path):
    soundfile.write(tmp_path / "x.wav", samples @ [[1, 0.5], [0.5, 1]], 16_000)
    assert len(Recording.load(tmp_path / "x.wav", channels=[1, 2]).speakers) == 2


@pytest.mark.parametrize(("hiss", "offset", "leak"), [(0, 0, 0), (1e-4, 0, 0), (3e-5, 0.01, 0), (1e-5, 0, 0.01)])
def test_a_dead_channel_gives_an_empty_tier(detector, samples, tmp_path, hiss, offset, leak):
    dead = np.random.default_rng(0).normal(offset, hiss, len(samples)) + leak * samples[:, 0]
    soundfile.write(tmp_path / "x.wav", np.column_stack([samples[:, 0], dead]), 16_000)
    tiers = detector.annotate(tmp_path / "x.wav").tiers
    assert tiers["A"]
    assert tiers["B"] == []
