import hashlib
import json
import shutil
from dataclasses import asdict, astuple, replace

import numpy as np
import pytest

from annotate import Annotation, Detector, InputError, Span
from annotate.detection.network_scorer import Embedding
from annotate.detection.specialists import Anchors, Specialist
from annotate.learning.adaptation import adapt
from annotate.learning.anchors import FIRST_RELEASES_ANCHORS, find_kinds
from annotate.learning.held_back import Comparison, Piece, score_piece
from annotate.learning.new_labels import with_labels
from annotate.learning.training_data import load_examples
from annotate.metrics.counts import Counts, Key, pool
from annotate.speakers.recording import Recording
from annotate.support import model_file


@pytest.fixture(scope="module")
def default():
    return Detector.load()


@pytest.fixture(scope="module")
def toys(default, toy_corpus):
    """Six dialogues of toy sounds, which the default model was never taught."""
    return load_examples(toy_corpus, default.scorer.extract)


@pytest.fixture(scope="module")
def voices(default, session_wav):
    """The example's speech, which is unlike the toy sounds."""
    return default.scorer.extract(Recording.load(session_wav))


@pytest.fixture(scope="module")
def with_new_labels(default, toys):
    return adapt(default, renamed(toys[:5], filler="uh", feedback="beep"))


def edited(examples, edit):
    """`edit` returns the span to take each one's place, or None."""

    def edit_all(spans):
        return [span for span in map(edit, spans) if span]

    return [
        replace(
            example,
            reference=replace(example.reference, tiers={k: edit_all(v) for k, v in example.reference.tiers.items()}),
            targets=list(map(edit_all, example.targets)),
        )
        for example in examples
    ]


def renamed(examples, **names):
    return edited(examples, lambda span: Span(span.start, span.end, names.get(span.label, span.label)))


def late(examples):
    return edited(examples, lambda span: Span(span.start + 0.5, span.end + 0.5, span.label))


def swapped(examples):
    def swap(reference):
        return replace(reference, tiers={"A": reference.tiers["B"], "B": reference.tiers["A"]})

    return [replace(example, reference=swap(example.reference), targets=example.targets[::-1]) for example in examples]


def event_f(detector, examples, label):
    return pool(example.score(detector) for example in examples).get(Key(label, "event"), Counts()).f


def labels_of(detector, features):
    tiers = detector.label(detector.scorer.score_features(features), features[0].frames / 100).tiers
    return [[(span.start, span.end, span.label) for span in spans] for spans in tiers.values()]


def merit(detector, examples):
    scores = pool(example.score(detector) for example in examples)
    return np.mean([scores[Key(label, "frame")].f for label in ("filler", "feedback", "speech")])


def test_adapting_improves_a_recording_that_it_never_heard_and_leaves_other_speech_alone(default, toys, voices):
    adapted, check = adapt(default, toys[:5])
    assert check.replaced
    assert check.after > check.before
    assert merit(adapted, toys[5:]) > max(0.85, merit(default, toys[5:]) + 0.2)
    assert labels_of(adapted, voices) == labels_of(default, voices)


@pytest.mark.parametrize("speaker", ["A", "B"])
def test_files_with_a_tier_for_one_of_two_channels_are_learned_from(default, toys, toy_corpus, speaker, tmp_path):
    for number in range(5):
        shutil.copy(toy_corpus / f"talk{number}.wav", tmp_path)
        spans = Annotation.load(toy_corpus / f"talk{number}.TextGrid").tiers[speaker]
        Annotation({speaker: spans}, 20).save(tmp_path / f"talk{number}.TextGrid")
    adapted, check = adapt(default, load_examples(tmp_path, default.scorer.extract))
    assert check.replaced
    assert merit(adapted, toys[5:]) > merit(default, toys[5:]) + 0.2


def test_a_recording_that_gets_the_old_labels_is_named(toy_corpus, session_wav, with_new_labels, caplog):
    caplog.set_level("INFO", "annotate")
    for path in (toy_corpus / "talk5.wav", session_wav):
        with_new_labels[0].annotate(path)
    assert caplog.messages == ["session: unlike what the model was adapted to, so it is labelled as before"]


