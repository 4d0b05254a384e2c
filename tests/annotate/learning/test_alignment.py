import pickle
from pathlib import Path

import numpy as np
import pytest

from annotate import Annotation, Span
from annotate.corpus.pairing import labelled_recordings
from annotate.labels.spans import frame_mask
from annotate.learning.alignment import weigh
from annotate.learning.misalignment import misalignments
from annotate.speakers.recording import Recording

SECONDS = 120


def misalignment(tiers, speaking, powers):
    """The cause that is named for one recording alone."""
    return misalignments({Path("x"): weigh(tiers, speaking, powers)}).get(Path("x"))


def talk(seed):
    """One speaker's turns and feedback, at random times."""
    rng, spans, time = np.random.default_rng(seed), [], 3.0
    while time < SECONDS - 8:
        label, seconds = ("feedback", 0.4) if rng.random() < 0.6 else ("speech", rng.uniform(1, 3))
        spans.append(Span(time, time + seconds, label))
        time += seconds + rng.uniform(0.5, 3)
    return spans


def heard(*speakers):
    """`speaking` and `powers` of audio that has sound just where these tiers have labels."""
    speaking = [frame_mask(spans, SECONDS * 100) for spans in speakers]
    return speaking, [audible + np.float32(1e-4) for audible in speaking]


def moved(spans, seconds):
    return [Span(span.start + seconds, span.end + seconds, span.label) for span in spans]


def tokens(spans):
    return [span for span in spans if span.label != "speech"]


def reviewed(spans):
    """The tokens, with unknown time all around them."""
    edges = [0, *(edge for span in tokens(spans) for edge in (span.start, span.end)), SECONDS]
    unknown = [Span(start, end, "?") for start, end in zip(edges[::2], edges[1::2], strict=True)]
    return sorted(tokens(spans) + unknown, key=lambda span: span.start)


A, B, C = map(talk, range(3))
EACH_KIND_OF_FILE = pytest.mark.parametrize("marked", [list, tokens, reviewed])


@EACH_KIND_OF_FILE
@pytest.mark.parametrize("seconds", [0, 0.08, -0.08])
def test_labels_that_fit_about_as_well_as_a_person_places_them_pass(marked, seconds):
    assert misalignment({"A": marked(moved(A, seconds)), "B": marked(moved(B, seconds))}, *heard(A, B)) is None


@EACH_KIND_OF_FILE
def test_swapped_tiers_are_named(marked):
    assert misalignment({"A": marked(B), "B": marked(A)}, *heard(A, B)) == (
        "the labels of A fit channel 2 and those of B fit channel 1; swap the tiers, or pass --channels 2,1"
    )


def test_the_order_of_many_channels_is_found():
    speakers = [talk(seed) for seed in range(26)]
    tiers = {f"S{number}": spans for number, spans in enumerate([*speakers[1:3], speakers[0], *speakers[3:]])}
    cause = misalignment(tiers, *heard(*speakers))
    assert cause.startswith("the labels of S0 fit channel 2, those of S1 fit channel 3 and those of S2 fit channel 1;")
    assert cause.endswith("--channels 2,3,1," + ",".join(map(str, range(4, 27))))


def test_a_lone_tier_may_belong_to_the_other_channel():
    assert misalignment({"Anna": B}, *heard(A, B)) == "the labels of Anna fit channel 2; pass --channels 2"


@EACH_KIND_OF_FILE
@pytest.mark.parametrize(("seconds", "words"), [(0.5, "0.5 s later"), (-2, "2.0 s earlier")])
def test_a_delay_is_measured(marked, seconds, words):
    cause = misalignment({"A": marked(moved(A, seconds)), "B": marked(moved(B, seconds))}, *heard(A, B))
    assert cause.startswith(f"the labels are about {words} than the audio; ")


def test_a_delay_of_one_speaker_alone_is_theirs():
    cause = misalignment({"A": A, "B": B, "C": moved(C, 1)}, *heard(A, B, C))
    assert cause.startswith("the labels of C are about 1.0 s later")


def test_late_fillers_show_in_a_monologue_without_pauses():
    fillers = [Span(time, time + 0.3, "filler") for time in np.random.default_rng(0).uniform(2, 4, 30).cumsum()]
    syllables = np.where(np.arange(SECONDS * 100) % 14 < 7, 1, 0.01)
    audio = [np.ones(SECONDS * 100, bool)], [np.where(frame_mask(fillers, SECONDS * 100), 1, syllables)]
    assert misalignment({"A": fillers}, *audio) is None
    assert "0.5 s later" in misalignment({"A": moved(fillers, 0.5)}, *audio)


