import itertools

import numpy as np
import pytest
import soundfile
import soxr

from annotate.learning.fingerprints import FingerprintIndex, fingerprint, same_recording
from annotate.speakers.recording import Recording


def of_file(path):
    return fingerprint([speaker.activity.power for speaker in Recording.load(path).speakers])


CONVERSIONS = {
    "copy.flac": lambda x, rate: (x, rate),
    "lossy.mp3": lambda x, rate: (x, rate),
    "telephone.wav": lambda x, rate: (soxr.resample(x, rate, 8000), 8000),
    "studio.wav": lambda x, rate: (soxr.resample(x, rate, 48_000), 48_000),
    "quiet.wav": lambda x, rate: (x / 30, rate),
    "one side quieter.wav": lambda x, rate: (x * [1, 0.2], rate),
    "swapped.wav": lambda x, rate: (x[:, ::-1], rate),
    "mono.wav": lambda x, rate: (x.mean(axis=1), rate),
    "padded.wav": lambda x, rate: (np.pad(x, ((rate // 10, rate // 20), (0, 0))), rate),
}


@pytest.mark.parametrize("name", CONVERSIONS)
def test_a_converted_copy_is_the_same_recording(session_wav, tmp_path, name):
    soundfile.write(tmp_path / name, *CONVERSIONS[name](*soundfile.read(session_wav)))
    original, copy = of_file(session_wav), of_file(tmp_path / name)
    assert same_recording(original, copy)
    assert same_recording(copy, original)


def test_recordings_of_one_length_and_one_pattern_differ(toy_corpus):
    prints = [of_file(path) for path in toy_corpus.glob("*.wav")]
    assert len(prints) == 6
    assert not any(same_recording(*pair) for pair in itertools.combinations(prints, 2))


@pytest.mark.parametrize("frames", [3, 100, 5000])
def test_digital_silence_matches_only_itself(frames):
    silence, sound = fingerprint([np.zeros(frames)]), fingerprint([np.random.default_rng(0).random(frames)])
    assert same_recording(silence, silence)
    assert not same_recording(silence, sound)
    assert not same_recording(silence, fingerprint([np.zeros(0)]))


def test_a_fingerprint_is_short_however_long_the_recording():
    assert len(fingerprint(np.random.default_rng(0).random((4, 360_000)))) < 350


def test_the_index_finds_a_copy_among_many_recordings_of_one_length():
    rng = np.random.default_rng(0)
    powers = [np.repeat(rng.random(50) ** 4, 20) for _ in range(200)]
    index = FingerprintIndex([fingerprint([power]) for power in powers])
    assert index.find(fingerprint([np.r_[np.zeros(7), 3 * powers[150]]])) == 150
    assert index.find(fingerprint([powers[150]]), before=150) is None
