import numpy as np
import pytest
import soundfile
import soxr
from scipy import signal

from annotate import InputError
from annotate.speakers.recording import Recording
from tests.annotate.audio.encoding import encode


@pytest.fixture(scope="module")
def samples(session_wav):
    return soundfile.read(session_wav, dtype="float32")[0][:96_000]


def patched_wav(size):
    def write(path, samples):
        soundfile.write(path, samples, 16_000)
        data = bytearray(path.read_bytes())
        data[4:8], data[40:44] = min(size + 36, 2**32 - 1).to_bytes(4, "little"), size.to_bytes(4, "little")
        path.write_bytes(data)

    return write


def piped_aiff(path, samples):
    soundfile.write(path, samples, 16_000)
    data = bytearray(path.read_bytes())
    data[4:8] = data[data.index(b"SSND") + 4 : data.index(b"SSND") + 8] = bytes(4)
    path.write_bytes(data)


def unfinished_caf(path, samples):
    soundfile.write(path, samples, 16_000)
    data = bytearray(path.read_bytes())
    data[data.index(b"data") + 4 : data.index(b"data") + 12] = b"\xff" * 8
    path.write_bytes(data)


def sound(*arguments, **options):
    return lambda path, samples: soundfile.write(path, samples, 16_000, *arguments, **options)


FINISHED = {
    **{f"{subtype}.wav": sound(subtype) for subtype in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "ULAW")},
    "rf64.wav": sound(format="RF64"),
    "x.sph": sound(format="NIST"),
    "opus.opus": sound("OPUS", format="OGG"),
    **{f"x.{suffix}": sound() for suffix in ("flac", "ogg", "mp3", "aiff", "w64", "au", "caf")},
    "x.wma": lambda path, x: encode(path, x, "wmav2", 16_000),
    "x.wmv": lambda path, x: encode(path, x, "wmav2", 32_000, video=True),
    "x.mka": lambda path, x: encode(path, x, "libopus"),
    "x.avi": lambda path, x: encode(path, x, "pcm_s16le", video=True),
    "lame.mp3": lambda path, x: encode(path, x, "libmp3lame"),
    "x.m4a": lambda path, x: encode(path, x, "aac", options={"movflags": "faststart"}),
    "x.mp4": lambda path, x: encode(path, x, "aac", video=True),
    "two tracks.mov": lambda path, x: encode(path, x, "pcm_s16le", video=True, split=True),
}
STREAMED = {
    **{f"size {size}.wav": patched_wav(size) for size in (0, 64_000, 0x7FFF_F000, 2**32 - 1)},
    "size with its header.wav": patched_wav(384_044),
    "piped.aiff": piped_aiff,
    "unfinished.caf": unfinished_caf,
    "two tracks.ogg": lambda path, x: encode(path, x, "libopus", split=True),
    "no header.mp3": lambda path, x: encode(path, x, "libmp3lame", 16_000, {"write_xing": "0"}),
    "late sound.mov": lambda path, x: encode(path, x[4000:], "pcm_s16le", video=True, delay=0.25),
}


@pytest.mark.parametrize("name", FINISHED | STREAMED)
def test_times_agree_with_the_wav(samples, tmp_path, name):
    (FINISHED | STREAMED)[name](tmp_path / name, samples)
    recording = Recording.load(tmp_path / name)
    assert recording.duration == pytest.approx(6, abs=0.06)
    for speaker, original in zip(recording.speakers, samples.T, strict=True):
        likeness = signal.correlate(speaker.track[:96_000], original) / (original @ original)
        assert abs(likeness.argmax() - 95_999) <= 16
        assert likeness.max() > 0.8


@pytest.mark.parametrize("name", FINISHED)
@pytest.mark.parametrize("kept", [0.4, 0.9])
def test_a_truncated_file_is_refused(samples, tmp_path, name, kept):
    FINISHED[name](path := tmp_path / name, samples)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match="cut short"):
        Recording.load(path)


def test_a_title_in_latin_1_does_no_harm(samples, tmp_path):
    patched_wav(0)(path := tmp_path / "x.wav", samples)
    path.write_bytes(path.read_bytes().replace(b"data", b"LIST\x10\0\0\0INFOINAM\4\0\0\0\xe4\xf6\xfc\0data", 1))
    assert Recording.load(path).duration == 6


def test_metadata_after_the_sound_is_not_sound(samples, tmp_path):
    soundfile.write(path := tmp_path / "x.wav", samples, 16_000)
    path.write_bytes(path.read_bytes() + b"iXML" + (4000).to_bytes(4, "little") + b"x" * 4000)
    assert Recording.load(path).duration == 6


def test_speakers_files_may_differ_in_rate_length_and_doubling(samples, tmp_path):
    soundfile.write(tmp_path / "a.wav", samples[:, [0, 0]], 16_000)
    soundfile.write(tmp_path / "b.flac", soxr.resample(samples[:80_000, 1], 16_000, 44_100), 44_100)
    a, b = (s.track for s in Recording.load(tmp_path / "a.wav", partner=tmp_path / "b.flac").speakers)
    assert len(a) == len(b) == 96_000
    assert np.allclose(b[:79_000], samples[:79_000, 1], atol=0.02)
    assert not b[80_100:].any()
