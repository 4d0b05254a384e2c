import numpy as np
import pytest
import soundfile
import soxr


@pytest.fixture(scope="session")
def speech(root):
    samples, rate = soundfile.read(root / "examples" / "session.wav", dtype="float32")
    return soxr.resample(samples.sum(axis=1), rate, 16_000)


@pytest.fixture(scope="session")
def voiced():
    def make(hertz, harmonics=range(1, 9)):
        """A harmonic sound with one pitch value for each sample."""
        phase = 2 * np.pi * np.cumsum(hertz) / 16_000
        return sum(np.sin(n * phase) / n for n in harmonics)

    return make