def test_new_labels_are_learned_beside_the_old_ones(default, toys, voices, with_new_labels):
    adapted, check = with_new_labels
    assert json.loads(json.dumps(check._asdict()))["learned"] == ["beep", "uh"]
    unheard = renamed(toys[5:], filler="uh", feedback="beep")
    assert min(event_f(adapted, unheard, label) for label in ("uh", "beep")) > 0.8
    assert labels_of(adapted, voices) == labels_of(default, voices)
    assert {label for spans in labels_of(adapted, voices) for *_, label in spans} == {"speech", "filler", "feedback"}


def test_an_adapted_model_labels_files_alike_after_saving(toys, toy_corpus, session_wav, with_new_labels, tmp_path):
    adapted, _ = with_new_labels
    adapted.save(tmp_path / "my.chmm")
    loaded = Detector.load(tmp_path / "my.chmm")
    from_file = loaded.annotate(toy_corpus / "talk5.wav").tokens("A")
    assert [span.label for span in from_file] == [span.label for span in toys[5].annotate(adapted).tokens("A")]
    assert {span.label for span in from_file} == {"uh", "beep"}
    assert {span.label for span in loaded.annotate(session_wav).tokens("A")} <= {"filler", "feedback"}
    np.testing.assert_equal(astuple(loaded.scorer.anchors), astuple(adapted.scorer.anchors))


def test_adapting_again_keeps_what_was_learned_before(default, toys, voices, with_new_labels):
    beep_unmarked = edited(toys, lambda span: None if span.label == "feedback" else span)
    twice, check = adapt(with_new_labels[0], renamed(beep_unmarked[:5], filler="hum"))
    assert check.learned == ["hum"]
    unheard = renamed(toys[5:], filler="hum", feedback="beep")
    assert min(event_f(twice, unheard, label) for label in ("hum", "beep")) > 0.8
    assert labels_of(twice, voices) == labels_of(default, voices)


@pytest.mark.parametrize("label", ["uh", "laugh"])
def test_a_single_example_of_a_label_is_named_and_harms_nothing(default, toys, label, caplog):
    first = next(span for span in toys[0].targets[0] if span.label == "filler")
    examples = edited(toys[:5], lambda span: Span(span.start, span.end, label) if span == first else span)
    adapted, check = adapt(default, examples)
    assert f"{label!r} is not learned: it needs 8 examples, and has 1" in caplog.text
    assert (check.learned, check.not_learned) == ([], [label])
    assert adapted.scorer.outputs == default.scorer.outputs
    assert event_f(adapted, toys[5:], "filler") > 0.8


def test_a_label_that_no_sound_explains_is_named_and_the_rest_is_learned(default, toys, caplog):
    nods = [Span(17.5, 18, "nod"), Span(19, 19.5, "nod")]  # after the last sound
    examples = [
        replace(e, reference=Annotation({"A": a, "B": e.targets[1]}, 20), targets=[a, e.targets[1]])
        for e in renamed(toys[:5], filler="uh")
        for a in [e.targets[0] + nods]
    ]
    _, check = adapt(default, examples)
    assert "'nod' is not learned: its F on held-back labels was only 0.00" in caplog.text
    assert (check.learned, check.not_learned) == (["uh"], ["nod"])


def test_swapped_tiers_replace_nothing(default, toys, caplog):
    kept, check = adapt(default, swapped(toys))
    assert not check.replaced
    assert check.after == check.before
    assert "check that they fit the audio" in caplog.text
    assert labels_of(kept, toys[0].features) == labels_of(default, toys[0].features)


def test_a_model_stored_without_anchors_borrows_those_of_its_network(default, toys, voices, tmp_path, monkeypatch):
    # The network of 0.1.0 is too large to keep here, so today's stands in for it.
    with model_file.opened(FIRST_RELEASES_ANCHORS) as (header, arrays, _):
        assert Anchors(**arrays).mean.shape == (512,)
    header["network"] = hashlib.sha256(default.scorer.encoder.network).hexdigest()
    stand_in = model_file.Contents(header, asdict(default.scorer.anchors))
    model_file.write(tmp_path / "anchors.chmm", stand_in, overwrite=False)
    monkeypatch.setattr("annotate.learning.anchors.FIRST_RELEASES_ANCHORS", tmp_path / "anchors.chmm")
    replace(default, scorer=replace(default.scorer, anchors=None)).save(tmp_path / "old.chmm")
    adapted, check = adapt(Detector.load(tmp_path / "old.chmm"), toys[:5])
    assert check.replaced
    assert labels_of(adapted, voices) == labels_of(default, voices)


