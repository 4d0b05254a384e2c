"""Adapting the default model to twenty small or flawed corpora, and what each result loses on other speech.

A cell is the change in event F from the default model, for the label that does worst, on the recordings of that
development set which the corpus leaves out. Where a corpus renames a label, the new name counts as the old one on
the development set of the same kind of speech, since that is where it is meant to appear. Nowhere else does it.

A second table is of corpora that use the old labels by another convention. These do replace the model, and are meant
to change its labels on their own kind of speech, so only the other development sets count towards the worst loss.
The third is that of `specialist_reach`.
"""

import csv
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from annotate import Annotation, Detector, Span
from annotate.corpus.pairing import Entry, labelled_recordings
from annotate.detection.network_scorer import NetworkScorer
from annotate.labels.spans import FEEDBACK, FILLER, FRAME_RATE, SILENCE, SPEECH, is_token
from annotate.labels.tiers import overlay
from annotate.learning.adaptation import adapt
from annotate.learning.training_data import Example, load_examples
from annotate.metrics.counts import pool
from annotate.metrics.scoring import compare
from annotate.support.progress import map_with_progress
from recipes.tables import DEV_SETS, print_header, print_row
from recipes.tables.call_clips import write_call_clips
from recipes.tables.specialist_reach import print_reach
from recipes.workspace import Workspace

_LATE = 0.5  # seconds
_LONG_FILLER = 0.3  # seconds
_CLIPS = 50  # of the training parliament: ten minutes
_CALL_CLIP_SECONDS = 30
_LONG_TOKEN = 0.4  # seconds
_WIDER = 0.1  # seconds on each side
_MONOLOGUE_CLIPS = 10  # of each speaker


class _Corpus(NamedTuple):
    name: str
    examples: Sequence[Example]
    renamed_on: str = ""  # the development set of its own kind, if it renames a label
    old_names: Mapping[str, str] = {}


def _edited(examples: Sequence[Example], edit: Callable[[Span], Span]) -> list[Example]:
    """The examples with `edit` applied to every span. One that it turns into silence is dropped."""

    def edit_all(spans: Sequence[Span]) -> list[Span]:
        return [span for span in map(edit, spans) if span.label != SILENCE]

    def edit_one(example: Example) -> Example:
        tiers = {speaker: edit_all(spans) for speaker, spans in example.reference.tiers.items()}
        targets = list(map(edit_all, example.targets))
        return replace(example, reference=replace(example.reference, tiers=tiers), targets=targets)

    return list(map(edit_one, examples))


def _renamed(
    examples: Sequence[Example], names: Mapping[str, str], where: Callable[[Span], bool] = lambda _: True
) -> list[Example]:
    return _edited(examples, lambda s: Span(s.start, s.end, names.get(s.label, s.label)) if where(s) else s)


def _late(examples: Sequence[Example]) -> list[Example]:
    return _edited(examples, lambda span: Span(span.start + _LATE, span.end + _LATE, span.label))


def _swapped(example: Example) -> Example:
    tiers = dict(zip(example.reference.tiers, reversed(list(example.reference.tiers.values())), strict=True))
    return replace(example, reference=replace(example.reference, tiers=tiers), targets=example.targets[::-1])


def _write_laughs(train: Path, folder: Path) -> None:
    """Each real laugh of the bank of noises, after a parliament clip whose own fillers are left unmarked."""
    bank, rate = soundfile.read(train / "banks" / "noises.opus", dtype="float32")
    with (train / "banks" / "noises.csv").open() as file:
        laughs = [row for row in csv.DictReader(file) if row["label"] == "laugh"]
    for number, (row, entry) in enumerate(zip(laughs, labelled_recordings(train / "parliament"), strict=False)):
        speech = soundfile.read(entry.source.files[0], dtype="float32")[0]
        laugh = bank[round(float(row["start"]) * rate) : round(float(row["end"]) * rate)]
        samples = np.concatenate([speech, laugh * (speech.std() / laugh.std()), speech[: 2 * rate]])
        soundfile.write(folder / f"{number}.wav", samples, rate, "FLOAT")
        span = Span(len(speech) / rate, (len(speech) + len(laugh)) / rate, "laugh")
        Annotation({"A": [span]}, len(samples) / rate).save(folder / f"{number}.TextGrid")


