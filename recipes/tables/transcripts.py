"""What `--transcript` restores to whisper-base's transcripts, and whether their words would help to find tokens."""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import annotate
from annotate import Annotation, Detector, Scheme, Span
from annotate.corpus.pairing import labelled_recordings
from annotate.labels.spans import FEEDBACK, FILLER, is_token
from annotate.labels.tiers import one_after_another, overlapping, overlay, shared_time, under
from annotate.labels.words import WordList
from annotate.metrics.counts import SPEAKER_FRAME, pool
from annotate.metrics.scoring import compare
from annotate.storage.transcripts import read_transcript
from recipes.recognising import transcript_of
from recipes.tables import DEV_SETS, f_scores, print_header, print_row
from recipes.workspace import Workspace

_NEAR = 0.5  # seconds between a true token and the word for it
_WORDS = WordList.of_all_languages()
_SPELLINGS = {FILLER: _WORDS.fillers, FEEDBACK: _WORDS.feedback}


class _Case(NamedTuple):
    reference: Annotation
    found: Annotation
    before: list[Span]  # the recogniser's words


def _cases(workspace: Workspace, name: str, detector: Detector) -> Iterator[_Case]:
    for entry in labelled_recordings(workspace.data / "dev" / name):
        audio = entry.source.files[0]
        language = "sr" if name == "parliament" else "es" if audio.stem.endswith("_es") else "en"
        path = transcript_of(audio, language, workspace.folder / "transcripts" / name)
        words = [word for own in read_transcript(path, Scheme()).words.values() for word in own]
        found = detector.annotate(audio, transcript=path, voices=1)
        yield _Case(Annotation.load(entry.labels), found, one_after_another(words))


def _written(true: Sequence[Span], words: Sequence[Span], label: str) -> tuple[int, int]:
    """How many of the true tokens have a word for them nearby, and how many such words are left over."""
    spelled = [word for word in words if _WORDS.listed(word.label) in _SPELLINGS[label]]
    free, hits = list(spelled), 0
    for token in true:
        if near := [word for word in free if shared_time(word, token) > -_NEAR]:
            free.remove(max(near, key=lambda word: shared_time(word, token)))
            hits += 1
    return hits, len(free)


def _print_restored(sets: dict[str, list[_Case]]) -> None:
    print_header("Set", "Label", "True tokens", "In Whisper's text", "After chmm", "Others before", "Others after")
    for name, cases in sets.items():
        for label in (FILLER, FEEDBACK):
            counts = Counter[int]()
            for reference, found, before in cases:
                true = sorted(span for spans in reference.tiers.values() for span in spans if span.label == label)
                after = sorted(word for own in found.other_tiers.values() for word in own)
                (had, others), (has, more) = (_written(true, words, label) for words in (before, after))
                counts.update(dict(enumerate((len(true), had, has, others, more))))
            if counts[0]:
                print_row(name, label, *(counts[column] for column in range(5)))


def _with_supported_near_misses(case: _Case, speaker: str) -> list[Span]:
    """A near miss is taken if the recogniser wrote such a token there."""
    words = (
        case.before[overlapping(case.before, miss.start, miss.end)] for miss in case.found.history(speaker).near_misses
    )
    pairs = zip(case.found.history(speaker).near_misses, words, strict=True)
    taken = [miss for miss, near in pairs if any(_WORDS.listed(w.label) in _SPELLINGS[miss.label] for w in near)]
    return overlay([*case.found.tiers[speaker], *taken])


def _without_tokens_on_words(case: _Case, speaker: str) -> list[Span]:
    """A token is dropped if another word lies wholly within it."""

    def is_word(token: Span) -> bool:
        inside = (word for word in under(case.before, token) if token.start <= word.start < word.end <= token.end)
        return any(_WORDS.listed(word.label) not in {*_WORDS.fillers, *_WORDS.feedback} for word in inside)

    return [span for span in case.found.tiers[speaker] if not (is_token(span.label) and is_word(span))]


def _print_evidence(sets: dict[str, list[_Case]]) -> None:
    rules: dict[str, Callable[[_Case, str], Sequence[Span]]] = {
        "Audio alone": lambda case, speaker: case.found.tiers[speaker],
        "Take a near miss that Whisper wrote": _with_supported_near_misses,
        "Drop a token that holds another word": _without_tokens_on_words,
    }
    columns = [
        (name, label) for name in sets for label in (FILLER, FEEDBACK) if (name, label) != ("parliament", FEEDBACK)
    ]
    print_header("Event F", *map(" ".join, columns))
    for title, rule in rules.items():
        scores = {
            name: pool(
                compare(c.reference, replace(c.found, tiers={s: rule(c, s) for s in c.found.tiers})) for c in cases
            )
            for name, cases in sets.items()
        }
        print_row(title, *(f_scores(scores[name], [f"{label} event"])[0] for name, label in columns))


def _print_speakers(dev: Path) -> None:
    print_header("Speaker frame", "Without a transcript", "With one")
    with tempfile.TemporaryDirectory() as folder:
        for name, references, transcripts in (
            ("room", "room", "room-transcript"),
            ("meetings", "meetings-by-speaker", "meetings-by-speaker"),
        ):
            scores = []
            for given in (None, dev / transcripts):
                annotate.annotate_folder(dev / name, out := Path(folder, name, str(bool(given))), transcripts=given)
                scores.append(annotate.evaluate(dev / references, out, any_order=True)[SPEAKER_FRAME].f)
            print_row(name, *scores)


def report(workspace: Workspace) -> None:
    detector = Detector.load()
    sets = {name: list(_cases(workspace, name, detector)) for name in DEV_SETS}
    _print_restored(sets)
    _print_evidence(sets)
    _print_speakers(workspace.data / "dev")
