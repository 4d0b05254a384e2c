"""ELAN's and Audacity's text exports, and files in legacy encodings."""

from itertools import combinations
from pathlib import Path

import pytest
from praatio import textgrid

from annotate import Annotation, InputError, Scheme, Span
from annotate.storage.label_file import LabelFile

CASES = Path(__file__).parents[2] / "files" / "cases"
FORMS = {
    "clock": lambda ms: f"00:00:{ms / 1000:06.3f}",
    "seconds": lambda ms: str(ms / 1000),
    "milliseconds": str,
    "frames": lambda ms: f"00:00:{ms // 1000:02}:{ms % 1000 // 40:02}",
}
CHOICES = [forms for count in range(1, 5) for forms in combinations(FORMS, count) if forms != ("frames",)]
TEXTS = [["u:m", '"no" she said', "'=x"], ["1", "2", "1"], ["0:30", '"', "a,b;c"]]


def tiers(path, scheme=None):
    return {tier.name: [span[:3] for span in tier.spans] for tier in LabelFile(path, scheme).document.tiers}


@pytest.mark.parametrize("forms", CHOICES, ids=" ".join)
@pytest.mark.parametrize("participant", [[], [""], ["Ann"], ["1"]])
def test_every_layout_that_elan_exports(tmp_path, forms, participant):
    rows = [("A", 5000, 5500), ("A", 6120, 7000), ("B", 6500, 9250)]
    for texts in TEXTS:
        for has_duration, after in ((True, []), (True, ["talk.eaf", "C:/x/talk.eaf"]), (False, [])):
            lines = []
            for (tier, start, end), text in zip(rows, texts, strict=True):
                times = [FORMS[form](ms) for ms in (start, end, end - start)[: 2 + has_duration] for form in forms]
                lines.append("\t".join([tier, *participant, *times, text, *after]) + "\n")
            (tmp_path / "x.txt").write_text(
                '"#file:///x.wav -- offset: 0, duration: 00:00:10.000"\n\n' + "".join(lines)
            )
            expected = {"A": [(5, 5.5, texts[0]), (6.12, 7, texts[1])], "B": [(6.5, 9.25, texts[2])]}
            assert tiers(tmp_path / "x.txt") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('1.0\t2.0\t"no\n3.0\t4.0\tyes" he said\n', [(1, 2, '"no'), (3, 4, 'yes" he said')]),
        ("1.0\t2.0\t3\n3.0\t4.0\t5\n", [(1, 2, "3"), (3, 4, "5")]),
        ("1.0\t2.5\t1.5\tso\n3.0\t4.0\t1.0\tum\n", [(1, 2.5, "so"), (3, 4, "um")]),
        ("A\t\t1.0\t2.0\tso\nA\t\t3.0\t4.0\tum\ta filled pause\n", [(1, 2, "so"), (3, 4, "um")]),
        ('"A"\t1\t2\t"so"\n', [(1, 2, "so")]),
        ('Begin Time - ss.msec\tEnd Time - ss.msec\tA\tFile\n1.0\t2.0\t"so" no\tx.eaf\n', [(1, 2, '"so" no')]),
    ],
)
def test_other_exports(tmp_path, text, expected):
    (tmp_path / "x.txt").write_text(text)
    assert tiers(tmp_path / "x.txt") == {"A": expected}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("A\t\t1.0\t2.0\tso\tone.eaf\nA\t\t3.0\t4.0\tum\ttwo.eaf\n", "several recordings"),
        ("A\t\t00:00:01:05\t00:00:02:10\tso\n", "count frames"),
    ],
)
def test_what_an_export_leaves_open_is_named(tmp_path, text, cause):
    (tmp_path / "x.txt").write_text(text)
    with pytest.raises(InputError, match=cause):
        Annotation.load(tmp_path / "x.txt")


def test_points_are_named_when_they_are_left_out(chmm, tmp_path):
    (tmp_path / "x.txt").write_text("1.0\t1.0\tfiller\n3.0\t3.0\tfiller\n5.0\t6.0\tspeech\n")
    assert "left out 2 labels with no length" in chmm("convert", tmp_path / "x.txt", tmp_path / "x.csv").stderr
    assert "as they hold points" in chmm("convert", CASES / "two_points_at_once.TextGrid", tmp_path / "y.csv").stderr


def test_a_legacy_encoding_is_named_by_an_option(chmm, refused, tmp_path):
    source = CASES / "shift_jis.TextGrid"
    assert "--encoding" in refused("convert", source, tmp_path / "x.csv", "--words", "ja")
    assert "--encoding" in chmm("convert", source, tmp_path / "y.csv").stderr
    assert "is no encoding" in refused("convert", source, tmp_path / "x.csv", "--encoding", "klingon")
    chmm("convert", source, tmp_path / "x.csv", "--words", "ja", "--encoding", "shift_jis")
    found = Annotation.load(tmp_path / "x.csv")
    assert [token[:3] for who in "AB" for token in found.tokens(who)] == [(1, 1.5, "filler"), (3.2, 3.6, "feedback")]


@pytest.mark.parametrize("saved", ["cp1251", "utf-8", "utf-16"])
def test_the_option_leaves_unicode_files_alone(tmp_path, caplog, saved):
    (tmp_path / "x.csv").write_bytes("speaker,start,end,label\nЯна,1,2,filler\n".encode(saved))
    assert Annotation.load(tmp_path / "x.csv", Scheme(encoding="cp1251")).speakers == ["Яна"]
    assert not caplog.text


def test_praatios_objects_keep_the_record(detector, session_wav, tmp_path):
    found = detector.annotate(session_wav)
    found.to_praatio().save(str(tmp_path / "x.TextGrid"), "long_textgrid", True)
    for back in (Annotation.from_praatio(found.to_praatio()), Annotation.load(tmp_path / "x.TextGrid")):
        assert [span[:3] for span in back.tiers["B"]] == [span[:3] for span in found.tiers["B"]]
        assert (back.duration, back.holds_human_work) == (found.duration, False)
    theirs = textgrid.Textgrid(0, 3)
    theirs.addTier(textgrid.PointTier("tones", [(1, "H")], 0, 3))
    theirs.addTier(textgrid.IntervalTier("Anna", [(1, 2, "FP")], 0, 3))
    assert Annotation.from_praatio(theirs, Scheme({"#2": "A"}, {"FP": "filler"})).tiers == {"A": [Span(1, 2, "filler")]}
