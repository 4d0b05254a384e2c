import json
import shutil
import subprocess

import numpy as np
import pytest
import soundfile
import soxr

import annotate
from annotate import Annotation
from annotate.metrics.scoring import compare


def agreement(first, second):
    """Frame F over all labels."""
    counts = [c for key, c in compare(first, second).items() if key.measure == "frame" and key.label != "speaker"]
    return 2 * sum(c.hits for c in counts) / sum(c.true + c.found for c in counts)


def test_the_command_writes_a_textgrid_and_its_sidecar(chmm, session_wav, tmp_path):
    out = tmp_path / "new folder" / "tier.TextGrid"
    assert chmm("annotate", session_wav, "--out", out).exit_code == 0
    written, sidecar = Annotation.load(out), json.loads(out.with_name("tier.TextGrid.json").read_text())
    assert written.duration == soundfile.info(session_wav).duration
    assert {span.label for spans in written.tiers.values() for span in spans} == {"speech", "filler", "feedback"}
    assert (sidecar["version"], sidecar["model"]["name"], sidecar["checked"]) == (2, "default", {"A": [], "B": []})
    for speaker in "AB":
        assert written.history(speaker).proposals == written.tokens(speaker)
        assert all(0 < span.confidence <= 1 and not span.checked for span in written.tokens(speaker))


@pytest.mark.skipif(not shutil.which("praat"), reason="Praat is not installed")
def test_real_praat_opens_it(chmm, session_wav, tmp_path):
    chmm("annotate", session_wav, "--out", tmp_path / "tier.TextGrid", "--model", "classic")
    script = tmp_path / "open.praat"
    script.write_text(
        'Read from file: "tier.TextGrid"\nname$ = Get tier name: 2\n'
        'n = Count intervals where: 1, "is equal to", "speech"\nwriteInfoLine: name$, " ", n\n'
    )
    speech = [span for span in Annotation.load(tmp_path / "tier.TextGrid").tiers["A"] if span.label == "speech"]
    assert subprocess.check_output(["praat", "--run", script], text=True).split() == ["B", str(len(speech))]


def test_finds_the_speech_in_the_example(detector, session_wav):
    scores = compare(Annotation.load(session_wav.with_suffix(".TextGrid")), detector.annotate(session_wav))
    assert scores["speech", "frame"].f > 0.8


def test_channels_partner_files_and_swapping(detector, session_wav, tmp_path):
    samples, rate = soundfile.read(session_wav)
    soundfile.write(tmp_path / "a.wav", samples[:, 0], rate)
    soundfile.write(tmp_path / "b.flac", samples[:, 1], rate)
    soundfile.write(tmp_path / "four.wav", np.column_stack([samples[:, 1], samples * 0, samples[:, 0]]), rate)
    stereo = detector.annotate(session_wav).tiers
    assert detector.annotate(tmp_path / "a.wav", partner=tmp_path / "b.flac").tiers == stereo
    assert detector.annotate(tmp_path / "four.wav", channels=[4, 1]).tiers == stereo
    swapped = detector.annotate(session_wav, channels=[2, 1]).tiers
    assert [[span[:3] for span in swapped[s]] for s in "BA"] == [[span[:3] for span in stereo[s]] for s in "AB"]
    assert list(detector.annotate(tmp_path / "a.wav", voices=1).tiers) == ["A"]


@pytest.mark.parametrize(("rate", "gain"), [(44_100, 1), (48_000, 0.03), (22_050, 30)])
def test_rate_and_gain_barely_matter(detector, session_wav, tmp_path, rate, gain):
    samples, original = soundfile.read(session_wav)
    soundfile.write(tmp_path / "x.wav", soxr.resample(samples, original, rate) * gain, rate, "FLOAT")
    assert agreement(detector.annotate(session_wav), detector.annotate(tmp_path / "x.wav")) > 0.98


@pytest.mark.parametrize("samples", [1, 159, 161, 1000, 80_000])
def test_digital_silence_of_any_length_has_no_labels(detector, tmp_path, samples):
    soundfile.write(tmp_path / "x.wav", np.zeros((samples, 2)), 16_000)
    detector.annotate(tmp_path / "x.wav").save(tmp_path / "x.TextGrid")
    assert Annotation.load(tmp_path / "x.TextGrid").tiers == {"A": [], "B": []}


