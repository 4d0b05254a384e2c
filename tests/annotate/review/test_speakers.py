"""Giving talk to someone else, and renaming, merging and adding speakers."""

import pympi
import pytest
import soundfile

import annotate
from annotate import Annotation, Scheme, Span
from annotate.audio.source import Source
from annotate.corpus.pairing import Entry
from annotate.review.desk import Desk
from annotate.review.session import Session
from tests.annotate.review.proposals import PROPOSED, add_dependent_tier, proposed, token, triples

FORMATS = [".TextGrid", ".eaf", ".csv", ".json", ".txt", ".rttm"]


@pytest.fixture(scope="module")
def mono_wav(session_wav, tmp_path_factory):
    samples, rate = soundfile.read(session_wav)
    soundfile.write(path := tmp_path_factory.mktemp("mono") / "mono.wav", samples.sum(axis=1), rate)
    return path


def asking(audio, path):
    """A desk, and a function that sends it a decision and returns why that was refused, if it was."""
    desk = Desk([Entry(Source("x", audio), path)], Scheme())
    return desk, lambda **decision: desk.decide(0, {"tab": "t", "decisions": [decision]}).get("refused", {}).get("why")


def whole(path):
    return {name: (lane.labels.spans, list(lane.items())) for name, lane in Session(path, Scheme()).lanes.items()}


def was(start, end, label, status="proposed"):
    return {"start": start, "end": end, "label": label, "status": status}


@pytest.mark.parametrize("suffix", FORMATS)
def test_speakers_are_renamed_added_and_merged_with_all_that_is_theirs_and_each_step_is_undone(
    mono_wav, tmp_path, suffix
):
    PROPOSED.save(path := tmp_path / f"x{suffix}")
    (desk, ask), states = asking(mono_wav, path), []
    for decision in (
        {"speaker": "B", "was": was(3.3, 3.8, "feedback"), "changes": {"status": "accepted", "note": "mine"}},
        {"speaker": "B", "rename": "Bo"},
        {"add": "Cleo"},
        {
            "speaker": "A",
            "give": {"start": 0, "end": 2},
            "to": "Cleo",
            "shown": [{"speaker": "A", **was(1, 1.5, "filler")}],
        },
        {"speaker": "Bo", "rename": "a"},
    ):
        states.append(whole(path))
        assert ask(**decision) is None

    found = Annotation.load(path)
    assert found.speakers == ["A", "Cleo"]
    assert triples(path, "Cleo") == [(0.5, 1, "speech"), (1, 1.5, "filler"), (1.5, 2, "speech")]
    assert [(item.start, item.status, item.note, item.confidence) for item in whole(path)["A"][1]] == [
        (3.3, "accepted", "mine", 0.7),
        (4.2, "proposed", "", 0.5),
        (6.3, "near miss", "", 0.1),
    ]
    assert [(token.status, token.confidence) for token in found.tokens("Cleo")] == [("proposed", 0.9)]
    assert b"Bo" not in path.read_bytes()
    assert not any(history.lost for history in found.provenance.histories.values())
    while states:
        desk.undo("t")
        assert whole(path) == states.pop()


def test_giving_is_no_verdict(mono_wav, labels):
    _, ask = asking(mono_wav, labels)
    assert (
        ask(speaker="B", give={"start": 3.3, "end": 3.8}, to="A", shown=[{"speaker": "B", **was(3.3, 3.8, "feedback")}])
        is None
    )
    assert not Annotation.load(labels).holds_human_work


def test_only_what_was_heard_for_both_voices_counts_as_heard_once_they_are_merged(mono_wav, labels):
    _, ask = asking(mono_wav, labels)
    assert ask(heard={"start": 8, "end": 11}, shown=[]) is None
    assert ask(add="C") is None
    assert ask(speaker="C", rename="B") is None
    assert [len(Annotation.load(labels).history(name).listened) for name in "AB"] == [1, 0]