def test_the_labels_of_another_recording_fit_nothing():
    assert "fit nothing" in misalignment({"A": talk(7), "B": talk(8)}, *heard(A, B))


def test_digital_silence_fits_nothing_but_speech_may_be_drowned_in_noise():
    nobody = [np.zeros(SECONDS * 100, bool)]
    assert "fit nothing" in misalignment({"A": A}, nobody, [np.zeros(SECONDS * 100)])
    assert misalignment({"A": A}, nobody, [np.ones(SECONDS * 100)]) is None


@pytest.mark.parametrize(
    "tiers",
    [
        {"A": [], "B": []},
        {"A": [Span(0, SECONDS, "?")], "B": B},
        {"A": tokens(B)[:2], "B": []},  # too few to tell
        {"A": A[:20], "B": B[:20]},  # the labelling stopped half way
        {"A": [Span(span.start - 0.4, span.start, "breath") for span in A]},  # rightly silent, just before sound
    ],
)
def test_labels_that_prove_nothing_pass(tiers):
    assert misalignment(tiers, *heard(A, B)) is None


def test_real_dialogues(shared):
    for entry in labelled_recordings(shared / "data" / "dev" / "dialogues"):
        recording, tiers = Recording.read(entry.source), Annotation.load(entry.labels).tiers
        audio = [s.speaking for s in recording.speakers], [s.activity.power for s in recording.speakers]
        assert misalignment(tiers, *audio) is None
        assert "--channels 2,1" in misalignment({"A": tiers["B"], "B": tiers["A"]}, *audio)
        assert "0.5 s later" in misalignment({who: moved(spans, 0.5) for who, spans in tiers.items()}, *audio)


def clips(folder, count, flaw=lambda a, b: (a, b)):
    """The evidence of recordings with two tokens of each speaker, which alone is too little."""
    evidence = {}
    for number in range(count):
        a, b = talk(10 + number), talk(100 + number)
        labels = dict(zip("AB", flaw(tokens(a)[:2], tokens(b)[:2]), strict=True))
        evidence[Path(folder, str(number))] = weigh(labels, *heard(a, b))
    return evidence


def late(a, b):
    return moved(a, 0.6), moved(b, 0.6)


@pytest.mark.parametrize(
    ("flaw", "words"),
    [
        (late, "the labels are about 0.6 s later"),
        (lambda a, b: (b, a), "the labels of A fit channel 2"),
        (lambda a, b: (a, moved(b, -1)), "the labels of B are about 1.0 s earlier"),
    ],
)
def test_a_fault_that_no_clip_shows_alone_is_named_once_for_the_corpus(flaw, words):
    evidence = clips("corpus/one", 12, flaw) | clips("corpus/two", 12, flaw)
    assert not any(misalignments({path: own}) for path, own in evidence.items())
    ((place, cause),) = misalignments(evidence).items()
    assert place == Path("corpus")
    assert cause.startswith(f"across these recordings, {words}")
    assert "fit as they are" not in cause


def test_true_clips_pass_and_one_long_recording_keeps_its_fault_to_itself():
    assert misalignments(clips("corpus", 5)) == {}
    long = {Path("corpus/long"): weigh(dict(zip("AB", late(A, B), strict=True)), *heard(A, B))}
    assert list(misalignments(clips("corpus", 5) | long)) == list(long)


def test_a_fault_of_one_folder_is_told_from_the_folders_that_fit():
    few_late = misalignments(clips("corpus/right", 30) | clips("corpus/late", 10, late))
    assert list(few_late) == [Path("corpus/late")]
    most_late = misalignments(clips("corpus/right", 5) | clips("corpus/late", 30, late))
    assert most_late[Path("corpus")].endswith(f"some fit as they are, such as those of {Path('corpus/right')}")


def test_recordings_with_different_numbers_of_channels_share_a_delay():
    mono = {Path("corpus/mono"): weigh({"A": moved(A, 0.6)}, *heard(A))}
    assert list(misalignments(clips("corpus", 5, late) | mono)) == [Path("corpus")]


def test_the_evidence_does_not_grow_with_the_recording():
    speaking, powers = (np.tile(channels, 30) for channels in heard(A))
    hour = [span for repeat in range(30) for span in moved(A, repeat * SECONDS)]
    assert len(pickle.dumps(weigh({"A": hour}, speaking, powers))) < 5000
