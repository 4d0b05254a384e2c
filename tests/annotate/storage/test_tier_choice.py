import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotate import Annotation, InputError, Scheme, Span
from annotate.formats.kinds import WRITTEN_SUFFIXES
from annotate.labels.names import LETTERS, fold
from annotate.storage.label_file import LabelFile

NAMES = ["A", "C", "Anna", "Dr: Bo", "=1+1", "# 3", "花子", 'x "y", z', "2", "50%", "Anna B", "*", "x_", "n" * 60]
TEXTS = st.sampled_from(["", "um", "=A1", 'a "b", c; d', "ʔə̃", "x: y"])


@st.composite
def annotations(draw):
    def span(start):
        label = draw(st.sampled_from(["speech", "filler", "laugh"]))
        details = [draw(TEXTS) for _ in range(3)] if label != "speech" else []
        return Span(start, start + 0.5, label, None, *details)

    names = draw(
        st.lists(st.sampled_from(NAMES), min_size=1, max_size=5, unique_by=fold).filter(lambda n: set(n) - set(LETTERS))
    )
    return Annotation(
        {name: [span(start) for start in sorted(draw(st.sets(st.integers(0, 8))))] for name in names}, 9.0
    )


@pytest.mark.parametrize("suffix", WRITTEN_SUFFIXES)
@given(labels=annotations())
def test_names_their_order_and_each_tokens_details_pass_through_every_format(tmp_path_factory, suffix, labels):
    labels.save(path := tmp_path_factory.mktemp("x") / f"x{suffix}")
    assert list(Annotation.load(path).tiers.items()) == list(labels.tiers.items())


def foreign(path, **tiers):
    """A file as another program writes it, with nothing to say which tiers are speakers'."""
    spans = {name: [Span(n, n + 1, text) for n, text in enumerate(texts.split())] for name, texts in tiers.items()}
    Annotation({}, 9, other_tiers=spans).save(path)
    return path


@pytest.mark.parametrize("suffix", [".TextGrid", ".eaf", ".csv"])
@pytest.mark.parametrize(
    ("tiers", "speakers"),
    [
        ({"A": "speech", "B": "filler", "C": "laugh"}, ["A", "B", "C"]),
        ({"b": "speech", "a": "filler", "P": "p t k", "notes": "speech is odd"}, ["A", "B"]),
        ({"A": "speech", "B": "speech", "F": "filler"}, ["A", "B", "F"]),
        ({"Bo": "speech filler", "Anna": "feedback", "Anna form": "yeah", "text": "your feedback was"}, ["Bo", "Anna"]),
    ],
)
def test_speakers_are_told_from_other_tiers(tmp_path, suffix, tiers, speakers):
    assert Annotation.load(foreign(tmp_path / f"x{suffix}", **tiers)).speakers == speakers


def test_a_tier_that_looks_like_a_speakers_is_never_dropped_silently(tmp_path, caplog):
    path = foreign(tmp_path / "x.TextGrid", A="speech", B="speech", Carl="speech filler")
    assert Annotation.load(path).speakers == ["A", "B"]
    assert "'Carl' is not read as a speaker" in caplog.text
    assert Annotation.load(path, Scheme({"A": "Anna", "Carl": "Carl"})).speakers == ["Anna", "Carl"]


def test_every_name_in_a_speaker_column_is_a_speaker(tmp_path):
    (tmp_path / "x.csv").write_text("speaker,start,end,label\nA,1,2,speech\nBob,3,4,speech\nbob,5,6,filler\n")
    assert {who: len(spans) for who, spans in Annotation.load(tmp_path / "x.csv").tiers.items()} == {"A": 1, "Bob": 2}


def test_the_limit_on_speakers(tmp_path):
    assert len(Annotation.load(foreign(tmp_path / "x.TextGrid", **dict.fromkeys(LETTERS, "speech"))).speakers) == 26
    with pytest.raises(InputError, match="27 speakers, and the limit is 26"):
        Annotation.load(foreign(tmp_path / "y.TextGrid", **{f"s{n}": "speech" for n in range(27)}))


def test_speakers_tiers_come_first_and_further_tiers_are_named_after_them(tmp_path):
    tiers = {"Anna": [Span(1, 2, "filler", form="um", status="proposed")], "Bo": [Span(2, 3, "feedback", note="hm")]}
    Annotation(tiers, 9).save(tmp_path / "x.TextGrid")
    written = [tier.name for tier in LabelFile(tmp_path / "x.TextGrid").document.tiers]
    assert written == ["Anna", "Bo", "Anna form", "Bo note", "Anna status", "chmm"]
