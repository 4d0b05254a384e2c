"""Builds the causal voice detector from simulated dialogues, and the turn-taking model from AMI's word timing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from itertools import combinations
from pathlib import Path
from statistics import median

import numpy as np

from annotate import Span
from annotate.support import model_file
from annotate.turns import TurnModel, voice
from annotate.turns.label_features import covered
from chmm import Dyad
from chmm.runtime import parallel_map
from chmm.topology import runs
from chmm.turns import IMPROVED, RATE, Conversation, Settings
from chmm.turns.training import Lesson, fit_network, train
from cqt_f0.activity import moving_mean
from recipes import simulator
from recipes.simulator import acoustics
from recipes.simulator.script import Word, read_meetings
from recipes.simulator.staging import Dialogue
from recipes.workspace import LICENCE, Workspace

Meeting = dict[str, list[Word]]

VOICE = Settings(hidden=48, weight_decay=0.05, epochs=30, batch=32, chunk=300, joint=True, anneal=True, dropout=0.1)
TURNS = replace(IMPROVED, hidden=64, epochs=3, members=1, dropout=0.1)
_VERSIONS = 2  # of each dialogue, under different conditions
_SHORTEST_STRETCH = 20 * RATE
_DRAWN_OUT = 0.2  # seconds that a word may last beyond its median
_THIRD_VOICE = 12  # frames within three seconds that end a two-party stretch


def _voice_lesson(job: tuple[int, Path]) -> Lesson:
    dialogue = Dialogue.load(job[1])
    samples = acoustics.record(dialogue, np.random.default_rng([7, job[0]]), crosstalk_share=0.6)
    inputs, _ = voice.Cues([simulator.RATE] * 2).push(samples.T)
    frames = inputs.values.shape[1]
    activity = np.array([covered(spans, frames) for spans in acoustics.reference(dialogue).tiers.values()])
    return Lesson(inputs, activity, np.ones(frames, np.float32))


def build_voice(workspace: Workspace) -> None:
    paths = workspace.dry("train") + workspace.dry("replies")
    lessons = parallel_map(_voice_lesson, enumerate([path for n, path in enumerate(paths) if n % 10] * _VERSIONS))
    held_out = parallel_map(_voice_lesson, enumerate(paths[::10], len(lessons)))
    network = fit_network(lessons, held_out, [], VOICE, offsets=range(1))
    header = {"kind": "voice", "training": {"settings": asdict(VOICE), "dialogues": len(paths), "licence": LICENCE}}
    model_file.write(voice.MODEL, model_file.Contents(header, network.weights), overwrite=True)


def with_pauses(meetings: Iterable[Meeting]) -> Iterator[Meeting]:
    """AMI's word times leave out nearly every pause under a second: the word before takes it in.

    A model would learn that any silence ends a turn. So a word far longer than is usual for it is cut short.
    """
    meetings, durations = list(meetings), defaultdict(list)
    for word in (word for meeting in meetings for words in meeting.values() for word in words):
        durations[word.text].append(word.end - word.start)
    usual = {text: median(own) if len(own) > 4 else 0.1 + 0.06 * len(text) for text, own in durations.items()}

    def cut(word: Word) -> Word:
        return replace(word, end=min(word.end, word.start + usual[word.text] + _DRAWN_OUT))

    return ({speaker: list(map(cut, words)) for speaker, words in meeting.items()} for meeting in meetings)


def two_party_talk(meeting: Meeting) -> Iterator[Conversation]:
    """The stretches in which two people both talk, and the others say next to nothing."""
    frames = int(max(words[-1].end for words in meeting.values()) * RATE)
    active = np.array([covered([Span(w.start, w.end, "") for w in words], frames) for words in meeting.values()])
    for a, b in combinations(range(len(active)), 2):
        others = np.delete(active, [a, b], axis=0).max(axis=0, initial=False)
        for start, stop, quiet in zip(
            *runs(61 * moving_mean(others.astype(np.float32), 61) < _THIRD_VOICE), strict=True
        ):
            pair = active[[a, b], start:stop]
            if quiet and stop - start >= _SHORTEST_STRETCH and pair.mean(axis=1).min() > 0.06:
                yield Conversation(Dyad(pair[0], pair[1], RATE))


def build_turns(workspace: Workspace) -> TurnModel:
    meetings = read_meetings(workspace.data / "timing" / "ami_words.csv.xz")
    stretches = [stretch for meeting in with_pauses(meetings.values()) for stretch in two_party_talk(meeting)]
    data = {"dialogues": len(stretches), "minutes": round(sum(map(len, stretches)) / RATE / 60)}
    record = {"settings": asdict(TURNS), "data": data, "source": "AMI Meeting Corpus", "licence": "CC BY 4.0"}
    return TurnModel(train(stretches, ["activity", "history"], TURNS), None, record)
