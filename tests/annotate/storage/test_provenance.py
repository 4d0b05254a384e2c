"""A label file says by itself what a model made and what a person checked."""

import shutil
from dataclasses import replace

import pympi
import pytest
from hypothesis import given
from hypothesis import strategies as st

import annotate
from annotate import Annotation, InputError, Scheme, Span
from annotate.formats.kinds import WRITTEN_SUFFIXES
from annotate.labels.tiers import under
from annotate.review.session import Session


def sidecar(path):
    return path.with_name(f"{path.name}.json")


def human_tokens(path, speaker="A", scheme=None):
    return [span[:3] for span in Annotation.load(path, scheme).trusted().tokens(speaker)]


def put(tier, start, end, label):
    """Praat script that labels a stretch within one interval."""
    return [
        f"Insert boundary: {tier}, {start}",
        f"Insert boundary: {tier}, {end}",
        f"n = Get interval at time: {tier}, {(start + end) / 2}",
        f'Set interval text: {tier}, n, "{label}"',
    ]


def relabel(tier, time, label):
    return [f"n = Get interval at time: {tier}, {time}", f'Set interval text: {tier}, n, "{label}"']


def move_end(tier, old, new):
    """Praat has no command for this. Removing a boundary joins the texts on its two sides."""
    return [
        f"n = Get interval at time: {tier}, {old - 0.02}",
        f"before$ = Get label of interval: {tier}, n",
        f"after$ = Get label of interval: {tier}, n + 1",
        f"Remove right boundary: {tier}, n",
        f"Insert boundary: {tier}, {new}",
        f"Set interval text: {tier}, n, before$",
        f"Set interval text: {tier}, n + 1, after$",
    ]


@pytest.mark.parametrize("suffix", WRITTEN_SUFFIXES)
def test_proposals_are_known_without_their_sidecar(refused, session_wav, grid, tmp_path, suffix):
    sidecar(grid).unlink()
    annotate.convert(grid, converted := tmp_path / f"y{suffix}")
    (corpus := tmp_path / "corpus").mkdir()
    shutil.copy(converted, corpus / f"copied{suffix}")
    (corpus / f"linked{suffix}").symlink_to(converted)
    sidecar(converted).unlink()
    for name in ("copied", "linked"):
        shutil.copy(session_wav, corpus / f"{name}.wav")
    assert "unchecked proposals" in refused("crossval", corpus, "--folds", 2)
    assert "unchecked proposals" in refused("evaluate", corpus / f"copied{suffix}", grid)
    assert annotate.validate(corpus).recordings == []
    assert annotate.evaluate(corpus / f"copied{suffix}", grid, all_checked=True)["filler", "event"].f == 1


@pytest.mark.parametrize(
    "script",
    [
        [],
        ['Set tier name: 1, "Anna"'],
        ['Set tier name: 1, "B"', 'Set tier name: 2, "A"'],
        ["Remove tier: 5"],
        ["Remove tier: 4", "Remove tier: 3"],
        ["Shift times by: 2"],
        ['Duplicate tier: 1, 1, "C"'],
        relabel(3, 1.2, "propsed: filler"),
        relabel(3, 1.2, "rejected"),
    ],
    ids=str,
)
@pytest.mark.parametrize("save", ["Save as text file", "Save as binary file"])
def test_proposals_stay_proposals_through_praat(in_praat, grid, script, save):
    sidecar(grid).unlink()
    in_praat(grid, *script, save=save)
    labels = Annotation.load(grid)
    assert sum(len(labels.tokens(speaker)) for speaker in labels.speakers) >= 6
    assert not labels.holds_human_work


def test_proposals_stay_proposals_through_another_elan_library(proposals, tmp_path):
    proposals.save(tmp_path / "x.eaf")
    document = pympi.Eaf(str(tmp_path / "x.eaf"))
    document.to_file(str(tmp_path / "saved.eaf"))
    document.add_annotation("A", 8000, 8400, "filler")
    document.to_file(str(tmp_path / "edited.eaf"))
    assert not Annotation.load(tmp_path / "saved.eaf").holds_human_work
    assert human_tokens(tmp_path / "edited.eaf") == [(8, 8.4, "filler")]


