import re
import shutil
import subprocess

import pytest

from annotate import Annotation, InputError, Scheme, Span

needs_sctk = pytest.mark.skipif(not shutil.which("sctk"), reason="NIST's scoring toolkit is not installed")


def read(tmp_path, name, *lines, scheme=None):
    (tmp_path / name).write_text("".join(f"{line}\n" for line in lines))
    return {who: [span[:3] for span in spans] for who, spans in Annotation.load(tmp_path / name, scheme).tiers.items()}


@needs_sctk
def test_nists_own_tools_take_what_we_write(chmm, session_wav, tmp_path):
    chmm("annotate", session_wav, "--out", tmp_path / "hyp.rttm", "--names", "Anna Berg,Bo")
    chmm("annotate", session_wav, "--out", tmp_path / "session.TextGrid")
    chmm("convert", tmp_path / "session.TextGrid", tmp_path / "ref.rttm")
    Annotation({"A": [Span(0, 1, "?"), Span(1, 2, "laugh"), Span(2, 3, "filler", 1e-5)], "B": []}, 3).save(
        tmp_path / "odd.rttm"
    )
    for name in ("hyp", "ref", "odd"):
        checked = subprocess.run(
            ["sctk", "rttmValidator", "-i", tmp_path / f"{name}.rttm"], capture_output=True, text=True
        )
        assert (checked.returncode, "ERROR" in checked.stdout) == (0, False), checked.stdout
    scored = subprocess.check_output(
        ["sctk", "md-eval", "-r", tmp_path / "ref.rttm", "-s", tmp_path / "hyp.rttm"], text=True
    )
    assert re.search(r"DIARIZATION ERROR = +([\d.]+)", scored)[1] == "0.00"


def test_the_recordings_name_survives_converting(chmm, session_wav, tmp_path):
    chmm("annotate", session_wav, "--out", tmp_path / "a.eaf")
    chmm("convert", tmp_path / "a.eaf", tmp_path / "b.rttm")
    chmm("convert", tmp_path / "b.rttm", tmp_path / "c.rttm")
    lines = [line.split() for line in (tmp_path / "c.rttm").read_text().splitlines() if line[0] != ";"]
    assert {fields[1] for fields in lines} == {"session"}
    assert {fields[5] for fields in lines} == {"<NA>"}


def test_nists_types_of_token(tmp_path, caplog):
    lines = [
        "SPKR-INFO s 1 <NA> <NA> <NA> unknown A <NA> <NA>",
        "SPKR-INFO s 1 <NA> <NA> <NA> unknown B <NA> <NA>",
        "SPEAKER s 1 1.0 2.0 <NA> <NA> A <NA> <NA>",
        "SPEAKER s 1 2.8 1.0 <NA> <NA> A <NA> <NA>",
        "IP s 1 1.0 <NA> <NA> filler A <NA> <NA>",
        "FILLER s 1 1.0 0.7 <NA> filled_pause A <NA> <NA>",
        "LEXEME s 1 1.0 0.3 uh fp A <NA> <NA>",
        "LEXEME s 1 1.4* 0.3* um fp A <NA> <NA>",
        "SU s 1 5.0 0.5 <NA> backchannel A <NA> <NA>",
        "NON-SPEECH s 1 7.0 0.5 <NA> noise <NA> <NA> <NA>",
    ]
    expected = [
        (1, 1.3, "filler"),
        (1.3, 1.4, "speech"),
        (1.4, 1.7, "filler"),
        (1.7, 3.8, "speech"),
        (5, 5.5, "feedback"),
    ]
    assert read(tmp_path, "x.rttm", *lines) == {"A": expected, "B": []}
    assert "NON-SPEECH are not read" in caplog.text


@pytest.mark.parametrize(
    ("name", "line", "cause"),
    [
        ("x.rttm", "SPEAKER my talk 1 12.000 0.500 <NA> <NA> A <NA> <NA>", "space"),
        ("x.rttm", "SPEAKER talk 2 1 12.000 0.500 <NA> <NA> A <NA>", "space"),
        ("x.rttm", "SPEAKER talk 1 12.000 -0.500 <NA> <NA> A <NA>", "ends before it starts"),
        ("x.ctm", "talk 2 1 12.0 0.5 uh", "space"),
        ("x.ctm", "talk 1 * * <ALT>", "cut short"),
    ],
)
def test_lines_that_do_not_fit_are_named(tmp_path, name, line, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, name, line)


def test_alternatives_and_optional_words(tmp_path):
    lines = ["1 * * <ALT_BEGIN>", "1 1 0.3 UM", "1 * * <ALT>", "1 1 0.3 UH", "1 * * <ALT_END>", "1 3 0.3 (uh) 0.9"]
    lines += ["1 5 0.3 (%HESITATION)", "1 7 0.3 hesitation"]
    found = read(tmp_path, "x.ctm", *(f"talk {line}" for line in lines), scheme=Scheme(words="en"))
    assert found == {"A": [(1, 1.3, "filler"), (3, 3.3, "filler"), (5, 5.3, "filler"), (7, 7.3, "speech")]}
