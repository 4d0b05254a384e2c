import shutil
from pathlib import Path

import pympi
import pytest

from annotate import Annotation, InputError, Scheme, Span
from annotate.audio.source import Source
from annotate.corpus.pairing import Entry
from annotate.review.server import create_app
from annotate.review.session import Session
from annotate.storage.label_file import LabelFile
from tests.annotate.review.proposals import PROPOSED, triples

FILES = Path(__file__).parents[2] / "files" / "ordinary"


@pytest.mark.parametrize("suffix", [".TextGrid", ".eaf", ".csv", ".json", ".txt", ".rttm"])
def test_decisions_are_saved_resumed_and_undone(decide, tmp_path, suffix):
    PROPOSED.save(path := tmp_path / f"x{suffix}")
    before, session = triples(path), Session(path, Scheme())
    decide(session, (1, 1.5, "filler"), "accepted", (1.1, 1.6, "feedback"), form="yeah", subtype="=mine", note="a note")
    decide(session, (4.2, 4.6, "filler"), "rejected", reason="cross-talk")
    assert triples(path) == [(0.5, 1.1, "speech"), (1.1, 1.6, "feedback"), (1.6, 3, "speech")]
    items = [(item.status, item.subtype) for item in Session(path, Scheme()).lanes["A"].items()]
    assert items == [("accepted", "=mine"), ("rejected", "")]
    session.undo("one")
    session.undo("one")
    assert triples(path) == before
    assert not Annotation.load(path).holds_human_work


def test_only_what_was_checked_is_trusted(decide, labels):
    session = Session(labels, Scheme())
    decide(session, (1, 1.5, "filler"), "rejected", reason="prolongation")
    session.change("one", lambda lanes: {speaker: lane.hear(Span(3, 4.4, "")) for speaker, lane in lanes.items()})
    tiers = Annotation.load(labels).trusted().tiers
    assert [span[:3] for span in tiers["A"] if span.label == "?"] == [(0, 0.9, "?"), (1.6, 3, "?"), (4.2, 11.53, "?")]
    assert {span.label for span in tiers["A"]} == {"?", "speech"}
    assert [span[:3] for span in tiers["B"]] == [(0, 3, "?"), (3.3, 3.8, "feedback"), (4.4, 11.53, "?")]


def test_changes_made_elsewhere_are_never_overwritten(decide, labels):
    session = Session(labels, Scheme())
    decide(session, (3.3, 3.8, "feedback"), "rejected", speaker="B")
    labels.write_text(labels.read_text().replace("4.6", "4.7"))
    with pytest.raises(InputError, match="changed elsewhere"):
        decide(session, (4.2, 4.6, "filler"), "rejected")
    with pytest.raises(InputError, match="nothing of this tab's"):
        session.undo("one")
    decide(session, (1, 1.5, "filler"), "accepted", tab="two")
    with pytest.raises(InputError, match="changed elsewhere"):
        decide(session, (1, 1.5, "filler"), "rejected")
    assert [span[:3] for span in Annotation.load(labels).tokens("A")] == [(1, 1.5, "filler"), (4.2, 4.7, "filler")]


@pytest.mark.parametrize(
    "name", ["praat_point_tiers.TextGrid", "pympi_reference_tier_and_empty_default.eaf", "pympi_time_origin_250ms.eaf"]
)
def test_a_persons_file_keeps_its_other_tiers_and_stays_trusted(decide, tmp_path, name):
    shutil.copyfile(FILES / name, path := tmp_path / name)
    decide(Session(path, Scheme()), (2.3, 2.8, "filler"), "accepted", (2.25, 2.8, "filler"))
    assert [span[:3] for span in Annotation.load(path).trusted().tiers["A"]][1] == (2.25, 2.8, "filler")
    assert LabelFile(path).document.tiers[1:-2] == LabelFile(FILES / name).document.tiers[1:]
    if "reference" in name:
        assert pympi.Eaf(str(path)).get_annotation_data_for_tier("notes")[0][:2] == (500, 2000)


def test_what_cannot_be_saved_whole_is_refused(decide, tmp_path):
    with pytest.raises(InputError, match="would lose its layout"):
        Session(FILES / "excel_de_semicolon_decimal_comma_cp1252.csv", Scheme())
    shutil.copyfile(FILES / "pympi_unaligned_time_slot.eaf", path := tmp_path / "x.eaf")
    with pytest.raises(InputError, match="tied to another"):
        decide(Session(path, Scheme()), (2.3, 2.8, "filler"), "accepted", (1.9, 2.8, "filler"))


def test_strangers_are_refused(session_wav, labels):
    client = create_app([Entry(Source("x", session_wav), labels)], Scheme(), "secret").test_client()
    assert client.get("/secret/recordings/0").status_code == 200
    for path in ("/", "/wrong/recordings/0", "/secret/recordings/1", "/secret/static/../server.py"):
        assert client.get(path).status_code in (400, 404)
    for headers in ({"Host": "evil.example"}, {"Origin": "http://localhost:1"}, {"Sec-Fetch-Site": "cross-site"}):
        assert client.get("/secret/recordings/0", headers=headers).status_code in (400, 403)
    assert client.post("/secret/recordings/0", data="{}").status_code == 415
    assert client.post("/secret/recordings/0", json={"revision": "", "tab": "", "decisions": [{}]}).status_code == 400


def test_a_link_from_another_page_opens_this_one_and_nothing_else(session_wav, labels):
    client = create_app([Entry(Source("x", session_wav), labels)], Scheme(), "secret").test_client()
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert client.get("/secret/", headers=link).status_code == 200
    assert client.get("/secret/recordings/0", headers=link).status_code == 403
    assert client.get("/secret/", headers=link | {"Sec-Fetch-Dest": "iframe"}).status_code == 403