def test_proposals_that_a_program_copies_are_proposals_still(proposals, tmp_path):
    Annotation({"Anna": proposals.tokens("A")}, proposals.duration).save(tmp_path / "x.TextGrid")
    assert Annotation.load(tmp_path / "x.TextGrid").tokens("Anna") == proposals.tokens("A")
    assert not Annotation.load(tmp_path / "x.TextGrid").holds_human_work


def test_a_tier_that_was_shifted_as_a_whole_is_nobodys_work(tmp_path):
    spans = [Span(n + 0.25, n + 0.75, "filler", status="proposed") for n in range(12)]
    Annotation({"A": spans}, 13).save(path := tmp_path / "x.TextGrid")
    tier, rest = path.read_text().split('"A status"')
    path.write_text(tier.replace(".25", ".35").replace(".75", ".85") + '"A status"' + rest)
    assert Annotation.load(path).tokens("A")[0][:2] == (0.35, 0.85)
    assert not Annotation.load(path).holds_human_work


@pytest.mark.parametrize("keeps_sidecar", [True, False])
def test_what_differs_from_the_proposals_is_a_persons_work(decide, in_praat, proposals, grid, keeps_sidecar):
    first, second, third = (token[:3] for token in proposals.tokens("A"))
    decide(Session(grid, Scheme()), first, "accepted")
    if not keeps_sidecar:
        sidecar(grid).unlink()
    in_praat(
        grid,
        *put(1, 2, 2.3, "filler"),
        *put(1, 7, 7.4, "feedback"),
        *relabel(1, 4.3, "speech"),
        *put(2, 0.1, 0.4, "speech"),
    )
    labels = Annotation.load(grid)
    assert human_tokens(grid) == [first, (2, 2.3, "filler"), (7, 7.4, "feedback")]
    assert [token.status for token in labels.tokens("A")] == ["accepted", "edited", "edited", "proposed"]
    assert [token[:3] for token in labels.history("A").rejected] == [second]
    assert [span[:3] for span in labels.trusted().tiers["B"] if span.label != "?"] == [(0.1, 0.4, "speech")]
    assert labels.tokens("A")[-1][:3] == third


def test_training_learns_from_tokens_added_in_praat(in_praat, session_wav, grid):
    shutil.copy(session_wav, grid.with_suffix(".wav"))
    in_praat(grid, *put(1, 7, 7.4, "feedback"), *move_end(1, 1.58, 1.57))
    assert annotate.train(grid.parent).training["data"]["tokens"] == {"feedback": 1, "filler": 1}


@pytest.mark.parametrize(
    ("suffix", "old", "new"), [(".txt", "3.2\tA: speech", "3.5\tA: speech"), (".rttm", " 1 1 2.2 ", " 1 1 2.5 ")]
)
def test_edits_to_the_speech_are_a_persons_work_in_a_list_of_labels(tmp_path, suffix, old, new):
    spans = [Span(1, 1.58, "filler", status="proposed"), Span(1.58, 3.2, "speech", status="proposed")]
    Annotation({"A": spans}, 5).save(path := tmp_path / f"x{suffix}")
    sidecar(path).unlink()
    assert not Annotation.load(path).holds_human_work
    path.write_text(path.read_text().replace(old, new))
    assert [span[:3] for span in Annotation.load(path).trusted().tiers["A"] if span.label != "?"] == [
        (3.2, 3.5, "speech")
    ]


def test_a_tier_that_was_extracted_in_praat_is_known_by_its_sidecar(in_praat, grid):
    in_praat(grid, "Extract one tier: 1")
    assert len(Annotation.load(grid).tokens("A")) == 3
    assert not Annotation.load(grid).holds_human_work


