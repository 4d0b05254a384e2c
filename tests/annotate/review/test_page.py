"""One recording, in a real browser."""

import errno
from dataclasses import replace

import numpy as np
import pytest
import soundfile

import annotate
from annotate import Annotation, Scheme, Span
from annotate.corpus.pairing import labelled_recordings
from annotate.review.session import Session
from tests.annotate.review.proposals import PROPOSED, add_dependent_tier, edit_elsewhere, proposed, token, triples


def items(path, speaker="A"):
    return sorted(Session(path, Scheme()).lanes[speaker].items())


def test_one_key_for_each_token(open_page, labels):
    tab = open_page(labels)
    tab.shows("facts", "0:01.00")
    tab.press("q", "q", "Shift+P", then="570 ms")
    tab.press("n", "<", "b", ">", "Enter", "m", then="0:03.30")
    tab.press("1", then="0:04.20")
    assert (triples(labels)[1], triples(labels, "B")) == ((0.98, 1.55, "filler"), [])
    assert Annotation.load(labels).tokens("A")[0] == Span(0.98, 1.55, "filler", None, "um", "", "<b>", "accepted")
    tab.press("z", then="0:03.30")
    assert triples(labels, "B") == [(3.3, 3.8, "feedback")]

    tab = open_page(labels)  # as after a kill
    tab.shows("facts", "0:03.30")
    tab.press("t", then="confidence 0.50")
    tab.press("g", then="confidence 0.10")
    tab.press("Enter", then="confidence 0.50")
    assert triples(labels, "B")[1] == (6.3, 6.6, "feedback")


def test_the_mouse_and_listening_through(open_page, labels):
    tab = open_page(labels)
    tab.drag(1.5, 1.8, 0.2, shown=5)
    tab.press("r", then="0:00.0 to 0:10.0")
    assert triples(labels)[1][1] == pytest.approx(1.8, abs=0.01)
    tab.drag(8, 8.5, 0.9, shown=10)
    tab.press("b", "Enter", then="0:08.5 to")
    assert triples(labels, "B")[1] == (pytest.approx(8, abs=0.02), pytest.approx(8.5, abs=0.02), "feedback")
    assert [Annotation.load(labels).history(speaker).listened for speaker in "AB"] == [[Span(0, 10, "listened")]] * 2
    assert tab.text("status") == ""
    tab.press("ArrowLeft")
    assert tab.text("status") == "confirmed"


@pytest.mark.parametrize("by_model", [True, False])
def test_a_token_that_straddles_two_pages_is_accepted_with_the_second(open_page, tmp_path, by_model):
    annotation = proposed({"A": [token(8, 10.5, "filler", 0.9)]})
    (annotation if by_model else annotation.trusted(all_checked=True)).save(path := tmp_path / "x.TextGrid")
    tab = open_page(path)
    tab.press("r", "Enter")
    assert [item.status for item in items(path)] == ["proposed"]
    tab.press("Enter")
    assert [item.status for item in items(path)] == ["accepted"]
    tab.shows("hint", "All checked and saved")


@pytest.mark.parametrize("key", ["1", "x"])
def test_a_token_that_was_moved_elsewhere_is_decided_where_it_now_is(open_page, labels, key):
    tab = open_page(labels)
    edit_elsewhere(labels, "B", lambda spans: [replace(spans[0], start=3.35, end=3.85)])
    tab.press("Enter", then="0:03.35")
    tab.press(key)
    assert triples(labels, "B") == ([(3.35, 3.85, "speech")] if key == "x" else [])
    assert [(item.start, item.status) for item in items(labels, "B")] == [(3.35, "rejected"), (6.3, "near miss")]


@pytest.mark.parametrize("waits", [True, False])
def test_a_token_that_was_deleted_elsewhere_stays_deleted(open_page, labels, waits):
    tab = open_page(labels)
    edit_elsewhere(labels, "B", lambda spans: [])
    tab.page.keyboard.press("Enter")
    if waits:
        tab.settle()
    tab.press("Enter")
    assert triples(labels, "B") == []


def test_a_page_is_not_confirmed_with_a_token_that_it_did_not_show(open_page, labels):
    tab = open_page(labels)
    tab.press("r")
    edit_elsewhere(labels, "B", lambda spans: [*spans, Span(7, 7.5, "filler")])
    tab.press("Enter", then="0:00.0 to")
    assert (tab.text("saved"), Annotation.load(labels).history("A").listened) == ("Not saved", [])
    tab.press("Enter", then="0:08.5 to")


def test_a_second_tab_keeps_what_the_first_wrote(open_page, labels):
    first = open_page(labels)
    second = open_page(beside=first)
    first.page.bring_to_front()  # Firefox gives a field the focus only there
    first.settle()
    first.press("e", "u", "h", "m", "Enter", "n", "!", "Enter")
    second.press("Enter")
    assert items(labels)[0] == Span(1, 1.5, "filler", 0.9, "uhm", "", "!", "accepted")
    first.press("x")
    first.shows("message", "Not saved: the token at 1.00 s was changed elsewhere")
    assert (first.text("status"), items(labels)[0].status) == ("accepted", "accepted")


