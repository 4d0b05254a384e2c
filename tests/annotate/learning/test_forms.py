from dataclasses import replace

import pytest
import soundfile

import annotate
from annotate import Annotation, Detector, Span
from annotate.detection.details import DetailHead
from annotate.learning.forms import learn_forms
from annotate.learning.training_data import load_examples


@pytest.fixture(scope="module")
def scorer():
    return Detector.load().scorer


@pytest.fixture(scope="module")
def toys(scorer, toy_corpus):
    return load_examples(toy_corpus, scorer.extract)


def with_forms(examples, form_of):
    """Both toy tokens become fillers, with the form that `form_of` gives for their old label."""

    def edit(spans):
        return [
            span if span.label == "speech" else Span(*span[:2], "filler", form=form_of(span.label)) for span in spans
        ]

    return [
        replace(e, reference=replace(e.reference, tiers={k: edit(v) for k, v in e.reference.tiers.items()}))
        for e in examples
    ]


def forms_given(scorer, example):
    details = [own.details for own in scorer.score_features(example.features)]
    tokens = [
        (own, token) for own, speaker in zip(details, "AB", strict=True) for token in example.reference.tokens(speaker)
    ]
    return [(token.form, own.form("filler", token.frames.start, token.frames.stop)) for own, token in tokens]


@pytest.mark.parametrize("has_forms", [True, False])
def test_a_corpus_teaches_its_own_forms(scorer, toys, has_forms):
    start = scorer if has_forms else replace(scorer, details=DetailHead.empty(scorer.encoder.width))
    corpus = with_forms(toys, {"filler": "äh", "feedback": "öh"}.get)
    learned, checks = learn_forms(start, corpus[:5])
    assert (checks["filler"].tokens, checks["filler"].right_before) == (40, 0)
    assert checks["filler"].right_after >= 38
    assert all(said == given for said, given in forms_given(learned, corpus[5]))
    feedback = [[form for form in own.details.forms if form.label == "feedback"] for own in (start, learned)]
    assert feedback[0] == feedback[1]


def test_forms_that_the_model_already_gives_change_nothing(scorer, toys):
    def as_given(example):
        scored = scorer.score_features(example.features)
        tiers = {
            speaker: [replace(t, form=own.details.form(t.label, t.frames.start, t.frames.stop)) for t in spans]
            for (speaker, spans), own in zip(example.reference.tiers.items(), scored, strict=True)
        }
        return replace(example, reference=replace(example.reference, tiers=tiers))

    assert learn_forms(scorer, list(map(as_given, toys)))[0].details is scorer.details


def test_a_lone_form_and_a_rare_one_are_not_learned(scorer, toys, caplog):
    forms = iter(["rare"] + ["äh"] * 100)
    learned, checks = learn_forms(scorer, with_forms(toys, lambda _: next(forms)))
    assert (learned.details, checks) == (scorer.details, {})
    assert "too few examples to learn (5): 'rare'" in caplog.text


def test_train_saves_the_forms_and_annotate_gives_them(session_wav, tmp_path):
    samples, rate = soundfile.read(session_wav)
    spelled = {"um": "ähm", "uh": "äh"}
    for number in range(6):
        soundfile.write(path := tmp_path / f"{number}.wav", samples, round(rate * (0.9 + number / 25)))
        found = Detector.load().annotate(path)
        tiers = {k: [Span(*s[:3], form=spelled.get(s.form, "")) for s in spans] for k, spans in found.tiers.items()}
        Annotation(tiers, found.duration).save(path.with_suffix(".TextGrid"))
    annotate.train(tmp_path).save(tmp_path / "own.chmm")
    found = Detector.load(tmp_path / "own.chmm").annotate(session_wav)
    forms = [token.form for speaker in "AB" for token in found.tokens(speaker)]
    assert forms == ["ähm", "ähm", "mm-hm", "mm-hm", "other", "äh"]