def test_details_stay_when_a_boundary_is_moved(decide, in_praat, proposals, grid):
    first = proposals.tokens("A")[0]
    decide(Session(grid, Scheme()), first[:3], "accepted", form="um", subtype="planning", note="é")
    in_praat(grid, *move_end(1, first.end, 1.62))
    moved = Span(first.start, 1.62, "filler", None, "um", "planning", "é", "edited")
    assert Annotation.load(grid).tokens("A")[0] == moved
    decide(Session(grid, Scheme()), proposals.tokens("A")[1][:3], "rejected")
    assert Annotation.load(grid).tokens("A")[0] == moved


def review(decide, path, proposals):
    session, (first, second, third) = Session(path, Scheme()), (token[:3] for token in proposals.tokens("A"))
    decide(session, first, "accepted", (1.05, 1.5, "filler"), form="um", note='a "b"; c')
    decide(session, second, "rejected", reason="prolongation", note="so")
    decide(session, third, "", form="mm-hm", subtype="unsure")
    decide(session, None, "accepted", (8.5, 8.8, "feedback"))
    session.change("one", lambda lanes: {who: lane.hear(Span(5.7, 9, "")) for who, lane in lanes.items()})


def essence(labels):
    """All but the confidences and the near misses."""
    speakers = {speaker: labels.of(speaker) for speaker in labels.speakers}
    spans = {who: [replace(s, confidence=None) for s in (*own.spans, *own.rejected)] for who, own in speakers.items()}
    stretches = {who: [s.place for s in (*own.vouched, *own.history.listened)] for who, own in speakers.items()}
    return spans, stretches, labels.duration, labels.provenance.model, labels.provenance.run


@pytest.mark.parametrize("suffix", WRITTEN_SUFFIXES)
def test_losing_the_sidecar_costs_only_confidences_and_near_misses(decide, proposals, grid, tmp_path, suffix):
    review(decide, grid, proposals)
    proposals.save(direct := tmp_path / f"direct{suffix}")
    review(decide, direct, proposals)
    expected = essence(Annotation.load(grid))
    assert len(expected[0]["A"]) == 9
    annotate.convert(grid, converted := tmp_path / f"converted{suffix}")
    for path in (direct, converted):
        assert essence(Annotation.load(path)) == expected
        sidecar(path).unlink()
        assert essence(Annotation.load(path)) == expected


@pytest.mark.parametrize("suffix", WRITTEN_SUFFIXES)
def test_an_older_copy_is_noticed_and_its_labels_are_unchecked(decide, proposals, tmp_path, caplog, suffix):
    proposals.save(path := tmp_path / f"x{suffix}")
    older = path.read_bytes()
    review(decide, path, proposals)
    reviewed = essence(Annotation.load(path))
    path.write_bytes(older)
    assert not Annotation.load(path).holds_human_work
    assert "an older copy has been saved over it" in caplog.text

    session = Session(path, Scheme())
    decide(session, proposals.tokens("B")[0][:3], "", speaker="B", form="mm-hm")  # a save keeps what is on offer
    session = Session(path, Scheme())
    session.change("one", lambda lanes: {speaker: lane.restore() for speaker, lane in lanes.items()})
    caplog.clear()
    assert essence(Annotation.load(path)) == reviewed
    assert not caplog.text


def test_a_decision_that_was_changed_after_the_older_copy_does_not_count(decide, proposals, grid):
    first, second, _ = (token[:3] for token in proposals.tokens("A"))
    session = Session(grid, Scheme())
    decide(session, first, "accepted")
    decide(session, second, "accepted")
    older = grid.read_bytes()
    decide(session, second, "rejected", status="accepted")
    grid.write_bytes(older)
    assert human_tokens(grid) == [first]
    assert [(span[:3], span.status) for span in Annotation.load(grid).history("A").lost] == [(second, "rejected")]


def test_a_sidecar_of_other_labels_is_not_believed(decide, proposals, session_wav, grid, tmp_path):
    review(decide, grid, proposals)
    annotate.Detector.load("classic").annotate(session_wav).save(tmp_path / "other.TextGrid")
    shutil.copy(tmp_path / "other.TextGrid", grid)
    assert not Annotation.load(grid).holds_human_work
    assert not Annotation.load(grid).history("A").lost


