from dataclasses import replace

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from scipy import signal

import annotate
from annotate import Annotation, Span
from annotate.cli import main

RATE = 16_000


def _sound(label, seconds, rng):
    """Toy sounds that any working detector can tell apart."""
    times = np.arange(round(seconds * RATE)) / RATE
    if label == "speech":
        return rng.normal(size=len(times)) * (1 + 0.5 * np.sin(2 * np.pi * 5 * times))
    steady = label in ("filler", "=uh")
    hertz = rng.uniform(110, 130) * np.ones_like(times) if steady else rng.uniform(280, 320) * 2 ** (times / seconds)
    return signal.sawtooth(2 * np.pi * np.cumsum(hertz) / RATE)


def _write_toy_dialogue(path, seed, labels=("filler", "feedback"), channels=2, marked=None):
    rng = np.random.default_rng(seed)
    samples, time = rng.normal(0, 1e-4, (20 * RATE, channels)), 0.5
    tiers = {speaker: [] for speaker in "ABCDEF"[:channels]}
    for turn in range(4):
        own, other = turn % channels, (turn + 1) % channels
        for side, label, longest in (
            (own, "speech", 1),
            (own, labels[0], 0.5),
            (own, "speech", 1.2),
            (other, labels[1], 0.5),
        ):
            seconds = round(rng.uniform(0.6, 1) * longest, 2)
            sound = 0.1 * _sound(label, seconds, rng)
            samples[round(time * RATE) :][: len(sound), side] += sound
            if marked is None or label in marked:
                tiers["ABCDEF"[side]].append(Span(time, round(time + seconds, 2), label))
            time = round(time + seconds + 0.3, 2)
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, RATE)
    Annotation(tiers, 20.0).save(path.with_suffix(".TextGrid"))


@pytest.fixture(scope="session")
def toy_dialogue():
    return _write_toy_dialogue


@pytest.fixture(scope="session")
def toy_corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    for number in range(6):
        _write_toy_dialogue(folder / f"talk{number}.wav", number)
    return folder


@pytest.fixture(scope="session")
def session_wav(root):
    return root / "examples" / "session.wav"


@pytest.fixture(scope="session")
def group_wav(session_wav, tmp_path_factory):
    """Four lapel microphones. C and D have the example's conversation after A and B, and everyone leaks at -20 dB."""
    samples, rate = soundfile.read(session_wav)
    voices = np.hstack([np.vstack([samples, samples * 0]), np.vstack([samples * 0, samples])])
    path = tmp_path_factory.mktemp("group") / "group.wav"
    soundfile.write(path, voices @ (0.1 + 0.9 * np.eye(4)), rate)
    return path


@pytest.fixture(scope="session")
def decide():
    """Gives a verdict in a review session on the token that is at (start, end, label), which may become `now`."""

    def run(session, was, verdict, now=None, speaker="A", status="proposed", tab="one", **details):
        shown = Span(*was, status=status) if was else None
        token = replace(Span(*(now or was), status=verdict), **details)
        session.change(tab, lambda lanes: {**lanes, speaker: lanes[speaker].decide(shown, token)})

    return run


@pytest.fixture(scope="session", params=["classic", "default"])
def detector(request):
    return annotate.Detector.load(request.param)


@pytest.fixture(scope="module")
def playwright():
    """For one module at a time, since it keeps an event loop running, which would be in the way of other tests."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="session")
def chmm():
    """Runs the command, and fails on a traceback."""
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="session")
def refused(chmm):
    """Runs the command, which must fail with one line. Returns the line."""

    def run(*arguments):
        result = chmm(*arguments)
        assert result.exit_code != 0
        assert not result.stdout
        (line,) = [line for line in result.stderr.splitlines() if line.startswith("Error")]
        assert result.stderr.rstrip().endswith(line)
        return line

    return run