def test_a_lower_threshold_only_adds_tokens(detector, session_wav):
    found = [detector.annotate(session_wav, threshold=threshold) for threshold in (1, 0.5, 0.001)]
    strict, usual, loose = ({span for s in "AB" for span in annotation.tokens(s)} for annotation in found)
    assert strict <= usual <= loose
    assert len(strict) < len(loose)
    assert loose == usual | {span for speaker in "AB" for span in found[1].history(speaker).near_misses}


def test_long_recordings_go_in_blocks_with_the_same_result(detector, session_wav, monkeypatch):
    whole = detector.annotate(session_wav)
    monkeypatch.setattr("annotate.detection.decoder._BLOCK_FRAMES", 170)
    monkeypatch.setattr("annotate.detection.decoder._FORGOTTEN_FRAMES", 400)
    for speaker, spans in detector.annotate(session_wav).tiers.items():
        assert [span.confidence for span in spans] == pytest.approx(
            [s.confidence for s in whole.tiers[speaker]], abs=1e-3
        )


BAD_AUDIO = {
    "no such file": lambda path: None,
    "is empty": lambda path: path.write_bytes(b""),
    "not audio": lambda path: path.write_text("speaker,start,end\n" * 99),
    "holds no audio": lambda path: soundfile.write(path, np.zeros((0, 2)), 16_000),
    "not finite": lambda path: soundfile.write(path, np.r_[np.zeros(99_999), np.nan], 16_000, "FLOAT"),
    "infinity": lambda path: soundfile.write(path, np.r_[-np.inf, np.zeros(99)], 16_000, "FLOAT"),
    "limit is 26 speakers": lambda path: soundfile.write(path, np.zeros((99, 27)), 16_000),
    "sample rate of 10 Hz": lambda path: soundfile.write(path, np.zeros(99), 10),
}


@pytest.mark.parametrize("cause", BAD_AUDIO)
def test_bad_audio_is_named_and_leaves_nothing(refused, tmp_path, cause):
    BAD_AUDIO[cause](tmp_path / "bad.wav")
    message = refused("annotate", tmp_path / "bad.wav", "--out", tmp_path / "out" / "x.TextGrid", "--model", "classic")
    assert "bad.wav" in message
    assert cause in message
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--channels", "1,3"], "channels 1 to 2"),
        (["--channels", "1,1"], "a different channel"),
        (["--names", "Anna"], "2 channels with a sound of its own, but 1 name"),
        (["--names", "Anna,anna"], "two speakers are named"),
        (["--names", "Anna,Anna form"], "further tiers"),
        (["--names", "Anna,"], "not empty"),
        (["--channels", "left"], "--channels"),
        (["--model", "nonesuch"], "no such model"),
        (["--threshold", "2"], "threshold"),
    ],
)
def test_bad_options(refused, session_wav, tmp_path, options, message):
    assert message in refused("annotate", session_wav, "--out", tmp_path / "x.TextGrid", *options)


def test_corrections_are_never_overwritten_unasked(chmm, refused, session_wav, tmp_path):
    out = tmp_path / "tier.TextGrid"
    out.write_text("an afternoon's work")
    assert "already exists" in refused("annotate", session_wav, "--out", out)
    with pytest.raises(annotate.InputError, match="already exists"):
        Annotation({"A": []}, 1).save(out)
    assert out.read_text() == "an afternoon's work"
    assert chmm("annotate", session_wav, "--out", out, "--overwrite").exit_code == 0
    assert Annotation.load(out).by_model
    assert (tmp_path / "tier.backup-1.TextGrid").read_text() == "an afternoon's work"


def test_a_failed_write_leaves_the_old_files_whole(detector, session_wav, tmp_path, monkeypatch):
    def disk_full(descriptor):
        raise OSError(28, "No space left on device")

    Annotation({"A": []}, 1).save(out := tmp_path / "tier.TextGrid")
    before = out.read_bytes()
    monkeypatch.setattr("os.fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        detector.annotate(session_wav).save(out, overwrite=True)
    assert [(path, path.read_bytes()) for path in tmp_path.iterdir()] == [(out, before)]
