import shutil

import pytest
import soundfile

import annotate
from annotate import Annotation, Scheme


@pytest.fixture
def done(session_wav, tmp_path):
    """A folder whose one recording has been annotated."""
    shutil.copy(session_wav, tmp_path / "x.wav")
    annotate.annotate_folder(tmp_path, tmp_path)
    return tmp_path


def difference(folder, *detector, **options):
    before = (folder / "x.TextGrid").read_bytes()
    summary = annotate.annotate_folder(folder, folder, *detector, **options)
    assert (*summary, (folder / "x.TextGrid").read_bytes()) == ([], [folder / "x.TextGrid"], [], before)
    return summary.different.get(folder / "x.TextGrid")


@pytest.mark.parametrize("add", [False, True])
def test_outputs_of_another_model_or_other_options_are_told_apart(done, add):
    (done / "x.TextGrid.json").unlink()
    assert difference(done, add=add) is None
    assert "another model (default" in difference(done, annotate.Detector.load("classic"), add=add)
    assert "another --threshold" in difference(done, threshold=0.02, add=add)
    assert "another --channels and --names" in difference(done, scheme=Scheme(channels=[2], names=["Bo"]), add=add)


def test_replaced_audio_is_told_from_audio_that_was_moved(chmm, done, tmp_path_factory):
    assert difference(shutil.copytree(done, tmp_path_factory.mktemp("moved") / "here")) is None
    samples, rate = soundfile.read(done / "x.wav", dtype="int16")
    soundfile.write(done / "x.wav", samples[:, ::-1], rate)
    result = chmm("annotate", done, "--out", done)
    assert "other audio, which has since been replaced" in result.stderr
    assert "0 already there, 1 left from another model" in result.stdout
    assert result.exit_code == 1
    assert [chmm("annotate", done, "--out", done, *options).exit_code for options in (["--overwrite"], [])] == [0, 0]


def test_an_output_that_cannot_be_read_is_named_with_the_cause(done):
    (done / "x.TextGrid").write_bytes(b"")
    assert difference(done) == "cannot be checked (the file is empty)"


def test_a_persons_file_is_not_taken_for_an_output_and_is_no_failure(chmm, done):
    Annotation({"A": []}, 1).save(done / "x.TextGrid", overwrite=True)
    assert difference(done) == "was not made by chmm"
    assert chmm("annotate", done, "--out", done).exit_code == 0