def _corpora(dev: Mapping[str, list[Example]], croatian: list[Example], laughs: list[Example]) -> Iterator[_Corpus]:
    dialogues, meetings, clips = dev["dialogues"], dev["meetings"], croatian[:_CLIPS]
    calls = [example for example in dialogues if example.name.startswith("call")]
    fillers = [span for example in croatian for span in example.reference.tokens("A")]
    yield _Corpus("The Spanish game", [example for example in dialogues if example not in calls])
    yield _Corpus("One call", calls[:1])
    yield _Corpus("Three calls, which omit most fillers", calls)
    yield _Corpus("One meeting", meetings[:1])
    yield _Corpus("All meetings", meetings)
    yield _Corpus("One parliament clip", [next(example for example in clips if example.reference.tokens("A"))])
    yield _Corpus("Parliament, one filler as `uh`", _renamed(clips, {FILLER: "uh"}, fillers[0].__eq__))
    yield _Corpus("Parliament, one filler as `laugh`", _renamed(clips, {FILLER: "laugh"}, fillers[0].__eq__))
    yield _Corpus("Parliament, every filler as `uh`", _renamed(clips, {FILLER: "uh"}), "parliament", {"uh": FILLER})
    by_length = _renamed(_renamed(clips, {FILLER: "um"}, lambda span: span.duration > _LONG_FILLER), {FILLER: "uh"})
    yield _Corpus("Parliament, `uh` or `um` by length", by_length, "parliament", {"uh": FILLER, "um": FILLER})
    yield _Corpus("Calls, feedback as `yes`", _renamed(calls, {FEEDBACK: "yes"}), "dialogues", {"yes": FEEDBACK})
    yield _Corpus("Parliament with laughs, `laugh` alone", laughs)
    yield _Corpus("Dialogues, tiers swapped", list(map(_swapped, dialogues)))
    yield _Corpus("Dialogues, labels 0.5 s late", _late(dialogues))
    yield _Corpus("Parliament, labels 0.5 s late", _late(clips))
    yield _Corpus("Dialogues, the two tokens exchanged", _renamed(dialogues, {FILLER: FEEDBACK, FEEDBACK: FILLER}))
    yield _Corpus("Meetings, fillers as feedback", _renamed(meetings, {FILLER: FEEDBACK}))
    yield _Corpus("Dialogues, no token marked", _renamed(dialogues, {FILLER: SPEECH, FEEDBACK: SPEECH}))
    every_other = set(fillers[::2])
    yield _Corpus("Parliament, every other filler missed", _renamed(clips, {FILLER: SILENCE}, every_other.__contains__))
    others = zip(clips, croatian[_CLIPS:], strict=False)
    yield _Corpus(
        "Parliament, other clips' labels", [replace(a, reference=b.reference, targets=b.targets) for a, b in others]
    )


def _event_f(detector: Detector, examples: Sequence[Example], old_names: Mapping[str, str]) -> dict[str, float]:
    """For each label that the references use."""

    def found(example: Example) -> Annotation:
        tiers = example.annotate(detector).tiers
        named = {who: [Span(s.start, s.end, old_names.get(s.label, s.label)) for s in tiers[who]] for who in tiers}
        return Annotation(named, example.frames / FRAME_RATE)

    scores = pool(map_with_progress(lambda example: compare(example.reference, found(example)), examples, "Scoring"))
    return {key.label: counts.f for key, counts in scores.items() if key.measure == "event" and counts.true}


def _worst_change(start: Detector, adapted: Detector, corpus: _Corpus, name: str, dev: list[Example]) -> float | None:
    """The change in event F on the development set `name`, or None if the corpus holds all of it."""
    trained_on = {example.name for example in corpus.examples}
    unseen = [example for example in dev if example.name not in trained_on]
    before = _event_f(start, unseen, {})
    after = _event_f(adapted, unseen, corpus.old_names if name == corpus.renamed_on else {})
    return min((after[label] - before[label] for label in before), default=None)


def report(workspace: Workspace) -> None:
    start = Detector.load()
    dev = {name: load_examples(workspace.data / "dev" / name, start.scorer.extract) for name in DEV_SETS}
    croatian = load_examples(workspace.data / "train" / "parliament", start.scorer.extract)
    with tempfile.TemporaryDirectory() as folder:
        _write_laughs(workspace.data / "train", Path(folder))
        laughs = load_examples(Path(folder), start.scorer.extract)
    print_table(start, dev, croatian, laughs)
    with tempfile.TemporaryDirectory() as folder:
        train = workspace.data / "train"
        calls = _write_clips(train / "calls", Path(folder, "calls"))
        talks = _write_clips(train / "unlabelled", Path(folder, "talks"))
        monologue = [*_named(talks, "en_kate")[:_MONOLOGUE_CLIPS], *_named(talks, "en_mark")[:_MONOLOGUE_CLIPS]]
        _print_conventions(start, dev, labelled_recordings(train / "parliament")[: 2 * _CLIPS], calls, monologue)
    print_reach(workspace.data)