def test_the_page_shows_what_was_refused_and_what_was_undone(open_page, tmp_path):
    PROPOSED.save(path := tmp_path / "x.eaf")
    add_dependent_tier(path)
    tab = open_page(path)
    tab.press("f", "1", then="0:03.30")
    assert (tab.text("status"), tab.text("saved"), tab.text("count")) == ("proposed", "Not saved", "1 of 3")
    tab.press("q")
    assert "0:03.30  ·  500 ms" in tab.text("facts")
    tab.press("z", then="0:01.00")
    assert (tab.text("status"), items(path)[0].status) == ("proposed", "proposed")


def test_writing_about_a_near_miss_or_moving_a_rejected_token_is_no_verdict(open_page, labels):
    tab = open_page(labels)
    tab.press("x", "ArrowLeft", "p", then="510 ms")
    tab.press("g", "t", "n", "?", "Enter", "w", then="0:06.31")
    assert [(item.end, item.status) for item in items(labels)] == [(1.51, "rejected"), (4.6, "proposed")]
    assert items(labels, "B")[1] == Span(6.31, 6.6, "feedback", 0.1, note="?", status="near miss")
    assert [token.start for speaker in "AB" for token in Annotation.load(labels).tokens(speaker)] == [4.2, 3.3]
    tab.press("Enter")
    assert Annotation.load(labels).tokens("B")[1].note == "?"


def test_enter_presses_the_button_that_has_the_focus(open_page, labels):
    tab = open_page(labels)
    tab.page.locator("button.accept").focus()
    tab.press("Tab", "Enter")
    assert items(labels)[0].status == "rejected"
    tab.page.locator("button.reject").click()
    tab.settle()
    tab.press("Enter")
    assert items(labels)[1].status == "accepted"


@pytest.mark.parametrize(("first", "second"), ["ub", "hf", "1x", "x1", "1f", "3x"])
def test_deciding_again_is_as_if_only_the_second_decision_had_been_made(open_page, labels, tmp_path, first, second):
    PROPOSED.save(once := tmp_path / "once.TextGrid")
    open_page(once).press(second)
    open_page(labels).press(first, "ArrowLeft", second)
    assert (triples(labels), items(labels)) == (triples(once), items(once))


def test_a_proposed_form_is_shown_and_accepted_with_its_token(open_page, tmp_path):
    forms = [token(1, 1.5, "filler", 0.9, form="um"), token(4.2, 4.6, "filler", 0.5, form="uh")]
    proposed({"A": forms}).save(path := tmp_path / "x.TextGrid")
    tab = open_page(path)
    assert tab.text("label") == "filler: um"
    tab.press("Enter", "b")
    assert [(token.label, token.form) for token in Annotation.load(path).tokens("A")] == [
        ("filler", "um"),
        ("feedback", ""),
    ]


@pytest.mark.parametrize(("start", "end"), [(3.3, 3.8), (2, 2.5)])
def test_a_token_that_is_added_and_rejected_leaves_the_tier_as_it_was(open_page, labels, start, end):
    tab = open_page(labels)
    tab.drag(start, end, 0.1, shown=5)
    assert len(Annotation.load(labels).tokens("A")) == 3
    tab.press("x")
    before, after = ([span for span in tier if span[2] == "speech"] for tier in (PROPOSED.tiers["A"], triples(labels)))
    assert sum(span[1] - span[0] for span in after) == pytest.approx(sum(span[1] - span[0] for span in before))


def test_nothing_counts_while_the_server_is_stopped(open_page, labels):
    tab = open_page(labels)
    tab.press("Enter")
    tab.page.route("**/recordings/**", lambda route: route.abort())
    tab.press("Enter", "Enter", "x")
    assert (tab.text("count"), tab.text("saved")) == ("1 of 3", "Not saved")
    tab.shows("message", "Run it again")
    tab.page.unroute("**/recordings/**")
    tab.page.route("**/recordings/**", lambda route: route.fulfill(status=404, body="<p>Another server"))
    tab.press("Enter")
    tab.shows("message", "Run it again")
    assert tab.text("count") == "1 of 3"