def test_a_damaged_sidecar_stops_only_a_file_that_depends_on_it(grid, tmp_path):
    sidecar(grid).write_text("{")
    assert Annotation.load(grid).by_model
    Annotation({"A": []}, 1).save(plain := tmp_path / "plain.TextGrid")
    sidecar(plain).write_text("{")
    with pytest.raises(InputError, match="sidecar is damaged"):
        Annotation.load(plain)


STEPS = st.lists(st.tuples(st.sampled_from("AB"), st.integers(0, 9), st.integers(0, 5), st.integers(-8, 8)), max_size=8)


@pytest.mark.parametrize("suffix", [".TextGrid", ".csv"])
@given(steps=STEPS)
def test_after_any_review_the_file_alone_says_what_the_session_knows(proposals, tmp_path_factory, suffix, steps):
    proposals.save(path := tmp_path_factory.mktemp("x") / f"x{suffix}")
    session = Session(path, Scheme())
    for speaker, choice, action, shift in steps:
        items = list(session.lanes[speaker].items())
        was = items[choice % len(items)]
        now = [
            replace(was, status="accepted", form="um"),
            replace(was, status="rejected", reason="cross-talk"),
            replace(was, status="rejected", note="no"),
            replace(
                was, status="accepted", start=round(max(was.start + shift / 100, 0), 2), end=round(was.end + 0.1, 2)
            ),
            replace(was, status="accepted", label="feedback", form=""),
            None,
        ][action]
        lane = session.lanes[speaker]
        if now and any(token.place != was.place for token in under(lane.labels.tokens, now)):
            continue  # a near miss cannot be moved onto a token
        changed = lane.decide(was, now) if now else lane.hear(Span(choice, choice + 1.5, ""))
        session.change("one", lambda lanes: {**lanes, speaker: changed})  # noqa: B023
    known = {speaker: lane.labels.settled() for speaker, lane in session.lanes.items()}
    assert not any(history.lost for history in Annotation.load(path).provenance.histories.values())
    sidecar(path).unlink()
    for speaker, own in known.items():
        read = Annotation.load(path).of(speaker)
        assert [replace(s, confidence=None) for s in (*read.tokens, *read.rejected)] == [
            replace(s, confidence=None) for s in (*own.tokens, *own.rejected)
        ]
        assert [span.place for span in read.vouched] == [span.place for span in own.vouched]


@pytest.mark.parametrize("suffix", [".csv", ".json"])
@pytest.mark.parametrize("status", ["proposed.", " Proposed ", "propsed", "rejected"])
def test_an_unclear_status_in_a_row_leaves_it_a_proposal(proposals, tmp_path, suffix, status):
    proposals.save(path := tmp_path / f"x{suffix}")
    sidecar(path).unlink()
    path.write_text(path.read_text().replace("proposed", status, 3))
    assert not Annotation.load(path).holds_human_work


def test_a_users_own_column_named_status_is_no_record(tmp_path):
    (tmp_path / "x.csv").write_text("speaker,start,end,label,status\nA,1,2,filler,done\n")
    assert Annotation.load(tmp_path / "x.csv").tiers == {"A": [Span(1, 2, "filler")]}


def test_an_older_copy_of_a_persons_own_file_is_noticed_too(decide, tmp_path):
    Annotation({"A": [Span(1, 2, "filler"), Span(3, 4, "filler")]}, 5).save(path := tmp_path / "x.TextGrid")
    older, session = path.read_bytes(), Session(path, Scheme())
    decide(session, (1, 2, "filler"), "accepted", form="um")
    decide(session, (3, 4, "filler"), "rejected")
    path.write_bytes(older)
    labels = Annotation.load(path)
    assert [token.form for token in labels.tokens("A")] == ["um", ""]
    assert [(span.start, span.status) for span in labels.history("A").lost] == [(3, "rejected")]