def print_table(start: Detector, dev: dict[str, list[Example]], croatian: list[Example], laughs: list[Example]) -> None:
    print_header("Corpus", "Minutes", "Held-back F", "Replaced", "Learned", *DEV_SETS, "Worst loss")
    for corpus in _corpora(dev, croatian, laughs):
        adapted, check = adapt(start, corpus.examples)
        changes = [_worst_change(start, adapted, corpus, name, dev[name]) for name in DEV_SETS]
        print_row(
            corpus.name,
            f"{sum(example.frames for example in corpus.examples) / FRAME_RATE / 60:.1f}",
            f"{check.before:.3f} to {check.tried:.3f}",
            "yes" if check.replaced else "no",
            ", ".join(f"`{label}`" for label in check.learned),
            *("" if change is None else f"{change:+.3f}" for change in changes),
            max(0.0, *(-change for change in changes if change is not None)),
        )


def _long_fillers_only(span: Span) -> Span:
    return span if span.duration > _LONG_FILLER else replace(span, label=SILENCE)


def _long_tokens_only(span: Span) -> Span:
    return span if span.duration > _LONG_TOKEN else replace(span, label=SPEECH)


def _wider(span: Span) -> Span:
    return replace(span, start=max(span.start - _WIDER, 0), end=span.end + _WIDER)


def _as_feedback(span: Span) -> Span:
    return replace(span, label=FEEDBACK)


def _as_filler(span: Span) -> Span:
    return replace(span, label=FILLER)


def _load_relabelled(start: Detector, entries: Sequence[Entry], edit: Callable[[Span], Span]) -> list[Example]:
    """The recordings with `edit` applied to each token, read from files and checked as `train` does."""
    with tempfile.TemporaryDirectory() as folder:
        for entry in entries:
            labels, audio = Annotation.load(entry.labels), Path(shutil.copy(entry.source.files[0], folder))
            tiers = {
                who: overlay(edit(s) if is_token(s.label) else s for s in labels.tiers[who]) for who in labels.tiers
            }
            Annotation(tiers, labels.duration).save(audio.with_suffix(".TextGrid"))
        return load_examples(Path(folder), start.scorer.extract)


def _write_clips(recordings: Path, folder: Path) -> list[Entry]:
    folder.mkdir()
    write_call_clips(recordings, folder, _CALL_CLIP_SECONDS)
    return labelled_recordings(folder)


def _named(entries: Sequence[Entry], prefix: str) -> list[Entry]:
    return [entry for entry in entries if entry.source.name.startswith(prefix)]


def _print_conventions(
    start: Detector, dev: dict[str, list[Example]], clips: list[Entry], calls: list[Entry], monologue: list[Entry]
) -> None:
    print_header("Convention", "Minutes", "Held-back F", "Replaced", *DEV_SETS, "Worst loss elsewhere")
    mixed = [*clips[: _CLIPS // 2], *calls, *monologue[::2]]
    for name, own_kinds, entries, edit in (
        (f"Parliament, only fillers over {_LONG_FILLER} s", ["parliament"], clips, _long_fillers_only),
        (f"Parliament, fillers {_WIDER} s wider on each side", ["parliament"], clips, _wider),
        (f"Calls, only tokens over {_LONG_TOKEN} s", ["dialogues"], calls, _long_tokens_only),
        ("Calls, fillers as feedback", ["dialogues"], calls, _as_feedback),
        ("Calls, feedback as fillers", ["dialogues"], calls, _as_filler),
        (f"Monologue, only tokens over {_LONG_TOKEN} s", [], monologue, _long_tokens_only),
        ("Monologue, fillers as feedback", [], monologue, _as_feedback),
        ("All three, fillers as feedback", ["parliament", "dialogues"], mixed, _as_feedback),
        ("All three, feedback as fillers", ["parliament", "dialogues"], mixed, _as_filler),
    ):
        _print_convention(start, dev, _Corpus(name, _load_relabelled(start, entries, edit)), own_kinds)


def _print_convention(start: Detector, dev: dict[str, list[Example]], corpus: _Corpus, own_kinds: list[str]) -> None:
    """Each development set's cell also says how many of its recordings the specialist labels."""
    adapted, check = adapt(start, corpus.examples)
    assert isinstance(adapted.scorer, NetworkScorer)
    changes = {name: _worst_change(start, adapted, corpus, name, dev[name]) or 0.0 for name in DEV_SETS}
    taken = {name: sum(adapted.scorer.choose_head(e.features) > 0 for e in dev[name]) for name in DEV_SETS}
    print_row(
        corpus.name,
        f"{sum(example.frames for example in corpus.examples) / FRAME_RATE / 60:.1f}",
        f"{check.before:.3f} to {check.tried:.3f}",
        "yes" if check.replaced else "no",
        *(f"{changes[name]:+.3f} ({taken[name]} of {len(dev[name])})" for name in DEV_SETS),
        max(0.0, *(-changes[name] for name in DEV_SETS if name not in own_kinds)),
    )
