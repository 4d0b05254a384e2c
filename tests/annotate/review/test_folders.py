"""Several recordings, in a real browser."""

import pytest

from annotate import Annotation
from tests.annotate.review.proposals import PROPOSED, proposed, token


@pytest.fixture
def three(tmp_path):
    """Two recordings with three tokens each, around one with none."""
    paths = [tmp_path / f"{name}.TextGrid" for name in ("first", "empty", "last")]
    last = proposed(
        {"A": [token(1, 1.5, "filler", 0.8), token(4.2, 4.6, "filler", 0.2)], "B": [token(6, 6.4, "feedback", 0.6)]}
    )
    for path, annotation in zip(paths, (PROPOSED, proposed({"A": [], "B": []}), last), strict=True):
        annotation.save(path)
    return paths


def contents(paths):
    return [path.read_bytes() for path in paths]


def test_what_was_left_open_comes_up_again_before_the_end(open_page, three):
    tab = open_page(*three)
    tab.press("Enter")
    assert (tab.menu(), tab.text("total")) == (["first (1 of 3)", "✓ empty", "last (0 of 3)"], "(1 of 6 in all)")
    tab.page.locator("#recording").select_option(index=2)
    tab.settle()
    tab.press("Enter", "Enter", "x", then="0:03.30")
    assert tab.menu() == ["first (1 of 3)", "✓ empty", "✓ last"]
    tab.press("Enter", "x")
    tab.shows("hint", "All tokens are decided and saved. R listens through 3 recordings")
    before = contents(three)
    tab.press("Enter", "f", "Enter")
    assert contents(three) == before


def test_pages_that_were_skipped_come_up_again(open_page, three):
    tab = open_page(three[0])
    tab.press("r", "ArrowRight", "Enter", then="0:00.0 to")
    assert "All checked" not in tab.text("hint")
    tab.press("Enter", "ArrowRight")
    tab.shows("hint", "All checked and saved")


def test_a_recording_s_last_decision_is_undone_from_the_next(open_page, three):
    tab = open_page(*three)
    tab.press("Enter", "Enter", "x", then="confidence 0.80")
    assert not Annotation.load(three[1]).holds_human_work
    tab.press("z", then="0:04.20")
    assert (tab.menu()[0], len(Annotation.load(three[0]).tokens("A"))) == ("first (2 of 3)", 2)


def test_enter_changes_nothing_in_a_recording_with_nothing_to_decide(open_page, three):
    tab = open_page(*three)
    tab.press("x", "x", "x")
    before = contents(three)
    for number in (0, 1):
        tab.page.locator("#recording").select_option(index=number)
        tab.settle()
        tab.press("Enter", then="confidence 0.80")
    assert contents(three) == before


def test_least_confident_first_goes_across_the_recordings(open_page, three):
    tab, confidences = open_page(*three), []
    tab.press("t")
    for _ in range(6):
        confidences.append(float(tab.text("facts").split()[-1]))
        tab.press("Enter")
    assert confidences == [0.2, 0.5, 0.6, 0.7, 0.8, 0.9]


@pytest.mark.parametrize("broken", [0, 1])
def test_a_file_with_a_typo_is_named_and_passed_over(open_page, three, broken, caplog):
    PROPOSED.save(three[broken], overwrite=True)
    three[broken].write_text(three[broken].read_text().replace('"feedback"', '"feedbak"'))
    tab, before = open_page(*three), three[broken].read_bytes()
    assert "feedbak" in caplog.text
    assert "feedbak" in tab.text("message")
    assert tab.menu()[broken].startswith("⚠")
    shown = tab.page.locator("#recording").input_value()
    tab.page.locator("#recording").select_option(index=broken)
    tab.settle()
    assert "feedbak" in tab.text("message")
    assert tab.page.locator("#recording").input_value() == shown
    tab.press(*["Enter"] * 6)
    tab.shows("hint", f"1 recording could not be opened ({three[broken].stem})")
    assert three[broken].read_bytes() == before


def test_a_recording_whose_audio_does_not_fit_is_named_and_passed_over(open_page, three):
    proposed({"A": [token(1, 1.5, "filler", 0.9)]}, duration=30).save(three[1], overwrite=True)
    tab = open_page(*three)
    tab.press("Enter", "Enter", "Enter", then="confidence 0.80")
    assert "was made from 30 s of audio" in tab.text("message")
    assert tab.menu()[1] == "⚠ empty"
