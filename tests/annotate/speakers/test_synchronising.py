import numpy as np
import pytest
import soundfile
import soxr

import annotate
from annotate import Annotation, Detector, Scheme
from annotate.audio.source import Source
from annotate.corpus.pairing import labelled_recordings
from annotate.learning.references import read_references
from annotate.metrics.scoring import compare
from annotate.review.desk import Desk
from annotate.review.excerpts import excerpt
from annotate.speakers.recording import Recording

RATE = 16_000
PAIRED = Scheme(pair=("_A", "_B"))


@pytest.fixture(scope="module")
def lapels(session_wav):
    """(2, samples): the example, as heard by two microphones that leak at -15 dB."""
    samples, rate = soundfile.read(session_wav)
    return (soxr.resample(samples, rate, RATE) @ np.array([[1, 0.18], [0.18, 1]])).T


def as_recorded(samples, offset, drift=0.0):
    late = round(offset * RATE)
    from_start = samples[late:] if late >= 0 else np.r_[np.random.default_rng(0).normal(0, 1e-4, -late), samples]
    return soxr.resample(from_start, RATE, RATE * (1 + drift))


@pytest.fixture
def pair(lapels, tmp_path):
    for ending, samples in (("A", lapels[0]), ("B", as_recorded(lapels[1], 2))):
        soundfile.write(tmp_path / f"talk_{ending}.wav", samples, RATE)
    return tmp_path


@pytest.mark.parametrize(("offset", "drift"), [(0.1, 0), (0.4, 0), (-45, 0), (0.3, 0.003), (-3, -0.003)])
def test_the_labels_are_those_of_one_recorder(lapels, offset, drift):
    detector = Detector.load()
    together = detector.annotate(lapels.T, rate=RATE).trusted(all_checked=True)
    apart = detector.annotate(lapels[0], rate=RATE, partner=as_recorded(lapels[1], offset, drift))
    scores = compare(together, apart)
    assert apart.duration == pytest.approx(together.duration, abs=0.02)
    assert min(scores[label, "event"].f for label in ("filler", "feedback")) == 1
    assert scores["speech", "frame"].f > 0.97


def test_the_clocks_are_reported_and_stored(chmm, pair):
    result = chmm("annotate", pair / "talk_A.wav", "--partner", pair / "talk_B.wav", "--out", pair / "talk.TextGrid")
    assert "talk_B.wav: starts 2.00 s after" in result.stderr
    first, second = Annotation.load(pair / "talk.TextGrid").provenance.run["clocks"]
    assert first == {"offset": 0, "drift": 0}
    assert second == {"offset": pytest.approx(2, abs=0.005), "drift": 0}
    assert "1 already there" in chmm("annotate", pair, "--pair", "_A,_B", "--out", pair).stdout


def test_files_that_started_together_are_left_exactly_as_they_are(lapels, caplog):
    caplog.set_level("INFO", "annotate")
    recording = Recording.load(lapels[0], rate=RATE, partner=lapels[1][:-RATE])
    assert np.array_equal(recording.speakers[1].track[:-RATE], lapels[1][:-RATE].astype(np.float32))
    assert not caplog.messages


def test_files_that_share_no_sound_and_differ_in_length_are_named(lapels, caplog):
    Recording.load(lapels[0], rate=RATE, partner=lapels[1][::-1])
    assert not caplog.messages
    Recording.load(lapels[0], rate=RATE, partner=lapels[1][::-1][:-RATE])
    assert "they are taken to start together" in caplog.text


@pytest.mark.parametrize("late", [False, True], ids=["stops early", "starts late"])
def test_the_time_in_which_a_recorder_was_off_does_not_hide_its_leak_or_its_noise(lapels, late):
    noisy = lapels + np.random.default_rng(0).normal(0, 3e-3, lapels.shape)
    kept = slice(2 * RATE, None) if late else slice(-2 * RATE)
    whole = Recording.load(noisy.T, rate=RATE).speakers[1]
    part = Recording.load(noisy[0], rate=RATE, partner=noisy[1][kept]).speakers[1]
    assert part.activity.noise == pytest.approx(whole.activity.noise, rel=0.1)
    assert np.mean(part.speaking[200:900] == whole.speaking[200:900]) > 0.97


@pytest.mark.parametrize("moved", [True, False], ids=["moved", "as by the first release"])
def test_labels_are_read_with_the_audio_as_their_model_heard_it(pair, moved):
    source = Source("talk", pair / "talk_A.wav", [pair / "talk_B.wav"], started_together=not moved)
    Detector.load().annotate_source(source, None).save(pair / "talk.TextGrid")
    expected = Recording.read(source).speakers[1].track[:]

    ((for_training, _),) = read_references(pair, PAIRED, all_checked=True)
    assert np.array_equal(Recording.read(for_training).speakers[1].track[:], expected)
    desk = Desk(labelled_recordings(pair, PAIRED), PAIRED)
    assert desk.sound(0, {"channel": 1, "start": 5, "end": 8}) == excerpt(Recording.read(source), 1, 5, 8)
    assert not annotate.validate(pair, PAIRED, all_checked=True).problems
