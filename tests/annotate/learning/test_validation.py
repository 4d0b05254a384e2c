import shutil
from dataclasses import replace

import pytest

import annotate
from annotate import Annotation, Classic, Scheme, Span


def test_labels_may_be_in_a_folder_of_their_own(toy_corpus, tmp_path):
    shutil.copy(toy_corpus / "talk3.TextGrid", tmp_path)
    assert (
        annotate.train(toy_corpus, Classic(), scheme=Scheme(label_folder=tmp_path)).training["data"]["recordings"] == 1
    )


def test_validate_lists_the_corpus(chmm, toy_corpus):
    result = chmm("validate", toy_corpus)
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (0, "6 usable recordings, 2.0 minutes, 0 problems")
    assert {row["label"]: row["count"] for row in annotate.validate(toy_corpus).labels} == {
        "speech": 48,
        "filler": 24,
        "feedback": 24,
    }


def test_validate_finds_every_problem_at_once(chmm, toy_dialogue, tmp_path):
    for seed, name in enumerate(("good", "both", "late", "orphan", "odd", "bare", "rivals")):
        toy_dialogue(tmp_path / f"{name}.wav", seed)
    (tmp_path / "good.txt").write_text("a transcript")
    (tmp_path / "good.mp4").write_text("its video")
    (tmp_path / "both.wav").write_text("not sound")
    (tmp_path / "both.TextGrid").write_text("not labels")
    (tmp_path / "orphan.wav").unlink()
    (tmp_path / "bare.TextGrid").unlink()
    for name, span in (
        ("late.TextGrid", (30, 31, "speech")),
        ("odd.TextGrid", (1, 2, "bc")),
        ("rivals.eaf", (1, 2, "?")),
    ):
        Annotation({"A": [Span(*span)]}, 31).save(tmp_path / name, overwrite=True)
    result = chmm("validate", tmp_path)
    problems = "\n".join(line for line in result.stdout.splitlines() if line.startswith("Problem"))
    for expected in ("both.wav", "both.TextGrid", "ends at 20 s", "orphan.TextGrid", "--label 'bc=", "--suffix"):
        assert expected in problems
    assert "bare.wav: not used" in result.stdout
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (1, "2 usable recordings, 0.7 minutes, 6 problems")


def swapped(labels):
    return replace(labels, tiers=dict(zip("AB", reversed(labels.tiers.values()), strict=True)))


def late(labels):
    tiers = {
        who: [replace(s, start=s.start + 0.5, end=s.end + 0.5) for s in spans] for who, spans in labels.tiers.items()
    }
    return replace(labels, tiers=tiers)


@pytest.mark.parametrize(("flaw", "cause"), [(swapped, "swap the tiers"), (late, "0.5 s later than the audio")])
def test_labels_that_do_not_fit_the_audio_are_named_and_not_trained_on(refused, toy_dialogue, tmp_path, flaw, cause):
    for number in range(2):
        toy_dialogue(tmp_path / f"{number}.wav", number)
    flaw(Annotation.load(tmp_path / "1.TextGrid")).save(tmp_path / "1.TextGrid", overwrite=True)
    (problem,) = annotate.validate(tmp_path).problems
    assert "1.TextGrid" in problem
    assert cause in problem
    assert cause in refused("train", tmp_path, "--out", tmp_path / "x.chmm")
    assert cause in refused("crossval", tmp_path, "--folds", 2, "--model", "classic")


def test_short_clips_that_are_all_late_are_named_once_and_not_trained_on(refused, toy_dialogue, tmp_path):
    for number in range(8):
        toy_dialogue(tmp_path / f"{number}.wav", number, marked=["feedback"])
    assert annotate.validate(tmp_path).problems == []
    for path in list(tmp_path.glob("*.TextGrid")):
        labels = late(Annotation.load(path))
        path.unlink()
        labels.save(path)
    inventory, cause = annotate.validate(tmp_path), f"{tmp_path}: across these recordings, the labels are about 0.5 s"
    assert ([problem[: len(cause)] for problem in inventory.problems], inventory.recordings) == ([cause], [])
    assert cause in refused("train", tmp_path, "--model", "classic", "--out", tmp_path / "x.chmm")
    assert cause in refused("crossval", tmp_path, "--folds", 2, "--model", "classic")


def test_real_meetings_that_are_all_late_are_named_once(shared, tmp_path):
    meetings = shared / "data" / "dev" / "meetings"
    assert annotate.validate(meetings).problems == []
    for path in meetings.glob("*.TextGrid"):
        late(Annotation.load(path)).save(tmp_path / path.name)
    (problem,) = annotate.validate(meetings, Scheme(label_folder=tmp_path)).problems
    assert problem.startswith(f"{tmp_path}: across these recordings, the labels are about 0.5 s later")
