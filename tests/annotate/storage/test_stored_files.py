"""What earlier code stored still opens whole.

The first release wrote the files of version 1. Those of version 2 are from before rows had a record of their own.
"""

import json
import shutil
from pathlib import Path

import pytest

from annotate import Annotation, Detector, Scheme, Span
from annotate.formats.kinds import WRITTEN_SUFFIXES
from annotate.review.session import Session
from annotate.turns import TurnModel

FOLDER = Path(__file__).parents[2] / "files" / "version1"
VERSION_2 = FOLDER.with_name("version2")
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
ADDED = Scheme({"chmm A": "A", "chmm B": "B"})
REVIEWED = [*(f"partly{suffix}" for suffix in WRITTEN_SUFFIXES if suffix != ".tsv"), "added.TextGrid"]


def copied(name, folder, source=FOLDER):
    shutil.copy(source / f"{name}.json", folder)
    return Path(shutil.copy(source / name, folder))


def test_models(session_wav):
    found = Detector.load(FOLDER / "classic.chmm").annotate(session_wav)
    assert {who: [list(span[:3]) for span in spans] for who, spans in found.tiers.items()} == EXPECTED["classic"]
    pauses = TurnModel.load(FOLDER / "turns.chmm").predict(FOLDER / "reviewed.TextGrid").pauses
    assert [pause.hold for pause in pauses] == pytest.approx(EXPECTED["turns"], abs=1e-4)
    assert Detector.load(FOLDER / "neural.chmm").annotate(session_wav).tiers["A"]


def test_marks_become_the_tokens_own_facts():
    decided = Annotation.load(FOLDER / "reviewed.TextGrid").of("A").decided
    assert [[*t[:3], t.status, t.reason, t.form, t.subtype, t.note] for t in decided] == EXPECTED["marks"]


def assert_review_is_whole(labels):
    a, b = labels.of("A"), labels.of("B")
    assert a.tokens[0] == Span(1.1, 1.6, "filler", None, "um", "planning", "a note", "accepted")
    assert a.rejected == [Span(4.2, 4.6, "filler", note="a door", status="rejected", reason="cross-talk")]
    assert [(token.status, token.note) for token in b.tokens] == [("proposed", "unsure"), ("accepted", "")]
    assert [span[:2] for span in a.vouched] == [(0.9, 1.7), (4.1, 4.7), (5, 8), *[(9.4, 10)] * a.tokens[1].checked]
    assert a.history.listened == b.history.listened == [Span(5, 8, "listened")]
    assert (labels.duration, labels.provenance.model, a.history.lost) == (11, {"name": "x"}, a.history.lost[:0])


@pytest.mark.parametrize("name", REVIEWED)
def test_a_review_goes_on_and_moves_into_the_label_file(decide, tmp_path, name):
    path, scheme = copied(name, tmp_path), ADDED if name.startswith("added") else None
    labels = Annotation.load(path, scheme)
    assert_review_is_whole(labels)
    assert [span.confidence for span in (*labels.tokens("B"), *labels.history("B").near_misses)] == [0.7, 0.8, 0.1]
    decide(Session(path, Scheme()), (9.5, 9.9, "filler"), "accepted")
    Path(f"{path}.json").unlink()
    assert_review_is_whole(Annotation.load(path, scheme))
    assert Annotation.load(path, scheme).tokens("A")[1].status == "accepted"


@pytest.mark.parametrize("keeps_sidecar", [True, False])
@pytest.mark.parametrize("name", [name for name in REVIEWED if name.startswith("partly")])
def test_a_review_in_version_2_goes_on(decide, tmp_path, name, keeps_sidecar):
    path = copied(name, tmp_path, VERSION_2)
    if not keeps_sidecar:
        Path(f"{path}.json").unlink()
    assert_review_is_whole(Annotation.load(path))
    decide(Session(path, Scheme()), (9.5, 9.9, "filler"), "accepted")
    assert_review_is_whole(Annotation.load(path))
    assert Annotation.load(path).tokens("A")[1].status == "accepted"


def test_the_sidecar_shows_the_edits_to_rows_without_a_record(tmp_path):
    path = copied("partly.csv", tmp_path, VERSION_2)
    path.write_text(path.read_text().replace("9.5,9.9", "9.5,9.8"))
    assert Annotation.load(path).tokens("A")[1].status == "edited"


def test_a_link_finds_the_sidecar_of_its_target(tmp_path):
    (tmp_path / "link.TextGrid").symlink_to(FOLDER / "partly.TextGrid")
    assert_review_is_whole(Annotation.load(tmp_path / "link.TextGrid"))


def test_edits_made_since_are_a_persons_work(tmp_path):
    path = copied("partly.TextGrid", tmp_path)
    path.write_text(path.read_text().replace("= 1.6 ", "= 1.61 ").replace("= 9.9 ", "= 9.8 "))
    assert Annotation.load(path).tokens("A") == [
        Span(1.1, 1.61, "filler", None, "um", "planning", "a note", "edited"),
        Span(9.5, 9.8, "filler", status="edited"),
    ]


def test_an_older_copy_is_noticed(tmp_path):
    path, a = copied("partly.TextGrid", tmp_path), [Span(1, 1.5, "filler"), Span(4.2, 4.6, "filler")]
    older = Annotation(
        {"A": [*a, Span(9.5, 9.9, "filler")], "B": Annotation.load(path).trusted(all_checked=True).tiers["B"]}, 11
    )
    Annotation({}, 11, other_tiers=older.tiers).save(tmp_path / "older.TextGrid")
    shutil.copy(tmp_path / "older.TextGrid", path)
    labels = Annotation.load(path)
    assert labels.trusted().tokens("A") == []
    assert [(span.start, span.status) for span in labels.history("A").lost] == [(1.1, "accepted"), (4.2, "rejected")]


def test_a_renamed_tier_is_still_a_models(tmp_path):
    path = copied("partly.TextGrid", tmp_path)
    path.write_text(path.read_text().replace('"A"', '"Anna"'))
    assert_review_is_whole(Annotation.load(path, Scheme({"Anna": "A", "B": "B"})))
    assert Annotation.load(path).speakers == ["Anna", "B"]
