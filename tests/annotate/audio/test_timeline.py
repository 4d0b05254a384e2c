from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile
from scipy import signal

import annotate
from annotate import InputError
from annotate.audio.timeline import Timeline
from annotate.audio.tracks import read_tracks
from tests.annotate.audio.encoding import encode

TOKENS = [(1.00, 0), (3.07, 1), (4.14, 0), (5.97, 1), (7.72, 1), (10.33, 0)]  # the example's, with their channels


@pytest.fixture(scope="module")
def samples(session_wav):
    return soundfile.read(session_wav, dtype="float32")[0]


def worst_error(path, samples, tokens=TOKENS):
    """The most seconds by which any token lies elsewhere in the file than in the example."""
    heard, errors = sum(track[:] for track in read_tracks(Path(path), ())), []
    energies = np.sqrt(signal.convolve(heard**2, np.ones(5000), "valid").clip(0) + 1e-3)
    for start, channel in tokens:
        token = samples[round(start * 16_000) :][:5000, channel]
        errors.append(abs((signal.correlate(heard, token, "valid") / energies).argmax() / 16_000 - start))
    return max(errors)


@pytest.mark.parametrize(
    ("name", "codec"), [("x.webm", "libopus"), ("x.m4a", "aac"), ("x.ts", "ac3"), ("x.opus", "libopus")]
)
def test_lost_packets_leave_silence(samples, tmp_path, caplog, name, codec):
    encode(
        tmp_path / name, samples, codec, gap=(9.7, 10.2), options={"page_duration": "20000"} if "opus" in name else {}
    )
    assert worst_error(tmp_path / name, samples) < 0.01
    assert "0.5 s of sound are missing" in caplog.text


def test_a_track_that_starts_late_keeps_its_place(samples, tmp_path):
    encode(tmp_path / "x.mka", samples[32_000:, 1:], "libopus", delay=2)
    assert worst_error(tmp_path / "x.mka", samples, [token for token in TOKENS if token[1]]) < 0.01


def test_the_time_before_a_late_track_says_nothing_of_its_leak(samples, tmp_path):
    encode(tmp_path / "B.mka", samples[32_000:, 1:], "flac", 16_000, delay=2)
    labels = annotate.Detector.load().annotate(samples[:, 0], rate=16_000, partner=tmp_path / "B.mka")
    assert [token.start for token in labels.tokens("B")] == pytest.approx([3.07, 5.97, 7.72], abs=0.05)


@pytest.mark.parametrize(("channel", "start", "end"), [(1, 0, 2), (1, 3.9, 5.6), (0, 4.9, 9.5), (1, 8.6, 12)])
def test_a_stretch_of_zeros_says_nothing_of_a_channels_leak(samples, channel, start, end):
    silenced = samples.copy()
    silenced[round(start * 16_000) : round(end * 16_000), channel] = 0
    labels = annotate.Detector.load().annotate(silenced, rate=16_000)
    for side, speaker in enumerate("AB"):
        expected = [time for time, own in TOKENS if own == side and not (side == channel and start < time < end)]
        assert [token.start for token in labels.tokens(speaker)] == pytest.approx(expected, abs=0.1)


def test_a_broadcast_starts_with_its_first_timestamp(samples, tmp_path):
    encode(tmp_path / "x.ts", samples, "ac3", delay=3600)
    assert worst_error(tmp_path / "x.ts", samples) < 0.01


JOINED = {".wav": "pcm_s16le", ".aiff": "pcm_s16be", ".flac": "flac", ".opus": "libopus", ".mp3": "libmp3lame"}
JOINED |= {".m4a": "aac", ".aac": "aac", ".mka": "flac"}


@pytest.mark.parametrize("suffix", JOINED)
@pytest.mark.parametrize("change", ["none", "rate", "channels"])
def test_files_that_were_joined_are_read_whole(samples, tmp_path, caplog, suffix, change):
    if suffix == ".mka" and change != "none":
        pytest.skip("Matroska states its rate and channels once")
    first, second = samples[:92_800], samples[92_800:]
    encode(tmp_path / f"1{suffix}", first, JOINED[suffix])
    second = second.sum(axis=1, keepdims=True) if change == "channels" else second
    encode(tmp_path / f"2{suffix}", second, JOINED[suffix], 24_000 if change == "rate" else 48_000)
    (path := tmp_path / f"x{suffix}").write_bytes(b"".join((tmp_path / f"{n}{suffix}").read_bytes() for n in (1, 2)))
    # Bare AAC does not say how much its encoder put before the sound, and this mp3 at 24 kHz understates it.
    assert worst_error(path, samples) < {".aac": 0.1, ".mp3": 0.025}.get(suffix, 0.005)
    assert ("number of channels changes" in caplog.text) == (change == "channels")


