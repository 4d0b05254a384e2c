from pathlib import Path

import pytest

import annotate
from annotate import Annotation, InputError, Scheme, Span
from annotate.labels.words import WordList


def save(path, **tiers):
    Annotation({}, 9, other_tiers={name: [Span(*span) for span in spans] for name, spans in tiers.items()}).save(path)
    return path


def triples(annotation):
    return {speaker: [span[:3] for span in spans] for speaker, spans in annotation.tiers.items()}


@pytest.fixture
def theirs(tmp_path):
    tiers = {"Anna talk": [(0, 3, "x")], "Anna tokens": [(1, 2, "FP")], "Bo": [(2, 3, "bc"), (4, 5, "sil")]}
    return save(tmp_path / "theirs.TextGrid", **tiers)


MAPPED = {"A": [(0, 1, "speech"), (1, 2, "filler"), (2, 3, "speech")], "B": [(2, 3, "feedback")]}


def test_tiers_and_labels_are_mapped(chmm, theirs, tmp_path):
    tiers = ["--tier", "*talk=A", "--tier", "#2=A", "--tier", "bo=B", "--tier", "someone else=B"]
    labels = ["--label", "fp=filler", "--label", "bc=feedback", "--label", "sil=", "--label", "*=speech"]
    assert chmm("convert", theirs, tmp_path / "x.json", *tiers, *labels).stderr == ""
    assert triples(Annotation.load(tmp_path / "x.json")) == MAPPED


def test_a_scheme_file_also_reads_chmms_own_files(theirs, tmp_path):
    (tmp_path / "s.toml").write_text(
        '[tiers]\n"Anna talk" = "A"\n"Anna tokens" = "A"\nBo = "B"\n'
        '[labels]\nx = "speech"\nFP = "filler"\nbc = "feedback"\nsil = "silence"\n'
    )
    scores = annotate.evaluate(theirs, save(tmp_path / "ours.TextGrid", **MAPPED), Scheme.load(tmp_path / "s.toml"))
    assert {counts.f for counts in scores.values()} == {1}


def test_nothing_is_guessed_silently(chmm, refused, theirs, tmp_path):
    out = tmp_path / "x.csv"
    assert "'Anna tokens', 'Bo'); map its tiers to speakers, as in --tier" in refused("convert", theirs, out)
    assert "2 tiers are named Anna*" in refused("convert", theirs, out, "--tier", "Anna*=A")
    assert "not empty" in refused("convert", theirs, out, "--tier", "Bo=")
    assert "'bc', 'sil'; map one with --label" in chmm("convert", theirs, out, "--tier", "Bo=A").stderr


@pytest.mark.parametrize("text", ["tier = 1", "tiers = 1", "pair = 'ab'", "[labels]\nx = 1", "words = 1", "= ="])
def test_a_bad_scheme_file_is_named(tmp_path, text):
    (tmp_path / "s.toml").write_text(text)
    with pytest.raises(InputError, match=r"s\.toml"):
        Scheme.load(tmp_path / "s.toml")


def test_classes_from_words(tmp_path):
    (tmp_path / "x.ctm").write_text(
        ";; aligned\nx 1 0 .5 so\nx 1 .5 .5 Um,\nx 1 1 .5 right\nx 1 1.5 .5 there\nx 1 2 1 <sil>\nx 1 5 .5 turn\n"
        "x 1 5.5 .5 right\nx 2 1 .5 mm-hm\nx 2 3 .5 Yeah.\nx 2 3.5 .5 good\nx 2 7 1 [laughter]\n"
    )
    assert triples(Annotation.load(tmp_path / "x.ctm", Scheme(words="en"))) == {
        "A": [(0, 0.5, "speech"), (0.5, 1, "filler"), (1, 2, "speech"), (5, 5.5, "speech"), (5.5, 6, "?")],
        "B": [(1, 1.5, "feedback"), (3, 3.5, "feedback"), (3.5, 4, "speech")],
    }


def test_word_lists_are_editable_and_unambiguous(tmp_path):
    (tmp_path / "mine.toml").write_text('fillers = ["Ööh"]', encoding="utf-8")
    path = save(tmp_path / "x.eaf", A=[(0, 1, "ööh"), (2, 3, "um")])
    assert [s.label for s in Annotation.load(path, Scheme(words=tmp_path / "mine.toml")).tiers["A"]] == [
        "filler",
        "speech",
    ]
    shipped = [WordList.load(file.stem) for file in Path(annotate.__file__).with_name("wordlists").iterdir()]
    assert len(shipped) == 8
    assert not any(words.fillers & (words.feedback | words.doubtful) for words in shipped)