def test_a_model_of_version_1_with_another_network_is_checked_too(root, toy_corpus):
    start = Detector.load(root / "tests" / "files" / "version1" / "neural.chmm")
    examples = load_examples(toy_corpus, start.scorer.extract)
    assert not adapt(start, swapped(examples))[1].replaced
    adapted, check = adapt(start, examples[:5])
    assert check.tried > check.before
    assert merit(adapted, examples[5:]) >= merit(start, examples[5:])


def test_anchors_that_do_not_fit_the_network_are_damage(default, tmp_path):
    scorer = replace(default.scorer)
    object.__setattr__(scorer, "anchors", replace(scorer.anchors, mean=np.zeros(3)))
    replace(default, scorer=scorer).save(tmp_path / "x.chmm")
    with pytest.raises(InputError, match="damaged"):
        Detector.load(tmp_path / "x.chmm")


def test_room_for_new_labels_changes_nothing_that_the_model_finds(default, toys, voices):
    wider = with_labels(default, ["beep", "uh"], renamed(toys, filler="uh", feedback="beep"))
    assert wider.scorer.outputs == [*default.scorer.outputs, "beep", "uh"]
    assert labels_of(wider, voices) == labels_of(default, voices)
    assert labels_of(wider, voices[:1]) == labels_of(default, voices[:1])


def test_a_recording_without_sound_gets_the_general_head(with_new_labels):
    scorer = with_new_labels[0].scorer
    assert scorer.choose_head([Embedding(np.empty((0, scorer.encoder.width)), np.empty(0, int), 100)]) == 0


def gated_for(default, recordings):
    """The default's scorer, with a specialist for these recordings."""
    scorer = default.scorer
    return replace(scorer, specialists=(Specialist(scorer.head, find_kinds(scorer.anchors, recordings)),))


def test_each_kind_of_a_mixed_corpus_gets_the_specialist(default, toys, voices):
    scorer = gated_for(default, [*(example.features for example in toys[:5]), voices])
    assert len(scorer.specialists[0].gate.centres) == 2
    assert scorer.choose_head(toys[5].features) == scorer.choose_head(voices) == 1


def test_one_odd_recording_in_a_large_corpus_does_not_let_its_kind_in(default, toys, voices):
    scorer = gated_for(default, [*(example.features for example in toys[:5] * 20), voices])
    assert (scorer.choose_head(toys[5].features), scorer.choose_head(voices)) == (1, 0)


def test_a_model_of_version_2_keeps_its_specialist_and_can_gain_another(root, toy_corpus, session_wav, tmp_path):
    def tokens(detector, path):
        return [span.label for span in detector.annotate(path).tokens("A")]

    start, unheard = Detector.load(root / "tests" / "files" / "version2" / "adapted.chmm"), toy_corpus / "talk5.wav"
    assert tokens(start, unheard) == ["uh", "uh"]
    assert tokens(start, session_wav) == []

    voices, scorer = start.scorer.extract(Recording.load(session_wav)), start.scorer
    later = Specialist(scorer.head, find_kinds(scorer.anchors, [voices]))
    replace(start, scorer=replace(scorer, specialists=(*scorer.specialists, later))).save(tmp_path / "both.chmm")
    both = Detector.load(tmp_path / "both.chmm")
    assert tokens(both, unheard) == ["uh", "uh"]
    assert both.scorer.choose_head(voices) == 2


def test_a_model_of_version_3_labels_as_it_did(root, toy_corpus):
    stored = Detector.load(root / "tests" / "files" / "version3" / "adapted.chmm")
    expected = json.loads((root / "tests" / "files" / "version3" / "expected.json").read_text())
    tokens = stored.annotate(toy_corpus / "talk5.wav").tokens("A")
    assert [token[:3] for token in tokens] == [tuple(token[:3]) for token in expected]
    assert [token.confidence for token in tokens] == pytest.approx([token[3] for token in expected], abs=1e-3)
    assert len(stored.scorer.specialists) == 2


def test_centres_that_do_not_fit_the_network_are_damage(default, toys, tmp_path):
    scorer = gated_for(default, [toys[0].features])
    (specialist,) = scorer.specialists
    narrow = specialist._replace(gate=specialist.gate._replace(centres=np.zeros((1, 3))))
    object.__setattr__(scorer, "specialists", (narrow,))
    replace(default, scorer=scorer).save(tmp_path / "x.chmm")
    with pytest.raises(InputError, match="damaged"):
        Detector.load(tmp_path / "x.chmm")