def test_six_channels_are_numbered_as_in_a_wav(tmp_path):
    hertz = [400, 600, 800, 60, 1000, 1200]
    tones = 0.3 * np.sin(2 * np.pi * np.outer(np.arange(16_000) / 16_000, hertz)).astype(np.float32)
    encode(tmp_path / "x.ogg", tones, "libopus", layout="5.1")
    assert [np.abs(np.fft.rfft(track[:16_000])).argmax() for track in read_tracks(tmp_path / "x.ogg", ())] == hertz


def test_more_channels_than_ffmpeg_can_mix(tmp_path):
    soundfile.write(tmp_path / "x.wav", np.tile(np.arange(70) / 128, (100, 1)), 16_000)
    assert [track[:1][0] for track in read_tracks(tmp_path / "x.wav", [70, 2])] == [69 / 128, 1 / 128]


def placed(stamps):
    """Frames of 20 ms, each of which holds its own number from 1, with these stamps in milliseconds."""
    frames = [
        av.AudioFrame.from_ndarray(np.full((1, 320), n, np.float32), "flt", "mono") for n in range(1, len(stamps) + 1)
    ]
    for frame, stamp in zip(frames, stamps, strict=True):
        frame.rate, frame.time_base, frame.pts = 16_000, Fraction(1, 1000), int(stamp)
    return np.hstack(list(Timeline(Path("x"), 16_000, av.AudioLayout("mono")).place(frames, 0)))[0, ::320].tolist()


@pytest.mark.parametrize("seed", range(5))
def test_packets_that_arrive_unevenly_are_not_torn_apart(seed):
    delays = np.random.default_rng(seed).exponential(25, 500) * (np.arange(500) % 499 > 0)
    assert placed(20 * np.arange(500) + delays) == list(range(1, 501))


def test_gaps_overlaps_and_restarts():
    regular = 20 * np.arange(100)
    assert placed([*regular, *(regular + 2060)]) == [*range(1, 101), 0, 0, 0, *range(101, 201)]
    assert placed([*regular, *(regular + 1940)]) == [*range(1, 101), *range(104, 201)]
    assert placed([*regular, *regular]) == list(range(1, 201))
    with pytest.raises(InputError, match="limit of 24 hours"):
        placed([0, 10**9])


def test_damage_in_an_mp3_is_named(samples, tmp_path, caplog):
    encode(path := tmp_path / "x.mp3", samples, "libmp3lame", options={"write_xing": "0"})
    data = path.read_bytes()
    path.write_bytes(data[:30_000] + b"U" * 8000 + data[38_000:])
    read_tracks(path, ())
    assert "is damaged at 3." in caplog.text


CASES = (
    "gaps.webm gap.mp4 joined.mp3 chained.ogg no_end_flag.opus fragmented.mp4 padded.mp3 rate_change.mp3 session.wma"
)


@pytest.mark.parametrize("name", CASES.split())
def test_files_that_went_wrong_elsewhere(shared, samples, name):
    # Between the two parts of that mp3, the encoders left 95 ms of silence, which a player plays too.
    assert worst_error(shared / "files" / "cases" / name, samples) < (0.1 if name == "rate_change.mp3" else 0.005)


def test_a_coding_that_ffmpeg_lacks_is_named(shared):
    with pytest.raises(InputError, match=r"ulaw,embedded-shorten.*sph2pipe"):
        read_tracks(shared / "files" / "cases" / "shorten_mu_law.sph", ())


def test_a_folder_run_takes_whatever_holds_sound_and_names_the_rest(chmm, samples, tmp_path):
    (corpus := tmp_path / "in").mkdir()
    for name, codec in (("a.mka", "flac"), ("b.caf", "pcm_s16le"), ("c.3gp", "aac"), ("d.wav", "pcm_s16le")):
        encode(corpus / name, samples[:48_000], codec)
    (corpus / "d.wav").rename(corpus / "d.001")
    (corpus / "consent.pdf").write_bytes(b"%PDF-1.4 " + bytes(range(256)))
    (corpus / "list.m3u8").write_text("#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\na.mka\n#EXT-X-ENDLIST\n")
    result = chmm("annotate", corpus, "--out", tmp_path / "out", "--model", "classic")
    assert "4 written, 0 already there, 0 failed" in result.stdout
    assert all(f"{name}: passed over" in result.stderr for name in ("consent.pdf", "list.m3u8"))