@pytest.mark.parametrize(
    ("decision", "why"),
    [
        ({"speaker": "A", "rename": "B"}, "both have a token at 1.00 s"),
        ({"speaker": "A", "rename": "A form"}, "further tiers"),
        ({"speaker": "A", "rename": " "}, "not empty"),
        ({"speaker": "A", "rename": "Notes"}, "already has a tier named 'Notes'"),
        ({"speaker": "Z", "rename": "Y"}, "renamed or removed elsewhere"),
        ({"add": "b"}, "two speakers are named"),
        ({"add": "C"}, "the speakers of its audio are A, B"),
    ],
)
def test_a_change_that_would_do_harm_is_refused(session_wav, tmp_path, decision, why):
    both = proposed({"A": [token(1, 1.5, "filler", 0.9)], "B": [token(1.2, 1.6, "feedback", 0.9)]})
    Annotation(both.tiers, both.duration, both.provenance, other_tiers={"Notes": [Span(0, 1, "mine")]}).save(
        path := tmp_path / "x.TextGrid"
    )
    before = whole(path)
    assert why in asking(session_wav, path)[1](**decision)
    assert whole(path) == before
    assert '"mine"' in path.read_text()


def test_a_tier_that_hangs_on_a_renamed_one_follows_it(session_wav, tmp_path):
    PROPOSED.save(path := tmp_path / "x.eaf")
    add_dependent_tier(path)
    assert asking(session_wav, path)[1](speaker="B", rename="Bo") is None
    assert pympi.Eaf(str(path)).get_parameters_for_tier("parts")["PARENT_REF"] == "Bo"


def test_a_person_s_own_file_gets_names_and_stays_theirs(session_wav, tmp_path):
    Annotation.load(session_wav.with_suffix(".TextGrid")).save(path := tmp_path / "x.TextGrid")
    desk, ask = asking(session_wav, path)
    assert ask(speaker="A", rename="Anna") is None
    assert (Annotation.load(path).speakers, Annotation.load(path).by_model) == (["Anna", "B"], False)
    assert [speaker["channel"] for speaker in desk.labels(0)["speakers"]] == [0, 1]


def test_a_key_gives_a_token_or_a_stretch_away_and_a_dialog_renames(open_page, mono_wav, labels):
    tab = open_page(labels, audio=mono_wav)
    tab.press("k", then="Speaker B")
    assert (tab.text("status"), triples(labels, "B")[0]) == ("proposed", (1, 1.5, "filler"))
    tab.press("z", then="Speaker A")

    tab.press("j")
    tab.page.get_by_label("A new speaker's name").fill("<i>Cleo")
    tab.press("Enter")
    tab.page.keyboard.down("Shift")
    tab.drag(2, 2, 0.1, shown=5)
    tab.page.keyboard.up("Shift")
    tab.press("k", "2", then="Speaker <i>Cleo")
    assert (triples(labels, "<i>Cleo")[::2], triples(labels)) == (
        [(0.5, 1, "speech"), (1.5, 3, "speech")],
        [(4.2, 4.6, "filler")],
    )

    tab.press("j")
    tab.page.get_by_label("The name of <i>Cleo").fill("B")
    tab.press("Enter", then="Speaker B  ·  0:01.00")
    assert Annotation.load(labels).speakers == ["A", "B"]


def test_a_group_is_reviewed_and_each_speaker_is_heard_on_their_own_channel(open_page, group_wav, tmp_path):
    names = ["Åsa", "2", "1", "__proto__"]
    found = annotate.Detector.load().annotate(group_wav, names=names)
    found.save(path := tmp_path / "group.TextGrid")
    tab = open_page(path, audio=group_wav)
    tab.shows("facts", f"Speaker {min((token.start, name) for name in names for token in found.tokens(name))[1]}")
    with tab.page.expect_request(lambda request: "channel=3" in request.url):
        tab.page.locator("#queue li", has_text="__proto__").first.click()
    tab.settle()
    tab.press("x")
    rejected = Annotation.load(path).history("__proto__").rejected
    assert [span.place for span in rejected] == [found.tokens("__proto__")[0].place]
