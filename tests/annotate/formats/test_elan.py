"""ELAN's links to its recordings, and their offsets."""

import re
import shutil

import numpy as np
import pympi
import pytest
import soundfile

import annotate
from annotate import Annotation, Scheme
from annotate.audio.source import Source
from annotate.review.listening import read_audio
from annotate.review.session import Session
from tests.annotate.audio.encoding import encode


def linking(path, **origins):
    """An ELAN file with a tier of notes, and with these files, named as in a_wav, at these offsets."""
    document = pympi.Eaf()
    for name, origin in origins.items():
        name = name.replace("_", ".")
        kind = "audio/x-wav" if name.endswith("wav") else "video/quicktime"
        document.add_linked_file(f"file:///elsewhere/{name}", f"./{name}", kind, origin)
    document.add_annotation("default", 500, 900, "a note")
    document.to_file(str(path))
    return path


def token_starts(path, tier):
    return sorted(
        start for start, _, label in pympi.Eaf(str(path)).get_annotation_data_for_tier(tier) if label != "speech"
    )


@pytest.mark.parametrize(
    ("name", "kind"),
    [("sesión 1.wav", "audio/x-wav"), ("take #2?.flac", "audio/*"), ("100%25.mp3", "audio/*"), ("x.mts", "video/*")],
)
def test_links_are_paths_letter_for_letter(tmp_path, name, kind):
    (tmp_path / name).touch()
    Annotation({"A": []}, 1, media=[tmp_path / name]).save(tmp_path / "x.eaf")
    (link,) = pympi.Eaf(str(tmp_path / "x.eaf")).media_descriptors
    assert link == {"MEDIA_URL": f"file://{tmp_path / name}", "RELATIVE_MEDIA_URL": f"./{name}", "MIME_TYPE": kind}
    assert Annotation.load(tmp_path / "x.eaf").media == [tmp_path / name]


def test_an_encoded_link_from_an_earlier_release_is_followed(tmp_path):
    Annotation({"A": []}, 1, media=[tmp_path / "my%20talk.wav"]).save(tmp_path / "x.eaf")
    (tmp_path / "my talk.wav").touch()
    assert Annotation.load(tmp_path / "x.eaf").media == [tmp_path / "my talk.wav"]


def test_a_partners_offset_moves_only_their_labels(chmm, session_wav, tmp_path):
    samples, rate = soundfile.read(session_wav)
    # Each is silent while the other talks, so that the files share no sound to be aligned by.
    labels = annotate.Detector.load().annotate(session_wav)
    for name, track, lead in zip("AB", samples.T, (0, 2), strict=True):
        own = np.zeros(len(track))
        for span in labels.tiers[name]:
            own[round(span.start * rate) : round(span.end * rate)] = 1
        soundfile.write(tmp_path / f"{name}.wav", np.r_[np.zeros(lead * rate), track * own], rate)
    path = linking(tmp_path / "x.eaf", A_wav=0, B_wav=2000)
    chmm("annotate", tmp_path / "A.wav", "--partner", tmp_path / "B.wav", "--out", path, "--add")
    assert token_starts(path, "A") == pytest.approx([1000, 4140, 10330], abs=120)
    assert token_starts(path, "B") == pytest.approx([3070, 5970, 7720], abs=120)

    annotate.convert(path, tmp_path / "x.TextGrid")
    for file in (path, tmp_path / "x.TextGrid"):
        source = Source.given(tmp_path / "A.wav", partner=tmp_path / "B.wav")
        heard = read_audio(source, Session(file, Scheme())).speakers[1].track
        assert np.allclose(heard[50_000:55_000], samples[50_000:55_000, 1], atol=1e-3)


def test_the_video_has_an_offset_of_its_own(chmm, session_wav, tmp_path):
    samples, _ = soundfile.read(session_wav, dtype="float32")
    shutil.copy(session_wav, tmp_path / "x.wav")
    encode(tmp_path / "x.mov", np.vstack([np.zeros((48_000, 2), np.float32), samples]), "pcm_s16le", 16_000, video=True)
    path = linking(tmp_path / "x.eaf", x_mov=5000, x_wav=2000)
    result = chmm("annotate", tmp_path / "x.mov", "--out", path, "--add")
    assert "the labels there are left out" in result.stderr
    assert token_starts(path, "A") == pytest.approx([2140, 8330], abs=120)
    added = Annotation.load(path)
    assert [token.start for token in added.tokens("A")] == pytest.approx([4.14, 10.33], abs=0.12)
    assert all(token.confidence and not token.checked for token in added.tokens("A"))
    for audio in ("x.mov", "x.wav"):
        heard = read_audio(Source.given(tmp_path / audio), Session(path, Scheme())).speakers[0].track
        assert np.allclose(heard[67_000:72_000], samples[67_000:72_000, 0], atol=1e-3)


def test_converting_keeps_the_offsets(tmp_path):
    path = linking(tmp_path / "x.eaf", x_mov=5000, x_wav=2000)
    annotate.convert(path, tmp_path / "out" / "y.eaf", all_tiers=True)
    copy = pympi.Eaf(str(tmp_path / "out" / "y.eaf"))
    links = [(link["RELATIVE_MEDIA_URL"], link["TIME_ORIGIN"]) for link in copy.media_descriptors]
    assert links == [("../x.mov", "5000"), ("../x.wav", "2000")]
    assert copy.get_annotation_data_for_tier("default") == [(500, 900, "a note")]


def test_siblings_that_do_not_name_each_other_are_in_the_files_order(tmp_path):
    document = pympi.Eaf()
    document.add_tier("A")
    document.add_annotation("A", 1000, 3000, "speech")
    document.add_linguistic_type("parts", "Symbolic_Subdivision", False)
    document.add_tier("A words", "parts", "A")
    for word in ("um", "so"):
        document.add_ref_annotation("A words", "A", 1500, word)
    document.to_file(str(path := tmp_path / "x.eaf"))
    path.write_text(re.sub(r'PREVIOUS_ANNOTATION="\w+"', "", path.read_text()))
    spans = Annotation.load(path, Scheme({"A words": "A"}, words="en")).tiers["A"]
    assert [span[:3] for span in spans] == [(1, 2, "filler"), (2, 3, "speech")]
