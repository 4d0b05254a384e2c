import csv
import json
import shutil
from dataclasses import replace

import pytest
import soundfile

import annotate
from annotate import Classic
from annotate.detection import mixture_scorer as scorer
from annotate.learning import training
from annotate.learning.folds import group_by_speakers
from annotate.learning.outcomes import CrossValidation, Outcome
from annotate.learning.settings import CONFIGURATIONS, FEATURE_SETS
from annotate.metrics.counts import Counts, Key
from annotate.review.session import Session


def test_no_fold_is_fitted_on_its_test_recordings_and_features_come_once(toy_corpus, monkeypatch):
    extracted, trained_on = [], []
    extract, fit = scorer.extract, training.classic.fit
    monkeypatch.setattr(scorer, "extract", lambda recording: extracted.append(1) or extract(recording))
    monkeypatch.setattr(
        training.classic, "fit", lambda seen, how: trained_on.append({e.name for e in seen}) or fit(seen, how)
    )
    result = annotate.crossval(toy_corpus, {"one": Classic(), "other": Classic(features="f0")}, folds=3)
    everything = {f"talk{number}" for number in range(6)}
    tested = [
        {o.recording for o in outcomes if o.fold == n} for outcomes in result.outcomes.values() for n in (1, 2, 3)
    ]
    assert len(extracted) == 6
    assert sorted(map(sorted, trained_on)) == sorted(sorted(everything - names) for names in tested)
    assert result.pooled("other")["filler", "event"].true == 24


def test_one_run_compares_the_papers_configurations_and_features(chmm, toy_corpus, tmp_path):
    compare = ["--compare", "configurations", "--compare", "features"]
    result = chmm("crossval", toy_corpus, "--folds", 2, *compare, "--out", tmp_path / "scores.csv")
    rows = list(csv.DictReader((tmp_path / "scores.csv").read_text().splitlines()))
    assert list(dict.fromkeys(row["configuration"] for row in rows)) == [*CONFIGURATIONS, *FEATURE_SETS]
    assert {row["fold"] for row in rows} == {"1", "2", "pooled"}
    assert all(float(row["f_low"]) - 1e-4 <= float(row["f"]) <= float(row["f_high"]) + 1e-4 for row in rows)
    assert len(result.stdout.splitlines()) == len(rows) + 1


def test_speakers_stay_in_one_fold(toy_corpus, tmp_path):
    table = tmp_path / "speakers.csv"
    table.write_text("recording,A,B\ntalk0,a,b\ntalk1,c,d\ntalk2,b,e\ntalk3,f,g\ntalk4,h,e\ntalk5,d,c\n")
    result = annotate.crossval(toy_corpus, Classic(), folds=3, speakers=table)
    folds = [sorted(o.recording[-1] for o in result.outcomes["classic"] if o.fold == n) for n in (1, 2, 3)]
    assert sorted(folds) == [["0", "2", "4"], ["1", "5"], ["3"]]
    result.save(tmp_path / "scores.json")
    assert json.loads((tmp_path / "scores.json").read_text()) == result.rows()


def test_a_recording_without_speakers_is_an_error():
    with pytest.raises(annotate.InputError, match="two: has no list of speakers"):
        group_by_speakers(["one", "two"], {"one": ["a"]})


def test_too_many_folds(refused, toy_corpus):
    assert "up to the 6 separate dialogues" in refused("crossval", toy_corpus, "--folds", 7, "--model", "classic")


def test_the_interval_matches_the_binomial_and_labels_stay_text(tmp_path):
    outcomes = [Outcome(str(n), 1, n, {Key("=1+1", "event"): Counts(n % 2, 1, 1)}, None, None) for n in range(100)]
    result = CrossValidation({"x": outcomes})
    assert [result.rows()[-1][name] for name in ("f_low", "f", "f_high")] == pytest.approx([0.4, 0.5, 0.6], abs=0.011)
    result.save(tmp_path / "scores.csv")
    assert ",'=1+1," in (tmp_path / "scores.csv").read_text()


def test_a_copied_recording_counts_once(toy_corpus, tmp_path, caplog):
    corpus = shutil.copytree(toy_corpus, tmp_path / "corpus")
    samples, rate = soundfile.read(corpus / "talk2.wav")
    soundfile.write(corpus / "with another name.flac", samples / 2, rate)
    shutil.copy(corpus / "talk2.TextGrid", corpus / "with another name.TextGrid")
    assert annotate.crossval(corpus, Classic(), folds=2).pooled()["filler", "event"].true == 24
    assert "with another name: not used, as it is a copy of talk2" in caplog.text
    assert annotate.train(corpus, Classic()).training["data"]["recordings"] == 6
    assert len(annotate.validate(corpus).recordings) == 6


def test_a_model_that_was_trained_on_the_recordings_is_refused(refused, toy_corpus, toy_dialogue, tmp_path):
    for name in ("talk3.wav", "talk3.TextGrid"):
        shutil.copy(toy_corpus / name, tmp_path)
    annotate.train(tmp_path).save(first := tmp_path / "first.chmm")
    toy_dialogue(tmp_path / "other" / "x.wav", 77)
    annotate.train(tmp_path / "other", annotate.Adapt(first)).save(second := tmp_path / "second.chmm")
    for model in (first, second):
        assert "trained on 1 of these recordings, such as talk3" in refused("crossval", toy_corpus, "--model", model)

    as_first_released = {"data": {"recordings": 6, "minutes": 2.0}}
    replace(annotate.Detector.load(), training=as_first_released).save(old := tmp_path / "old.chmm")
    assert "trained on 6 of these" in refused("crossval", toy_corpus, "--model", old)


def test_the_default_model_knows_its_own_training_data(refused, shared, tmp_path):
    for path in sorted((shared / "data" / "train" / "parliament").iterdir())[:12]:
        shutil.copy(path, tmp_path)
    assert "default was trained on 6 of these" in refused("crossval", tmp_path)


@pytest.mark.usefixtures("desk")
def test_reviewed_proposals_give_no_recall_and_the_unadapted_model_is_shown(decide, tmp_path):
    annotate.annotate_folder("corpus", "corpus", overwrite=True)
    for path in (tmp_path / "corpus").glob("talk?.TextGrid"):
        session = Session(path, annotate.Scheme())
        for speaker in "AB":
            for token in session.lanes[speaker].labels.tokens:
                decide(session, token[:3], "accepted", speaker=speaker)
    rows = [row for row in annotate.crossval("corpus", folds=2).rows() if row["fold"] == "pooled"]
    events = [row for row in rows if (row["label"], row["measure"]) == ("filler", "event")]
    assert [row["configuration"] for row in events] == ["adapted", "unadapted"]
    assert [(row["recall"], row["f"], row["f_low"], row["precision"]) for row in events] == [(None, None, None, 1)] * 2