def test_a_gain_counts_only_if_many_pieces_share_it():
    def chance(gains):
        before = [{Key("filler", "event"): Counts(10, 30, 10)} for _ in gains]
        after = [{Key("filler", "event"): Counts(10 + gain, 30, 10 + gain)} for gain in gains]
        return Comparison(before, after, ["filler"], []).chance()

    assert chance([20] + [0] * 19) > 0.4
    assert chance([1] * 20) < 0.01
    assert chance([0] * 20) == 1


def test_a_rare_new_label_is_not_drowned_by_a_common_old_one():
    before = [{Key("filler", "event"): Counts(90, 100, 100), Key("laugh", "event"): Counts(0, 1, 0)}] * 10
    after = [
        {Key("filler", "event"): Counts(90 + noise, 100, 100), Key("laugh", "event"): Counts(1, 1, 1)}
        for noise in [-4, 4] * 5
    ]
    assert Comparison(before, after, ["filler"], ["laugh"]).chance() < 0.01


def test_tokens_in_unchecked_time_that_was_surely_plain_count_as_false(toys, with_new_labels):
    (unchecked,) = edited(toys[5:], lambda span: Span(span.start, span.end, "?"))
    piece, (adapted, _) = Piece(unchecked, 0, marks_speech=True), with_new_labels
    for presumed, false_tokens in ((False, 0), (True, 4)):
        scores = score_piece(piece, adapted, [np.full(unchecked.frames, presumed)] * 2)
        assert scores[Key("uh", "event")] == Counts(found=false_tokens)


@pytest.fixture(scope="module")
def real(default, shared, tmp_path_factory):
    """The development dialogues, and six minutes of the training parliament."""
    folder = tmp_path_factory.mktemp("parliament")
    for path in sorted((shared / "data" / "train" / "parliament").iterdir())[:64]:
        (folder / path.name).write_bytes(path.read_bytes())
    return [load_examples(corpus, default.scorer.extract) for corpus in (shared / "data" / "dev" / "dialogues", folder)]


def test_one_minute_of_a_spanish_game_does_not_harm_parliament(default, real):
    dialogues, parliament = real
    adapted, _ = adapt(default, [example for example in dialogues if example.name == "game_es"])
    assert event_f(adapted, parliament, "filler") >= event_f(default, parliament, "filler") - 0.03


@pytest.mark.parametrize("corpus", [0, 1], ids=["dialogues", "parliament"])
def test_late_labels_replace_nothing(default, real, corpus, caplog):
    assert not adapt(default, late(real[corpus]))[1].replaced
    assert "check that they fit the audio" in caplog.text


def test_a_new_label_is_learned_alone_where_moving_the_old_ones_would_harm_them(default, toys, monkeypatch):
    objections = iter(["adapting made 'filler' worse", None])
    monkeypatch.setattr("annotate.learning.adaptation._objection", lambda _: next(objections))
    adapted, check = adapt(default, renamed(toys[:5], feedback="beep"))
    assert check.learned == ["beep"]
    assert np.array_equal(adapted.scorer.specialists[0].head[:, :-1], default.scorer.head)


def test_a_specialist_for_english_calls_takes_another_call_and_no_english_meeting(default, shared):
    def heard(pattern):
        return [default.scorer.extract(Recording.load(path)) for path in sorted((shared / "data").glob(pattern))]

    *calls, unheard = heard("train/calls/*.flac")
    scorer = gated_for(default, calls)
    assert scorer.choose_head(unheard) == 1
    assert [scorer.choose_head(meeting) for meeting in heard("dev/meetings/*.flac")] == [0] * 11


def test_a_new_name_for_real_fillers_is_learned_and_dialogues_keep_theirs(default, real):
    dialogues, parliament = real[0], renamed(real[1], filler="uh")
    adapted, check = adapt(default, parliament[:22])
    assert check.learned == ["uh"]
    assert event_f(adapted, parliament[22:], "uh") > 0.8
    for label in ("filler", "feedback"):
        assert event_f(adapted, dialogues, label) >= event_f(default, dialogues, label) - 0.03
