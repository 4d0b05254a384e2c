"""Voices a corpus of dry dialogues. A dialogue depends only on its split and number, so a run can resume."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import soundfile

from recipes.simulator import RATE
from recipes.simulator.acoustics import record, reference
from recipes.simulator.clips import read_clips
from recipes.simulator.lexicon import LANGUAGES
from recipes.simulator.script import Script, quick_replies, read_meetings, token_share, two_party_stretches
from recipes.simulator.staging import Dialogue, stage
from recipes.simulator.voices import cast_voice

# "replies" are more training dialogues, of short brisk turns.
SPLITS = ("train", "test", "replies")
_KOKORO_SHARE = {"train": 0.5, "test": 0.8, "replies": 0.65}


@cache
def scripts_of(data: Path, split: str) -> list[Script]:
    """Every tenth group of AMI participants is kept for the test split."""
    meetings = read_meetings(data / "timing" / "ami_words.csv.xz")
    held_out = sorted({name[:6] for name in meetings})[::10]
    chosen = [name for name in sorted(meetings) if (name[:6] in held_out) == (split == "test")]
    scripts = [script for name in chosen for script in two_party_stretches(meetings[name])]
    shares = np.array([token_share(script) + 1e-3 for script in scripts]) ** 2
    order = np.random.default_rng(0).choice(len(scripts), len(scripts), replace=False, p=shares / shares.sum())
    return [scripts[index] for index in order]


@dataclass(frozen=True)
class Simulator:
    data: Path
    kokoro_archive: Path

    def dialogue(self, split: str, number: int) -> Dialogue:
        rng = np.random.default_rng([SPLITS.index(split), number])
        kokoro = rng.random() < _KOKORO_SHARE[split]
        side, brisk = "test" if split == "test" else "train", split == "replies"
        a, b = (cast_voice(side, self.kokoro_archive, kokoro=kokoro, brisk=brisk, rng=rng) for _ in "AB")
        # Piper's voices know only English sounds.
        language = str(rng.choice(list(LANGUAGES)[1:])) if kokoro and rng.random() < 0.3 else "en-us"
        # The real clips name no speakers, so all of them stay on the training side.
        clips = read_clips(self.data / "train" / "clips") if split == "train" else {}
        scripts = scripts_of(self.data, side)
        units = [unit for script in scripts for speaker in script for unit in speaker]
        return stage(quick_replies(units, rng) if brisk else scripts[number], (a, b), language, clips, rng)

    def voice(self, split: str, path: Path) -> None:
        """Save the dialogue whose number is the file's name."""
        path.parent.mkdir(parents=True, exist_ok=True)
        self.dialogue(split, int(path.stem)).save(path)


def write_recording(dry: Path, folder: Path) -> None:
    """A dry dialogue as a user's corpus would have it: audio beside a TextGrid."""
    dialogue = Dialogue.load(dry)
    rng = np.random.default_rng([SPLITS.index(dry.parent.name), int(dry.stem), 1])
    folder.mkdir(parents=True, exist_ok=True)
    soundfile.write(folder / f"{dry.stem}.flac", record(dialogue, rng), RATE)
    reference(dialogue).save(folder / f"{dry.stem}.TextGrid", overwrite=True)
