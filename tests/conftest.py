import os
import shutil
from pathlib import Path

import pytest
import soundfile
from hypothesis import settings

from annotate import Annotation, Span

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real speech and the reference scorer, which are not part of the project."""
    if "CHMM_SHARED" not in os.environ:
        pytest.skip("CHMM_SHARED is not set")
    return Path(os.environ["CHMM_SHARED"])


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[1]


@pytest.fixture
def desk(root, tmp_path, monkeypatch):
    """What the docs assume: session.wav, and a small labelled corpus."""
    shutil.copytree(root / "examples", tmp_path / "examples")
    shutil.copy(root / "examples" / "session.wav", tmp_path)
    (tmp_path / "corpus").mkdir()
    samples, rate = soundfile.read(tmp_path / "session.wav")
    labels = Annotation.load(root / "examples" / "session.TextGrid")
    for number in range(4):
        # Each is played at its own speed, since copies of one recording would count once.
        pace, order = 1 + number / 16, slice(None, None, (-1) ** number)
        soundfile.write(tmp_path / "corpus" / f"talk{number}.wav", samples[:, order], round(rate * pace))
        paced = [[Span(s.start / pace, s.end / pace, s.label) for s in spans] for spans in labels.tiers.values()]
        Annotation(dict(zip("AB", paced[order], strict=True)), labels.duration / pace).save(
            tmp_path / "corpus" / f"talk{number}.TextGrid"
        )
    theirs = {"Anna": [Span(1, 2, "FP")], "Bo": [Span(2, 3, "bc")], "Anna - words": [Span(1, 2, "um")]}
    Annotation({}, 9, other_tiers=theirs).save(tmp_path / "theirs.TextGrid")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("werkzeug.serving.BaseWSGIServer.serve_forever", lambda server: server.server_close())
    monkeypatch.setattr("webbrowser.open", lambda address: True)
