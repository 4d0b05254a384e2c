import shutil
import threading
from pathlib import Path

import pympi
import pytest

import annotate
from annotate import Annotation, InputError, Scheme, Span
from annotate.audio.source import Source
from annotate.corpus.pairing import Entry
from annotate.labels.history import History, Provenance
from annotate.review.server import create_app, open_server
from annotate.review.session import Session
from annotate.storage.label_file import LabelFile

FILES = Path(__file__).parents[2] / "files" / "ordinary"
TOKENS = {
    "A": [Span(1, 1.5, "filler", 0.9, status="proposed"), Span(4.2, 4.6, "filler", 0.5, status="proposed")],
    "B": [Span(3.3, 3.8, "feedback", 0.7, status="proposed")],
}
HISTORIES = {
    "A": History(by_model=True, proposals=TOKENS["A"]),
    "B": History(by_model=True, proposals=TOKENS["B"], near_misses=[Span(6.3, 6.6, "feedback", 0.1)]),
}
PROPOSED = Annotation(
    {"A": sorted([*TOKENS["A"], Span(0.5, 1, "speech"), Span(1.5, 3, "speech")]), "B": TOKENS["B"]},
    11.0,
    Provenance({"name": "x"}, histories=HISTORIES),
)


def triples(path, speaker="A"):
    return [span[:3] for span in Annotation.load(path).tiers[speaker]]


@pytest.fixture
def labels(tmp_path):
    PROPOSED.save(tmp_path / "x.TextGrid")
    return tmp_path / "x.TextGrid"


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
    assert [span[:3] for span in tiers["A"] if span.label == "?"] == [(0, 0.9, "?"), (1.6, 3, "?"), (4.2, 11, "?")]
    assert {span.label for span in tiers["A"]} == {"?", "speech"}
    assert [span[:3] for span in tiers["B"]] == [(0, 3, "?"), (3.3, 3.8, "feedback"), (4.4, 11, "?")]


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


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_page(browser, session_wav):
    servers, errors, context = [], [], browser.new_context(viewport={"width": 1280, "height": 760})
    context.set_default_timeout(20_000)

    def start(*files, audio=session_wav):
        server, address = open_server([Entry(Source(file.stem, audio), file) for file in files], Scheme())
        threading.Thread(target=server.serve_forever, daemon=True).start()
        servers.append(server)
        page = context.new_page()
        page.on("pageerror", errors.append)
        page.on("request", lambda request: request.url.startswith(address) or errors.append(request.url))
        page.goto(address)
        return page

    yield start
    context.close()
    for server in servers:
        server.shutdown()
    assert not errors


def shows(page, element, text):
    page.locator(f"#{element}", has_text=text).wait_for()


def press(page, *keys, then):
    for key in keys:
        page.keyboard.press(key)
    shows(page, "facts", then)
    shows(page, "saved", "Saved")


def test_one_key_for_each_token(open_page, labels):
    page = open_page(labels)
    shows(page, "facts", "0:01.00")
    press(page, "q", "q", "Shift+P", then="570 ms")
    press(page, "n", "<", "b", ">", "Enter", "m", then="0:03.30")
    press(page, "1", then="0:04.20")
    assert (triples(labels)[1], triples(labels, "B")) == ((0.98, 1.55, "filler"), [])
    assert Annotation.load(labels).tokens("A")[0] == Span(0.98, 1.55, "filler", None, "um", "", "<b>", "accepted")
    press(page, "z", then="0:03.30")
    assert triples(labels, "B") == [(3.3, 3.8, "feedback")]
    assert page.evaluate("performance.getEntriesByName('play').length") >= 4

    page = open_page(labels)  # as after a kill
    shows(page, "facts", "0:03.30")
    press(page, "t", then="confidence 0.50")
    press(page, "g", then="confidence 0.10")
    press(page, "Enter", then="confidence 0.50")
    assert triples(labels, "B")[1] == (6.3, 6.6, "feedback")


def drag(page, start, end, height, shown):
    box = page.locator("#view").bounding_box()
    page.mouse.move(box["x"] + 40 + (box["width"] - 40) * start / shown, y := box["y"] + height * box["height"])
    page.mouse.down()
    page.mouse.move(box["x"] + 40 + (box["width"] - 40) * end / shown, y, steps=3)
    page.mouse.up()


def test_the_mouse_and_listening_through(open_page, labels):
    page = open_page(labels)
    shows(page, "facts", "0:01.00")
    drag(page, 1.5, 1.8, 0.2, shown=5)
    press(page, "r", then="0:00.0 to 0:10.0")
    assert triples(labels)[1][1] == pytest.approx(1.8, abs=0.01)
    drag(page, 8, 8.5, 0.9, shown=10)
    press(page, "b", "Enter", then="0:08.5 to")
    assert triples(labels, "B")[1] == (pytest.approx(8, abs=0.02), pytest.approx(8.5, abs=0.02), "feedback")
    assert [Annotation.load(labels).history(speaker).listened for speaker in "AB"] == [[Span(0, 10, "listened")]] * 2


def test_a_conflict_is_shown_and_a_folder_goes_on(open_page, labels, tmp_path):
    Annotation({"A": [], "B": TOKENS["B"]}, 11).save(first := tmp_path / "first.TextGrid")
    page = open_page(first, labels)
    shows(page, "facts", "0:03.30")
    press(page, "Enter", then="0:01.00")
    labels.write_text(labels.read_text().replace("1.5", "1.4"))
    page.keyboard.press("x")
    shows(page, "message", "Not saved: the token at 1.00 s was changed elsewhere")
    assert triples(labels)[1] == (1, 1.4, "filler")


def test_a_group_is_reviewed_and_each_speaker_is_heard_on_their_own_channel(open_page, group_wav, tmp_path):
    names = ["Åsa", "2", "1", "__proto__"]
    found = annotate.Detector.load().annotate(group_wav, names=names)
    found.save(path := tmp_path / "group.TextGrid")
    first = min((token.start, name) for name in names for token in found.tokens(name))
    page = open_page(path, audio=group_wav)
    shows(page, "facts", f"Speaker {first[1]}")
    last = found.tokens(names[-1])[0]
    with page.expect_request(lambda request: "channel=3" in request.url):
        page.reload()
        page.locator("#queue li", has_text="__proto__").first.click()
    shows(page, "facts", "Speaker __proto__")
    press(page, "x", then="Speaker")
    page.locator("#count", has_text="1 of").wait_for()
    shows(page, "saved", "Saved")
    assert [span.place for span in Annotation.load(path).history("__proto__").rejected] == [last.place]


def test_decisions_that_an_older_copy_undid_are_offered_again(decide, open_page, labels):
    older, session = labels.read_bytes(), Session(labels, Scheme())
    decide(session, (1, 1.5, "filler"), "accepted", (1.1, 1.5, "filler"), form="um")
    decide(session, (4.2, 4.6, "filler"), "rejected", reason="cross-talk")
    reviewed = Annotation.load(labels)
    labels.write_bytes(older)
    page = open_page(labels)
    shows(page, "lost", "undid 2 of your decisions")
    shows(page, "count", "0 of 3")
    press(page, "d", then="0:03.30")
    page.locator("#lost").wait_for(state="hidden")
    assert Annotation.load(labels).tiers == reviewed.tiers
