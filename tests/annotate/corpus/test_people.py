import pytest

from annotate import InputError
from annotate.corpus.people import Person, read_people
from annotate.learning.folds import group_by_speakers


def people(tmp_path, text):
    (tmp_path / "who.csv").write_text(text)
    return read_people(tmp_path / "who.csv")


def test_both_forms_take_any_number_of_speakers(tmp_path):
    details = {"X": "kitchen"}
    expected = {"one": {"a": Person("ann", details), "b": Person("bo", details), "c": Person("cy", details)}}
    assert people(tmp_path, "Recording,A,B,c,D,X\none.wav,ann,bo,cy,,kitchen\n") == expected
    named = people(tmp_path, "recording,speaker,id\none,Anna,1\none,Bo,2\none,Cleo,3\n")
    assert {speaker: person.id for speaker, person in named["one"].items()} == {"anna": "1", "bo": "2", "cleo": "3"}


def test_ids_that_differ_only_in_case_or_spacing_are_one_person(tmp_path):
    assert people(tmp_path, "recording,A\none,Anna  B\ntwo,anna b\n")["two"]["a"].id == "Anna  B"
    groups = group_by_speakers(["one", "two", "three"], {"one": ["Anna"], "two": ["Bo"], "three": ["anna "]})
    assert groups[0] == groups[2] != groups[1]


def test_a_speaker_with_two_ids_is_named(tmp_path):
    with pytest.raises(InputError, match="line 3: each of a recording's speakers"):
        people(tmp_path, "recording,speaker,id\none,A,1\none,a,2\n")