def test_a_full_disk_loses_nothing_and_the_work_goes_on_after_it(open_page, labels, monkeypatch):
    def fail(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    tab, before = open_page(labels), {path: path.read_bytes() for path in labels.parent.iterdir()}
    with monkeypatch.context() as full:
        full.setattr("os.fsync", fail)
        tab.press("x", then="0:01.00")
    assert "No space left" in tab.text("message")
    assert (tab.text("count"), tab.text("saved")) == ("0 of 3", "Not saved")
    assert {path: path.read_bytes() for path in labels.parent.iterdir()} == before
    tab.press("x", then="0:03.30")
    assert (tab.text("saved"), items(labels)[0].status) == ("Saved", "rejected")


def test_escape_takes_typing_back_and_only_a_plain_z_undoes(open_page, labels):
    tab = open_page(labels)
    tab.press("n", "a", "Escape", "Enter", "Control+Shift+Z")
    assert items(labels)[0] == Span(1, 1.5, "filler", 0.9, status="accepted")
    tab.page.locator("#recording").focus()
    tab.press("x", then="0:04.20")
    tab.page.keyboard.press("z")
    tab.press("Control+z", then="0:01.00")
    assert tab.text("count") == "0 of 3"


def test_the_keys_are_in_their_places_on_a_keyboard_without_latin_letters(open_page, labels):
    tab = open_page(labels)
    for key, code in (("ь", "KeyM"), ("ч", "KeyX"), ("я", "KeyZ"), ("&", "Digit1")):
        tab.page.locator("body").dispatch_event("keydown", {"key": key, "code": code})
        tab.settle()
    assert (items(labels)[0].form, items(labels, "B")[0].reason) == ("um", "cross-talk")


def test_the_spectrogram_is_drawn_anew_in_the_dark(browser, open_page, labels):
    if browser.browser_type.name == "firefox":
        pytest.skip("Firefox cannot be told to change its colour scheme")
    lightest_and_darkest = """() => {
      const canvas = document.getElementById("view"), { width, height } = canvas;
      const { data } = canvas.getContext("2d").getImageData(100, height * 0.5, width - 100, height * 0.15);
      const solid = [...data.keys()].filter((at) => at % 4 === 0 && data[at + 3] > 128).map((at) => data[at]);
      return solid.reduce((a, b) => a + b) / solid.length;
    }"""
    tab = open_page(labels)
    assert tab.page.evaluate(lightest_and_darkest) < 100
    tab.page.emulate_media(color_scheme="dark")
    tab.page.wait_for_function(f"() => ({lightest_and_darkest})() > 150")


def test_decisions_that_an_older_copy_undid_are_offered_again(decide, open_page, labels):
    older, session = labels.read_bytes(), Session(labels, Scheme())
    decide(session, (1, 1.5, "filler"), "accepted", (1.1, 1.5, "filler"), form="um")
    decide(session, (4.2, 4.6, "filler"), "rejected", reason="cross-talk")
    reviewed = Annotation.load(labels)
    labels.write_bytes(older)
    tab = open_page(labels)
    tab.shows("lost", "undid 2 of your decisions")
    tab.shows("count", "0 of 3")
    tab.press("d", then="0:03.30")
    assert tab.page.locator("#lost").is_hidden()
    assert Annotation.load(labels).tiers == reviewed.tiers


@pytest.mark.parametrize("layout", ["stereo", "channels", "channels as annotated", "pair"])
def test_each_token_is_played_from_its_speaker_s_own_samples(open_page, session_wav, tmp_path, layout):
    samples, rate = soundfile.read(session_wav)
    samples += np.random.default_rng(0).normal(0, 0.002, samples.shape)  # so that a leak is unlike its source
    if layout == "pair":
        scheme = Scheme(pair=["_l", "_r"])
        soundfile.write(tmp_path / "x_l.wav", samples[:, 0], rate)
        soundfile.write(tmp_path / "x_r.wav", samples[:, 1], rate)
    else:
        scheme = Scheme(channels=[] if layout == "stereo" else [3, 1])
        soundfile.write(tmp_path / "x.wav", samples if layout == "stereo" else samples[:, [1, 1, 0]] * [1, 0, 1], rate)
    annotate.annotate_folder(tmp_path, tmp_path, scheme=scheme)
    (entry,) = labelled_recordings(tmp_path, Scheme() if layout == "channels as annotated" else scheme)
    found, tab = Annotation.load(entry.labels), open_page(entry)

    def likeness(heard, channel, start):
        unfaded = slice(5, len(heard) - 5)
        return np.corrcoef(heard[unfaded], samples[round(start * rate) :: 16, channel][unfaded])[0, 1]

    for span, channel in sorted((span, "AB".index(name)) for name in "AB" for span in found.tokens(name))[:2]:
        left, right = tab.page.evaluate("played.at(-1)")
        assert (left == right, len(left)) == (True, pytest.approx(span.duration * 1000, abs=1))
        assert likeness(left, channel, span.start) > 0.99 > likeness(left, 1 - channel, span.start)
        tab.press("c")
        left, right = tab.page.evaluate("played.at(-1)")
        start = max(span.start - 1.5, 0)
        assert (
            min(likeness(3 * np.array(left) - right, 0, start), likeness(3 * np.array(right) - left, 1, start)) > 0.95
        )
        tab.press("Enter")
