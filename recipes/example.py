"""Makes examples/session.wav and its reference: a short exchange in two synthetic voices of the test split."""

from pathlib import Path

import numpy as np
import soundfile

from annotate.labels.tiers import join_units
from recipes.simulator import RATE, acoustics
from recipes.simulator.script import Word, label_speaker
from recipes.simulator.staging import stage
from recipes.simulator.voices import cast_voice

# Each line: when it starts, and its words
_LINES = (
    ((0.5, "so we could um move the meeting to thursday"), (4.0, "and uh finish the report first"), (11.2, "mm-hmm")),
    ((3.3, "mm-hmm"), (6.3, "yeah"), (7.0, "that works for me but um i need the figures by tomorrow")),
)
_SECONDS = {"um": 0.55, "uh": 0.4, "mm-hmm": 0.45, "yeah": 0.35}


def _words(start: float, text: str) -> list[Word]:
    edges = start + np.cumsum([0, *(_SECONDS.get(word, 0.08 + 0.05 * len(word)) for word in text.split())])
    return [Word(*timed) for timed in zip(edges, edges[1:], text.split(), strict=False)]


def write_example(kokoro_archive: Path, path: Path) -> None:
    rng = np.random.default_rng(0)
    a, b = (join_units([word for line in lines for word in _words(*line)]) for lines in _LINES)
    first, second = (cast_voice("test", kokoro_archive, kokoro=True, rng=rng) for _ in "AB")
    dialogue = stage((label_speaker(a, b), label_speaker(b, a)), (first, second), "en-us", {}, rng)
    # A quiet room and a little cross-talk; the full simulator's conditions would make a poor first impression.
    heard = dialogue.samples @ np.array([[1, 0.06], [0.06, 1]]) + rng.normal(0, 1e-4, dialogue.samples.shape)
    soundfile.write(path, heard * 0.7 / np.abs(heard).max(), RATE)
    acoustics.reference(dialogue).save(path.with_suffix(".TextGrid"), overwrite=True)
